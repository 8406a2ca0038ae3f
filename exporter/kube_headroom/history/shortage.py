"""A shortage: one node running short of one resource through one cause. These types are part of the saved history."""

from enum import StrEnum

from msgspec import Struct

from kube_headroom.facts.workload import Workload

CONFIRMED_SECONDS = 25


class MemoryKind(StrEnum):
    PROCESS = "process"  # the processes' own memory
    CACHE = "cache"  # page cache that counts in the working set
    VOLUME = "volume"  # an emptyDir in memory


class Cause(Struct, frozen=True, kw_only=True, gc=False, omit_defaults=True):
    """A workload's container, or a part of the system. Unless it is `sure`, it is only a suspect."""

    workload: Workload | None = None
    part: str = ""  # of the system, in place of a workload: kubelet, runtime, other, images, files or processes
    pod: str = ""  # the name of the workload's pod that has most of it
    container: str = ""  # only for memory, and where the summary lists containers
    kind: MemoryKind | None = None
    volume: str = ""  # the name of the volume in memory
    team: str = ""
    sure: bool = False  # it was seen to grow enough to explain the shortage, or the figures leave no other
    amount: int = 0  # its growth over `seconds`; without that, its use above its request or reserve
    seconds: float | None = None

    @property
    def identity(self) -> tuple[Workload | None, str, str]:
        return self.workload, self.container, self.part

    @property
    def per_second(self) -> float:
        return self.amount / self.seconds if self.seconds else 0


class Stage(StrEnum):
    GROWING = "growing"  # a kill is foreseen
    SLOWED = "slowed"  # the cause grows, with no kill foreseen
    MET = "met"  # a threshold is met
    RETURNING = "returning"  # the cause was killed, and its next pod is awaited
    SILENT = "silent"  # the kubelet stopped answering while the node was short
    STALLING = "stalling"
    PRESSURE = "pressure"  # the Node has reported pressure for longer than one eviction explains
    UNSEEN = "unseen"  # figures are lacking for a reason that is not the node's, such as a restart of ours
    ENDING = "ending"  # nothing shows it any more


class Shortage(Struct, frozen=True, kw_only=True, gc=False, omit_defaults=True):
    resource: str
    cause: Cause | None = None  # always sure
    stage: Stage
    opened: float
    seen: float  # when something last showed that it goes on
    least_time_left: float | None = None  # it only falls, so that an alert on it cannot come and go
    kills: int = 0  # of the cause's own pods
    killed_at: float | None = None

    @property
    def is_confirmed(self) -> bool:
        """A forecast with no cause can be one odd reading, so it must last before anyone is told."""
        return self.cause is not None or self.stage != Stage.GROWING or self.seen - self.opened >= CONFIRMED_SECONDS

    @property
    def is_due(self) -> bool:
        return self.stage in (Stage.GROWING, Stage.MET)

    @property
    def is_loop(self) -> bool:
        return self.kills > 1 or (self.kills == 1 and (self.is_due or self.stage == Stage.SLOWED))


class Level(Struct, frozen=True, gc=False, array_like=True):
    """How full a resource has stayed of late, whatever the cause."""

    hour: int  # since 1970, of the last of `highs`
    highs: tuple[float, ...]  # for each of the last hours, the highest used ratio that lasted

    @property
    def held(self) -> float:
        return max(self.highs)
