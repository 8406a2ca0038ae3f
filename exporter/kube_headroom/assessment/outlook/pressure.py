"""A node's eviction signals against their thresholds, and how near it is to collecting images."""

from msgspec import Struct, structs

from kube_headroom.facts.disks import CONTAINERFS
from kube_headroom.facts.node import Node
from kube_headroom.facts.settings import KubeletSettings, Source
from kube_headroom.facts.stats import Stats
from kube_headroom.facts.threshold import (
    ALLOCATABLE_MEMORY,
    CONDITION_OF,
    MEMORY_AVAILABLE,
    MEMORY_SIGNALS,
    RESOURCE_OF,
    Threshold,
)
from kube_headroom.kubelet.eviction import Signal, judge_signal
from kube_headroom.kubelet.image_gc import ImageGC, image_gc
from kube_headroom.units.resources import MEMORY, MI, format_bytes

_PAGE = 65536  # a cgroup's limit is rounded down to whole pages, and these are the largest in use


class Pressure(Struct, frozen=True, kw_only=True, gc=False):
    stats: Stats
    source: Source | None  # of the settings; None where they are unknown. Each signal names the source of its own.
    signals: dict[str, Signal]
    nearest_memory: Signal | None
    image_gc: ImageGC | None

    @property
    def ratio(self) -> float | None:
        """Working-set pressure: 1 means evicting."""
        return self.nearest_memory.fill if self.nearest_memory else None


def assess_pressure(node: Node, stats: Stats, settings: KubeletSettings | None, source: Source | None) -> Pressure:
    if settings is None or settings.eviction_hard is None:
        settings, source = None, None
    from_summary = None if source == "kubelet" else _with_the_summarys_threshold(node, stats, settings)
    signals = {}
    for name, seen in stats.signals.items():
        pressed = CONDITION_OF[RESOURCE_OF[name]] in node.pressures
        if name.startswith(CONTAINERFS) and stats.disks.get(CONTAINERFS, CONTAINERFS) != CONTAINERFS:
            continue  # it only repeats another disk
        if from_summary and name in MEMORY_SIGNALS:
            signals[name] = judge_signal(name, seen, from_summary, "summary", pressed=pressed)
        elif settings and source:
            signals[name] = judge_signal(name, seen, settings, source, pressed=pressed)
        else:
            signals[name] = Signal(name, seen.available, seen.capacity, {})
    of_memory = [signals[name] for name in MEMORY_SIGNALS if name in signals and signals[name].source]
    return Pressure(
        stats=stats,
        source=source,
        signals=signals,
        nearest_memory=max(of_memory, key=lambda signal: signal.fill, default=None),
        image_gc=image_gc(stats, settings) if settings else None,
    )


def _with_the_summarys_threshold(node: Node, stats: Stats, assumed: KubeletSettings | None) -> KubeletSettings | None:
    """The pods' cgroup is limited to capacity less the reserves, so what allocatable lacks of that is the threshold."""
    pods = stats.signals.get(ALLOCATABLE_MEMORY)
    settings = assumed or KubeletSettings()
    if pods is None or not settings.enforces_pods or not {MEMORY} <= node.allocatable.keys() & node.capacity.keys():
        return None
    gap = pods.capacity - node.allocatable[MEMORY] - node.hugepages
    if not _PAGE < gap < pods.capacity // 2:  # allocatable is out of date, or leaves the threshold out
        return None
    hard = settings.eviction_hard or {}
    threshold = hard.get(MEMORY_AVAILABLE)
    if threshold is None or abs(threshold.of(node.capacity[MEMORY]) - gap) > _PAGE:
        whole = round(gap / MI) * MI
        size = whole if abs(whole - gap) <= _PAGE else gap
        threshold = Threshold(format_bytes(size), fixed=size)
    return structs.replace(settings, eviction_hard=hard | {MEMORY_AVAILABLE: threshold})
