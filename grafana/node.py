"""The node dashboard: how near one node is to killing pods, why, and how it got there."""

from dataclasses import replace

from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana import incidents, outlook, troubles
from grafana.collectors import leftover_pods
from grafana.layout import assemble, variable
from grafana.panels import BYTES, CORES, COUNT, GREY, RED_BELOW_ZERO, SECONDS, Panel, Series, figures, graph, wording
from grafana.promql import (
    ALL_SHARDS,
    CPU,
    MEMORY,
    REAL_NODES,
    Scope,
    best_source,
    counted,
    highest,
    pools,
    reworded,
    this_node,
    urgency,
    with_certainty,
)
from grafana.reserves import BASIS, DRIFT, budget, comparison
from grafana.tables import CAUSE, MOMENT, NONE, POOL, SOURCE, Label, Value, listing, rows

_IMAGEFS, _NODEFS = 'signal="imagefs.available"', 'signal="nodefs.available"'
_PODS = 'component="pods"'
_GC_HEADROOM = best_source(this_node, "image_gc_headroom_bytes", reduce="min")


def build() -> Dashboard:
    return assemble(
        "node",
        "Node",
        "One node: how near it is to killing pods, why, who goes first, and how it got there.",
        variable("node", f"label_values({REAL_NODES}, node)"),
        span="6h",
        annotations=[incidents.annotation(this_node)],
        shown={
            "Now": [
                _state(),
                _shortages(),
                _outlook(),
                _growers(),
                troubles.alerts(this_node, width=7, height=5),
                _findings(),
            ],
            "What happened in the time range": [
                incidents.each_incident(this_node, height=5),
                _nearness(),
                *_memory(),
                _losses(),
                _image_disk(),
                _cpu(),
            ],
        },
        folded={
            "Thresholds and garbage collection": [*_signals(), _node_disk(), _garbage_collection()],
            "The machine, and where its capacity goes": [
                _machine(),
                budget(this_node).span(24).height(7),
                _expectation(),
            ],
            "Stuck deletions": [leftover_pods(this_node, height=4)],
        },
    )


def _one(name: str, *matchers: str) -> str:
    return f"max({highest(this_node(name, *matchers))})"


def _state() -> Panel:
    # Only while every shard serves its nodes does a missing one show that the Node is gone.
    gone = f"-1 * group(last_over_time({this_node('info')}[$__range])) or vector(-2)"
    state = f"{urgency(this_node)} or on () (({gone}) and on () {ALL_SHARDS} unless on () {this_node('info')})"
    explained = "The same as on the status page. A node that was deleted keeps its past below."
    panel = figures("State", explained, COUNT, Series("", state), width=4, height=4)
    return panel.mappings([*outlook.STATE_WORDS, *wording({"-1": "deleted", "-2": "no such node"}, {"-1": GREY})])


def _shortages() -> Panel:
    told, one = Scope(this_node.matchers, prefix="headroom_shortage_")("info"), "resource, workload, system_part"
    return listing(
        "Open shortages",
        "What the alerts on running out are about, with a row for each cause. One stays open while the next pod of a "
        "workload that was killed is awaited.",
        rows(f"topk by ({one}) (1, group by ({one}, summary) ({told}))"),
        Label("Shortage", "summary", long=True),
        empty=NONE,
        width=20,
        height=4,
    )


def _growers() -> Panel:
    def over_range(reduce: str, series: str) -> str:
        return f"{reduce} by (cause, cause_container, resource) ({with_certainty(series)})"

    growth, of_bytes = this_node("outlook_growth"), this_node("outlook_growth", 'unit="byte"')
    seen = f"timestamp(last_over_time({growth}[1m]))[$__range:1m]"
    return listing(
        "Which workloads grew in the time range",
        "Those that were behind a rise towards a threshold in the time range, each with its largest rise.",
        CAUSE,
        Label("Container", "cause_container", width=170),
        outlook.RESOURCE,
        Value("First seen", "1000 * " + over_range("min", f"min_over_time({seen})"), MOMENT, width=135),
        Value("Last seen", "1000 * " + over_range("max", f"max_over_time({seen})"), MOMENT, width=135),
        Value("Grew by", over_range("max", f"max_over_time({of_bytes}[$__range])"), BYTES, blank="-", width=100),
        empty="None was seen to grow in the time range.",
        sort="-Last seen",
        height=5,
    )


