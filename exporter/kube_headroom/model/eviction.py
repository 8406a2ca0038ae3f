"""How far each eviction signal is from its thresholds."""

from msgspec import Struct

from kube_headroom.model.settings import KubeletSettings
from kube_headroom.model.stats import Stats
from kube_headroom.model.threshold import ALLOCATABLE_MEMORY, MEMORY_AVAILABLE, MEMORY_SIGNALS, Threshold


class Signal(Struct, frozen=True, gc=False):
    name: str
    available: int
    capacity: int
    thresholds: dict[str, int]  # by mode: hard or soft

    def headroom(self, mode: str) -> int:
        """Negative once the threshold is met."""
        return self.available - self.thresholds[mode]

    @property
    def fill(self) -> float:
        """Use divided by the use at which hard eviction starts."""
        limit = self.capacity - self.thresholds.get("hard", 0)
        return (self.capacity - self.available) / limit if limit > 0 else 1.0


def signals(stats: Stats, settings: KubeletSettings | None) -> dict[str, Signal]:
    """Every observed signal. containerfs is left out where it only repeats another disk."""
    repeated = stats.same_disk("containerfs", "nodefs") or stats.same_disk("containerfs", "imagefs")
    found = {}
    for name, seen in stats.signals.items():
        if not (repeated and name.startswith("containerfs")):
            thresholds = thresholds_of(name, seen.capacity, settings) if settings else {}
            found[name] = Signal(name, seen.available, seen.capacity, thresholds)
    return found


def thresholds_of(signal: str, capacity: int, settings: KubeletSettings) -> dict[str, int]:
    # containerfs thresholds cannot be set. On a disk of its own it takes those of nodefs.
    name = signal.replace("containerfs", "nodefs")
    hard = settings.eviction_hard or {}
    candidates: list[tuple[str, Threshold | None]] = [
        ("hard", hard.get(name)),
        ("soft", settings.eviction_soft.get(name)),
    ]
    if name == ALLOCATABLE_MEMORY and settings.enforces_pods:
        candidates.append(("hard", hard.get(MEMORY_AVAILABLE)))
    resolved: dict[str, int] = {}
    for mode, threshold in candidates:
        if threshold:
            resolved[mode] = max(threshold.of(capacity), resolved.get(mode, 0))
    return resolved


def nearest_memory_signal(found: dict[str, Signal]) -> Signal | None:
    """Its `fill` is the node's working-set pressure."""
    return max((found[name] for name in MEMORY_SIGNALS if name in found), key=lambda signal: signal.fill, default=None)


def eviction_cause(message: str) -> str:
    """Sort an evicted pod by the kubelet's message."""
    if "low on resource: memory" in message:
        return "memory"
    if "low on resource: ephemeral-storage" in message or "low on resource: inodes" in message:
        return "disk"
    if any(words in message for words in _OWN_LIMIT):
        return "pod_limit"
    return "other"


CAUSES = ("memory", "disk", "pod_limit", "other")
_OWN_LIMIT = ("ephemeral local storage usage exceeds", "exceeded its local ephemeral storage", "Usage of EmptyDir")
