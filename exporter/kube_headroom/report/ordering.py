"""The orders in which nodes can be listed."""

from collections.abc import Callable
from typing import Any

from kube_headroom.assessment.cluster import urgency
from kube_headroom.assessment.node import Assessment
from kube_headroom.report.headline import leading_outlook
from kube_headroom.units.resources import MEMORY


def order_named(name: str | None) -> str:
    return name if name and name in ("pool", *_KEYS) else "worst"


def sorted_by(nodes: list[Assessment], order: str) -> list[Assessment]:
    """`nodes` come in the cluster's own order, the worst first."""
    return nodes if order == "worst" else sorted(nodes, key=lambda each: sort_key(each, order))


def sort_key(assessment: Assessment, order: str) -> tuple[Any, ...]:
    """It also holds among the nodes of several shards."""
    if order in _KEYS:
        return _KEYS[order](assessment), assessment.node.name
    return pool_of(assessment) if order == "pool" else "", -urgency(assessment), assessment.node.name


def pool_of(assessment: Assessment) -> str:
    return assessment.reserve.expectation.platform.pool


def pressure(assessment: Assessment) -> float | None:
    return assessment.pressure.ratio if assessment.pressure else None


def unread(assessment: Assessment) -> bool:
    faults = assessment.endpoints.values()
    return any(faults) and any(fault and fault.reason != "disabled" for fault in faults)


def held_back_share(assessment: Assessment) -> float | None:
    capacity, allocatable = assessment.node.capacity.get(MEMORY), assessment.node.allocatable.get(MEMORY)
    return 1 - allocatable / capacity if capacity and allocatable is not None else None


def requested_share(assessment: Assessment) -> float | None:
    requests = assessment.load.requests.get(MEMORY) if assessment.load else None
    allocatable = assessment.node.allocatable.get(MEMORY)
    return requests / allocatable if allocatable and requests is not None else None


def _memory_drift(assessment: Assessment) -> int:
    return max((abs(basis.drift.get(MEMORY, 0)) for basis in assessment.reserve.bases.values()), default=-1)


def _largest_first(measure: Callable[[Assessment], float | None]) -> Callable[[Assessment], tuple[bool, float]]:
    return lambda assessment: ((value := measure(assessment)) is None, -(value or 0))


_KEYS: dict[str, Callable[[Assessment], Any]] = {
    "name": lambda assessment: 0,
    "used": _largest_first(lambda assessment: shown.ratio if (shown := leading_outlook(assessment)) else None),
    "pressure": _largest_first(pressure),
    "requests": _largest_first(requested_share),
    "held": _largest_first(held_back_share),
    "drift": _largest_first(_memory_drift),
}
