"""Departures from a platform's own settings that other checks ask for. The drift checks must not ask to undo them.

A user's policy is taken at its word, and there a fix says to change the policy too.
"""

from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.threshold import MEMORY_AVAILABLE
from kube_headroom.kubelet.allocatable import SIGNAL_OF
from kube_headroom.kubelet.default_thresholds import default_thresholds
from kube_headroom.units.resources import CPU, MEMORY, NOISE, STORAGE


def reserves_something(settings: KubeletSettings) -> bool:
    reservations = (settings.kube_reserved, settings.system_reserved)
    return bool(settings.reserved_cpus) or any(each.get(name) for each in reservations for name in (CPU, MEMORY))


def advised_threshold(reserve: Reserve, signal: str) -> bool:
    """A guard that the platform leaves out, or a memory threshold that covers hugepages."""
    node, running, stock = reserve.node, reserve.running, _stock(reserve)
    if stock is None or running is None or (threshold := (running.eviction_hard or {}).get(signal)) is None:
        return False
    if signal not in (stock.eviction_hard or {}):
        return signal in default_thresholds(node.is_windows)
    return signal == MEMORY_AVAILABLE and 0 < node.hugepages < threshold.of(node.capacity.get(MEMORY, 0))


def advised_image_gc(reserve: Reserve) -> bool:
    """Image GC that starts earlier than the platform's, as image_gc_after_eviction asks."""
    running, stock = reserve.running, _stock(reserve)
    if not (stock and running and stock.image_gc and running.image_gc):
        return False
    return running.image_gc.high_percent < stock.image_gc.high_percent


def advised_reserve(reserve: Reserve, resource: str, more: int) -> bool:
    """Whether other checks' fixes explain why the node holds back `more` than its platform does."""
    node, running, variant, stock = reserve.node, reserve.running, reserve.profile.variant, _stock(reserve)
    if stock is None or variant is None or more < 0:
        return False
    if resource != STORAGE and not reserves_something(stock):
        return True
    if resource == MEMORY and running and (running.enforces_kube_reserved or running.enforces_system_reserved):
        return True  # an enforced reserve is a limit, which reserve_nearly_used raises as use grows
    if resource == MEMORY and variant.pod_sizing and (needed := variant.pod_sizing.needed) > reserved_memory(stock):
        beyond = reserved_memory(running) - needed if running else more + reserved_memory(stock) - needed
        return beyond < NOISE[MEMORY]
    signal = SIGNAL_OF.get(resource, "")
    if running and advised_threshold(reserve, signal):
        has, had = ((each.eviction_hard or {}).get(signal) for each in (running, stock))
        more -= (has.of(node.capacity[resource]) if has else 0) - (had.of(node.capacity[resource]) if had else 0)
    return more < NOISE[resource]


def reserved_memory(settings: KubeletSettings) -> int:
    return int(settings.kube_reserved.get(MEMORY, 0) + settings.system_reserved.get(MEMORY, 0))


def _stock(reserve: Reserve) -> KubeletSettings | None:
    variant = reserve.profile.variant
    return variant.settings if variant and not reserve.expectation.from_user else None
