"""Which node is shown first."""

import math
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.state import STATE_RANK, State
from kube_headroom.units.resources import MEMORY


def worst_first(assessments: Iterable[Assessment], by: str = "worst") -> list[Assessment]:
    return sorted(sorted(assessments, key=attrgetter("reserve.node.name")), key=ORDERS[by])


def pool_of(assessment: Assessment) -> str:
    return assessment.reserve.expectation.platform.pool


def pressure(assessment: Assessment) -> float | None:
    return assessment.pressure.ratio if assessment.pressure else None


def warning_count(assessment: Assessment) -> int:
    return [finding.severity for finding in assessment.findings].count("warning")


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


def _badness(assessment: Assessment) -> tuple[int, float, int]:
    if assessment.virtual:
        return len(State), 0, 0
    nearest = assessment.nearest
    seconds = nearest.time_left if nearest and nearest.time_left is not None else math.inf
    # Rounded as shown, so that equal nodes do not change places at each look.
    return STATE_RANK[assessment.state], seconds, -int(nearest.ratio * 100) if nearest else 0


def _memory_drift(assessment: Assessment) -> int:
    return max((abs(basis.drift.get(MEMORY, 0)) for basis in assessment.reserve.bases.values()), default=-1)


def _largest_first(measure: Callable[[Assessment], float | None]) -> Callable[[Assessment], tuple[bool, float]]:
    return lambda assessment: ((value := measure(assessment)) is None, -(value or 0))


ORDERS: dict[str, Callable[[Assessment], Any]] = {
    "worst": _badness,
    "name": lambda assessment: 0,
    "pool": lambda assessment: (pool_of(assessment), _badness(assessment)),
    "used": _largest_first(lambda assessment: assessment.nearest.ratio if assessment.nearest else None),
    "pressure": _largest_first(pressure),
    "requests": _largest_first(requested_share),
    "held": _largest_first(held_back_share),
    "drift": _largest_first(_memory_drift),
}
