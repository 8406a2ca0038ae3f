"""What a container needs when it is well. It is kept only for those that have caused a shortage, and is saved."""

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.facts.demand import ContainerMemory
from kube_headroom.facts.workload import Workload
from kube_headroom.history.shortage import MemoryKind


class Need(Struct, kw_only=True, gc=False, omit_defaults=True):
    workload: Workload
    container: ContainerMemory  # as it was set then, since no pod may be left to show it
    static: bool = False
    kind: MemoryKind | None = None
    volume: str = ""
    well: int | None = None  # bytes, of the volume if that is what grew; None if it was never seen well
    seen: float  # when it last was a cause
    replicas: dict[str, int] = {}  # on each node where it was, since an evicted one comes back

    @property
    def key(self) -> tuple[Workload, str]:
        return self.workload, self.container.name


def merged_need(one: Need, other: Need) -> Need:
    """The later, but never with less than the earlier was seen to need of the same kind of memory."""
    earlier, later = sorted((one, other), key=lambda each: each.seen)
    if (earlier.kind, earlier.volume) != (later.kind, later.volume):
        return later
    return replace(later, well=max(earlier.well, later.well, key=lambda well: -1 if well is None else well))


Needs = dict[tuple[Workload, str], Need]
