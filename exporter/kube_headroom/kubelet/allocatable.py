"""From capacity and kubelet settings to allocatable, as the kubelet computes it."""

import math

from msgspec.structs import replace

from kube_headroom.facts.node import Node
from kube_headroom.facts.settings import KubeletFlags, KubeletSettings
from kube_headroom.facts.threshold import MEMORY_AVAILABLE, NODEFS_AVAILABLE
from kube_headroom.units.resources import CPU, MEMORY, PODS, RESERVABLE, STORAGE, Amounts

# The signals whose hard thresholds come off allocatable.
SIGNAL_OF = {MEMORY: MEMORY_AVAILABLE, STORAGE: NODEFS_AVAILABLE}


def held_back(node: Node, settings: KubeletSettings, resource: str) -> dict[str, int] | None:
    """What the kubelet takes off a resource, by component. None if the settings do not say."""
    if resource == CPU and settings.reserved_cpus:
        return {"kube": 0, "system": settings.reserved_cpus * 1000}
    kube = settings.kube_reserved.get(resource, 0)
    # Allocatable is read rounded up, so the two reservations together round down.
    both = math.floor(kube + settings.system_reserved.get(resource, 0))
    parts = {"kube": math.floor(kube), "system": both - math.floor(kube)}
    if resource in SIGNAL_OF:
        if settings.eviction_hard is None:
            return None
        threshold = settings.eviction_hard.get(SIGNAL_OF[resource])
        parts["eviction"] = threshold.of(node.capacity[resource]) if threshold else 0
    if resource == MEMORY:
        parts["hugepages"] = node.hugepages
    return parts


def allocatable(node: Node, settings: KubeletSettings) -> Amounts:
    result = {}
    for resource in RESERVABLE:
        if resource in node.capacity and (parts := held_back(node, settings, resource)) is not None:
            result[resource] = max(0, node.capacity[resource] - sum(parts.values()))
    if settings.max_pods is not None:
        if settings.pods_per_core <= 0:
            result[PODS] = settings.max_pods
        elif CPU in node.capacity:
            result[PODS] = min(settings.max_pods, node.capacity[CPU] // 1000 * settings.pods_per_core)
    return result


def ignores_thresholds(node: Node, running: KubeletSettings, flags: KubeletFlags | None) -> bool:
    """One flag takes the thresholds out of allocatable. Without /flagz, only the Node's own figures show it."""
    if flags:
        return flags.allocatable_ignores_eviction
    return allocatable(node, replace(running, eviction_hard={})) == node.allocatable != allocatable(node, running)
