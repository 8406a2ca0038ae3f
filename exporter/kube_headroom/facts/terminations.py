"""What a pod's status or a Node's events say has gone wrong, before anything is made of it."""

from typing import Literal

from msgspec import Struct


class PodTermination(Struct, frozen=True, gc=False):
    kind: Literal["evicted", "refused", "oom_killed"]
    time: float | None
    message: str = ""  # the kubelet's
    container: str = ""  # the one that was OOM-killed
    limit: int | None = None  # the memory limit that bound it, its own or its pod's
    sandboxed: bool = False  # a sandbox can run out of memory by itself
    had_run: bool = False  # of a refused pod

    @property
    def identity(self) -> object:
        """A pod ends once, though its message and time may still change. A container can be killed many times."""
        return (self.container, self.time) if self.kind == "oom_killed" else "ended"


SYSTEM_OOM, THRESHOLD_MET, EVICTED = "SystemOOM", "EvictionThresholdMet", "Evicted"
SPACE_NOT_FREED, IMAGE_GC_FAILED, CONTAINER_GC_FAILED = "FreeDiskSpaceFailed", "ImageGCFailed", "ContainerGCFailed"
STARTING = "Starting"
OOM_KILLING = "OOMKilling"  # node-problem-detector's
NODE_REASONS = {SYSTEM_OOM, OOM_KILLING, THRESHOLD_MET, SPACE_NOT_FREED, IMAGE_GC_FAILED, CONTAINER_GC_FAILED}


class NodeEvent(Struct, frozen=True, kw_only=True, gc=False, omit_defaults=True):
    """The eviction of a pod, or a warning about a Node. Those not in NODE_REASONS only show how many were sent."""

    uid: str
    node: str  # empty for an event that is of no interest
    reason: str = ""
    message: str = ""
    count: int = 1
    time: float | None = None  # of the last occurrence
    age: float | None = None  # in its place, where `describe` text does not say when it was made
    pod: tuple[str, str, str] | None = None  # the UID, namespace and name of the one that was evicted

    def time_by(self, now: float) -> float | None:
        return self.time or (None if self.age is None else now - self.age)
