"""How near a node is to evicting pods and to collecting images."""

from msgspec import Struct

from kube_headroom.model import eviction
from kube_headroom.model.image_gc import ImageGC, image_gc
from kube_headroom.model.settings import KubeletSettings, Source
from kube_headroom.model.stats import Stats


class Pressure(Struct, frozen=True, kw_only=True, gc=False):
    stats: Stats
    source: Source | None  # of the thresholds; None where they are unknown, which is not the same as having none
    signals: dict[str, eviction.Signal]
    nearest_memory: eviction.Signal | None
    image_gc: ImageGC | None

    @property
    def ratio(self) -> float | None:
        """Working-set pressure: 1 means evicting."""
        return self.nearest_memory.fill if self.nearest_memory else None


def assess_pressure(stats: Stats, settings: KubeletSettings | None, source: Source | None) -> Pressure:
    if settings is None or settings.eviction_hard is None:
        settings, source = None, None
    signals = eviction.signals(stats, settings)
    return Pressure(
        stats=stats,
        source=source,
        signals=signals,
        nearest_memory=eviction.nearest_memory_signal(signals) if settings else None,
        image_gc=image_gc(stats, settings) if settings else None,
    )
