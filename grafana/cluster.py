"""The cluster dashboard: where capacity goes, what is needed, and which nodes are nearest to eviction."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana.collectors import stuck_deletions
from grafana.give_back import pool_table
from grafana.layout import ALL_NODES, assemble
from grafana.panels import (
    BYTES,
    CORES,
    COUNT,
    PRESSURE,
    RATIO,
    RED_BELOW_ZERO,
    SECONDS,
    WARN_ABOVE_ZERO,
    Panel,
    Series,
    figures,
    graph,
    note,
    wording,
)
from grafana.promql import (
    CPU,
    MEMORY,
    PODS,
    all_shards,
    best_source,
    evicting,
    exporter,
    measured,
    nodes,
    peak,
    pools,
    reclaimable_cache,
    unreadable_kubelets,
    whole,
    with_pool,
)
from grafana.shared import budget, kubelet_problems
from grafana.tables import NODE, POOL, SOURCE, Label, Value, listing, rows

LISTED = 20
_PRESSURE = best_source(nodes, "working_set_pressure_ratio")
_PODS_WORKING_SET = nodes("component_working_set_bytes", PODS)
_TERMS = """\
- **Usage** is all memory in use, page cache included. It is the top of the stack, and may safely fill the machine.
- **Working set** is usage minus reclaimable cache. The kubelet evicts by it, so it is the memory that is needed.
- **Requests** are what the scheduler sets aside for pods. Once they reach allocatable no pod fits, whatever is in use.
- **Limits** cap single containers. One without a limit adds nothing, so their sum is no ceiling.
- **Allocatable** is capacity minus what nodes hold back. It is for pods; the system lives in the rest.
"""


def build() -> Dashboard:
    return assemble(
        "cluster",
        "Where the cluster's capacity goes, how much of it is needed, and which nodes are nearest to eviction.",
        {
            "Overview": [*_overview(), _kubelet_problems()],
            "Nearest to eviction": [_nearest_on_memory(), _nearest_on_the_rest(), *_pressure_history()],
            "Where capacity goes": budget(nodes, whole),
            "Use against allocatable": [note("Five figures of memory", _TERMS, height=5), *_use()],
            "What is needed": [*_need(), pool_table()],
            "Stuck deletions": stuck_deletions(),
        },
        pace=ALL_NODES,
    )


def _measured_sum(series: str, known: str) -> str:
    """`known` is the part of being measured that `series` does not imply. Joins are most of a graph's cost."""
    return whole(f"sum(max by (node) ({series}) and on (node) {known})")


def _promised(name: str, resource: str) -> str:
    return _measured_sum(nodes(name, resource), _PODS_WORKING_SET if name in ("requests", "limits") else measured())


def _used(series: str) -> str:
    return _measured_sum(series, nodes("requests", MEMORY))


def _overview() -> list[Panel]:
    warned = "group by (node) ({})".format(nodes("finding", 'severity="warning"'))
    judged = f"group by (node) ({nodes('allocatable', MEMORY)})"
    requested = [
        Series(name, whole(f"sum({_paired('requests', 'allocatable', each)}) / {_requestable(each)}"))
        for name, each in (("memory", MEMORY), ("CPU", CPU))
    ]
    return [
        figures(
            "Exporter",
            "Totals are unknown while a shard is away, is starting or cannot watch nodes: they would lack its nodes.",
            COUNT,
            Series("", f"group{all_shards()} or 0 * group({exporter('build_info')})"),
            levels=(("text", None), ("red", 0), ("green", 1)),
        ).mappings(wording({"0": "incomplete", "1": "complete"})),
        figures(
            "Nodes",
            "Virtual nodes are left out everywhere. A node is measured when its use and requests are both known.",
            COUNT,
            Series("all", whole(f"count({pools()})")),
            Series("measured", whole(f"sum(group by (node) {measured()} or on (node) 0 * {pools()})")),
            width=5,
        ),
        figures(
            "Nodes with a warning",
            "Nodes on which a check holds at the level warning. The drift dashboard lists the findings.",
            COUNT,
            Series("", whole(f"sum({warned} or 0 * {judged})")),
            levels=WARN_ABOVE_ZERO,
        ),
        figures(
            "Highest memory pressure",
            "The working set as a share of the level at which the kubelet evicts, on the worst node.",
            RATIO,
            Series("{{source}} settings", f"max by (source) ({_PRESSURE})"),
            width=5,
            levels=PRESSURE,
        ),
        figures(
            "Requested",
            "Requests as a share of allocatable, on all nodes whose requests are known. This needs no kubelet.",
            RATIO,
            *requested,
            width=6,
        ),
    ]


def _paired(name: str, partner: str, resource: str) -> str:
    return f"max by (node) ({nodes(name, resource)} and {nodes(partner, resource)})"


def _requestable(resource: str) -> str:
    return f"sum({_paired('allocatable', 'requests', resource)})"


def _kubelet_problems() -> Panel:
    errors = unreadable_kubelets(nodes)
    return kubelet_problems(
        "Kubelets that cannot be read",
        f"topk by (kubelet_endpoint, reason) (1, {errors})",
        Value("Nodes", f"count by (kubelet_endpoint, reason) ({errors})", width=90),
        Label("Such as", "node", opens="node", width=NODE.width),
        height=5,
    )


