"""A pod's status: what its containers hold, and what has befallen it."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from msgspec import field

from kube_headroom.errors import HeadroomError
from kube_headroom.facts.demand import Container, Requirements, ResourceList
from kube_headroom.facts.images import Containers, pack_references
from kube_headroom.facts.terminations import PodTermination
from kube_headroom.kubelet.messages import HAD_CONDITION, LOW_ON_RESOURCE
from kube_headroom.sources.decode.meta import Wire, epoch
from kube_headroom.text import shorten
from kube_headroom.units.resources import MEMORY, amount

MAX_MESSAGE = 1000
_NEVER_FOUND = "ContainerStatusUnknown"  # the kubelet's stand-in for a container that is gone


class PodCondition(Wire):
    type: str = ""
    reason: str | None = None
    message: str | None = None
    last_transition_time: datetime | None = None


class Termination(Wire):
    """Its message is the container's own last words, and is never decoded."""

    reason: str = ""
    finished_at: datetime | None = None


class ContainerState(Wire):
    terminated: Termination | None = None


class ContainerReport(Wire):
    name: str = ""
    resources: Requirements | None = None
    allocated_resources: ResourceList | None = None
    image: str = ""
    image_id: str = field(default="", name="imageID")
    state: ContainerState | None = None
    last_state: ContainerState | None = None


class PodStatus(Wire):
    phase: str = ""
    reason: str = ""
    message: str = ""
    start_time: datetime | None = None
    conditions: list[PodCondition] | None = None
    container_statuses: tuple[ContainerReport, ...] | None = None
    init_container_statuses: tuple[ContainerReport, ...] | None = None
    resources: Requirements | None = None
    allocated_resources: ResourceList | None = None

    def __post_init__(self) -> None:
        """Other messages can quote a container's command, and other conditions would only take room."""
        if self.message and not (self.reason == "Evicted" or _refused(self)):
            self.message = ""
        if self.conditions:
            self.conditions = [each for each in self.conditions if each.reason] or None
            for each in self.conditions or ():
                if not _tells_of_eviction(each):
                    each.message = None

    @property
    def resize_infeasible(self) -> bool:
        return any((each.type, each.reason) == ("PodResizePending", "Infeasible") for each in self.conditions or ())


Endings = list[tuple[ContainerReport, Termination]]


def read_containers(reports: tuple[ContainerReport, ...]) -> tuple[Containers, Endings]:
    names: list[str] = []
    endings: Endings = []
    for report in reports:
        names += report.image, report.image_id
        for state in (report.last_state, report.state):
            if state and state.terminated:
                endings.append((report, state.terminated))
    dead = sum(ending.reason != _NEVER_FOUND for _, ending in endings) if endings else 0
    return _containers(tuple(names), dead), endings


@lru_cache(maxsize=1024)
def _containers(names: tuple[str, ...], dead: int) -> Containers:
    # A Node never lists an image by its bare ID.
    references = pack_references([name for name in names if name and not name.startswith("sha256:")])
    return Containers(len(names) // 2, dead, references)


def oom_kills(
    endings: Endings, containers: tuple[Container, ...], pod_level: Requirements | None, *, sandboxed: bool
) -> Iterator[PodTermination]:
    # A restart moves an ending from the state to the last state, and for a moment it can be in both.
    kills = {(each.name, epoch(end.finished_at)): each for each, end in endings if end.reason == "OOMKilled"}
    for (name, time), report in kills.items():
        spec = next((each.resources for each in containers if each.name == name), None)
        limit = _memory_limit(report.resources) or _memory_limit(spec) or _memory_limit(pod_level)
        yield PodTermination("oom_killed", time, container=name, limit=limit, sandboxed=sandboxed)


def end_by_kubelet(status: PodStatus, endings: Endings) -> Iterator[PodTermination]:
    """A pod that exits 0 when it is evicted can end as Succeeded, with only a condition to show for it."""
    conditions = status.conditions or ()
    message = shorten(status.message, MAX_MESSAGE)
    if _refused(status):
        had_run = any(each.image_id for each in status.container_statuses or ())
        time = _last_sign(status, endings) if had_run else epoch(status.start_time)
        yield PodTermination("refused", time, message or status.reason, had_run=had_run)
    elif told := next(filter(_tells_of_eviction, conditions), None):
        time = epoch(told.last_transition_time) or _last_sign(status, endings)
        yield PodTermination("evicted", time, shorten(told.message or "", MAX_MESSAGE))
    elif status.reason == "Evicted":
        yield PodTermination("evicted", _last_sign(status, endings), message)


def _refused(status: PodStatus) -> bool:
    """A node that shuts down turns pods away too, and that is no fault."""
    message = status.message
    rejected = message.startswith("Pod was rejected: ") and "node is shutting down" not in message
    return status.reason.startswith("OutOf") or HAD_CONDITION in message or rejected


def _tells_of_eviction(condition: PodCondition) -> bool:
    """A shutdown and a preemption set the same reason, with other messages."""
    return condition.reason == "TerminationByKubelet" and LOW_ON_RESOURCE in (condition.message or "")


def _last_sign(status: PodStatus, endings: Endings) -> float | None:
    moments = [each.last_transition_time for each in status.conditions or ()]
    moments += [ending.finished_at for _, ending in endings]
    return max(filter(None, map(epoch, moments)), default=None)


def _memory_limit(requirements: Requirements | None) -> int | None:
    if requirements and requirements.limits and requirements.limits.memory is not None:
        with suppress(HeadroomError):
            return amount(MEMORY, requirements.limits.memory)
    return None
