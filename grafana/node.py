"""The node dashboard: one node's budget, eviction signals and garbage collection."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana.collectors import overdue_pods
from grafana.layout import ONE_NODE, assemble, variable
from grafana.panels import (
    BYTES,
    CORES,
    COUNT,
    PRESSURE,
    RATIO,
    RED_BELOW_ZERO,
    SECONDS,
    Panel,
    Series,
    figures,
    graph,
)
from grafana.promql import (
    CPU,
    MEMORY,
    PODS,
    REAL_NODES,
    best_source,
    copy_label,
    evicting,
    pools,
    reclaimable_cache,
    reworded,
    this_node,
    unreadable_kubelets,
)
from grafana.shared import BASES, BASIS, FINDING, MISSING_REASON, TUNED_PROFILES, budget, comparison, kubelet_problems
from grafana.tables import NONE, POOL, SOURCE, Label, Value, listing, rows

_PRESSURE = best_source(this_node, "working_set_pressure_ratio")
_GC_HEADROOM = best_source(this_node, "image_gc_headroom_bytes", reduce="min")
_IMAGEFS, _NODEFS = 'signal="imagefs.available"', 'signal="nodefs.available"'
_YES_OR_NO = {"0": "no", "1": "yes"}


def build() -> Dashboard:
    return assemble(
        "node",
        "One node: where its capacity goes, how far it is from evicting, and when garbage collection acts.",
        {
            "Overview": [*_overview(), kubelet_problems("Kubelet errors", unreadable_kubelets(this_node), height=4)],
            "Memory and CPU": _use(),
            "Eviction signals": _signals(),
            "Disks and garbage collection": [*_disks(), *_garbage_collection()],
            "Budget": [*budget(this_node), *_expectation()],
            "Stuck deletions and node tuning": _collectors(),
        },
        variable("node", f"label_values({REAL_NODES}, node)"),
        pace=ONE_NODE,
    )


def _one(name: str, *matchers: str) -> str:
    return f"max({this_node(name, *matchers)})"


def _overview() -> list[Panel]:
    facts = ("profile", "instance_type", "kubelet_version", "os_image")
    return [
        listing(
            "Node",
            "What the Node object says, and the profile that it is compared with.",
            rows(pools(*facts, of=this_node("info"))),
            POOL,
            Label("Profile", "profile", blank="not recognised"),
            Label("Instance type", "instance_type"),
            Label("Kubelet", "kubelet_version"),
            Label("OS image", "os_image", width=320),
            Value("Ready", f"min by (node) ({this_node('ready')})", words=_YES_OR_NO),
            Value("Cordoned", f"max by (node) ({this_node('unschedulable')})", words=_YES_OR_NO),
            height=4,
        ),
        figures(
            "Memory pressure",
            "The working set as a share of the level at which the kubelet evicts, on the nearer memory signal.",
            RATIO,
            Series("{{source}} settings", _PRESSURE),
            levels=PRESSURE,
        ).height(6),
        listing(
            "Next victim",
            "The pod that the kubelet would evict first for memory.",
            rows(f"topk(1, group by (namespace, pod) ({this_node('next_eviction_info')}))"),
            Label("Namespace", "namespace"),
            Label("Pod", "pod"),
            empty="Named from a pressure of 70%.",
            width=10,
            height=6,
        ),
        listing(
            "Findings",
            "The checks that hold. `kube-headroom explain` gives their figures and fixes.",
            rows(f"group by (severity, check) ({this_node('finding')})"),
            *FINDING,
            empty=NONE,
            sort="-Severity",
            width=10,
            height=6,
        ),
    ]


def _capacity(*signals: str) -> str:
    return f"max by (signal) ({this_node('eviction_capacity', *signals)})"


def _eviction_lines(signals: str, condition: str = "") -> list[Series]:
    """The use at which each threshold is met."""
    lines = []
    for mode, colour in (("hard", "red"), ("soft", "orange")):
        threshold = best_source(this_node, "eviction_threshold", signals, f'mode="{mode}"', by="signal")
        level = f"{_capacity(signals)} - on (signal) group_right () {threshold}{condition}"
        lines.append(Series(f"{mode} eviction on {{{{signal}}}} ({{{{source}}}})", level, colour))
    return lines


def _use() -> list[Panel]:
    def components(name: str) -> Series:
        return Series("{{component}}", f"max by (component) ({this_node(name)})", stacked=True)

    return [
        graph(
            "Working set of the node",
            "The kubelet evicts when the layers below the reclaimable cache reach an eviction line. "
            "With the cache, the stack is the node's usage.",
            BYTES,
            components("component_working_set_bytes"),
            Series("reclaimable cache", f"max({reclaimable_cache(this_node)})", "#808080", stacked=True),
            Series("working set", _one("memory_working_set_bytes"), "text"),
            *_eviction_lines('signal="memory.available"'),
        ),
        graph(
            "Working set of the pods",
            "Pods have a limit of their own, capacity minus the reserves. Where much is reserved, it is reached first.",
            BYTES,
            Series("working set", _one("component_working_set_bytes", PODS), "blue", stacked=True),
            Series("requests", _one("requests", MEMORY), "yellow"),
            *_eviction_lines('signal="allocatableMemory.available"'),
        ),
        graph(
            "CPU",
            "Use by component, with what pods request and what they may request.",
            CORES,
            components("component_cpu_usage_cores"),
            Series("requests", _one("requests", CPU), "text"),
            Series("allocatable", _one("allocatable", CPU), "red"),
        ),
        graph(
            "Evictions",
            "1 where the node has just evicted a pod, by cause. pod_limit is a pod that passed its own storage limit.",
            COUNT,
            Series("{{cause}}", evicting(this_node)),
        )
        .decimals(0)
        .axis_soft_max(1),
    ]


def _signals() -> list[Panel]:
    headroom = best_source(this_node, "eviction_headroom", by="signal", reduce="min")
    return [
        _signal_table("Memory and disk space", 'unit="byte"', BYTES),
        _signal_table("Inodes and PIDs", 'unit="integer"', COUNT),
        graph(
            "Headroom",
            "What is left above each signal's nearest threshold, as a share of its capacity. At 0 it is met.",
            RATIO,
            Series("{{signal}} ({{source}})", f"{headroom} / on (signal) group_left () ({_capacity()} > 0)"),
            width=24,
        ),
    ]


def _signal_table(title: str, signals: str, unit: str) -> Panel:
    available = f"min by (signal) ({this_node('eviction_available', signals)})"

    def of(name: str, mode: str, reduce: str) -> str:
        found = best_source(this_node, name, signals, f'mode="{mode}"', by="signal", reduce=reduce)
        return f"max by (signal) ({found})"

    # Pressure is served whenever the settings are known, so it tells a signal with no threshold from an unknown one.
    unguarded = f"0 * {available} - 1 and on () {_PRESSURE}"
    return listing(
        title,
        "Headroom is available minus the threshold. The kubelet evicts at once below a hard threshold, and after a "
        "grace period below a soft one.",
        Label("Signal", "signal", width=220),
        Value("Available", available, unit),
        Value("Capacity", _capacity(signals), unit),
        Value(
            "Hard threshold", f"{of('eviction_threshold', 'hard', 'max')} or ({unguarded})", unit, words={"-1": "none"}
        ),
        Value("Hard headroom", of("eviction_headroom", "hard", "min"), unit, blank="-", levels=RED_BELOW_ZERO),
        Value("Soft headroom", of("eviction_headroom", "soft", "min"), unit, blank="-", levels=RED_BELOW_ZERO),
        rows(f"{available} * on () group_left (source) {_PRESSURE}"),
        SOURCE,
        sort="Signal",
        height=7 if unit == BYTES else 6,
    )


def _disks() -> list[Panel]:
    def used(signal: str) -> str:
        return f"({this_node('eviction_capacity', signal)} - {this_node('eviction_available', signal)})"

    def filling(signal: str) -> list[Series]:
        return [Series("used", f"max{used(signal)}", "blue", True), Series("capacity", _capacity(signal), "text")]

    # Use and headroom are added within each replica, since replicas read the kubelet at different moments.
    headroom = this_node("image_gc_headroom_bytes")
    due = reworded(f"min by (source) ({headroom} + ignoring (source, signal, unit) group_left () {used(_IMAGEFS)})")
    low = best_source(this_node, "image_gc_threshold_ratio", 'level="low"')
    aim = f"{low} * on () group_left () {_capacity(_IMAGEFS)} and on () {headroom}"
    on_image_disk = f" and on (signal) {_capacity()} == on () group_left () {_capacity(_IMAGEFS)}"
    return [
        graph(
            "Image disk",
            "Image GC should be due before eviction starts. Where this is also the node's own disk, the nodefs "
            "threshold applies to it too. There are no GC lines where image GC is off.",
            BYTES,
            *filling(_IMAGEFS),
            Series("images", _one("image_store_bytes"), "purple"),
            Series("GC is due ({{source}})", f"{due} and on (source) {_GC_HEADROOM}", "yellow"),
            Series("GC frees down to ({{source}})", aim, "green"),
            *_eviction_lines('signal=~"imagefs.available|nodefs.available"', on_image_disk),
        ),
        graph(
            "Node disk",
            "The disk of the kubelet's own folder, with logs and emptyDir volumes.",
            BYTES,
            *filling(_NODEFS),
            *_eviction_lines(_NODEFS),
        ),
    ]


def _garbage_collection() -> list[Panel]:
    def kept(heading: str, scope: str) -> Value:
        limit = best_source(this_node, "container_gc_max_dead", f'scope="{scope}"')
        return Value(heading, limit, words={"-1": "no limit"})

    margin = best_source(this_node, "image_gc_eviction_margin_bytes")
    return [
        listing(
            "Image GC",
            "Room until GC is due is negative once it is. Room from then to eviction is negative if eviction comes "
            "first.",
            Value("Until due", _GC_HEADROOM, BYTES, levels=RED_BELOW_ZERO),
            Value("To free", best_source(this_node, "image_gc_to_free_bytes"), BYTES),
            Value("From due to eviction", margin, BYTES, blank="no threshold", levels=RED_BELOW_ZERO),
            SOURCE,
            empty="Off or unknown.",
            width=12,
            height=4,
        ),
        listing(
            "Container GC",
            "How many dead containers the kubelet keeps, and for how long at least. These are flags, so they are "
            "assumed to be the defaults unless the kubelet serves /flagz.",
            kept("Kept of a container", "container"),
            kept("Kept on the node", "node"),
            Value("Minimum age", best_source(this_node, "container_gc_min_age_seconds"), SECONDS),
            SOURCE,
            width=12,
            height=4,
        ),
    ]


def _expectation() -> list[Panel]:
    return [
        listing(
            "Expected and actual allocatable",
            BASES,
            rows(f"group by (node, basis) ({this_node('reserve_drift')})"),
            BASIS,
            *comparison(this_node, str),
            sort="Basis",
            height=6,
        ),
        listing(
            "Where the profile gives no expected value",
            "The node can still be compared with its own settings and with its peers.",
            rows(f"group by (resource, reason) ({this_node('expected_missing_info')})"),
            *MISSING_REASON,
            empty=NONE,
            height=5,
        ),
    ]


def _collectors() -> list[Panel]:
    def condition(name: str) -> Value:
        holds = this_node("tuned_condition", f'condition="{name}"')
        reason = copy_label(holds, "reason", name.lower() + "_reason")
        return Value(f"Is {name.lower()}", f"max by (node, {name.lower()}_reason) ({reason})", words=_YES_OR_NO)

    return [
        overdue_pods(this_node, width=16, height=4),
        listing(
            "Finished pods",
            "Pods that have finished or been evicted and still exist, and the dead containers that they keep.",
            Value("Pods", f"max by (node) ({this_node('finished_pods')})"),
            Value("Dead containers", f"max by (node) ({this_node('finished_pod_containers')})", blank="-"),
            empty=NONE,
            width=8,
            height=4,
        ),
        listing(
            "TuneD profile",
            "On OpenShift: the profile that the Tuned objects select, the one that is active, and its conditions.",
            rows(f"group by (node, expected, applied) ({this_node('tuned_profile_info')})"),
            *TUNED_PROFILES,
            condition("Applied"),
            Label("Applied because", "applied_reason"),
            condition("Degraded"),
            Label("Degraded because", "degraded_reason"),
            rows(f"group by (node, profile) ({this_node('tuned_provider_info')})"),
            Label("Provider profile", "profile", blank="-"),
            empty=NONE,
            height=4,
        ),
    ]
