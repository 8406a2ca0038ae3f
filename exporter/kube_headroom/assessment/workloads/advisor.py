"""Works out the fix for a cause from what its container needs, and tries it on every node of the workload."""

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from itertools import chain

from msgspec.structs import replace

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.pressure import assess_pressure
from kube_headroom.assessment.workloads.fix import AtLimit, Fix, Step, Unknown, replicas_on
from kube_headroom.assessment.workloads.need import rests
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.stats import Stats
from kube_headroom.facts.threshold import MEMORY_SIGNALS
from kube_headroom.facts.workload import Workload
from kube_headroom.history.history import History
from kube_headroom.history.incidents import Incident, Kind, newest_first
from kube_headroom.history.needs import Need
from kube_headroom.history.shortage import Cause, MemoryKind
from kube_headroom.units.resources import MEMORY, MI

MARGIN, LEAST_MARGIN = 0.5, 64 * MI
LEAST_WITH_CACHE = 256 * MI


class Advisor:
    """Of the cluster at one moment."""

    def __init__(self, assessments: Mapping[str, Assessment], history: History | None, *, all_nodes: bool) -> None:
        self._assessments = assessments
        self._history = history
        self._needs = history.needs if history else {}
        self._all_nodes = all_nodes
        self._tried: dict[object, Fix] = {}
        self._replicas: dict[Workload, dict[str, list[Pod]]] = {}

    def fix_for(self, cause: Cause, resource: str = MEMORY, at_limit: AtLimit | None = None) -> Fix:
        """Pass `at_limit` for a container that meets its own limit, and not the node's."""
        fix = Fix(step=Step.INVESTIGATE, cause=cause, resource=resource, at_limit=at_limit)
        if cause.workload is None or resource != MEMORY or not (cause.sure or at_limit):
            return fix
        if at_limit == AtLimit.LEAKS:
            return replace(fix, step=Step.MEND)
        if at_limit == AtLimit.UNKNOWN or self._history is None:
            return _unsized(fix, Unknown.AT_LIMIT if at_limit else Unknown.ONE_LOOK)
        key = cause.workload, cause.container, at_limit
        if key not in self._tried:
            workload = cause.workload
            self._tried[key] = self._raised(fix, workload) if at_limit else self._limited(fix, workload)
        return replace(self._tried[key], cause=cause)

    def own_kills(self, cause: Cause) -> list[Incident]:
        """At the container's own limit, the newest first."""
        return newest_first(self._own_kills.get((cause.workload, cause.container), ()))

    def _limited(self, fix: Fix, workload: Workload) -> Fix:
        need = self._needs.get((workload, fix.cause.container))
        fix = replace(fix, need=need)
        if need is None or need.kind is None or need.well is None:
            return _unsized(fix, Unknown.KIND if need and not need.kind else Unknown.NEVER_WELL)
        if (resting := self._most_at_rest(need)) > _size(need):  # a new release may need more than the one that leaked
            need = replace(need, well=resting)
        fix, size, pod = replace(fix, need=need), _size(need), self._newest(workload)
        container = (pod and pod.demand and pod.demand.container(need.container.name)) or need.container
        volumes = {each.name: each.size_limit for each in pod.memory_volumes} if pod else {}
        if pod and pod.demand and not (need.volume in volumes if need.volume else pod.demand.container(container.name)):
            return replace(fix, step=Step.CHANGED)
        last_known = math.inf if need.volume else container.limit or math.inf
        if (bound := _bound(need, pod) if pod and pod.demand else last_known) <= max(size, container.request):
            older = [
                (_bounded_use(need, each, stats) if (stats := self._stats(name)) else 0, each.name)
                for name in self._nodes_of[workload]
                for each in replicas_on(self._assessments[name].facts, workload)
                if _bound(need, each) > max(size, container.request)
            ]
            return replace(fix, step=Step.MEND, size=int(bound), unbounded=max(older)[1] if older else "")
        if need.volume:
            return self._try(replace(fix, step=Step.LIMIT, size=size), need, pod)
        # A limit with no request would set the request too.
        request = 0 if container.request else _rounded(need.well or 0)
        fix = replace(fix, step=Step.LIMIT, size=max(size, container.request), request=request)
        return self._try(fix, need, pod)

    def _raised(self, fix: Fix, workload: Workload) -> Fix:
        """A killed container does not show how much it wanted, only that its limit was too little."""
        pod = self._newest(workload)
        container = pod.demand.container(fix.cause.container) if pod and pod.demand else None
        if not (pod and container and container.limit):
            return _unsized(fix, Unknown.AT_LIMIT)
        last = next((each.victim for each in self.own_kills(fix.cause)), None)
        if last and last.limit and last.limit < container.limit:
            return replace(fix, step=Step.RAISED, size=container.limit)
        need = Need(workload=workload, container=container, static=pod.static_uid is not None, seen=0)
        stats = self._stats(pod.node)
        held = stats.pods.volumes_of(pod.summary_uid) if stats else {}
        for volume in pod.memory_volumes:  # one with no size would fill a higher limit too
            if volume.size_limit is None and held.get(volume.name, 0) > container.limit / 2:
                need = replace(need, kind=MemoryKind.VOLUME, volume=volume.name)
                return _unsized(replace(fix, need=need), Unknown.NEVER_WELL)
        size = _with_margin(container.limit)
        if pod.demand and pod.demand.has_pod_limit and size > (_ceiling(pod) or 0):
            return _unsized(fix, Unknown.POD_LIMIT)
        request = size if container.request == container.limit else 0
        return self._try(replace(fix, step=Step.RAISE, need=need, size=size, request=request), need, pod)

    def _try(self, fix: Fix, need: Need, newest: Pod | None) -> Fix:
        if not self._all_nodes and need.workload.kind != "Pod":
            return _unsized(fix, Unknown.SHARD)
        requested = newest.demand.requests.memory if newest and newest.demand else need.container.request
        lacks = {}
        for name in sorted({*self._nodes_of[need.workload], *need.replicas} & self._assessments.keys()):
            node, stats = self._assessments[name], self._stats(name)
            if stats and node.load and node.pods is not None:
                lacks[name] = self._lacking(fix, need, node, stats, requested)
            elif node.node.ready and not node.virtual:
                return replace(_unsized(fix, Unknown.NODE), node=name)
        if not lacks:
            return _unsized(fix, Unknown.NODE)
        name = max(lacks, key=lacks.__getitem__)
        return replace(fix, step=Step.MAKE_ROOM, node=name, lacking=lacks[name]) if lacks[name] > 0 else fix

    def _lacking(self, fix: Fix, need: Need, node: Assessment, stats: Stats, pod_request: int) -> int:
        """With every replica at the limit, beside today's neighbours. One that was evicted comes back."""
        pods, use = self._replicas_of(need.workload).get(node.node.name, []), stats.pods.by_uid(MEMORY) or {}
        replicas = max(len(pods), need.replicas.get(node.node.name, 0))
        uses = [(use.get(pod.summary_uid, 0), _bounded_use(need, pod, stats)) for pod in pods]
        # The rest of a pod that is gone is known only by its request.
        rest = max((whole - part for whole, part in uses), default=pod_request - need.container.request)
        more = replicas * (max(rest, 0) + fix.size) - sum(whole for whole, _ in uses)
        # A neighbour that has grown too gives that back when it gets its own fix.
        for key in _growing_on(node) - {need.key}:
            if (other := self._needs.get(key)) and other.well is not None:
                theirs = replicas_on(node.facts, other.workload)
                more -= sum(max(0, _bounded_use(other, pod, stats) - _size(other)) for pod in theirs)
        pressure = node.pressure
        if pressure is None or pressure.stats is not stats:
            pressure = assess_pressure(node.node, stats, node.reserve.settings, node.reserve.source)
        left = [
            each.available - max(each.thresholds.values(), default=0)
            for name, each in pressure.signals.items()
            if name in MEMORY_SIGNALS
        ]
        allocatable = node.node.allocatable.get(MEMORY, 0)
        lacking = more - min([allocatable - sum(use.values()), *left])
        if not (fix.request and node.load):
            return lacking
        requested = node.load.requests.get(MEMORY, 0) + (replicas - len(pods)) * pod_request
        return max(lacking, requested + replicas * (fix.request - need.container.request) - allocatable)

    def _most_at_rest(self, need: Need) -> int:
        """The most that a replica uses now without growing. Page cache is no need."""
        most = 0
        for name, pods in self._replicas_of(need.workload).items() if need.kind != MemoryKind.CACHE else ():
            node, stats = self._assessments[name], self._stats(name)
            if self._history and stats and need.key not in _growing_on(node):
                for pod in pods:
                    if rests(self._history.nodes[name], (pod.summary_uid, need.container.name)):
                        most = max(most, _bounded_use(need, pod, stats))
        return most

    def _stats(self, node: str) -> Stats | None:
        """The last figures, since a node that has run short often stops answering."""
        return self._history.nodes[node].usage.latest if self._history and node in self._history.nodes else None

    def _newest(self, workload: Workload) -> Pod | None:
        pods = chain(*self._replicas_of(workload).values())
        return max(pods, key=lambda pod: (pod.created or 0, pod.name), default=None)

    def _replicas_of(self, workload: Workload) -> dict[str, list[Pod]]:
        """By node."""
        if workload not in self._replicas:
            nodes = self._nodes_of[workload]
            self._replicas[workload] = {name: replicas_on(self._assessments[name].facts, workload) for name in nodes}
        return self._replicas[workload]

    @cached_property
    def _own_kills(self) -> dict[object, list[Incident]]:
        kills: defaultdict[object, list[Incident]] = defaultdict(list)
        for each in chain(*self._history.incidents.by_node.values()) if self._history else ():
            if each.kind == Kind.CONTAINER_OOM and each.victim:
                kills[each.victim.workload, each.victim.container].append(each)
        return kills

    @cached_property
    def _nodes_of(self) -> defaultdict[Workload, list[str]]:
        nodes = defaultdict(list)
        for name, assessment in self._assessments.items():
            for workload in {pod.controller or pod.workload for pod in assessment.pods or () if not pod.finished}:
                nodes[workload].append(name)
        return nodes


