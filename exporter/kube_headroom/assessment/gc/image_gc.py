"""Whether image GC will save the disk, and what it has done."""

from enum import StrEnum

from msgspec import Struct

from kube_headroom.assessment.gc.images import ImageUse
from kube_headroom.assessment.incidents.incident import Incident, Incidents, Kind
from kube_headroom.assessment.outlook.outlook import Cause, Outlook
from kube_headroom.assessment.outlook.pressure import Pressure
from kube_headroom.facts.disks import measures_of
from kube_headroom.facts.images import MAX_LISTED, Image
from kube_headroom.facts.pod_use import LAYERS, LOGS, VOLUMES
from kube_headroom.facts.stats import Stats
from kube_headroom.facts.threshold import IMAGEFS_AVAILABLE
from kube_headroom.kubelet.image_gc import ImageGC

GC_TURN_SECONDS = 420  # image GC runs every five minutes, and takes a while
SWEEP_SECONDS = 120  # the Node's list of images follows the disk within this time


class GCVerdict(StrEnum):
    NOT_NEEDED = "not_needed"
    WILL_DO = "will_do"
    MAY_DO = "may_do"  # the estimates lie on both sides of what it needs
    FALLS_SHORT = "falls_short"
    UNKNOWN = "unknown"  # it is due, and the unused images are not known
    OFF = "off"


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
                self._rise = rise + self._rise * (now - self._rose_at < SWEEP_SECONDS / 2)
                self._rose_at = now
            self._available = disk.available
        gone = _gone(self._images, images) if images is not self._images else 0
        self._images = images
        last = self.last if self.last and now - self.last.time < SWEEP_SECONDS else None
        if gone or last:
            freed = self._rise * (now - self._rose_at < SWEEP_SECONDS)
            self.last = (
                Sweep(last.time, last.images + gone, max(last.freed, freed)) if last else Sweep(now, gone, freed)
            )


def _gone(before: tuple[Image, ...], now: tuple[Image, ...]) -> int:
    """A small image also drops off a full list when a larger one comes, and an image can lose one of its names."""
    floor = min(each.size_bytes for each in now) if len(now) >= MAX_LISTED else -1
    names = {name for each in now for name in each.names or ()}
    return sum(each.size_bytes > floor and names.isdisjoint(each.names) for each in before if each.names) if now else 0


class ImageGCStatus(Struct, frozen=True, kw_only=True, gc=False):
    stats: Stats
    gc: ImageGC | None
    images: ImageUse | None
    verdict: GCVerdict
    left: int | None  # until eviction for disk space, without what GC frees
    grower: Cause | None  # the workload that is filling the disk
    due_for: float | None
    last_sweep: Sweep | None
    failure: Incident | None  # of its last pass

    @property
    def parts(self) -> dict[str, int]:
        """What fills the image disk."""
        stats, images = self.stats, self.images
        disk, here = stats.signals[IMAGEFS_AVAILABLE], measures_of(IMAGEFS_AVAILABLE, stats.disks)
        parts = {"images": stats.image_bytes or 0}
        if images:
            parts = {"images in use": images.total - images.unused, "unused images": images.unused}
        of_pods = {LAYERS: "writable layers", LOGS: "logs", VOLUMES: "volumes"}
        parts |= {of_pods[measure]: stats.pods.total(measure) for measure in here}
        return parts | {"the rest": max(0, disk.capacity - disk.available - sum(parts.values()))}


def assess_collection(
    pressure: Pressure,
    images: ImageUse | None,
    outlook: Outlook | None,
    incidents: Incidents,
    *,
    due_for: float | None,
    last_sweep: Sweep | None,
    now: float,
) -> ImageGCStatus | None:
    """None where the image disk is not measured."""
    gc = pressure.image_gc
    if IMAGEFS_AVAILABLE not in pressure.stats.signals:
        return None
    failures = (each for each in incidents.recent if each.kind == Kind.IMAGE_GC)
    failure = next((each for each in failures if now - (each.time or 0) < GC_TURN_SECONDS), None)
    if gc is None:
        verdict = GCVerdict.OFF
    elif not gc.due:
        verdict = GCVerdict.NOT_NEEDED
    elif failure or (due_for or 0) > GC_TURN_SECONDS:
        verdict = GCVerdict.FALLS_SHORT
    elif images is None:
        verdict = GCVerdict.UNKNOWN
    else:
        enough = GCVerdict.WILL_DO if images.unused >= gc.to_free else GCVerdict.MAY_DO
        verdict = enough if images.at_most >= gc.to_free else GCVerdict.FALLS_SHORT
    on_this_disk = outlook and pressure.stats.on_image_disk(outlook.signal)
    cause = outlook.cause if outlook and on_this_disk else None
    return ImageGCStatus(
        stats=pressure.stats,
        gc=gc,
        images=images,
        verdict=verdict,
        left=outlook.left if outlook and on_this_disk and outlook.mode != "none" else None,
        grower=cause if cause and cause.pod and cause.seconds else None,
        due_for=due_for,
        last_sweep=last_sweep,
        failure=failure,
    )
