"""One kubelet setting, with its value now and the value to set."""

import math
from collections.abc import Mapping

from msgspec import Struct

from kube_headroom.facts.node import Node
from kube_headroom.facts.other_settings import meaning, running_value
from kube_headroom.facts.settings import ImageGCSettings, KubeletSettings
from kube_headroom.facts.threshold import SIGNALS
from kube_headroom.units.resources import MEMORY, MI, RESERVABLE, exact_quantity

GC_HIGH, GC_LOW, GC_AGE = "imageGCHighThresholdPercent", "imageGCLowThresholdPercent", "imageMaximumGCAge"
TOTAL = "total"  # in place of a key, where only the sum of both reserves and the hard threshold is known
CPU_SET = "reservedSystemCPUs"  # only its size is known, so its value reads "2 CPUs"
PID_LIMIT = "podPidsLimit"
OFF = "0%"
MOST_RESERVED = 1 / 3  # of a node's memory, for a reserve that is sized by use; GKE and AKS stop at a quarter


class Change(Struct, frozen=True):
    setting: str  # the kubelet's key, or KEY.ENTRY for an entry of a map
    now: str  # empty if it is not set
    value: str


def changes_to(settings: KubeletSettings, values: Mapping[str, str]) -> tuple[Change, ...]:
    """Values that the settings have already are left out."""
    now = written(settings)
    changes = (Change(key, now.get(key) or running_value(settings.other, key) or "", values[key]) for key in values)
    return tuple(each for each in changes if each.now != each.value and meaning(each.now) != meaning(each.value))


def change_of_total(node: Node, resource: str, more: int) -> Change:
    held = node.held_by_settings(resource)
    return Change(f"{TOTAL}.{resource}", exact_quantity(resource, held), exact_quantity(resource, held + more))


def gc_changes(gc: ImageGCSettings, high: int) -> tuple[Change, ...]:
    """A kubelet starts only if the low mark is below the high one. By default it is five points below."""
    low = gc.low_percent if gc.low_percent < high else max(1, high - 5)
    changes = (Change(GC_HIGH, str(gc.high_percent), str(high)), Change(GC_LOW, str(gc.low_percent), str(low)))
    return tuple(each for each in changes if each.now != each.value)


def in_whole_mi(size: float) -> str:
    """Rounded up."""
    return exact_quantity(MEMORY, math.ceil(size / MI) * MI)


def written(settings: KubeletSettings) -> dict[str, str]:
    """Each setting that is known and set, as a file would have it."""
    found = {
        f"{key}.{resource}": exact_quantity(resource, reservation[resource])
        for key, reservation in (("kubeReserved", settings.kube_reserved), ("systemReserved", settings.system_reserved))
        for resource in RESERVABLE
        if reservation.get(resource)
    }
    for key, thresholds in (("evictionHard", settings.eviction_hard or {}), ("evictionSoft", settings.eviction_soft)):
        found |= {f"{key}.{signal}": thresholds[signal].text for signal in SIGNALS if signal in thresholds}
    if settings.reserved_cpus:
        found[CPU_SET] = f"{settings.reserved_cpus} CPUs"
    if gc := settings.image_gc:
        found |= written_gc(gc)
    return found | settings.other


def written_gc(gc: ImageGCSettings) -> dict[str, str]:
    return {GC_HIGH: str(gc.high_percent), GC_LOW: str(gc.low_percent), GC_AGE: f"{gc.maximum_age:.0f}s"}
