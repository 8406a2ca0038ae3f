"""The kubelet never collects images."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.checks.profile_settings import as_profile_says
from kube_headroom.facts.threshold import IMAGEFS_AVAILABLE, NODEFS_AVAILABLE
from kube_headroom.kubelet.change import gc_changes

NAME = "image_gc_off"

_HIGH = 80  # five points before the default eviction threshold


def check(reserve: Reserve) -> Finding | None:
    running = reserve.running
    if running is None or running.image_gc is None or running.image_gc.enabled:
        return None
    evicts = {IMAGEFS_AVAILABLE, NODEFS_AVAILABLE} & {*(running.eviction_hard or ()), *running.eviction_soft}
    then = (
        "Unused images stay until disk eviction deletes them all at once."
        if evicts
        else "Disk eviction is off too, so nothing stops the disk from filling."
    )
    stock = reserve.profile.variant.settings.image_gc if reserve.profile.variant else None
    return Finding(
        NAME,
        "info" if as_profile_says(reserve, image_gc=True) else "warning",
        f"Image GC is off: imageGCHighThresholdPercent is 100 and imageMaximumGCAge is not set. {then}",
        "",
        changes=gc_changes(running.image_gc, stock.high_percent if stock and stock.high_percent < 100 else _HIGH),
    )