def _growing_on(node: Assessment) -> set[tuple[Workload, str]]:
    """The containers that are a cause there now."""
    memory = node.outlooks.get(MEMORY)
    causes = [each.cause for each in node.shortages if each.resource == MEMORY]
    causes += [*(memory.causes if memory else ()), *(each.cause for each in node.leaks)]
    return {(each.workload, each.container) for each in causes if each and each.workload and each.sure}


def _unsized(fix: Fix, unknown: Unknown) -> Fix:
    return replace(fix, step=Step.UNSIZED, size=0, request=0, unknown=unknown)


def _ceiling(pod: Pod | None) -> int | None:
    """No container's limit may pass its pod's, and no volume in memory does."""
    return pod.demand.memory_ceiling if pod and pod.demand else None


def _bound(need: Need, pod: Pod) -> float:
    """The most that this pod's container, or its volume, can hold."""
    container = pod.demand.container(need.container.name) if pod.demand else None
    sizes = [each.size_limit for each in pod.memory_volumes if each.name == need.volume]
    own = sizes if need.volume else [container.limit if container else None]
    return min(filter(None, (*own, _ceiling(pod))), default=math.inf)


def _bounded_use(need: Need, pod: Pod, stats: Stats) -> int:
    """That part of the pod's memory which the limit would bound."""
    containers, uid = stats.pods.containers, pod.summary_uid
    position = containers.position(uid, need.container.name)
    if not need.volume:
        return 0 if position is None else containers.working_sets[position]
    return max(
        stats.pods.volumes_of(uid).get(need.volume, 0), 0 if position is None else containers.other_than_rss[position]
    )


def _size(need: Need) -> int:
    well = need.well or 0
    if need.kind == MemoryKind.CACHE:
        return _rounded(max(2 * well, 2 * need.container.request, LEAST_WITH_CACHE))
    return _with_margin(well) if need.volume else max(_with_margin(well), need.container.request)


def _with_margin(size: int) -> int:
    return _rounded(size + max(size * MARGIN, LEAST_MARGIN))


def _rounded(size: float) -> int:
    """Up to one of four steps in each doubling, so that two exporters that saw nearly the same say the same."""
    step: int = max(16 * MI, 2 ** (int(size).bit_length() - 3))
    return max(1, math.ceil(size / step)) * step
