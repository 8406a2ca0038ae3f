"""What we keep of a Pod. There can be 150,000 of them, so equal parts are shared."""

from msgspec import Struct

from kube_headroom.facts.demand import Demand
from kube_headroom.facts.images import Containers
from kube_headroom.facts.terminations import PodTermination
from kube_headroom.facts.workload import Workload

CRITICAL_PRIORITY = 2_000_000_000


class OwnerReference(Struct, frozen=True, gc=False, omit_defaults=True, rename="camel"):
    uid: str = ""
    block_owner_deletion: bool | None = None
    kind: str = ""
    name: str = ""
    controller: bool | None = None


class MemoryVolume(Struct, frozen=True, gc=False):
    """An emptyDir with `medium: Memory`."""

    name: str
    size_limit: int | None


class PodName(Struct, frozen=True, gc=False, array_like=True):
    namespace: str
    name: str

    @property
    def title(self) -> str:
        return f"{self.namespace}/{self.name}"


class Pod(Struct, frozen=True, kw_only=True, gc=False):
    uid: str
    namespace: str
    name: str
    node: str  # empty until it is scheduled
    demand: Demand | None  # None if a quantity could not be read
    controller: Workload | None = None
    team: str = ""  # by the label that --team-label names
    started: float | None = None  # when the kubelet took it on, or else when it was made
    waited: int = 0  # seconds from being made until then; a small number takes no room of its own
    pending: bool = False
    finished: bool = False  # Succeeded or Failed
    priority: int = 0
    static_uid: str | None = None  # a mirror pod's UID in the kubelet's summary
    terminations: tuple[PodTermination, ...] = ()  # an eviction or a refusal comes last
    containers: Containers = Containers()
    memory_volumes: tuple[MemoryVolume, ...] = ()
    deletion_deadline: float | None = None
    finalizers: tuple[str, ...] = ()
    owners: tuple[OwnerReference, ...] = ()
    labels: tuple[tuple[str, str], ...] = ()  # only those that some rule tests

    @property
    def summary_uid(self) -> str:
        return self.static_uid or self.uid

    @property
    def created(self) -> float | None:
        return None if self.started is None else self.started - self.waited

    @property
    def title(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def workload(self) -> Workload:
        return self.controller or Workload(self.namespace, "Pod", self.name)

    def last_kill(self, container: str) -> float:
        """0 if it was never killed, or the time is not known."""
        return max([each.time or 0 for each in self.terminations if each.container == container], default=0)

    @property
    def keeps_containers(self) -> bool:
        """The kubelet removes the containers of an evicted or deleted pod as soon as they have stopped."""
        ended_by_kubelet = bool(self.terminations) and self.terminations[-1].kind != "oom_killed"
        return not self.finished or (self.deletion_deadline is None and not ended_by_kubelet)

    @property
    def critical(self) -> bool:
        """The kubelet never evicts such a pod."""
        return self.static_uid is not None or self.priority >= CRITICAL_PRIORITY