def _outlook() -> Panel:
    used = f"max by (node, resource) ({this_node('outlook_used_ratio')})"
    names = f"group by (node, resource, cause, victim, mode, source) ({with_certainty(this_node('outlook_info'))})"
    threshold = f'label_join({reworded(f"topk by (resource) (1, {names})")}, "limit", " ", "mode", "source")'
    return listing(
        "What runs out first",
        f"{outlook.USED} {outlook.FORECAST}",
        rows(f"1 + 1000 * {used} and {urgency(this_node)} or {used}", "Order"),
        outlook.RESOURCE,
        *outlook.nearness(this_node),
        rows(threshold),
        CAUSE,
        Label("Evicted first", "victim", long=True),
        Label("Threshold", "limit", width=120),
        empty="No present figures: the node is deleted, or the findings say why its kubelet is not read.",
        sort="-Order",
    )


def _findings() -> Panel:
    return listing(
        "Findings. For the fix, run: kube-headroom explain $node",
        "The checks that hold on this node. Click one to see where else it holds.",
        rows(troubles.explained(troubles.findings(this_node("finding"), troubles.unread_kubelets(this_node)))),
        troubles.SEVERITY,
        troubles.CHECK,
        troubles.MEANING,
        empty=NONE,
        sort=troubles.BY_SEVERITY,
        width=17,
        height=5,
    )


def _nearness() -> Panel:
    return outlook.nearness_graph("How near to eviction", lambda resource: _one("outlook_used_ratio", resource))


def _losses() -> Panel:
    kills = (counted(this_node("oom_kills_total", f'scope="{scope}"'), "scope") for scope in ("node", "container"))
    return outlook.losses_graph(counted(this_node("evicted_pods_total"), "cause"), *kills)


def _capacity(*signals: str) -> str:
    return f"max by (signal) ({this_node('eviction_capacity', *signals)})"


def _eviction_lines(signals: str, condition: str = "") -> list[Series]:
    """The lowest use at which a threshold is met."""
    lines = []
    for mode, legend, colour in (("hard", "eviction", "red"), ("soft", "soft eviction", "light-red")):
        threshold = best_source(this_node, "eviction_threshold", signals, f'mode="{mode}"', by="signal")
        level = f"min by (source) ({_capacity(signals)} - on (signal) group_right () {threshold}{condition})"
        lines.append(Series(f"{legend} {{{{source}}}}", level, colour))
    return lines


def _memory() -> list[Panel]:
    def component(name: str) -> str:
        return _one("component_working_set_bytes", f'component="{name}"')

    cache = f"max(clamp_min({this_node('memory_usage_bytes')} - {this_node('memory_working_set_bytes')}, 0))"
    return [
        graph(
            "Memory of the pods",
            "Their working set. Pods have a limit of their own, capacity minus the reserves, and often meet it first.",
            BYTES,
            Series("pods", component("pods"), "blue", filled=True),
            Series("requests", _one("requests", MEMORY), "dark-yellow"),
            *_eviction_lines('signal="allocatableMemory.available"'),
        ),
        graph(
            "Memory of the whole node",
            "The working set of the node, and of its parts outside pods. The kubelet does not count the cache.",
            BYTES,
            Series("pods and system", _one("memory_working_set_bytes"), "orange", filled=True),
            Series("kubelet", component("kubelet"), "purple"),
            Series("runtime", component("runtime"), "light-blue"),
            Series("other", component("other"), GREY),
            Series("cache", cache, "green"),
            *_eviction_lines('signal="memory.available"'),
        ),
    ]


def _cpu() -> Panel:
    return graph(
        "CPU",
        "A shortage of CPU slows pods down but evicts none.",
        CORES,
        Series("pods", _one("component_cpu_usage_cores", _PODS), "blue", filled=True),
        Series("pods and system", _one("cpu_usage_cores"), "orange"),
        Series("requests", _one("requests", CPU), "dark-yellow"),
        Series("allocatable", _one("allocatable", CPU), GREY),
    )


def _disk_use(signal: str) -> Series:
    least = f"min_over_time({this_node('eviction_available', signal)}[$__rate_interval])"
    return Series("used", f"max({this_node('eviction_capacity', signal)} - {least})", "purple", filled=True)


