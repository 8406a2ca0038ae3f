"""A pod's effective requests and limits, as the scheduler and the eviction manager count them."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Generic, TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from kube_headroom.units import quantity
from kube_headroom.units.resources import CPU, MEMORY, STORAGE, exact_amount

Number_co = TypeVar("Number_co", covariant=True)


# These four keep the API's shape. They are decoded directly and, being hashable, key the cache below.
class ResourceList(Struct, frozen=True, gc=False, omit_defaults=True):
    cpu: quantity.Written | None = None
    memory: quantity.Written | None = None
    storage: quantity.Written | None = field(default=None, name=STORAGE)


class Requirements(Struct, frozen=True, gc=False, omit_defaults=True):
    requests: ResourceList | None = None
    limits: ResourceList | None = None


class Container(Struct, frozen=True, gc=False, omit_defaults=True, rename="camel"):
    name: str = ""
    resources: Requirements | None = None
    restart_policy: str | None = None


class ContainerStatus(Struct, frozen=True, gc=False, omit_defaults=True, rename="camel"):
    name: str = ""
    resources: Requirements | None = None
    allocated_resources: ResourceList | None = None


class PodResources(Struct, frozen=True, gc=False):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    statuses: tuple[ContainerStatus, ...] = ()
    pod_level: Requirements | None = None
    pod_status: ContainerStatus | None = None
    overhead: ResourceList | None = None
    resize_infeasible: bool = False


class ByResource(Struct, Generic[Number_co], frozen=True, gc=False):
    cpu: Number_co
    memory: Number_co
    storage: Number_co


class ContainerMemory(Struct, frozen=True, gc=False):
    name: str
    request: int
    limit: int | None
    is_init: bool  # a sidecar that is listed under initContainers


class Demand(Struct, frozen=True, gc=False):
    """Two rules have changed between versions of Kubernetes, so read the figures through `on`."""

    requests: ByResource[int]
    limits: ByResource[int]  # a missing limit adds 0, so these are not ceilings
    eviction_request: int  # the memory request that the kubelet ranks victims by
    storage_request: int  # the same for disk
    memory_ceiling: int | None  # the most that the pod's own limits let it use, or None if they set no bound
    storage_ceiling: int | None
    containers: tuple[ContainerMemory, ...] = ()  # those that keep running
    has_pod_limit: bool = False  # for memory, at the pod level
    has_init: bool = False  # its containers can then start long after the pod does
    before_1_37: "Demand | None" = None  # set only where the figures differ
    before_1_34: "Demand | None" = None

    def container(self, name: str) -> ContainerMemory | None:
        return next((each for each in self.containers if each.name == name), None)

    def ranked_request(self, resource: str) -> int:
        """For memory, or else for a disk."""
        return self.eviction_request if resource == MEMORY else self.storage_request

    def on(self, version: tuple[int, int] | None) -> "Demand":
        """The figures as a node of this version counts them. An unknown version is taken for the newest."""
        if version is None or version >= (1, 37):
            return self
        return (self.before_1_34 if version < (1, 34) else None) or self.before_1_37 or self


# Kubernetes adds fractions of a byte up before it rounds them.
Exact = ByResource[Fraction | int]
_NOTHING: Exact = ByResource(0, 0, 0)


class _Share(Struct, frozen=True, gc=False):
    """What one container, or the pod level, holds at each stage of a resize. Outside a resize the stages agree."""

    wanted: Exact
    allocated: Exact
    applied: Exact
    wanted_limits: Exact
    applied_limits: Exact
    resizing: bool = False

    @property
    def requests(self) -> Exact:
        return _larger(self.wanted, _larger(self.allocated, self.applied))

    @property
    def limits(self) -> Exact:
        return _larger(self.wanted_limits, self.applied_limits)


@lru_cache(maxsize=2048)
def demand(pod: PodResources) -> Demand:
    statuses = {status.name: status for status in pod.statuses}
    shares = [
        _share(container.resources, statuses.get(container.name), pod.resize_infeasible)
        for container in pod.init_containers + pod.containers
    ]
    allocations = [share.allocated for share in shares]
    requests = allocated = _peak(pod, allocations)
    limits = _peak(pod, [share.applied_limits for share in shares])
    if any(share.resizing for share in shares):
        # From 1.37 a pod holds the largest of its totals. Before, each container held the largest of its own values.
        wanted, applied = _peak(pod, [each.wanted for each in shares]), _peak(pod, [each.applied for each in shares])
        requests = _larger(wanted, _larger(allocated, applied))
        limits = _larger(limits, _peak(pod, [share.wanted_limits for share in shares]))
        held, held_limits = _peak(pod, [each.requests for each in shares]), _peak(pod, [each.limits for each in shares])
        earlier = _for_whole_pod(pod, shares, held, held_limits, allocated)
        newest = replace(_for_whole_pod(pod, shares, requests, limits, allocated), before_1_37=earlier)
    else:
        newest = earlier = _for_whole_pod(pod, shares, requests, limits, allocated)
    if pod.pod_level or any(map(_is_sidecar, pod.init_containers)):
        return replace(newest, before_1_34=_ranked_before_1_34(pod, allocations, earlier))
    return newest


def _share(spec: Requirements | None, status: ContainerStatus | None, infeasible: bool) -> _Share:
    steady = _steady_share(spec)
    if status is None:
        return steady
    requests = spec.requests if spec else None
    if status.resources in (spec, None) and status.allocated_resources in (requests, None):
        return steady
    wanted, wanted_limits = steady.wanted, steady.wanted_limits
    running = status.resources or Requirements()
    allocated = _exact(status.allocated_resources) if status.allocated_resources else wanted
    applied = _exact(running.requests) if running.requests else allocated
    applied_limits = _exact(running.limits) if status.resources else wanted_limits
    if infeasible:
        wanted = wanted_limits = _NOTHING
    return _Share(wanted, allocated, applied, wanted_limits, applied_limits, resizing=True)


@lru_cache(maxsize=2048)
def _steady_share(spec: Requirements | None) -> _Share:
    requests, limits = (_exact(spec.requests), _exact(spec.limits)) if spec else (_NOTHING, _NOTHING)
    return _Share(requests, requests, requests, limits, limits)


def _peak(pod: PodResources, amounts: list[Exact]) -> Exact:
    """The most that is held at once. `amounts` has the init containers first."""
    if not pod.init_containers:
        return reduce(_sum, amounts, _NOTHING)
    running = starting = _NOTHING
    for container, own in zip(pod.init_containers, amounts, strict=False):
        if _is_sidecar(container):
            running = _sum(running, own)
        else:  # it runs beside the sidecars that are listed before it
            starting = _larger(starting, _sum(running, own))
    return _larger(starting, reduce(_sum, amounts[len(pod.init_containers) :], running))


def _for_whole_pod(pod: PodResources, shares: list[_Share], requests: Exact, limits: Exact, ranked: Exact) -> Demand:
    """Lays the pod level and the overhead over the containers' totals."""
    containers = _running_containers(pod, shares)
    has_pod_limit = False
    if (level := pod.pod_level) and (level.requests or level.limits):
        own = _share(level, pod.pod_status, pod.resize_infeasible)
        requests = _replaced(requests, level.requests, own.requests)
        limits = _replaced(limits, level.limits, own.limits)
        ranked = replace(ranked, memory=_exact(level.requests).memory)
        has_pod_limit = own.limits.memory > 0
    if pod.overhead:
        requests = _sum(requests, _exact(pod.overhead))
        limits, ranked = _with_overhead(pod, limits), _with_overhead(pod, ranked)
    all_limits, bounded = _rounded(limits), has_pod_limit or all(each.limit for each in containers)
    return Demand(
        requests=_rounded(requests),
        limits=all_limits,
        eviction_request=math.ceil(ranked.memory),
        storage_request=math.ceil(ranked.storage),
        memory_ceiling=all_limits.memory or None if bounded else None,
        # The kubelet evicts a pod that passes the sum of its storage limits, even if some containers have none.
        storage_ceiling=all_limits.storage or None,
        containers=containers,
        has_pod_limit=has_pod_limit,
        has_init=not all(map(_is_sidecar, pod.init_containers)),
    )


