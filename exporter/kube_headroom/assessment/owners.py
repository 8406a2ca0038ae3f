"""Owners whose deletion does not finish, each with the chain down to what blocks it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from heapq import nsmallest
from itertools import chain

from msgspec import Struct

from kube_headroom.assessment.deletions import OVERDUE_AFTER_SECONDS, finalizers_in_words, what_holds
from kube_headroom.model.age import format_age
from kube_headroom.model.facts import ClusterFacts
from kube_headroom.model.owner import FOREGROUND, ORPHAN, Owner
from kube_headroom.model.pod import Pod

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
    latest = cluster.now - late_by
    held = [each for each in cluster.owners.values() if each.held_by and _deleted_at(each) < latest]
    if not held:
        return StuckOwners(0, ())
    chains = _Chains(_dependents(cluster, cluster.owners), cluster.now)
    stuck = [each for each in held if chains.due(each) < latest]
    oldest = nsmallest(MAX_OWNERS, stuck, key=lambda each: (_deleted_at(each), len(each.owners), each.name, each.uid))
    return StuckOwners(len(stuck), tuple(map(chains.link, oldest)))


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
    """Each owner is worked out once for each depth, so loops and shared dependents cost little."""

    def __init__(self, dependents: dict[str, list[Owner | Pod]], now: float) -> None:
        self._dependents = dependents
        self._now = now
        self._due: dict[tuple[str, int], float] = {}
        self._links: dict[tuple[str, int], Link] = {}

    def due(self, item: Owner | Pod, depth: int = 1) -> float:
        """When it should have gone: not before the first of the deadlines that it waits for."""
        if item.uid not in self._dependents or depth == MAX_DEPTH:
            return _deleted_at(item)
        if (item.uid, depth) not in self._due:
            first = min(self.due(each, depth + 1) for each in self._dependents[item.uid])
            self._due[item.uid, depth] = _deleted_at(item) if first == math.inf else max(_deleted_at(item), first)
        return self._due[item.uid, depth]

    def link(self, item: Owner | Pod, depth: int = 1) -> Link:
        if (item.uid, depth) not in self._links:
            below = self._dependents.get(item.uid, [])
            limit = MAX_BLOCKERS if depth < MAX_DEPTH else 0
            named = nsmallest(limit, below, key=lambda each: (self.due(each, depth + 1), each.name))
            deleted_at = _deleted_at(item)
            self._links[item.uid, depth] = Link(
                item=item,
                age=None if deleted_at == math.inf else self._now - deleted_at,
                blockers=tuple(self.link(each, depth + 1) for each in named),
                blocker_count=len(below),
            )
        return self._links[item.uid, depth]


def _dependents(cluster: ClusterFacts, owners: dict[str, Owner]) -> dict[str, list[Owner | Pod]]:
    """What blocks each owner, by its UID. blockOwnerDeletion counts only in a foreground deletion."""
    waiting = {uid for uid, each in owners.items() if each.held_by == FOREGROUND}
    found: dict[str, list[Owner | Pod]] = defaultdict(list)
    items: Iterator[Owner | Pod] = chain(owners.values(), *(pods.values() for pods in cluster.pods.values()))
    for item in items if waiting else ():
        for reference in item.owners:
            if reference.uid in waiting and reference.block_owner_deletion:
                found[reference.uid].append(item)
    return found


def _deleted_at(item: Owner | Pod) -> float:
    moment = item.deletion_deadline if isinstance(item, Pod) else item.deletion_requested
    return math.inf if moment is None else moment


def _below(top: Link) -> Iterator[Link]:
    """The link and all under it, level by level so that shared dependents come once."""
    level = [top]
    while level:
        yield from level
        level = list({blocker.item.uid: blocker for each in level for blocker in each.blockers}.values())
