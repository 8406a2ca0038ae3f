"""Which workloads are in trouble, across all nodes."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import chain, pairwise
from statistics import median_low

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.causes import of_pod
from kube_headroom.assessment.state import State
from kube_headroom.assessment.workloads.fix import AtLimit
from kube_headroom.facts.workload import Workload
from kube_headroom.history.history import History
from kube_headroom.history.incidents import Incident, Kind
from kube_headroom.history.leaks import Leak
from kube_headroom.history.shortage import Cause
from kube_headroom.units.resources import MEMORY

KILLS_SECONDS = 86400
QUIET_SECONDS = 3600  # kills are over after this, or after three times their longest pause
LONG_RUN_SECONDS = 600  # between kills: five minutes of the kubelet's back-off, and five in which a leak would show
UNSEEN_SECONDS = 300  # a leak outlasts its last figures by this, so that a ticket outlasts a restart of ours
RETURN_SECONDS = 900  # and its pod's eviction by this, or by half the time that it took, until the next pod shows it


class Problem(StrEnum):
    """The most urgent first."""

    SHORTAGE = "shortage"  # it is the cause of one
    LEAKING = "leaking"  # and will exhaust a node
    LEAKING_TO_LIMIT = "leaking_to_limit"
    OOM_KILLED = "oom_killed"  # at its own limit
    CAUSED_KILLS = "caused_kills"
    LOST_PODS = "lost_pods"  # it is not known to be the cause
    SUSPECT = "suspect"  # for a shortage or a kill
    GROWING = "growing"  # towards its own limit, but not yet enough to call it a leak
    NEAR_LIMIT = "near_limit"


_SHORT = (State.EVICTING, State.NOT_READY, State.NEAR_EVICTION)
_RANK = {problem: rank for rank, problem in enumerate(Problem)}


class Trouble(Struct, frozen=True, kw_only=True, gc=False):
    """One problem of one container of a workload. The figures are those of its worst pod, on the first node."""

    problem: Problem
    workload: Workload
    cause: Cause  # the container itself
    nodes: tuple[str, ...]
    pods: tuple[str, ...]
    resource: str = MEMORY
    use: int | None = None
    limit: int | None = None
    time_left: float | None = None
    uneven: bool = False
    kills: int = 0
    last_kill: float | None = None
    ongoing: bool = True
    at_limit: AtLimit | None = None
    culprit: Cause | None = None  # for whose sake it lost its pods

    @property
    def urgency(self) -> tuple[bool, int, float, float]:
        """The lowest is the worst."""
        seconds = math.inf if self.time_left is None else self.time_left
        fullness = self.use / self.limit if self.use and self.limit else 0
        return not self.ongoing, _RANK[self.problem], seconds, -(self.last_kill or fullness)


def find_troubles(
    nodes: Sequence[Assessment], incidents: Iterable[Incident], history: History | None, now: float
) -> list[Trouble]:
    """`incidents` are the newest first."""
    recent = [each for each in incidents if each.victim and now - (each.time or now) < KILLS_SECONDS]
    present = [each for each in nodes if each.leaks or each.near_limits or each.state in _SHORT or each.shortages]
    return merged(
        chain(
            *map(troubles_on, present),
            _of_kills(recent, history, now),
            _ended_leaks(history.last_leaks.values() if history else (), recent, nodes, now),
        )
    )


def merged(troubles: Iterable[Trouble]) -> list[Trouble]:
    """One for each problem of a container, the worst first."""
    groups: defaultdict[object, list[Trouble]] = defaultdict(list)
    for each in sorted(troubles, key=lambda each: (each.urgency, each.workload)):
        groups[each.workload, each.cause.container, each.problem, each.resource].append(each)
    return [
        replace(
            group[0],
            nodes=tuple(dict.fromkeys([name for each in group for name in each.nodes])),
            pods=tuple(dict.fromkeys([name for each in group for name in each.pods])),
            kills=sum([each.kills for each in group]),
        )
        for group in groups.values()
    ]


def why_killed(history: History | None, cause: Cause, kills: Sequence[Incident]) -> AtLimit:
    """`kills` are the container's at its own limit."""
    leak = history.last_leaks.get((cause.workload, cause.container)) if history and cause.workload else None
    if leak and kills and leak.seen >= min([each.time or 0 for each in kills]) - UNSEEN_SECONDS:
        return AtLimit.LEAKS if leak.cause.sure else AtLimit.UNKNOWN
    # Only between two kills of one pod that were both watched has a whole run been seen not to grow.
    measured = [each for each in kills if history and (node := history.nodes.get(each.node)) and node.usage.latest]
    watched = sorted([(each.victim.pod, each.time or 0) for each in measured if each.victim and each.noticed])
    runs = [ended - began for (pod, began), (same, ended) in pairwise(watched) if pod == same]
    raised_in_vain = len({each.victim.limit for each in kills if each.victim}) > 1
    if not runs or median_low(runs) < LONG_RUN_SECONDS or raised_in_vain:
        return AtLimit.UNKNOWN
    return AtLimit.NEEDS_MORE


