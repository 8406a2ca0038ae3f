"""How far each eviction signal is from its thresholds."""

from msgspec import Struct

from kube_headroom.facts.settings import KubeletSettings, Source
from kube_headroom.facts.sharing import shared
from kube_headroom.facts.stats import Observation
from kube_headroom.facts.threshold import ALLOCATABLE_MEMORY, MEMORY_AVAILABLE, Threshold


class Signal(Struct, frozen=True, gc=False):
    name: str
    available: int
    capacity: int
    thresholds: dict[str, int]  # by mode: hard or soft
    source: Source | None = None  # of the thresholds; None where they are unknown, which is not the same as having none
    reclaim: int = 0  # the minimum reclaim that is under way; the thresholds that it holds met include it

    def headroom(self, mode: str) -> int:
        """Negative once the threshold is met."""
        return self.available - self.thresholds[mode]

    @property
    def fill(self) -> float:
        """Use divided by the use at which hard eviction starts."""
        limit = self.capacity - self.thresholds.get("hard", 0)
        return (self.capacity - self.available) / limit if limit > 0 else 1.0


def judge_signal(name: str, seen: Observation, settings: KubeletSettings, source: Source, *, pressed: bool) -> Signal:
    """`pressed` says that the Node reports pressure on this resource, so a threshold has been met of late."""
    thresholds = thresholds_of(name, seen.capacity, settings)
    minimum = settings.minimum_reclaim.get(_setting_for(name)) if settings.minimum_reclaim else None
    reclaim = 0
    if minimum and thresholds:
        # A threshold that was met stays met until this much more is free. The highest is the first to be met.
        mode, amount = max(thresholds, key=thresholds.__getitem__), minimum.of(seen.capacity)
        if seen.available < thresholds[mode] + amount * pressed:
            thresholds[mode] += amount
            reclaim = amount
    return Signal(name, seen.available, seen.capacity, shared(thresholds), source, reclaim)


def thresholds_of(signal: str, capacity: int, settings: KubeletSettings) -> dict[str, int]:
    # containerfs thresholds cannot be set. On a disk of its own it takes those of nodefs.
    candidates = _set_for(signal.replace("containerfs", "nodefs"), settings)
    if signal == ALLOCATABLE_MEMORY and settings.enforces_pods:
        candidates += [("hard", each) for each in hard_thresholds(MEMORY_AVAILABLE, settings)]
    resolved: dict[str, int] = {}
    for mode, threshold in candidates:
        resolved[mode] = max(threshold.of(capacity), resolved.get(mode, 0))
    return resolved


def hard_thresholds(signal: str, settings: KubeletSettings) -> list[Threshold]:
    """Those of the signal that evict at once, whichever map sets them."""
    return [threshold for mode, threshold in _set_for(signal, settings) if mode == "hard"]


def _set_for(signal: str, settings: KubeletSettings) -> list[tuple[str, Threshold]]:
    """To the kubelet, a soft threshold with no grace period is a hard one."""
    found = []
    if settings.eviction_hard and (hard := settings.eviction_hard.get(signal)):
        found.append(("hard", hard))
    if soft := settings.eviction_soft.get(signal):
        found.append(("hard" if settings.eviction_soft_grace.get(signal) == 0 else "soft", soft))
    return found


def _setting_for(signal: str) -> str:
    """Neither containerfs nor the pods' cgroup has settings of its own."""
    return MEMORY_AVAILABLE if signal == ALLOCATABLE_MEMORY else signal.replace("containerfs", "nodefs")
