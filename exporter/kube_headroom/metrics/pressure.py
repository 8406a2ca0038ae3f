"""Metrics that rest on a kubelet's summary."""

from collections.abc import Iterator

from kube_headroom.assessment.outlook.pressure import Pressure
from kube_headroom.facts.stats import Usage
from kube_headroom.facts.threshold import SIGNALS, counts_bytes
from kube_headroom.metrics.metric import Metric, MetricGroup, Sample, single

_LABELS = {signal: (signal, "byte" if counts_bytes(signal) else "integer") for signal in SIGNALS}


def _cores(usage: Usage) -> float | None:
    return None if usage.nanocores is None else usage.nanocores / 1e9


def _thresholds(pressure: Pressure) -> Iterator[Sample]:
    for name, signal in pressure.signals.items():
        for mode, threshold in signal.thresholds.items():
            yield (*_LABELS[name], mode, signal.source or ""), threshold


def _headrooms(pressure: Pressure) -> Iterator[Sample]:
    for name, signal in pressure.signals.items():
        for mode in signal.thresholds:
            yield (*_LABELS[name], mode, signal.source or ""), signal.headroom(mode)


USAGE = MetricGroup(
    title="Usage",
    part=lambda assessment: assessment.pressure and assessment.pressure.stats,
    metrics=(
        Metric(
            "headroom_node_stats_timestamp_seconds",
            "When the kubelet's summary was read.",
            (),
            lambda stats: single(stats.time and int(stats.time)),
        ),
        Metric(
            "headroom_node_memory_working_set_bytes",
            "Memory use without inactive page cache. The kubelet evicts by this.",
            (),
            lambda stats: single(stats.node.working_set),
        ),
        Metric(
            "headroom_node_memory_usage_bytes",
            "Memory use with all page cache. Absent on Windows.",
            (),
            lambda stats: single(stats.memory_usage),
        ),
        Metric(
            "headroom_node_memory_rss_bytes",
            "Anonymous memory. Absent on Windows.",
            (),
            lambda stats: single(stats.memory_rss),
        ),
        Metric(
            "headroom_node_memory_committed_bytes",
            "Committed memory, which a Windows kubelet evicts by.",
            (),
            lambda stats: single(stats.memory_committed),
        ),
        Metric(
            "headroom_node_stall_ratio",
            "The share of the last minute in which all work waited for memory or io (PSI).",
            ("resource",),
            lambda stats: [((resource,), share) for resource, share in stats.stalls.items()],
        ),
        Metric(
            "headroom_node_swap_used_bytes",
            "Swap in use. Absent on a node without swap.",
            (),
            lambda stats: single(stats.swap and stats.swap.used),
        ),
        Metric(
            "headroom_node_swap_capacity_bytes",
            "All the node's swap.",
            (),
            lambda stats: single(stats.swap and stats.swap.capacity),
        ),
        Metric("headroom_node_cpu_usage_cores", "The node's CPU use.", (), lambda stats: single(_cores(stats.node))),
        Metric(
            "headroom_node_component_working_set_bytes",
            "The working set of pods, kubelet, runtime and other.",
            ("component",),
            lambda stats: [((name,), usage.working_set) for name, usage in stats.usage_by_component().items()],
        ),
        Metric(
            "headroom_node_component_cpu_usage_cores",
            "The CPU use of pods, kubelet, runtime and other.",
            ("component",),
            lambda stats: [((name,), _cores(usage)) for name, usage in stats.usage_by_component().items()],
        ),
        Metric(
            "headroom_node_image_store_bytes",
            "The size of the image store. With containerd it includes writable layers.",
            (),
            lambda stats: single(stats.image_store),
        ),
    ),
)

EVICTION = MetricGroup(
    title="Eviction",
    part=lambda assessment: assessment.pressure,
    metrics=(
        Metric(
            "headroom_node_working_set_pressure_ratio",
            "The working set divided by that at which hard eviction starts, on the nearer memory signal.",
            ("source",),
            lambda pressure: [((each.source,), each.fill) for each in filter(None, [pressure.nearest_memory])],
        ),
        Metric(
            "headroom_node_eviction_available",
            "What is left of an eviction signal.",
            ("signal", "unit"),
            lambda pressure: [(_LABELS[name], signal.available) for name, signal in pressure.signals.items()],
        ),
        Metric(
            "headroom_node_eviction_capacity",
            "An eviction signal's capacity.",
            ("signal", "unit"),
            lambda pressure: [(_LABELS[name], signal.capacity) for name, signal in pressure.signals.items()],
        ),
        Metric(
            "headroom_node_eviction_threshold",
            "A hard or soft threshold, plus any minimum reclaim that is under way.",
            ("signal", "unit", "mode", "source"),
            _thresholds,
        ),
        Metric(
            "headroom_node_eviction_headroom",
            "Available minus the threshold.",
            ("signal", "unit", "mode", "source"),
            _headrooms,
        ),
    ),
)
