"""Which node is shown first."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any

from kube_headroom.assessment.node import Assessment
from kube_headroom.model.resources import MEMORY

HIGH_PRESSURE = 0.9  # where the alert rules start to warn


def worst_first(assessments: Iterable[Assessment], by: str = "worst") -> list[Assessment]:
    return sorted(sorted(assessments, key=attrgetter("reserve.node.name")), key=_KEYS[by])


def pool_of(assessment: Assessment) -> str:
    return assessment.reserve.expectation.platform.pool


def pressure(assessment: Assessment) -> float | None:
    return assessment.pressure.ratio if assessment.pressure else None


def warnings(assessment: Assessment) -> int:
    return [finding.severity for finding in assessment.findings].count("warning")


def threshold_met(assessment: Assessment) -> bool:
    return "eviction_threshold_met" in [finding.check for finding in assessment.findings]


def unread(assessment: Assessment) -> bool:
    faults = assessment.endpoints.values()
    return any(faults) and any(fault and fault.reason != "disabled" for fault in faults)


def image_gc_due(assessment: Assessment) -> bool:
    collection = assessment.pressure.image_gc if assessment.pressure else None
    return collection is not None and collection.headroom < 0


def held_back_share(assessment: Assessment) -> float | None:
    capacity, allocatable = assessment.node.capacity.get(MEMORY), assessment.node.allocatable.get(MEMORY)
    return 1 - allocatable / capacity if capacity and allocatable is not None else None


def requested_share(assessment: Assessment) -> float | None:
    requests = assessment.load.requests.get(MEMORY) if assessment.load else None
    allocatable = assessment.node.allocatable.get(MEMORY)
    return requests / allocatable if allocatable and requests is not None else None


def _badness(assessment: Assessment) -> tuple[int, int]:
    ratio, warned = pressure(assessment) or 0, warnings(assessment)
    if assessment.virtual:
        level = -1
    elif warned and threshold_met(assessment):
        level = 5
    elif ratio >= HIGH_PRESSURE:
        level = 4
    elif warned:
        level = 3
    elif assessment.node.ready is False or unread(assessment):
        level = 2
    else:
        level = int(image_gc_due(assessment))
    return -level, -int(ratio * 100)  # as shown, so that equal nodes do not change places at each look


def _memory_drift(assessment: Assessment) -> int:
    return max((abs(basis.drift.get(MEMORY, 0)) for basis in assessment.reserve.bases.values()), default=-1)


def _largest_first(measure: Callable[[Assessment], float | None]) -> Callable[[Assessment], tuple[bool, float]]:
    return lambda assessment: ((value := measure(assessment)) is None, -(value or 0))


_KEYS: dict[str, Callable[[Assessment], Any]] = {
    "worst": _badness,
    "name": lambda assessment: 0,
    "pool": lambda assessment: (pool_of(assessment), _badness(assessment)),
    "pressure": _largest_first(pressure),
    "requests": _largest_first(requested_share),
    "held": _largest_first(held_back_share),
    "drift": _largest_first(_memory_drift),
}
