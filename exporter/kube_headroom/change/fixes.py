"""A finding's fix in words: what to do beforehand, then each setting with its value now and the value to set."""

import heapq
from collections.abc import Sequence
from functools import partial

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.change.costs import CostKind, amount_to_free
from kube_headroom.change.fix_preview import FixPreview, try_fix
from kube_headroom.change.preview import THREADS_UNKNOWN
from kube_headroom.facts.threshold import CONDITION_OF
from kube_headroom.kubelet.allocatable import SIGNAL_OF
from kube_headroom.kubelet.change import TOTAL, Change
from kube_headroom.policy.forms.settable import Settable, settable_on
from kube_headroom.text import listed
from kube_headroom.units.resources import CPU, MI, RESOURCES, amount, exact_quantity
from kube_headroom.wording.remedies import fix_command, fix_words

ALL_TRIED = 20  # nodes; of a larger group only the fullest are
FULLEST = 3  # by each resource's use, and by its requests


def fix_text(assessment: Assessment, finding: Finding) -> str:
    return shared_fix_text([assessment], finding)


def fix_commands(assessment: Assessment, *findings: Finding) -> tuple[str, ...]:
    commands = (fix_command(assessment.fix_for(*each)) for finding in findings for each in finding.blamed)
    return tuple(filter(None, dict.fromkeys(commands)))


def shared_fix_text(assessments: Sequence[Assessment], finding: Finding) -> str:
    """For nodes that have an equal finding. It speaks of the one that needs the most care."""
    if not finding.changes:
        remedies = [fix_words(assessments[0].fix_for(*each)) for each in finding.blamed]
        return " ".join(filter(None, (*remedies, finding.fix)))
    trial = max((try_fix(each, finding) for each in _fullest(assessments)), key=_care)
    platform = settable_on(trial.preview.before.reserve.expectation.platform.name)
    if not trial.changes:
        sentences = [] if trial.not_settable else ["Leave the kubelet's settings as they are."]
    elif not trial.possible:
        wanted = listed(f"`{each.setting}` at {each.value}" for each in trial.changes)
        why = trial.preview.costs[0].text if trial.preview.after is None else "It would leave pods no room."
        sentences = [f"This calls for {wanted}, but do not set that.", why]
    elif trial.raises:
        raised = listed(each.check for each in trial.raises)
        sentences = [f"Leave these settings as they are, since changing them would raise {raised}."]
    else:
        sentences = [_beforehand(trial, alone=len(assessments) == 1)]
        sentences += [*(_in_words(each, platform) for each in trial.changes), *_notes(trial, platform)]
    return " ".join(filter(None, (*sentences, *trial.not_settable, finding.fix)))


def _fullest(assessments: Sequence[Assessment]) -> Sequence[Assessment]:
    """A change meets a threshold, or ends pods, first on the nodes that are fullest."""
    if len(assessments) <= ALL_TRIED:
        return assessments
    measures = [*(partial(_used, name) for name in CONDITION_OF), *(partial(_requested, name) for name in RESOURCES)]
    found = [each for measure in measures for each in heapq.nlargest(FULLEST, assessments, measure)]
    unmeasured = [each for each in assessments if not (each.pressure and each.load)]
    return list({each.node.name: each for each in (*found, *unmeasured[:1])}.values())


def _used(resource: str, assessment: Assessment) -> float:
    outlook = assessment.outlooks.get(resource)
    return 1 - outlook.available / outlook.capacity if outlook and outlook.capacity else 0


def _requested(resource: str, assessment: Assessment) -> float:
    requests = assessment.load.requests if assessment.load else {}
    return requests.get(resource, 0) / (assessment.node.allocatable.get(resource) or 1)


def _care(trial: FixPreview) -> tuple[int, ...]:
    """The highest is the node on which the fix needs the most care."""
    most = max(trial.to_free.values(), default=0)
    doubts = len(trial.preview.costs), len(trial.preview.unknown)
    return not trial.possible, len(trial.raises), trial.drain, most, *doubts, len(trial.changes)


def _beforehand(trial: FixPreview, *, alone: bool) -> str:
    seen = trial.preview
    node = "the node" if alone else seen.before.node.name
    steps = [f"drain {node}"] if trial.drain else []
    steps += [f"free {amount_to_free(*each)}{'' if alone else f' on {node}'}" for each in trial.to_free.items()]
    if steps:
        others = "" if alone else " `kube-headroom plan` names any other node that needs it."
        averted = next(cost for cost in seen.costs if cost.needs_drain or cost.to_free)
        return f"First {listed(steps)}. Without that: {averted.text}{others} Then make the change."
    unknown = [each for each in seen.unknown if each != THREADS_UNKNOWN]  # draining does nothing about that one
    return f"First drain {node}, since {unknown[0]}." if unknown else ""


def _in_words(change: Change, platform: Settable) -> str:
    key, _, resource = change.setting.partition(".")
    if key != TOTAL:
        action = f"set it to {change.value}" if change.value else "remove it"
        return f"`{change.setting}` is {change.now or 'not set'}; {action}."
    unit = 1 if resource == CPU else MI
    now, value = (
        exact_quantity(resource, round(amount(resource, each) / unit) * unit) for each in (change.now, change.value)
    )
    if platform.options:
        return f"`kubeReserved.{resource}` and the rest that is held back add up to {now}; make that {value}."
    parts = [f"kubeReserved.{resource}", f"systemReserved.{resource}"]
    parts += [f"evictionHard.{SIGNAL_OF[resource]}"] if resource in SIGNAL_OF else []
    return f"{listed(f'`{each}`' for each in parts)} add up to {now}; make that {value}."


def _notes(trial: FixPreview, platform: Settable) -> list[str]:
    notes, expectation = platform.how(trial.changes), trial.preview.before.reserve.expectation
    if not platform.options and any(each.setting.startswith("evictionHard") for each in trial.changes):
        notes.append("Keep the other entries of `evictionHard`, since one that is left out is off.")
    if THREADS_UNKNOWN in trial.preview.unknown:
        notes.append("The limit binds only pods that are made afterwards, and counts their threads too.")
        notes += [cost.text for cost in trial.preview.costs if cost.kind == CostKind.PID_LIMIT_BELOW_USE]
    if trial.leaves_profile and expectation.from_user:
        notes.append(f"Make the same change in your policy ({expectation.profile}).")
    elif trial.leaves_profile:
        notes.append(f"That departs from profile {expectation.profile}, so put it in a policy too.")
    return notes
