"""The disk reaches its eviction threshold before image GC is due."""

import math

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.checks.profile_settings import as_profile_says
from kube_headroom.facts.threshold import IMAGEFS_AVAILABLE
from kube_headroom.kubelet.change import gc_changes
from kube_headroom.kubelet.eviction import hard_thresholds
from kube_headroom.units.resources import format_bytes

NAME = "image_gc_after_eviction"


def check(assessment: Assessment) -> Finding | None:
    running, pressure = assessment.reserve.running, assessment.pressure
    if running is None or running.image_gc is None or not running.image_gc.enabled:
        return None
    high = running.image_gc.high_percent
    if pressure and pressure.image_gc:
        margin, signal = pressure.image_gc.eviction_margin, pressure.image_gc.eviction_signal
        if margin is None or signal is None or margin >= 0:
            return None
        capacity = pressure.signals[IMAGEFS_AVAILABLE].capacity
        threshold = max(hard_thresholds(signal, running), key=lambda each: each.of(capacity))
        free_percent, late = 100 * threshold.of(capacity) / capacity, f"{format_bytes(-margin)} after"
    else:  # the disk is not measured, but two percentages of it can still be compared
        signal, late = IMAGEFS_AVAILABLE, "after"
        if not (thresholds := hard_thresholds(signal, running)):
            return None
        threshold = max(thresholds, key=lambda each: each.share)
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
