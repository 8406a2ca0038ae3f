"""Whether image GC will save the disk, and what it has done."""

from enum import StrEnum

from msgspec import Struct

from kube_headroom.assessment.gc.images import ImageUse
from kube_headroom.assessment.incidents.recent import NodeIncidents
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.assessment.outlook.pressure import Pressure
from kube_headroom.facts.disks import measures_of
from kube_headroom.facts.other_settings import meaning
from kube_headroom.facts.pod_use import LAYERS, LOGS, VOLUMES
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.stats import Stats
from kube_headroom.facts.threshold import IMAGEFS_AVAILABLE
from kube_headroom.history.incidents import Incident, Kind
from kube_headroom.history.shortage import Cause
from kube_headroom.history.sweeps import Sweep
from kube_headroom.kubelet.image_gc import ImageGC

GC_TURN_SECONDS = 420  # image GC runs every five minutes, and takes a while


class GCVerdict(StrEnum):
    NOT_NEEDED = "not_needed"
    WILL_DO = "will_do"
    MAY_DO = "may_do"  # the estimates lie on both sides of what it needs
    FALLS_SHORT = "falls_short"
    UNKNOWN = "unknown"  # it is due, and the unused images are not known
    OFF = "off"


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
        if images and (images.unused or not images.cut_at):
            parts = {"images in use": images.total - images.unused, "unused images": images.unused}
        of_pods = {LAYERS: "writable layers", LOGS: "logs", VOLUMES: "volumes"}
        parts |= {of_pods[measure]: stats.pods.total(measure) for measure in here}
        return parts | {"the rest": max(0, disk.capacity - disk.available - sum(parts.values()))}


def sure_to_free(
    pressure: Pressure, settings: KubeletSettings | None, images: ImageUse | None, due_for: float | None
) -> int:
    """The unused images that go before any pod does. `due_for` is None unless GC was seen to become due.

    A GC that is due and has had its turn shows that they cannot go. Nothing says how old an image is, so none counts
    where the kubelet spares them for long.
    """
    gc = pressure.image_gc
    if gc is None or images is None or settings is None or (gc.eviction_margin or 0) < 0:
        return 0
    minimum_age = meaning(settings.other.get("imageMinimumGCAge", "2m"))
    if not isinstance(minimum_age, int | float) or minimum_age > GC_TURN_SECONDS:
        return 0
    return 0 if gc.due and (due_for or 0) > GC_TURN_SECONDS else images.unused


def assess_collection(
    pressure: Pressure,
    images: ImageUse | None,
    outlook: Outlook | None,
    incidents: NodeIncidents,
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
        grower=cause if cause and cause.workload and cause.seconds else None,
        due_for=due_for,
        last_sweep=last_sweep,
        failure=failure,
    )
