"""Owners whose deletion does not finish, each with the chain down to what blocks it."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from heapq import nsmallest

from msgspec import Struct

from kube_headroom.assessment.deletions.pods import OVERDUE_AFTER_SECONDS, finalizers_in_words, what_holds
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.facts.owner import FOREGROUND, ORPHAN, Owner
from kube_headroom.facts.pod import Pod
from kube_headroom.units.age import format_age

MAX_OWNERS = 200  # named in series, findings and reports; all are counted
MAX_BLOCKERS = 5  # named for each owner
MAX_DEPTH = 6  # real chains have three links, but owner references can form loops


class Link(Struct, frozen=True, kw_only=True):
    """An object in a chain of deletions."""

    item: Owner | Pod
    age: float | None  # since an owner's deletion or a pod's deadline; None if it is not deleted
    blockers: "tuple[Link, ...]" = ()  # the longest overdue first
    blocker_count: int = 0

    @property
    def kind(self) -> str:
        return "Pod" if isinstance(self.item, Pod) else self.item.kind

    @property
    def title(self) -> str:
        return f"{self.kind} {self.item.namespace}/{self.item.name}"

    def chain(self) -> "list[Link]":
        """From here down to the blocker that has waited longest."""
        return [self, *self.blockers[0].chain()] if self.blockers else [self]

    def ends(self) -> "Iterator[Link]":
        """The blockers at the bottom of its chains: those to act on."""
        for blocker in self.blockers:
            yield from blocker.ends() if blocker.blockers else (blocker,)


class StuckOwners(Struct, frozen=True):
    count: int
    named: tuple[Link, ...]  # the oldest MAX_OWNERS

    def tops(self) -> list[Link]:
        """Without those that are shown in the chain of another."""
        blocking = {blocker.item.uid for each in self.named for blocker in each.blockers}
        tops = [each for each in self.named if each.item.uid not in blocking]
        shown = {link.item.uid for each in tops for link in _below(each)}
        for each in self.named:  # owners that block each other have no top
            if each.item.uid not in shown:
                tops.append(each)
                shown.update(link.item.uid for link in _below(each))
        return tops


def stuck_owners(cluster: ClusterFacts, late_by: float = OVERDUE_AFTER_SECONDS) -> StuckOwners | None:
    """None where the owners or the time are unknown."""
    if cluster.owners is None or cluster.now is None:
        return None
    return _Chains(cluster.owners, cluster.pods, cluster.now).stuck(late_by)


def state_in_words(link: Link, cluster: ClusterFacts) -> str:
    item, age = link.item, link.age
    if age is None:
        return "not deleted yet by the garbage collector"
    if isinstance(item, Pod):
        if age < 0:
            return f"within its grace period for another {format_age(-age)}"
        return f"{format_age(age)} past its deadline, {what_holds(item, node_ready(item, cluster))}"
    state = f"deleted {format_age(age)} ago"
    if item.finalizers:
        state += f", held by {finalizers_in_words(item.finalizers)}"
    if item.held_by == FOREGROUND and not link.blocker_count:
        return f"{state}; no pod or workload is seen to block it"
    if item.held_by == ORPHAN:
        return f"{state}; the garbage collector has not released its dependents"
    return state


def node_ready(pod: Pod, cluster: ClusterFacts) -> bool | None:
    facts = cluster.nodes.get(pod.node)
    return facts.node.ready if facts else None


class _Chains:
    """The deletions of one moment. An owner is worked out once for each depth, so loops and shared pods cost little."""

    def __init__(self, owners: dict[str, Owner], pods: dict[str, dict[str, Pod]], now: float) -> None:
        self._owners = owners
        self._now = now
        self._pods = pods
        self._held = [each for each in owners.values() if each.held_by]
        self._dues: dict[tuple[str, int], float] = {}
        self._links: dict[tuple[str, int], Link] = {}

    def stuck(self, late_by: float) -> StuckOwners:
        limit = self._now - late_by
        late = [each for each in self._held if _deleted_at(each) < limit and self._due(each, 1) < limit]
        # Timestamps have whole seconds, so among equals the tops of chains go first.
        oldest = nsmallest(MAX_OWNERS, late, key=lambda each: (_deleted_at(each), len(each.owners), each.name))
        return StuckOwners(len(late), tuple(self._link(each, 1) for each in oldest))

    @cached_property
    def _blockers(self) -> dict[str, list[Owner | Pod]]:
        """By the owner's UID. blockOwnerDeletion counts only in a foreground deletion."""
        found: dict[str, list[Owner | Pod]] = {each.uid: [] for each in self._held if each.held_by == FOREGROUND}
        tables: list[Mapping[str, Owner | Pod]] = [self._owners, *self._pods.values()]
        for table in tables if found else ():
            for item in table.values():
                for reference in item.owners:
                    if reference.uid in found and reference.block_owner_deletion:
                        found[reference.uid].append(item)
        return found

    def _due(self, item: Owner | Pod, depth: int) -> float:
        """When it should have gone: not before the first of the deadlines that it waits for."""
        if isinstance(item, Pod) or depth == MAX_DEPTH:
            return _deleted_at(item)
        if not (blockers := self._blockers.get(item.uid)):
            may_be_waiting = item.held_by == FOREGROUND and not item.dependents_known
            return self._now if may_be_waiting else _deleted_at(item)
        key = item.uid, depth
        if key not in self._dues:
            first = min([self._due(each, depth + 1) for each in blockers])
            self._dues[key] = _deleted_at(item) if first == math.inf else max(_deleted_at(item), first)
        return self._dues[key]

    def _link(self, item: Owner | Pod, depth: int) -> Link:
        key = item.uid, depth
        if key not in self._links:
            blockers = self._blockers.get(item.uid, [])
            limit = MAX_BLOCKERS if depth < MAX_DEPTH else 0
            named = nsmallest(limit, blockers, key=lambda each: (self._due(each, depth + 1), each.name))
            deleted_at = _deleted_at(item)
            self._links[key] = Link(
                item=item,
                age=None if deleted_at == math.inf else self._now - deleted_at,
                blockers=tuple(self._link(each, depth + 1) for each in named),
                blocker_count=len(blockers),
            )
        return self._links[key]


def _deleted_at(item: Owner | Pod) -> float:
    moment = item.deletion_deadline if isinstance(item, Pod) else item.deletion_requested
    return math.inf if moment is None else moment


def _below(top: Link) -> Iterator[Link]:
    """The link and all under it, level by level so that shared dependents come once."""
    level = [top]
    while level:
        yield from level
        level = list({blocker.item.uid: blocker for each in level for blocker in each.blockers}.values())