def _running_containers(pod: PodResources, shares: list[_Share]) -> tuple[ContainerMemory, ...]:
    running = []
    for position, (container, share) in enumerate(zip(pod.init_containers + pod.containers, shares, strict=True)):
        is_init = position < len(pod.init_containers)
        if not is_init or _is_sidecar(container):
            request, limit = math.ceil(share.allocated.memory), math.ceil(share.applied_limits.memory)
            running.append(ContainerMemory(container.name, request, limit or None, is_init))
    return tuple(running)


def _ranked_before_1_34(pod: PodResources, allocations: list[Exact], later: Demand) -> Demand:
    """Those kubelets took a sidecar for an ordinary init container, and ignored the pod level."""
    inits = len(pod.init_containers)
    apps = reduce(_sum, allocations[inits:], _NOTHING)
    ranked = _rounded(_with_overhead(pod, reduce(_larger, allocations[:inits], apps)))
    return replace(later, eviction_request=ranked.memory, storage_request=ranked.storage)


def _is_sidecar(init_container: Container) -> bool:
    return init_container.restart_policy == "Always"


def _replaced(totals: Exact, named: ResourceList | None, own: Exact) -> Exact:
    if named is None:
        return totals
    return replace(
        totals,
        cpu=totals.cpu if named.cpu is None else own.cpu,
        memory=totals.memory if named.memory is None else own.memory,
    )


def _with_overhead(pod: PodResources, amounts: Exact) -> Exact:
    """Overhead is not added to a limit or an eviction request of zero."""
    more = _sum(amounts, _exact(pod.overhead))
    return ByResource(amounts.cpu and more.cpu, amounts.memory and more.memory, amounts.storage and more.storage)


def _rounded(amounts: Exact) -> ByResource[int]:
    return ByResource(math.ceil(amounts.cpu), math.ceil(amounts.memory), math.ceil(amounts.storage))


def _sum(one: Exact, other: Exact) -> Exact:
    if one is _NOTHING:
        return other
    return ByResource(one.cpu + other.cpu, one.memory + other.memory, one.storage + other.storage)


def _larger(one: Exact, other: Exact) -> Exact:
    if one is _NOTHING:
        return other
    return ByResource(max(one.cpu, other.cpu), max(one.memory, other.memory), max(one.storage, other.storage))


@lru_cache(maxsize=2048)
def _exact(written: ResourceList | None) -> Exact:
    if written is None:
        return _NOTHING
    named = ((CPU, written.cpu), (MEMORY, written.memory), (STORAGE, written.storage))
    return ByResource(*[0 if text is None else exact_amount(resource, text) for resource, text in named])


def total(amounts: Iterable[ByResource[int]]) -> dict[str, int]:
    """Add up the requests or the limits of pods."""
    cpu = memory = storage = 0
    for each in amounts:
        cpu += each.cpu
        memory += each.memory
        storage += each.storage
    return {CPU: cpu, MEMORY: memory, STORAGE: storage}
