"""Proposed settings, previewed on each node and summed up by pool."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.assessment.node import Assessment
from kube_headroom.change.changed_settings import assumed_settings
from kube_headroom.change.costs import Cost, CostKind
from kube_headroom.change.preview import Preview, baseline, preview
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.policy.policy import Policy
from kube_headroom.policy.proposal import Proposal
from kube_headroom.text import listed
from kube_headroom.units.resources import RESOURCES, format_amount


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
    for assessment in (each for each in assessments if not each.virtual):
        pool = assessment.reserve.expectation.platform.pool
        if (seen := _plan_node(assessment, proposed)) is None:
            others[pool].append(assessment)
        else:
            previews[pool].append(seen)
    return [PoolPlan(pool, previews[pool], others[pool]) for pool in sorted(previews)]


def _plan_node(assessment: Assessment, proposed: Policy) -> Preview | None:
    reserve, pods = assessment.reserve, assessment.facts.pods
    running = reserve.running or assumed_settings(reserve)
    proposal = proposed.propose(assessment.node, None if pods is None else pods.values(), running)
    if proposal is None:
        return None
    seen = _preview_of(assessment, running, proposal)
    if proposal.unread:
        return replace(seen, unknown=[*seen.unknown, f"the file's {listed(proposal.unread)} cannot be previewed"])
    return seen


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
