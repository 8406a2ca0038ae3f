"""Sums over nodes. A graph or a peak then reads a few series, and can afford to read every sample of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from msgspec import Struct

from kube_headroom.assessment.incidents.incident import Incidents
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.outlook import NEAR_RATIO
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.facts.stats import Stats, Usage
from kube_headroom.metrics.metric import Metric, Sample, by_resource, label_text
from kube_headroom.units.resources import CPU, MEMORY, PODS, RESERVABLE

Column = tuple[str, str]  # a measure and a resource
Figures = dict[Column, float]
# One node's figures in the order of _COLUMNS, so that a scrape adds whole columns at once. None is unknown.
Row = tuple[float | None, ...]
PoolAndType = tuple[str, str]


def _columns(**resources_by_measure: Iterable[str]) -> tuple[Column, ...]:
    return tuple((measure, each) for measure, resources in resources_by_measure.items() for each in resources)


_SIZE_COLUMNS = _columns(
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
    limits=(MEMORY,),
    measured_allocatable=(MEMORY, CPU),
    pods_use=(MEMORY, CPU),
    node_use=(MEMORY, CPU),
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
_POOL_MEASURES = ("allocatable", "measured_allocatable", "requests", "pods_use")
_SHARD_MEASURES = (*_POOL_MEASURES, "schedulable", "limits", "node_use", "cache")
_NO_STATS, _NO_USAGE = Stats(), Usage()


def _size_row(reserve: Reserve) -> Row:
    node = reserve.node
    schedulable = node.allocatable if node.ready and not node.unschedulable else dict.fromkeys(node.allocatable, 0)
    held_back = {name: sum(budget.parts.values()) for name, budget in reserve.budgets.items()}
    measures = {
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
        None if pods.working_set is None else allocatable.get(MEMORY),
        None if pods.nanocores is None else allocatable.get(CPU),
        pods.working_set,
        pods.millicores,
        node.working_set,
        node.millicores,
        None if usage is None or node.working_set is None else max(0, usage - node.working_set),
        _above_reserve(stats, assessment.reserve),
        *[outlooks[resource].ratio if resource in outlooks else None for resource in NEAR_RATIO],
    )


def _above_reserve(stats: Stats, reserve: Reserve) -> int | None:
    parts = stats.usage_by_component().items()
    system = [usage.working_set for name, usage in parts if name != "pods" and usage.working_set is not None]
    reserved = reserve.for_system(MEMORY)
    return sum(system) - reserved if system and reserved is not None else None


def _combined(rows: Iterable[Row]) -> Row:
    """A figure that no row has stays unknown."""
    combined = []
    for (measure, _), column in zip(_COLUMNS, zip(*rows, strict=True), strict=False):
        known = [each for each in column if each is not None]
        combined.append(_EXTREMES.get(measure, sum)(known) if known else None)
    return tuple(combined)


def _figures(row: Row) -> Figures:
    return {column: value for column, value in zip(_COLUMNS, row, strict=False) if value is not None}


class _Share(Struct, frozen=True, gc=False):
    """What one node adds, with the parts of its assessment that seldom change."""

    machine: PoolAndType
    row: Row
    reserve: Reserve
    incident_counts: object


@dataclass(frozen=True)
class Sums:
    shards: int
    whole: Figures
    pools: dict[str, Figures]
    machines: dict[PoolAndType, Figures]
    incidents: dict[tuple[str, str], int]  # by kind and cause


class Totals:
    def __init__(self, shard: int, shards: int) -> None:
        self._shards = shards
        self._labels = label_text(("shard", "shards"), (str(shard), str(shards)))
        self._shares: dict[str, _Share] = {}
        self._counted: dict[str, dict[tuple[str, str], int]] = {}
        # This keeps the counts of nodes that have left, because a counter that falls is read as a restart.
        self._incidents: Counter[tuple[str, str]] = Counter()

    def put(self, assessment: Assessment) -> None:
        node, reserve, incidents = assessment.node, assessment.reserve, assessment.incidents
        if assessment.virtual:
            self.remove(node.name)
            return
        old, counts = self._shares.get(node.name), incidents and incidents.counts
        sizes = old.row[: len(_SIZE_COLUMNS)] if old and old.reserve is reserve else _size_row(reserve)
        machine = reserve.expectation.platform.pool, node.instance_type
        self._shares[node.name] = _Share(machine, sizes + _use_row(assessment), reserve, counts)
        if incidents and not (old and old.incident_counts is counts):
            self._count(node.name, incidents)

    def _count(self, name: str, incidents: Incidents) -> None:
        by_kind = {"eviction": incidents.evictions, "oom_kill": incidents.oom_kills}
        counts = {(kind, cause): count for kind, each in by_kind.items() for cause, count in (each or {}).items()}
        before = self._counted.get(name, {})
        for key, count in counts.items():
            self._incidents[key] += max(0, count - before.get(key, 0))
        if any(counts.values()):
            self._counted[name] = before | {key: count for key, count in counts.items() if count}

    def remove(self, name: str) -> None:
        self._shares.pop(name, None)
        self._counted.pop(name, None)

    def render(self, *, current: bool = True) -> bytes:
        """Sums over a list of nodes that is partial or old would pass for the whole, so there are none then."""
        if not current:
            return b"".join(metric.header for metric in TOTALS)
        by_machine, by_pool = defaultdict(list), defaultdict(list)
        for share in self._shares.values():
            by_machine[share.machine].append(share.row)
        machines = {machine: _combined(rows) for machine, rows in by_machine.items()}
        for (pool, _), row in machines.items():
            by_pool[pool].append(row)
        sums = Sums(
            shards=self._shards,
            whole=_figures(_combined(machines.values())),
            pools={pool: _figures(_combined(rows)) for pool, rows in by_pool.items()},
            machines={machine: _figures(row) for machine, row in machines.items()},
            incidents=self._incidents,
        )
        return b"".join(metric.header + metric.render(sums, self._labels) for metric in TOTALS)


def _amounts(figures: Figures, measure: str, *labels: str) -> Iterator[Sample]:
    amounts = {resource: int(value) for (name, resource), value in figures.items() if name == measure}
    return by_resource(amounts, *labels)


def _measures(figures: Figures, wanted: Iterable[str], *labels: str) -> Iterator[Sample]:
    for measure in wanted:
        yield from _amounts(figures, measure, measure, *labels)


def _pool_amounts(sums: Sums) -> Iterator[Sample]:
    for pool, figures in sums.pools.items():
        yield from _measures(figures, _POOL_MEASURES, pool)


def _held_back(sums: Sums) -> Iterator[Sample]:
    for machine, figures in sums.machines.items():
        yield from _amounts(figures, "held_back", *machine)


def _held_back_range(sums: Sums) -> Iterator[Sample]:
    for machine, figures in sums.machines.items():
        yield from _amounts(figures, "least_held_back", *machine, "min")
        yield from _amounts(figures, "most_held_back", *machine, "max")


def _highest_ratios(sums: Sums) -> Iterator[Sample]:
    for (measure, resource), value in sums.whole.items():
        if measure == "used_ratio":
            yield (resource,), round(value, 4)


TOTALS: tuple[Metric[Sums], ...] = (
    Metric(
        "headroom_shards",
        "The number of shards, by which a query can tell that one is missing.",
        (),
        lambda sums: [((), sums.shards)],
    ),
    Metric(
        "headroom_shard_amount",
        "The sum of a measure: allocatable, requests, limits, pods_use, node_use, cache (inactive page cache), "
        "measured_allocatable (of nodes whose use is known), or schedulable (of those Ready and not cordoned).",
        ("resource", "unit", "measure"),
        lambda sums: _measures(sums.whole, _SHARD_MEASURES),
    ),
    Metric(
        "headroom_shard_largest_schedulable",
        "The highest allocatable of any node that is Ready and not cordoned.",
        ("resource", "unit"),
        lambda sums: _amounts(sums.whole, "largest_schedulable"),
    ),
    Metric(
        "headroom_shard_highest_used_ratio",
        "The highest used ratio of any node.",
        ("resource",),
        _highest_ratios,
    ),
    Metric(
        "headroom_shard_incidents_total",
        "Incidents, including those of nodes that have left.",
        ("kind", "cause"),
        lambda sums: sums.incidents.items(),
    ),
    Metric(
        "headroom_pool_amount",
        f"As headroom_shard_amount, for each pool: {', '.join(_POOL_MEASURES)}.",
        ("resource", "unit", "measure", "pool"),
        _pool_amounts,
    ),
    Metric(
        "headroom_pool_drifted_nodes",
        "The pool's nodes that have any drift.",
        ("pool",),
        lambda sums: [((pool,), figures["drifted", ""]) for pool, figures in sums.pools.items()],
    ),
    Metric(
        "headroom_pool_system_above_reserve_bytes",
        "The working set outside pods minus the memory reserved for it, on the pool's node where that is highest.",
        ("pool",),
        lambda sums: [((pool,), figures.get(("above_reserve", MEMORY))) for pool, figures in sums.pools.items()],
    ),
    Metric(
        "headroom_pool_nodes",
        "The pool's nodes of one instance type.",
        ("pool", "instance_type"),
        lambda sums: [(machine, figures["nodes", ""]) for machine, figures in sums.machines.items()],
    ),
    Metric(
        "headroom_pool_held_back",
        "Capacity minus allocatable, summed over the pool's nodes of one instance type.",
        ("resource", "unit", "pool", "instance_type"),
        _held_back,
    ),
    Metric(
        "headroom_pool_held_back_range",
        "The least (min) and the most (max) CPU and memory that a node of that pool and instance type holds back.",
        ("resource", "unit", "pool", "instance_type", "bound"),
        _held_back_range,
    ),
)