def _nearest_on_memory() -> Panel:
    worst = f"topk({LISTED}, {_PRESSURE})"
    signals = ('signal=~"memory.available|allocatableMemory.available"', 'mode="hard"')
    headroom = best_source(nodes, "eviction_headroom", *signals, reduce="min")
    victims = f'label_join({nodes("next_eviction_info")}, "victim", "/", "namespace", "pod")'
    return listing(
        "Nearest to eviction for memory",
        f"The {LISTED} nodes with the highest working-set pressure. At 100% the kubelet evicts. "
        "The pod that goes first is named from 70%. A node whose use or settings are unknown cannot be ranked.",
        NODE,
        POOL,
        Value("Pressure", with_pool(worst), RATIO, levels=PRESSURE),
        Value("Headroom", f"min by (node) ({headroom}) and on (node) {worst}", BYTES, blank="no threshold"),
        SOURCE,
        rows(f"topk by (node) (1, group by (node, victim) ({victims})) and on (node) {worst}"),
        Label("Goes first", "victim", blank="-"),
        sort="-Pressure",
        height=9,
    )


def _nearest_on_the_rest() -> Panel:
    signals = 'signal!~"memory.available|allocatableMemory.available"'
    headroom = best_source(nodes, "eviction_headroom", signals, by="node, signal", reduce="min")
    capacity = f"max by (node, signal) ({nodes('eviction_capacity', signals)})"
    share = f"{headroom} / on (node, signal) group_left () ({capacity} > 0)"
    return listing(
        "Nearest to eviction for disk, inodes or PIDs",
        f"The {LISTED} nodes with the least room above a hard or soft threshold, as a share of the signal's capacity. "
        "A healthy image disk can be within a few points, since image GC starts only just before eviction.",
        NODE,
        POOL,
        Label("Signal", "signal"),
        Value(
            "Headroom", with_pool(f"bottomk({LISTED}, bottomk by (node) (1, {share}))"), RATIO, levels=RED_BELOW_ZERO
        ),
        SOURCE,
        sort="Headroom",
    )


def _pressure_history() -> list[Panel]:
    return [
        graph(
            "Memory pressure",
            "Working-set pressure of the worst node and of the middle one. At 100% the kubelet evicts.",
            RATIO,
            Series("highest ({{source}})", whole(f"max by (source) ({_PRESSURE})"), "red"),
            Series("median ({{source}})", whole(f"quantile by (source) (0.5, {_PRESSURE})"), "blue"),
        ).axis_soft_max(1),
        graph(
            "Nodes that evict",
            "Nodes that have just evicted a pod, by cause. pod_limit is a pod that passed its own storage limit.",
            COUNT,
            Series("{{cause}}", whole(f"sum by (cause) ({evicting(nodes)})")),
        ).decimals(0),
    ]


def _use() -> list[Panel]:
    def layer(legend: str, series: str, colour: str) -> Series:
        return Series(legend, _used(series), colour, stacked=True)

    def promises(resource: str) -> list[Series]:
        colours = {"requests": "yellow", "limits": "purple", "allocatable": "red", "capacity": "text"}
        return [Series(name, _promised(name, resource), colour) for name, colour in colours.items()]

    def outside_pods(node_total: str, by_component: str) -> str:
        return f"clamp_min({nodes(node_total)} - ignoring (component) {nodes(by_component, PODS)}, 0)"

    same_nodes = "Every line covers the same nodes: those measured at that moment."
    system = outside_pods("memory_working_set_bytes", "component_working_set_bytes")
    return [
        graph(
            "Memory of the measured nodes",
            f"The stack adds up to usage, and its two lower layers to the working set. {same_nodes}",
            BYTES,
            layer("working set of pods", _PODS_WORKING_SET, "blue"),
            layer("working set of the system", system, "orange"),
            layer("reclaimable cache", reclaimable_cache(nodes), "green"),
            *promises(MEMORY),
        ),
        graph(
            "CPU of the measured nodes",
            f"A shortage of CPU slows pods down but evicts none. {same_nodes}",
            CORES,
            layer("use of pods", nodes("component_cpu_usage_cores", PODS), "blue"),
            layer("use of the system", outside_pods("cpu_usage_cores", "component_cpu_usage_cores"), "orange"),
            *promises(CPU),
        ),
    ]


def _need() -> list[Panel]:
    points = f"count_over_time(group{all_shards()}[$__range:$__interval])"
    sums = {
        "to run the pods": _used(_PODS_WORKING_SET),
        "to schedule them": _promised("requests", MEMORY),
        "allocatable": _promised("allocatable", MEMORY),
    }
    return [
        figures(
            "Memory that the cluster needs",
            "The highest total in the time range of the pods' working set, of their requests and of allocatable, on "
            "the measured nodes. Nodes peak at different times, so this is less than the sum of their peaks.",
            BYTES,
            *(Series(legend, peak(total)) for legend, total in sums.items()),
            width=18,
        ),
        figures(
            "History behind the peaks",
            "How much of the time range has data. Do not size a cluster on less than its full daily or weekly cycle.",
            SECONDS,
            Series("", f"({points} or 0 * group{all_shards()}) * $__interval_ms / 1000"),
            width=6,
        ),
    ]
