"""Sums over nodes. A graph or a peak then reads a few series, and can afford to read every sample of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook import NEAR_RATIO
from kube_headroom.metrics.metric import Metric, Sample, by_resource, label_text
from kube_headroom.model.resources import CPU, MEMORY, PODS, RESERVABLE
from kube_headroom.model.stats import Stats, Usage

Key = tuple[str, str]  # a measure and a resource
Figures = dict[Key, float]

_POOL_MEASURES = ("allocatable", "measured_allocatable", "requests", "pods_use")
_KEYS: tuple[Key, ...] = (
    *((measure, resource) for measure in (*_POOL_MEASURES, "node_use") for resource in (MEMORY, CPU)),
    *(("allocatable", PODS), ("requests", PODS), ("limits", MEMORY), ("cache", MEMORY)),
)
_HELD_BACK = tuple(("held_back", resource) for resource in RESERVABLE)
_RATIOS = tuple(("used_ratio", resource) for resource in NEAR_RATIO)
_NODES, _DRIFTED = ("nodes", ""), ("drifted", "")
_COLUMNS = (*_KEYS, *_HELD_BACK, *_RATIOS, _NODES, _DRIFTED)

# One node's figures in the order of _COLUMNS, so that a scrape adds whole columns at once. None is unknown.
Row = tuple[float | None, ...]


def _row(assessment: Assessment) -> Row:
    node, load, pressure = assessment.node, assessment.load, assessment.pressure
    stats = pressure.stats if pressure else Stats()
    pods = _amounts(stats.components.get("pods", Usage()))
    cache = {}
    if stats.memory_usage is not None and stats.node.working_set is not None:
        cache[MEMORY] = max(0, stats.memory_usage - stats.node.working_set)
    measures: dict[str, dict[str, int] | dict[str, float]] = {
        "allocatable": node.allocatable,
        "measured_allocatable": {name: size for name, size in node.allocatable.items() if name in pods},
        "requests": load.requests if load else {},
        "limits": load.limits if load else {},
        "pods_use": pods,
        "node_use": _amounts(stats.node),
        "cache": cache,
        "held_back": {name: sum(budget.parts.values()) for name, budget in assessment.reserve.budgets.items()},
        "used_ratio": {name: outlook.ratio for name, outlook in assessment.outlooks.items()},
        "nodes": {"": 1},
        "drifted": {"": int(any(any(each.drift.values()) for each in assessment.reserve.bases.values()))},
    }
    return tuple([measures[measure].get(resource) for measure, resource in _COLUMNS])


def _amounts(usage: Usage) -> dict[str, int]:
    amounts = {} if usage.working_set is None else {MEMORY: usage.working_set}
    return amounts if (cpu := usage.millicores) is None else amounts | {CPU: cpu}


def _combined(rows: Iterable[Row]) -> Row:
    """A figure that no row has stays unknown."""
    combined = []
    for key, column in zip(_COLUMNS, zip(*rows, strict=True), strict=False):
        known = [each for each in column if each is not None]
        combined.append((max(known) if key in _RATIOS else sum(known)) if known else None)
    return tuple(combined)


def _figures(row: Row) -> Figures:
    return {key: value for key, value in zip(_COLUMNS, row, strict=False) if value is not None}


@dataclass(frozen=True)
class Sums:
    shards: int
    whole: Figures
    pools: dict[str, Figures]
    machines: dict[tuple[str, str], Figures]  # by pool and instance type
    incidents: dict[tuple[str, str], int]  # by kind and cause


class Totals:
    def __init__(self, shard: int, shards: int) -> None:
        self._shards = shards
        self._labels = label_text(("shard", "shards"), (str(shard), str(shards)))
        self._rows: dict[str, tuple[tuple[str, str], Row]] = {}
        self._counted: dict[str, dict[tuple[str, str], int]] = {}
        # This keeps the counts of nodes that have left, because a counter that falls is read as a restart.
        self._incidents: Counter[tuple[str, str]] = Counter()

    def put(self, assessment: Assessment) -> None:
        node = assessment.node
        if assessment.virtual:
            self.remove(node.name)
            return
        self._rows[node.name] = (assessment.reserve.expectation.platform.pool, node.instance_type), _row(assessment)
        counts, before = _incidents(assessment), self._counted.get(node.name, {})
        if counts and counts != before:
            self._incidents.update({key: max(0, count - before.get(key, 0)) for key, count in counts.items()})
            self._counted[node.name] = before | counts

    def remove(self, name: str) -> None:
        self._rows.pop(name, None)
        self._counted.pop(name, None)

    def render(self, *, current: bool = True) -> bytes:
        """Sums over a list of nodes that is partial or old would pass for the whole, so there are none then."""
        if not current:
            return b"".join(metric.header for metric in TOTALS)
        by_machine, by_pool = defaultdict(list), defaultdict(list)
        for machine, row in self._rows.values():
            by_machine[machine].append(row)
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


def _incidents(assessment: Assessment) -> dict[tuple[str, str], int]:
    incidents = assessment.incidents
    by_kind = {"eviction": incidents.evictions, "oom_kill": incidents.oom_kills} if incidents else {}
    return {(kind, cause): count for kind, counts in by_kind.items() for cause, count in (counts or {}).items()}


def _measures(figures: Figures, wanted: Callable[[Key], bool], *labels: str) -> Iterator[Sample]:
    for (measure, resource), value in figures.items():
        if wanted((measure, resource)):
            yield from by_resource({resource: int(value)}, measure, *labels)


def _pool_amounts(sums: Sums) -> Iterator[Sample]:
    for pool, figures in sums.pools.items():
        yield from _measures(figures, lambda key: key[0] in _POOL_MEASURES, pool)


def _held_back(sums: Sums) -> Iterator[Sample]:
    for machine, figures in sums.machines.items():
        yield from by_resource({key[1]: int(figures[key]) for key in _HELD_BACK if key in figures}, *machine)


TOTALS: tuple[Metric[Sums], ...] = (
    Metric(
        "headroom_shards",
        "The number of shards, by which a query can tell that one is missing.",
        (),
        lambda sums: [((), sums.shards)],
    ),
    Metric(
        "headroom_shard_amount",
        "The sum of a measure: allocatable, requests, limits, pods_use, node_use, cache (inactive page cache), or "
        "measured_allocatable (of nodes whose use is known).",
        ("resource", "unit", "measure"),
        lambda sums: _measures(sums.whole, _KEYS.__contains__),
    ),
    Metric(
        "headroom_shard_highest_used_ratio",
        "The highest used ratio of any node.",
        ("resource",),
        lambda sums: [((key[1],), round(sums.whole[key], 4)) for key in _RATIOS if key in sums.whole],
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
        lambda sums: [((pool,), figures[_DRIFTED]) for pool, figures in sums.pools.items()],
    ),
    Metric(
        "headroom_pool_nodes",
        "The pool's nodes of one instance type.",
        ("pool", "instance_type"),
        lambda sums: [(machine, figures[_NODES]) for machine, figures in sums.machines.items()],
    ),
    Metric(
        "headroom_pool_held_back",
        "Capacity minus allocatable, summed over the pool's nodes of one instance type.",
        ("resource", "unit", "pool", "instance_type"),
        _held_back,
    ),
)
