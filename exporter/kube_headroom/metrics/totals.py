"""Sums over nodes. A graph or a peak then reads a few series, and can afford to read every sample of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec import Struct

from kube_headroom.assessment.incidents.recent import NodeIncidents
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.assessment.totals import Figures, Row, combined, figures_of, totals_row
from kube_headroom.metrics.metric import Metric, Sample, by_resource, label_text
from kube_headroom.units.resources import MEMORY

PoolAndType = tuple[str, str]
_POOL_MEASURES = ("allocatable", "measured_allocatable", "requests", "pods_use")
_SHARD_MEASURES = (*_POOL_MEASURES, "schedulable", "limits", "node_use", "cache")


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
        self._rendered: bytes | None = None

    def put(self, assessment: Assessment) -> None:
        node, reserve, incidents = assessment.node, assessment.reserve, assessment.incidents
        if assessment.virtual:
            self.remove(node.name)
            return
        old, counts = self._shares.get(node.name), incidents and incidents.counts
        row = totals_row(assessment, old.row if old and old.reserve is reserve else None)
        machine = reserve.expectation.platform.pool, node.instance_type
        self._shares[node.name] = _Share(machine, row, reserve, counts)
        if old != self._shares[node.name]:
            self._rendered = None
        if incidents and not (old and old.incident_counts is counts):
            self._count(node.name, incidents)

    def _count(self, name: str, incidents: NodeIncidents) -> None:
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
        self._rendered = None

    def render(self, *, current: bool = True) -> bytes:
        """Sums over a list of nodes that is partial or old would pass for the whole, so there are none then."""
        if not current:
            return b"".join(metric.header for metric in TOTALS)
        self._rendered = self._rendered or self._render()
        return self._rendered

    def _render(self) -> bytes:
        by_machine, by_pool = defaultdict(list), defaultdict(list)
        for share in self._shares.values():
            by_machine[share.machine].append(share.row)
        machines = {machine: combined(rows) for machine, rows in by_machine.items()}
        for (pool, _), row in machines.items():
            by_pool[pool].append(row)
        sums = Sums(
            shards=self._shards,
            whole=figures_of(combined(machines.values())),
            pools={pool: figures_of(combined(rows)) for pool, rows in by_pool.items()},
            machines={machine: figures_of(row) for machine, row in machines.items()},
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
