"""Image and container GC that would not save the disk."""

import math

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.gc.image_gc import GCVerdict
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.checks.incidents import incident_finding
from kube_headroom.checks.settings_drift import as_profile_says
from kube_headroom.facts.threshold import IMAGEFS_AVAILABLE, NODEFS_AVAILABLE
from kube_headroom.history.incidents import OF_GC, Kind
from kube_headroom.kubelet.change import gc_changes
from kube_headroom.text import listed
from kube_headroom.units.resources import format_bytes
from kube_headroom.wording.image_gc import how_to_make_room, verdict

_GC_HIGH = 80  # five points before the default eviction threshold
GC_FELL_SHORT = "gc_fell_short"


def image_gc_off(reserve: Reserve) -> Finding | None:
    """The kubelet never collects images."""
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
        "image_gc_off",
        "info" if as_profile_says(reserve, image_gc=True) else "warning",
        f"Image GC is off: imageGCHighThresholdPercent is 100 and imageMaximumGCAge is not set. {then}",
        "",
        changes=gc_changes(running.image_gc, stock.high_percent if stock and stock.high_percent < 100 else _GC_HIGH),
    )


def image_gc_after_eviction(assessment: Assessment) -> Finding | None:
    """The disk reaches its eviction threshold before image GC is due."""
    running, pressure = assessment.reserve.running, assessment.pressure
    if running is None or running.image_gc is None or not running.image_gc.enabled:
        return None
    high = running.image_gc.high_percent
    gc = pressure.image_gc if pressure else None
    one_disk = gc and pressure and pressure.stats.same_disk("imagefs", "nodefs")
    # A soft threshold counts too: it brings DiskPressure as soon as it is met.
    thresholds = [
        (signal, each[signal])
        for signal in ((IMAGEFS_AVAILABLE, NODEFS_AVAILABLE) if one_disk else (IMAGEFS_AVAILABLE,))
        for each in (running.eviction_hard or {}, running.eviction_soft)
        if signal in each
    ]
    if not thresholds:
        return None
    if pressure and gc:
        disk = pressure.signals[IMAGEFS_AVAILABLE]
        signal, threshold = max(thresholds, key=lambda each: each[1].of(disk.capacity))
        margin = min(disk.available, disk.capacity) - gc.headroom - threshold.of(disk.capacity)
        if margin >= 0:
            return None
        free_percent, late = 100 * threshold.of(disk.capacity) / disk.capacity, f"{format_bytes(-margin)} after"
    else:  # the disk is not measured, but two percentages of it can still be compared
        (signal, threshold), late = max(thresholds, key=lambda each: each[1].share), "after"
        if (free_percent := 100 * threshold.share) <= 101 - high:
            return None
    # Five points leave room for the five minutes between two runs of GC.
    earlier = max(2, 95 - math.ceil(round(free_percent, 3)))
    return Finding(
        "image_gc_after_eviction",
        "info" if as_profile_says(assessment.reserve, signals=(signal,), image_gc=True) else "warning",
        f"Image GC is due at {high}% used, {late} eviction starts at {signal} below {threshold.text}.",
        "",
        changes=gc_changes(running.image_gc, earlier),
    )


def dead_containers_unlimited(reserve: Reserve) -> Finding | None:
    """The kubelet's flags keep every dead container."""
    settings, source = reserve.container_gc
    if source != "kubelet" or settings.max_dead_per_container >= 0 or settings.max_dead_per_node >= 0:
        return None
    return Finding(
        "dead_containers_unlimited",
        "warning",
        "--maximum-dead-containers-per-container and --maximum-dead-containers are both negative, so a pod that "
        "keeps restarting fills the disk with dead containers.",
        "Set the flag --maximum-dead-containers-per-container back to 1. The configuration file has no such key. "
        "That ends no pod, but only the logs of each container's last restart stay.",
    )


def gc_fell_short(assessment: Assessment) -> Finding | None:
    """Image GC is due and cannot free enough, or container GC fails."""
    collection = assessment.collection
    if collection and collection.verdict == GCVerdict.FALLS_SHORT:
        return Finding(GC_FELL_SHORT, "warning", verdict(collection), how_to_make_room(collection))
    # A measured disk says more than a pass that fell short some time ago.
    return incident_finding(GC_FELL_SHORT, "warning", assessment, (Kind.CONTAINER_GC,) if collection else OF_GC)


def empty_disk(assessment: Assessment) -> Finding | None:
    """The kubelet reports a disk with a capacity of 0."""
    disks = assessment.pressure.stats.empty_disks if assessment.pressure else ()
    if not disks:
        return None
    figures = "eviction and image GC figures" if "imagefs" in disks else "eviction figures"
    return Finding(
        "empty_disk",
        "info",
        f"The kubelet reports a capacity of 0 for {listed(disks)}, so the {figures} that rest on it are left out.",
        "If it lasts beyond the kubelet's start, check the mount point that the runtime or its snapshotter reports "
        "(`crictl imagefsinfo`).",
    )
