"""When image garbage collection is due, in the kubelet's integer arithmetic."""

from msgspec import Struct

from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.stats import Stats
from kube_headroom.facts.threshold import IMAGEFS_AVAILABLE, NODEFS_AVAILABLE
from kube_headroom.kubelet.eviction import thresholds_of


class ImageGC(Struct, frozen=True, gc=False):
    headroom: int  # bytes until it is due; negative once it is
    to_free: int
    span: int  # from being due down to the low mark, with the point that the disk can gain before GC comes round
    eviction_margin: int | None  # None where no hard threshold guards the disk
    eviction_signal: str | None  # the signal that sets the margin

    @property
    def due(self) -> bool:
        return self.headroom < 0


def image_gc(stats: Stats, settings: KubeletSettings) -> ImageGC | None:
    """None where it is off, its settings are unknown, or the image disk is not measured."""
    disk = stats.signals.get(IMAGEFS_AVAILABLE)
    policy = settings.image_gc
    if disk is None or policy is None or not policy.enabled:
        return None
    available = min(disk.available, disk.capacity)
    # The kubelet rounds usage up to a whole percent, so 85 fires just above 84% used.
    least_without_gc = -(-(101 - policy.high_percent) * disk.capacity // 100)
    headroom = available - least_without_gc
    to_free = max(0, disk.capacity * (100 - policy.low_percent) // 100 - available) if headroom < 0 else 0

    guarding = [IMAGEFS_AVAILABLE, NODEFS_AVAILABLE] if stats.same_disk("imagefs", "nodefs") else [IMAGEFS_AVAILABLE]
    limits = {
        signal: hard
        for signal in guarding
        if (hard := thresholds_of(signal, disk.capacity, settings).get("hard")) is not None
    }
    first = max(limits, key=limits.__getitem__, default=None)
    span = disk.capacity * (policy.high_percent - policy.low_percent + 1) // 100
    return ImageGC(headroom, to_free, span, least_without_gc - limits[first] if first else None, first)
