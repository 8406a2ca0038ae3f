"""What each node adds to the cluster's totals."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.outlook import NEAR_RATIO
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.facts.stats import Stats, Usage
from kube_headroom.units.resources import CPU, MEMORY, PODS, RESERVABLE

Column = tuple[str, str]  # a measure and a resource
Figures = dict[Column, float]
# One node's figures in the order of _COLUMNS, so that a scrape adds whole columns at once. None is unknown.
Row = tuple[float | None, ...]


def _columns(**resources_by_measure: Iterable[str]) -> tuple[Column, ...]:
    return tuple((measure, each) for measure, resources in resources_by_measure.items() for each in resources)


_SIZE_COLUMNS = _columns(
    capacity=(MEMORY, CPU),
    allocatable=(MEMORY, CPU, PODS),
    schedulable=(MEMORY, CPU),
    largest_schedulable=(MEMORY, CPU),
    held_back=RESERVABLE,
    least_held_back=(MEMORY, CPU),
    most_held_back=(MEMORY, CPU),
    nodes=("",),
    drifted=("",),
)
_USE_COLUMNS = _columns(
    requests=(MEMORY, CPU, PODS),
    limits=(MEMORY, CPU),
    measured_allocatable=(MEMORY, CPU),
    pods_use=(MEMORY, CPU),
    node_use=(MEMORY, CPU),
    with_cache=(MEMORY,),
    cache=(MEMORY,),
    above_reserve=(MEMORY,),
    used_ratio=NEAR_RATIO,
)
_COLUMNS = _SIZE_COLUMNS + _USE_COLUMNS
# The measures that are not summed.
_EXTREMES: dict[str, Callable[[list[float]], float]] = {
    "largest_schedulable": max,
    "least_held_back": min,
    "most_held_back": max,
    "above_reserve": max,
    "used_ratio": max,
}
_NO_STATS, _NO_USAGE = Stats(), Usage()


class Total(Struct, frozen=True):
    """`of` is summed over the same nodes as `amount`, so a node that is not measured cannot lower the share."""

    amount: int
    of: int
    nodes: int


def totals_row(assessment: Assessment, earlier: Row | None = None) -> Row:
    """`earlier` is the node's row under the same Reserve, whose sizes still hold."""
    return (earlier[: len(_SIZE_COLUMNS)] if earlier else _size_row(assessment.reserve)) + _use_row(assessment)


def total(rows: Iterable[Row], measure: str, against: str, resource: str) -> Total | None:
    """None if no node gives both."""
    if (measure, resource) not in _COLUMNS:
        return None
    first, second = _COLUMNS.index((measure, resource)), _COLUMNS.index((against, resource))
    pairs = [(part, whole) for row in rows if (part := row[first]) is not None and (whole := row[second]) is not None]
    return (
        Total(int(sum(part for part, _ in pairs)), int(sum(whole for _, whole in pairs)), len(pairs)) if pairs else None
    )


def _size_row(reserve: Reserve) -> Row:
    node = reserve.node
    schedulable = node.allocatable if node.ready and not node.unschedulable else dict.fromkeys(node.allocatable, 0)
    held_back = {name: sum(budget.parts.values()) for name, budget in reserve.budgets.items()}
    measures = {
        "capacity": node.capacity,
        "allocatable": node.allocatable,
        "schedulable": schedulable,
        "largest_schedulable": schedulable,
        "held_back": held_back,
        "least_held_back": held_back,
        "most_held_back": held_back,
        "nodes": {"": 1},
        "drifted": {"": int(any(any(each.drift.values()) for each in reserve.bases.values()))},
    }
    return tuple([measures[measure].get(resource) for measure, resource in _SIZE_COLUMNS])


def _use_row(assessment: Assessment) -> Row:
    """Spelled out in the order of _USE_COLUMNS, because it runs for every poll."""
    load, outlooks, allocatable = assessment.load, assessment.outlooks, assessment.node.allocatable
    requests, limits = (load.requests, load.limits) if load else ({}, {})
    stats = assessment.pressure.stats if assessment.pressure else _NO_STATS
    node, pods, usage = stats.node, stats.components.get("pods", _NO_USAGE), stats.memory_usage
    return (
        requests.get(MEMORY),
        requests.get(CPU),
        requests.get(PODS),
        limits.get(MEMORY),
        limits.get(CPU),
        None if pods.working_set is None else allocatable.get(MEMORY),
        None if pods.nanocores is None else allocatable.get(CPU),
        pods.working_set,
        pods.millicores,
        node.working_set,
        node.millicores,
        usage,
        None if usage is None or node.working_set is None else max(0, usage - node.working_set),
        _above_reserve(stats, assessment.reserve),
        *[outlooks[resource].ratio if resource in outlooks else None for resource in NEAR_RATIO],
    )


def _above_reserve(stats: Stats, reserve: Reserve) -> int | None:
    parts = stats.usage_by_component().items()
    system = [usage.working_set for name, usage in parts if name != "pods" and usage.working_set is not None]
    reserved = reserve.for_system(MEMORY)
    return sum(system) - reserved if system and reserved is not None else None


def combined(rows: Iterable[Row]) -> Row:
    """A figure that no row has stays unknown."""
    combined = []
    for (measure, _), column in zip(_COLUMNS, zip(*rows, strict=True), strict=False):
        known = [each for each in column if each is not None]
        combined.append(_EXTREMES.get(measure, sum)(known) if known else None)
    return tuple(combined)


def figures_of(row: Row) -> Figures:
    return {column: value for column, value in zip(_COLUMNS, row, strict=False) if value is not None}
