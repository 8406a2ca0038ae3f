"""A finding's fix, tried on the node and then put in words. Nothing here runs until a fix is asked for."""

import dataclasses
import heapq
from collections.abc import Iterable, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.change.changed_settings import assumed_settings, with_changes
from kube_headroom.change.costs import (
    DRIFT_CHECKS,
    TOLD_BY_RESOURCE,
    CostKind,
    amount_to_free,
    most_to_free,
    new_findings,
)
from kube_headroom.change.preview import THREADS_UNKNOWN, Preview, baseline, preview
from kube_headroom.checks.drift import POOL_DRIFT
from kube_headroom.checks.gc import GC_FELL_SHORT
from kube_headroom.facts.threshold import CONDITION_OF
from kube_headroom.kubelet.allocatable import SIGNAL_OF
from kube_headroom.kubelet.change import TOTAL, Change
from kube_headroom.policy.forms.settable import Settable, accepted, settable_on
from kube_headroom.text import listed
from kube_headroom.units.resources import CPU, MEMORY, MI, RESOURCES, amount, exact_quantity
from kube_headroom.wording.remedies import fix_command, fix_words

_MOST_ROUNDS = 3
_AVERTED = (*TOLD_BY_RESOURCE, GC_FELL_SHORT)  # by freeing enough beforehand

ALL_TRIED = 20  # nodes; of a larger group only the fullest are
FULLEST = 3  # by each resource's use, and by its requests


class FixPreview(Struct, frozen=True):
    changes: Sequence[Change]  # the finding's, and those that they call for in turn
    preview: Preview
    raises: Sequence[Finding]  # the new findings that neither draining nor freeing room would avert
    leaves_profile: bool  # a drift check would ask to undo it
    not_settable: Sequence[str] = ()  # sentences on the changes that the platform does not take

    @property
    def possible(self) -> bool:
        after = self.preview.after
        if after is None or not all(after.node.allocatable.get(name, 1) for name in (CPU, MEMORY)):
            return False
        return all(each.threshold < each.capacity for each in after.outlooks.values())

    @property
    def drain(self) -> bool:
        return any(cost.needs_drain for cost in self.preview.costs)

    @property
    def to_free(self) -> dict[str, int]:
        return most_to_free(self.preview.costs)


def _try_fix(assessment: Assessment, finding: Finding) -> FixPreview:
    """Where the changes would raise a finding that has changes of its own, those become part of the fix."""
    running = assessment.reserve.running
    before = assessment
    if running is None or _past_matters(assessment):
        before = baseline(assessment, running or assumed_settings(assessment.reserve))
    assert before.reserve.running is not None
    platform = settable_on(assessment.reserve.expectation.platform.name)
    take = partial(accepted, platform, exact=finding.check in (*DRIFT_CHECKS, POOL_DRIFT))
    changes, not_settable = take(finding.changes)
    trial = _try(assessment, before, changes)
    # A node that is to match its peers cannot take further changes.
    for _ in range(0 if finding.check == POOL_DRIFT else _MOST_ROUNDS):
        if not (further := take([change for each in trial.raises for change in each.changes])[0]):
            break
        trial = _try(assessment, before, _joined([*trial.changes, *further]))
    return replace(trial, not_settable=not_settable)


def _past_matters(assessment: Assessment) -> bool:
    """A past changes what a trial compares only through forecasts, last figures, and how long image GC has been due."""
    pressure = assessment.pressure
    if pressure is None or (pressure.image_gc and pressure.image_gc.due):
        return True
    return any(each.growth or each.short for each in assessment.outlooks.values())


def _try(assessment: Assessment, before: Assessment, changes: Sequence[Change]) -> FixPreview:
    assert before.reserve.running is not None
    seen = preview(before, with_changes(before.reserve.running, changes))
    if (after := seen.after) is None:
        return FixPreview(changes, seen, (), leaves_profile=False)
    if assessment.reserve.running is None:  # the checks will not see the settings afterwards either
        before, after = assessment, after.again(dataclasses.replace(after.facts, settings=None))
    settings = {change.setting for change in changes}
    raises = [each for each in new_findings(before, after) if each.check not in _AVERTED]
    # A drift check that would only undo these changes is no reason against them: `leaves_profile` reports it.
    raises = [each for each in raises if each.check not in DRIFT_CHECKS or _changes_only_others(each, settings)]
    undone = _drifted(after) - (set() if before.reserve.expectation.from_user else _drifted(before))
    return FixPreview(changes, seen, raises, not settings.isdisjoint(undone))


def _changes_only_others(finding: Finding, settings: set[str]) -> bool:
    return bool(finding.changes) and settings.isdisjoint(change.setting for change in finding.changes)


def _drifted(assessment: Assessment) -> set[str]:
    return {change.setting for each in assessment.findings if each.check in DRIFT_CHECKS for change in each.changes}


def _joined(changes: Iterable[Change]) -> list[Change]:
    """From the first value now to the last value to set."""
    joined: dict[str, Change] = {}
    for change in changes:
        joined[change.setting] = replace(joined.get(change.setting, change), value=change.value)
    return [each for each in joined.values() if each.now != each.value]


def fix_text(assessment: Assessment, finding: Finding) -> str:
    return shared_fix_text([assessment], finding)


def fix_commands(assessment: Assessment, *findings: Finding) -> tuple[str, ...]:
    commands = (fix_command(assessment.fix_for(*each)) for finding in findings for each in finding.blamed)
    at_once = (command for finding in findings for command in finding.commands)
    return tuple(filter(None, dict.fromkeys((*at_once, *commands))))


def shared_fix_text(assessments: Sequence[Assessment], finding: Finding) -> str:
    """For nodes that have an equal finding. It speaks of the one that needs the most care."""
    if not finding.changes:
        remedies = [fix_words(assessments[0].fix_for(*each)) for each in finding.blamed]
        return " ".join(filter(None, (finding.fix, *remedies) if finding.commands else (*remedies, finding.fix)))
    trial = max((_try_fix(each, finding) for each in _fullest(assessments)), key=_care)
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
