"""Proposed settings, previewed on each node and summed up by pool."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.assessment.node import Assessment
from kube_headroom.change.changed_settings import assumed_settings, unconfigured
from kube_headroom.change.costs import DRIFT_CHECKS, GRAVE, Cost, CostKind
from kube_headroom.change.later_risks import later_risks
from kube_headroom.change.preview import Preview, baseline, preview
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.policy.forms.coverage import Doubt
from kube_headroom.policy.forms.table import KUBELET
from kube_headroom.policy.policy import Policy
from kube_headroom.policy.proposal import Proposal
from kube_headroom.text import listed, printable, some
from kube_headroom.units.resources import RESOURCES, format_amount

DOUBTS_SHOWN = 20


class Verdict(StrEnum):
    HARMLESS = "harmless"
    HARMFUL = "harmful"
    UNKNOWN = "unknown"


class PoolRoom(Struct, frozen=True):
    """A pool's requests of one resource, and the room for them before and after the change."""

    requested: int
    before: int
    after: int


class PoolPlan(Struct, frozen=True):
    name: str
    previews: Sequence[Preview]
    others: Sequence[Assessment]  # selected nodes of the pool that the settings do not apply to

    def room(self, resource: str) -> PoolRoom | None:
        """None unless it is known for every node."""
        pairs = [(each.before, each.after or each.before) for each in self.previews]
        requested = before = after = 0
        for old, new in (*pairs, *zip(self.others, self.others, strict=True)):
            if old.load is None or resource not in old.load.requests.keys() & old.node.allocatable.keys():
                return None
            own = old.load.requests[resource]
            had, has = old.node.allocatable[resource], new.node.allocatable[resource]
            if old.node.unschedulable:  # it takes no pods but its own
                had, has = min(own, had), min(own, has)
            requested, before, after = requested + own, before + had, after + has
        return PoolRoom(requested, before, after)

    def costs(self) -> Iterator[Cost]:
        for resource in RESOURCES:
            if (room := self.room(resource)) and room.after < min(room.requested, room.before):
                asked, left = format_amount(resource, room.requested), format_amount(resource, room.after)
                yield Cost(CostKind.POOL_TOO_SMALL, f"Pods request {asked} of {resource}, and {left} would be left.")


def verdict_of(previews: Sequence[Preview]) -> Verdict:
    if any(each.costs for each in previews):
        return Verdict.HARMFUL
    return Verdict.UNKNOWN if any(each.unknown for each in previews) else Verdict.HARMLESS


def plan_pools(assessments: Iterable[Assessment], proposed: Policy) -> list[PoolPlan]:
    """Only the pools that the settings apply to."""
    previews: defaultdict[str, list[Preview]] = defaultdict(list)
    others: defaultdict[str, list[Assessment]] = defaultdict(list)
    in_files = proposed.doubts()
    doubts = cache(lambda running: doubts_in_words([each for each in in_files if each.holds_for(dict(running))]))
    for assessment in (each for each in assessments if not each.virtual):
        pool = assessment.reserve.expectation.platform.pool
        if (seen := _plan_node(assessment, proposed)) is None:
            others[pool].append(assessment)
        else:
            running = tuple(assessment.reserve.running.other.items()) if assessment.reserve.running else ()
            previews[pool].append(replace(seen, unknown=[*doubts(running), *seen.unknown]))
    return [PoolPlan(pool, previews[pool], others[pool]) for pool in sorted(previews)]


def doubts_in_words(doubts: Sequence[Doubt]) -> list[str]:
    more = [f"{len(doubts) - DOUBTS_SHOWN:,} more parts are in doubt"] if len(doubts) > DOUBTS_SHOWN else []
    return [*dict.fromkeys(map(str, doubts[:DOUBTS_SHOWN])), *more]


def _plan_node(assessment: Assessment, proposed: Policy) -> Preview | None:
    reserve, node = assessment.reserve, assessment.node
    pods = None if assessment.facts.pods is None else assessment.facts.pods.values()
    running = reserve.running or assumed_settings(reserve)
    proposal = proposed.propose(node, pods, running)
    if proposal is None:
        return None
    if refusals := [reason for each in proposal.overlays for reason in each.refusals]:
        text = printable(f"The file would not be applied: {listed(refusals)}.")
        return Preview(assessment, costs=[Cost(CostKind.PLATFORM_REFUSES, text)])
    seen = _preview_of(assessment, running, proposal)
    risks = later_risks(seen.before, running, proposal.settings) if proposal.settings and seen.after else ()
    unknown = [_with_line(reason, proposal) for reason in (*seen.unknown, *risks)]
    seen = replace(seen, unknown=[*unknown, *map(str, proposal.doubts)])
    if any(each.advised_for is not None for each in proposal.overlays):
        return without_drift(seen)
    may_be_whole = not proposal.doubts and any(
        each.form is KUBELET and "kind" in each.locations for each in proposal.overlays
    )
    if may_be_whole and reserve.running and (whole := proposed.propose(node, pods, unconfigured(node, running))):
        return _with_other_reading(seen, whole.settings)
    return seen


def without_drift(seen: Preview) -> Preview:
    """For advice, which is meant to depart from the profile."""
    return replace(seen, costs=[each for each in seen.costs if each.check not in DRIFT_CHECKS])


def _with_line(reason: str, proposal: Proposal) -> str:
    key = next((word for word in re.findall(r"\w+[A-Z]\w+", reason) if word in proposal.locations), None)
    return printable(f"{reason} ({proposal.locations[key]})") if key else reason


def _with_other_reading(seen: Preview, whole: KubeletSettings | None) -> Preview:
    """A KubeletConfiguration does not say whether it is a drop-in or the kubelet's whole file."""
    if whole is None or seen.after is None:
        return seen
    other = preview(seen.before, whole)
    if not (further := [each for each in other.changes if each not in seen.changes]):
        return seen
    steps = [
        f"set {each.setting} to {each.value}" if each.value else f"remove {each.setting} ({each.now})"
        for each in further
    ]
    outcome = "That would have a cost." if other.costs else "No cost was found in that."
    note = (
        "The file was read as a drop-in, so what it leaves out stays. As the kubelet's whole file, it would also "
        f"{some(steps, 6)}. {outcome}"
    )
    grave = [] if seen.costs else [each.text.rstrip(".") for each in other.costs if each.kind in GRAVE]
    doubts = [f"if this is the kubelet's whole file, list the settings that should stay. {each}" for each in grave[:1]]
    return replace(seen, note=note, unknown=[*seen.unknown, *doubts])


def _preview_of(assessment: Assessment, running: KubeletSettings, proposal: Proposal) -> Preview:
    reserve = assessment.reserve
    if proposal.settings is None:
        return Preview(assessment, unknown=[proposal.why])
    if reserve.running:
        return preview(assessment, proposal.settings, proposal.refusals)
    unread = "its kubelet's settings were not read"
    comparison = reserve.profile.comparison
    if comparison is None or comparison.drifted or reserve.profile.missing:
        return Preview(assessment, unknown=[unread])
    # The Node bears its profile out, which is enough to foresee harm, though not to rule it out.
    seen = preview(baseline(assessment, running), proposal.settings, proposal.refusals)
    return replace(seen, unknown=[f"{unread}, so profile {reserve.expectation.profile} is assumed", *seen.unknown])