def _trouble(problem: Problem, cause: Cause, node: str) -> Trouble:
    assert cause.workload
    return Trouble(problem=problem, workload=cause.workload, cause=cause, nodes=(node,), pods=(cause.pod,))


def _of_leak(leak: Leak) -> Trouble:
    problem = Problem.GROWING if not leak.cause.sure else Problem.LEAKING_TO_LIMIT if leak.limit else Problem.LEAKING
    at_limit = None if problem == Problem.LEAKING else AtLimit.LEAKS if leak.cause.sure else AtLimit.UNKNOWN
    trouble = _trouble(problem, leak.cause, leak.node)
    return replace(
        trouble, use=leak.use, limit=leak.limit, time_left=leak.time_left, uneven=leak.uneven, at_limit=at_limit
    )


def troubles_on(node: Assessment) -> Iterator[Trouble]:
    name = node.node.name
    soon = {resource: outlook.time_left for resource, outlook in node.outlooks.items() if outlook.soon}
    causes = [
        (each.cause, each.resource, soon.get(each.resource) if each.is_due else None)
        for each in node.shortages
        if each.cause
    ]
    for outlook in node.outlooks.values():
        causes += [(each, outlook.resource, outlook.time_left) for each in outlook.causes if outlook.short]
    for cause, resource, time_left in causes:
        if cause.workload:
            trouble = _trouble(Problem.SHORTAGE if cause.sure else Problem.SUSPECT, cause, name)
            uneven = resource in node.outlooks and node.outlooks[resource].uneven
            yield replace(trouble, resource=resource, time_left=time_left, uneven=uneven)
    yield from [_of_leak(each) for each in node.leaks if each.limit or each.cause.sure]
    for near in node.near_limits:
        trouble = _trouble(Problem.NEAR_LIMIT, of_pod(near.pod, near.container, 0), name)
        yield replace(trouble, use=near.use, limit=near.limit, at_limit=AtLimit.UNKNOWN)


def _of_kills(incidents: list[Incident], history: History | None, now: float) -> Iterator[Trouble]:
    at_limit: defaultdict[object, list[tuple[Incident, Trouble]]] = defaultdict(list)
    for each in incidents:
        victim, cause = each.victim, each.cause
        assert victim
        workload = victim.workload_or_pod
        own = Cause(workload=workload, pod=victim.pod, team=victim.team)
        lost = replace(_trouble(Problem.LOST_PODS, own, each.node), resource=each.resource, culprit=cause)
        lost = replace(lost, kills=1, last_kill=each.time, ongoing=now - (each.time or now) < QUIET_SECONDS)
        if each.kind == Kind.CONTAINER_OOM:
            killed = replace(lost, problem=Problem.OOM_KILLED, cause=replace(own, container=victim.container))
            at_limit[workload, victim.container].append((each, replace(killed, limit=victim.limit, culprit=None)))
            continue
        if cause and cause.workload:
            problem = Problem.CAUSED_KILLS if cause.sure else Problem.SUSPECT
            yield replace(lost, problem=problem, workload=cause.workload, cause=cause, pods=(cause.pod,))
        if each.victim_role != "cause":
            yield lost
    for kills in at_limit.values():
        times = [each.time or now for each, _ in kills]
        pause = max([newer - older for newer, older in pairwise(times)], default=0)
        ongoing = now - times[0] < max(QUIET_SECONDS, 3 * pause)
        why = why_killed(history, kills[0][1].cause, [each for each, _ in kills])
        yield from [replace(trouble, ongoing=ongoing, at_limit=why) for _, trouble in kills]


def _ended_leaks(
    leaks: Iterable[Leak], incidents: list[Incident], nodes: Sequence[Assessment], now: float
) -> Iterator[Trouble]:
    going_on = {each.cause.identity for node in nodes for each in node.leaks if each.cause.sure}
    by_name = {each.node.name: each for each in nodes}
    killed = {each.victim.title: each.time or 0 for each in incidents if each.victim}
    for leak in leaks:
        cause = leak.cause
        if cause.sure and cause.workload and not leak.limit and cause.identity not in going_on:
            if killed.get(f"{cause.workload.namespace}/{cause.pod}", 0) >= leak.seen - UNSEEN_SECONDS:
                if now - leak.seen < max(RETURN_SECONDS, (cause.seconds or 0) / 2):
                    yield replace(_of_leak(leak), time_left=None)
            elif now - leak.seen < UNSEEN_SECONDS and not _pod_has_gone(leak, by_name.get(leak.node)):
                yield _of_leak(leak)


def _pod_has_gone(leak: Leak, node: Assessment | None) -> bool:
    pods = node.pods if node else None
    return pods is not None and not any(pod.name == leak.cause.pod for pod in pods)
