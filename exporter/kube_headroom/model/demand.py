"""A pod's effective requests and limits, as the scheduler and the eviction manager count them."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from operator import add

from msgspec import Struct, field

from kube_headroom.model import quantity
from kube_headroom.model.resources import RESERVABLE, STORAGE, exact_amount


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


class Demand(Struct, frozen=True, gc=False):
    requests: tuple[int, ...]  # in the order of RESERVABLE
    limits: tuple[int, ...]
    eviction_request: int  # memory, as kubelets from 1.34 rank by it
    eviction_request_before_1_34: int


Amount = Fraction | int
# Requests, then limits, each in the order of RESERVABLE, then the memory request that eviction goes by.
Figures = tuple[Amount, ...]
_NOTHING: Figures = (0,) * 7
_MEMORY, _EVICTION = 1, 6


@lru_cache(maxsize=2048)
def demand(pod: PodResources) -> Demand:
    statuses = {status.name: status for status in pod.statuses}
    sidecars = starting = _NOTHING
    largest_init: Amount = 0
    for container in pod.init_containers:
        if container.restart_policy == "Always":
            own = _figures(container.resources, statuses.get(container.name), pod.resize_infeasible)
            sidecars = _sum(sidecars, own)
        else:  # it runs beside the sidecars that are listed before it
            own = _figures(container.resources, None, False)
            starting = tuple(map(max, starting, _sum(sidecars, own)))
        largest_init = max(largest_init, own[_EVICTION])
    apps = _NOTHING
    for container in pod.containers:
        apps = _sum(apps, _figures(container.resources, statuses.get(container.name), pod.resize_infeasible))
    totals = list(map(max, starting, _sum(apps, sidecars)) if pod.init_containers else apps)

    if pod.pod_level and (pod.pod_level.requests or pod.pod_level.limits):
        declared = _read(pod.pod_level.requests) + _read(pod.pod_level.limits)
        own = _figures(pod.pod_level, pod.pod_status, pod.resize_infeasible)
        totals = [totals[index] if value is None else own[index] for index, value in enumerate(declared)]
        totals.append(declared[_MEMORY] or 0)
    totals.append(max(apps[_EVICTION], largest_init))

    if pod.overhead:
        overhead = _amounts(pod.overhead)
        # Overhead adds to every request, but not to a limit or an eviction request of zero.
        for index, extra in enumerate((*overhead, *overhead, overhead[_MEMORY], overhead[_MEMORY])):
            if totals[index] or index < len(RESERVABLE):
                totals[index] += extra
    whole = tuple(map(math.ceil, totals))
    return Demand(whole[:3], whole[3:6], *whole[6:])


def _figures(spec: Requirements | None, status: ContainerStatus | None, infeasible: bool) -> Figures:
    requests, limits = (_amounts(spec.requests), _amounts(spec.limits)) if spec else (_NOTHING[:3], _NOTHING[:3])
    if status is None:
        return (*requests, *limits, requests[_MEMORY])
    allocated = _read(status.allocated_resources)[_MEMORY]
    eviction = requests[_MEMORY] if allocated is None else allocated
    if (held := status.resources) and (held != spec or held.requests != status.allocated_resources):
        # During a resize the largest of the old and the new values is held.
        if infeasible:
            requests = limits = _NOTHING[:3]
        requests = tuple(map(max, requests, _amounts(held.requests), _amounts(status.allocated_resources)))
        limits = tuple(map(max, limits, _amounts(held.limits)))
    return (*requests, *limits, eviction)


def _sum(one: Figures, other: Figures) -> Figures:
    return other if one is _NOTHING else tuple(map(add, one, other))


@lru_cache(maxsize=2048)
def _amounts(resources: ResourceList | None) -> Figures:
    return tuple([value or 0 for value in _read(resources)])


@lru_cache(maxsize=2048)
def _read(resources: ResourceList | None) -> tuple[Amount | None, ...]:
    written = (resources.cpu, resources.memory, resources.storage) if resources else (None, None, None)
    return tuple(
        [None if text is None else exact_amount(name, text) for name, text in zip(RESERVABLE, written, strict=True)]
    )


def total(amounts: Iterable[tuple[int, ...]]) -> dict[str, int]:
    """Add up the requests or the limits of pods."""
    return dict(zip(RESERVABLE, map(sum, zip((0, 0, 0), *amounts, strict=True)), strict=True))