def _image_disk() -> Panel:
    # Use and headroom are added within each replica, since replicas read the kubelet at different moments.
    used = f"({this_node('eviction_capacity', _IMAGEFS)} - {this_node('eviction_available', _IMAGEFS)})"
    headroom = this_node("image_gc_headroom_bytes")
    due = reworded(f"min by (source) ({headroom} + ignoring (source, signal, unit) group_left () {used})")
    on_image_disk = f" and on (signal) {_capacity()} == on () group_left () {_capacity(_IMAGEFS)}"
    return graph(
        "Disk with the images",
        "Image GC should start before eviction does. On most nodes this is the only disk, and the nodefs threshold "
        "applies to it too. There is no GC line where image GC is off.",
        BYTES,
        _disk_use(_IMAGEFS),
        Series("images", _one("image_store_bytes"), "light-blue"),
        Series("image GC {{source}}", f"{due} and on (source) {_GC_HEADROOM}", "green"),
        *_eviction_lines('signal=~"imagefs.available|nodefs.available"', on_image_disk),
    )


def _node_disk() -> Panel:
    return graph(
        "Disk with the logs and volumes",
        "The disk of the kubelet's own folder. On most nodes it also holds the images.",
        BYTES,
        _disk_use(_NODEFS),
        *_eviction_lines(_NODEFS),
        width=6,
    )


def _signals() -> list[Panel]:
    return [_signal_table("Memory and disk space", "byte", BYTES), _signal_table("Inodes and PIDs", "integer", COUNT)]


def _signal_table(title: str, unit_label: str, unit: str) -> Panel:
    signals = f'unit="{unit_label}"'
    available = f"min by (signal) ({this_node('eviction_available', signals)})"
    # Only settings that were read tell a signal with no threshold from one whose threshold is unknown.
    read = this_node("working_set_pressure_ratio", 'source="kubelet"')

    def threshold(mode: str) -> Value:
        found = best_source(this_node, "eviction_threshold", signals, f'mode="{mode}"', by="signal")
        unguarded = f"0 * {available} - 1 and on () {read}"
        return Value(mode.capitalize(), f"max by (signal) ({found}) or ({unguarded})", unit, words={"-1": "none"})

    return listing(
        title,
        "The kubelet evicts at once when less is available than the hard threshold, and after a grace period when "
        "less is available than the soft one.",
        Label("Signal", "signal", width=215),
        Value("Available", available, unit),
        threshold("hard"),
        threshold("soft"),
        rows(best_source(this_node, "eviction_threshold", signals, by="signal")),
        SOURCE,
        sort="Signal",
        width=9,
        height=8,
    )


def _garbage_collection() -> Panel:
    def kept(heading: str, scope: str) -> Value:
        limit = best_source(this_node, "container_gc_max_dead", f'scope="{scope}"')
        remarked = f'max by (node, flags) (label_join({limit}, "flags", "", "source"))'
        return Value(heading, remarked, words={"-1": "no limit"})

    margin = best_source(this_node, "image_gc_eviction_margin_bytes")
    minimum_age = best_source(this_node, "container_gc_min_age_seconds")
    return listing(
        "Garbage collection",
        "Room until image GC is negative once it is due. Room from then to eviction is negative if eviction comes "
        "first. The limits on dead containers are flags, and are assumed unless the kubelet serves /flagz.",
        rows(f"group by (node) ({this_node('info')})"),
        Value("Until image GC", _GC_HEADROOM, BYTES, blank="-", levels=RED_BELOW_ZERO),
        Value("Then to eviction", margin, BYTES, blank="-", levels=RED_BELOW_ZERO),
        SOURCE,
        kept("Dead kept per container", "container"),
        kept("Dead kept per node", "node"),
        Value("Kept for at least", f"max by (node) ({minimum_age})", SECONDS),
        replace(SOURCE, heading="Flags", name="flags"),
        height=4,
    )


def _machine() -> Panel:
    facts = ("profile", "instance_type", "kubelet_version", "os_image")
    return listing(
        "Machine",
        "What the Node object says, and the profile that it is compared with.",
        rows(pools(*facts, of=this_node("info"))),
        POOL,
        Label("Profile", "profile", blank="not recognised"),
        Label("Instance type", "instance_type"),
        Label("Kubelet", "kubelet_version"),
        Label("OS image", "os_image", width=320),
        Value("Cordoned", f"max by (node) ({this_node('unschedulable')})", words={"0": "no", "1": "yes"}),
        height=4,
    )


def _expectation() -> Panel:
    return listing(
        "Expected and actual allocatable",
        DRIFT,
        rows(f"group by (node, basis) ({this_node('reserve_drift')})"),
        BASIS,
        *comparison(this_node),
        sort="-Compared with",
        height=5,
    )
