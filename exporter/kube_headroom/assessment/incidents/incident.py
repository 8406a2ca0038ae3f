"""An incident: what happened, to whom, and how the node stood at the time."""

from enum import StrEnum

from msgspec import Struct

from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.terminations import PodTermination
from kube_headroom.facts.threshold import DISK, INODES, PIDS
from kube_headroom.history.shortage import Cause
from kube_headroom.units.resources import MEMORY

RECENT_SECONDS = 3600
ALERTING_SECONDS = 600  # shorter than a page is held, so that a ticket does not follow it


class Kind(StrEnum):
    EVICTION = "eviction"
    NODE_OOM = "node_oom"  # the node or the pods' cgroup ran out
    DISPLACEMENT = "displacement"  # a restarted kubelet did not admit a running pod again
    REFUSAL = "refusal"
    THRESHOLD_MET = "threshold_met"  # by the Node's event, where no evicted pod is left to show for it
    CONTAINER_OOM = "container_oom"
    UNKNOWN_OOM = "unknown_oom"
    STORAGE_LIMIT = "storage_limit"
    IMAGE_GC = "image_gc"
    CONTAINER_GC = "container_gc"


HARM = (Kind.EVICTION, Kind.NODE_OOM, Kind.DISPLACEMENT, Kind.REFUSAL, Kind.THRESHOLD_MET)
WORKLOADS_OWN = (Kind.CONTAINER_OOM, Kind.UNKNOWN_OOM, Kind.STORAGE_LIMIT)
OF_GC = (Kind.IMAGE_GC, Kind.CONTAINER_GC)

CAUSES = ("memory", "disk", "pids", "pod_limit", "other")
_CAUSE_OF = {MEMORY: "memory", DISK: "disk", INODES: "disk", PIDS: "pids"}


class Scene(Struct, frozen=True, kw_only=True, gc=False):
    """One resource of the node, as near to an incident as it was seen."""

    before: bool  # False where it was first seen afterwards
    outlook: Outlook
    cause: Cause | None
    cause_use: int  # of the cause's pod, or else of the victim, in this scene
    victim_use: int | None  # when it was struck
    pods_use: int
    users: tuple[tuple[str, int], ...]  # the largest, by workload
    growers: tuple[tuple[str, int], ...]


class Incident(Struct, frozen=True, kw_only=True, gc=False):
    kind: Kind
    time: float | None
    resource: str = ""  # empty if it is none of the four, or is not known
    pod: Pod | None = None
    termination: PodTermination | None = None  # the pod's
    message: str = ""  # the kubelet's
    scene: Scene | None = None
    count: int = 1  # repeats are folded into the newest
    since: float | None = None  # the time of the first of them
    mixed: bool = False  # some of them befell other workloads

    @property
    def cause(self) -> Cause | None:
        return self.scene.cause if self.scene else None

    @property
    def tally(self) -> tuple[Kind, str]:
        """Its kind, and for an eviction which of CAUSES it had."""
        return self.kind, _CAUSE_OF.get(self.resource, "other") if self.kind == Kind.EVICTION else ""


class Incidents(Struct, frozen=True, kw_only=True, gc=False):
    timeline: tuple[Incident, ...] = ()  # the newest first
    recent: tuple[Incident, ...] = ()  # those of them in the last hour
    just_noticed: dict[tuple[Kind, str], int] = {}  # in the last ALERTING_SECONDS, by kind and resource
    counts: dict[tuple[Kind, str], int] | None = None  # by tally, since the start; None until the pods are known
    has_events: bool = False

    @property
    def harm(self) -> list[Incident]:
        return [each for each in self.recent if each.kind in HARM]

    @property
    def evictions(self) -> dict[str, int] | None:
        if self.counts is None:
            return None
        by_cause = {cause: self.counts.get((Kind.EVICTION, cause), 0) for cause in CAUSES}
        return by_cause | {"pod_limit": self.count(Kind.STORAGE_LIMIT)}

    @property
    def oom_kills(self) -> dict[str, int] | None:
        if self.counts is None:
            return None
        unknown = self.count(Kind.UNKNOWN_OOM)
        by_scope = {"node": self.count(Kind.NODE_OOM), "container": self.count(Kind.CONTAINER_OOM)}
        return by_scope | {"unknown": unknown} if unknown else by_scope

    def count(self, kind: Kind) -> int:
        return self.counts.get((kind, ""), 0) if self.counts else 0
