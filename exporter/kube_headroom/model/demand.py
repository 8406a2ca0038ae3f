"""A pod's effective requests and limits, as the scheduler and the eviction manager count them."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache

from msgspec import Struct, field

from kube_headroom.model import quantity
from kube_headroom.model.resources import MEMORY, RESERVABLE, STORAGE, exact_amount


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


@lru_cache(maxsize=2048)
def demand(pod: PodResources) -> Demand:
    statuses = {status.name: status for status in pod.statuses}

    def allocated_memory(container: Container) -> Amount:
        status = statuses.get(container.name)
        allocated = _read(status.allocated_resources, MEMORY) if status and _resizable(container, pod) else None
        return (_declared(container.resources, "requests", MEMORY) or 0) if allocated is None else allocated

    if pod.pod_level and (pod.pod_level.requests or pod.pod_level.limits):
        current = _declared(pod.pod_level, "requests", MEMORY) or 0
    else:
        current = _peak(pod, allocated_memory)
    earlier = max([sum(map(allocated_memory, pod.containers)), *map(allocated_memory, pod.init_containers)])
    overhead = _read(pod.overhead, MEMORY) or 0
    return Demand(
        tuple(_scheduled(pod, statuses, "requests", resource) for resource in RESERVABLE),
        tuple(_scheduled(pod, statuses, "limits", resource) for resource in RESERVABLE),
        *(quantity.round_up(request + overhead) if request else 0 for request in (current, earlier)),
    )


def _scheduled(pod: PodResources, statuses: dict[str, ContainerStatus], kind: str, resource: str) -> int:
    def effective(spec: Requirements | None, status: ContainerStatus | None) -> Amount:
        declared = _declared(spec, kind, resource)
        if status is None or status.resources is None:
            return declared or 0
        # During a resize the largest of the old and the new values is held.
        values = [None if pod.resize_infeasible else declared, _declared(status.resources, kind, resource)]
        if kind == "requests":
            values.append(_read(status.allocated_resources, resource))
        return max(value or 0 for value in values)

    if resource != STORAGE and _declared(pod.pod_level, kind, resource) is not None:
        total = effective(pod.pod_level, pod.pod_status)
    else:
        total = _peak(
            pod, lambda each: effective(each.resources, statuses.get(each.name) if _resizable(each, pod) else None)
        )
    if total or kind == "requests":
        total += _read(pod.overhead, resource) or 0
    return quantity.round_up(total)


def _peak(pod: PodResources, amount_of: Callable[[Container], Amount]) -> Amount:
    """The larger of what runs together and what any init container needs beside the sidecars before it."""
    sidecars: Amount = 0
    starting: Amount = 0
    for container in pod.init_containers:
        if container.restart_policy == "Always":
            sidecars += amount_of(container)
        else:
            starting = max(starting, sidecars + amount_of(container))
    return max(starting, sidecars + sum(map(amount_of, pod.containers)))


def _resizable(container: Container, pod: PodResources) -> bool:
    return container.restart_policy == "Always" or container not in pod.init_containers


def _declared(requirements: Requirements | None, kind: str, resource: str) -> Amount | None:
    return _read(getattr(requirements, kind), resource) if requirements else None


def _read(resources: ResourceList | None, resource: str) -> Amount | None:
    written = getattr(resources, "storage" if resource == STORAGE else resource, None)
    return None if written is None else _exact(resource, written)


@lru_cache(maxsize=4096)
def _exact(resource: str, written: quantity.Written) -> Amount:
    """Whole amounts, which nearly all are, become ints: fractions add thirty times slower."""
    value = exact_amount(resource, written)
    return value.numerator if value.denominator == 1 else value


def total(amounts: Iterable[tuple[int, ...]]) -> dict[str, int]:
    """Add up the requests or the limits of pods."""
    return dict(zip(RESERVABLE, map(sum, zip((0, 0, 0), *amounts, strict=True)), strict=True))
