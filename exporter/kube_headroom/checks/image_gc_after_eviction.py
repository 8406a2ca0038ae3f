"""The disk reaches its eviction threshold before image GC is due."""

import math

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.checks.profile_settings import as_profile_says
from kube_headroom.facts.threshold import IMAGEFS_AVAILABLE, NODEFS_AVAILABLE
from kube_headroom.kubelet.change import gc_changes
from kube_headroom.units.resources import format_bytes

NAME = "image_gc_after_eviction"


def check(assessment: Assessment) -> Finding | None:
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
        NAME,
        "info" if as_profile_says(assessment.reserve, signals=(signal,), image_gc=True) else "warning",
        f"Image GC is due at {high}% used, {late} eviction starts at {signal} below {threshold.text}.",
        "",
        changes=gc_changes(running.image_gc, earlier),
    )
