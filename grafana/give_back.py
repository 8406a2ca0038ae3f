"""How many nodes each pool could do without, by its peaks in the time range."""

from grafana.panels import BYTES, CORES, Panel
from grafana.promql import (
    CPU,
    MEMORY,
    PODS,
    REAL,
    REAL_NODES,
    measured,
    nodes,
    nodes_now,
    peak,
    per_pool,
    pools,
    tag,
    whole,
)
from grafana.tables import POOL, Label, Value, listing

# A node that cannot be measured now is left out of the peaks as well as of the allocatable that they are held against.
_MEMBERS = f"({REAL_NODES} unless on (node) ({nodes_now('info', REAL)} unless on (node) {measured(nodes_now)}))"
_SIZE = f"count by (pool) ({pools(of=_MEMBERS)})"
_POD_SLOTS = 'resource="pods"'

# What can bind: a demand, and the resource that it takes.
_USE = {
    "memory use": (nodes("component_working_set_bytes", PODS), MEMORY),
    "CPU use": (nodes("component_cpu_usage_cores", PODS), CPU),
    "pod count": (nodes("requests", _POD_SLOTS), _POD_SLOTS),
}
_REQUESTS = {"memory requests": (nodes("requests", MEMORY), MEMORY), "CPU requests": (nodes("requests", CPU), CPU)}


def pool_table() -> Panel:
    return listing(
        "What each pool could give back",
        "Nodes of the pool's average size that its peaks in the time range leave unused. Now keeps every request. "
        "After lowering requests counts only real use and the number of pods, and includes the nodes that are spare "
        "now. Both are upper bounds: they leave nothing for packing, growth or a failed node. "
        "Every column after Nodes covers only the measured nodes.",
        POOL,
        Value("Nodes", whole(f"count by (pool) ({pools()})")),
        Value("Measured", whole(f"{_SIZE} or 0 * count by (pool) ({pools()})")),
        Value("Allocatable memory", whole(_allocatable(MEMORY)), BYTES),
        Value("Allocatable CPU", whole(_allocatable(CPU)), CORES),
        Value("Spare nodes now", _spare_nodes(_USE | _REQUESTS, "binds")),
        Label("Bound by", "binds"),
        Value("After lowering requests", _spare_nodes(_USE, "binds_then")),
        Label("Then bound by", "binds_then"),
        sort="-Nodes",
    )


def _spare_nodes(demands: dict[str, tuple[str, str]], label: str) -> str:
    """`label` names the demand that takes the largest share."""
    shares = " or ".join(
        tag(f"{peak(_by_pool(demand))} / ({_allocatable(resource)} > 0)", label, name)
        for name, (demand, resource) in demands.items()
    )
    return whole(f"clamp_min(floor((1 - topk by (pool) (1, {shares})) * on (pool) group_left () {_SIZE}), 0)")


def _allocatable(resource: str) -> str:
    return _by_pool(nodes("allocatable", resource))


def _by_pool(series: str) -> str:
    return per_pool("sum", series, _MEMBERS)
