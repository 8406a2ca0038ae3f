"""The passes of image GC that removed something."""

from msgspec import Struct

from kube_headroom.facts.images import USUAL_MAX_LISTED, Image, unpack_references
from kube_headroom.facts.stats import Stats
from kube_headroom.facts.threshold import IMAGEFS_AVAILABLE

SWEEP_SECONDS = 120  # the Node's list of images follows the disk within this time


class Sweep(Struct, frozen=True, gc=False):
    """Images that left the node together."""

    time: float
    images: int
    freed: int  # the room that came back on their disk at about that time


class Sweeps:
    """No metric or event tells of a GC that works, so it is read from the Node's images and the disk."""

    __slots__ = ("_available", "_images", "_rise", "_rose_at", "last")

    def __init__(self) -> None:
        self.last: Sweep | None = None
        self._images: tuple[Image, ...] = ()
        self._available: int | None = None
        self._rise = 0
        self._rose_at = 0.0

    def add(self, images: tuple[Image, ...], stats: Stats | None, now: float) -> None:
        if stats and (disk := stats.signals.get(IMAGEFS_AVAILABLE)):
            if self._available is not None and (rise := disk.available - self._available) > disk.capacity / 1000:
                same_pass = now - self._rose_at < SWEEP_SECONDS / 2
                self._rise = rise + self._rise if same_pass else rise
                self._rose_at = now
            self._available = disk.available
        gone = _gone(self._images, images) if images is not self._images else 0
        self._images = images
        last = self.last if self.last and now - self.last.time < SWEEP_SECONDS else None
        if gone or last:
            freed = self._rise if now - self._rose_at < SWEEP_SECONDS else 0
            self.last = (
                Sweep(last.time, last.images + gone, max(last.freed, freed)) if last else Sweep(now, gone, freed)
            )


def _gone(before: tuple[Image, ...], now: tuple[Image, ...]) -> int:
    """A small image also drops off a full list when a larger one comes, and an image can lose one of its names."""
    floor = min(each.size_bytes for each in now) if min(len(now), max(USUAL_MAX_LISTED)) in USUAL_MAX_LISTED else -1
    kept = set(unpack_references(b"".join([each.references for each in now])))
    named = [each for each in before if each.references and each.size_bytes > floor] if now else []
    return sum(kept.isdisjoint(unpack_references(each.references)) for each in named)
