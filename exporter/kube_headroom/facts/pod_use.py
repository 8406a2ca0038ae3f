"""What each pod on a node uses, by the kubelet's summary."""

from collections.abc import Sequence

from msgspec import Struct

Figures = Sequence[int]

MEMORY_USE = "memory"
PROCESSES = "processes"
# What a pod keeps on disk, in bytes and in inodes. Writable layers may lie on another disk than the rest.
LAYERS, LOGS, VOLUMES = "layers", "logs", "volumes"
LAYER_INODES, OTHER_INODES = "layer inodes", "other inodes"


class ContainerUse(Struct, frozen=True, gc=False):
    """The memory of each container, in the order of the summary. A pod that lists none counts as one with no name."""

    uids: tuple[str, ...] = ()  # of each one's pod
    names: tuple[str, ...] = ()
    working_sets: Figures = ()
    other_than_rss: Figures = ()  # page cache, volumes in memory and the kernel's; 0 where RSS is not reported
    has_rss: bool = False
    ages: bytes = b""  # seconds by which each figure is older than the summary

    def of_pod(self, uid: str) -> dict[str, int]:
        """The working sets, by name."""
        rows = zip(self.uids, self.names, self.working_sets, strict=True)
        return {name: working_set for pod, name, working_set in rows if pod == uid}

    def position(self, uid: str, name: str) -> int | None:
        rows = enumerate(zip(self.uids, self.names, strict=True))
        return next((position for position, row in rows if row == (uid, name)), None)


class PodUse(Struct, frozen=True, gc=False):
    """All figures lie in one array, since an object for each of 150,000 pods would take four times the room."""

    uids: tuple[str, ...] = ()
    measures: tuple[str, ...] = ()  # those that some pod reports
    figures: Figures = ()  # each pod's first measure, then each pod's second, and so on
    containers: ContainerUse = ContainerUse()
    volumes: tuple[
        tuple[str, str, int], ...
    ] = ()  # the pod's UID, the name and the bytes of each that holds 1Mi or more
    volumes_known: bool = False

    def added(self, measures: tuple[str, ...]) -> Figures | None:
        """Each pod's sum of these measures, in the order of `uids`. None if the summary has none of them."""
        columns = [self._column(measure) for measure in measures if measure in self.measures]
        if not columns:
            return None if measures else [0] * len(self.uids)
        return columns[0] if len(columns) == 1 else list(map(sum, zip(*columns, strict=True)))

    def by_uid(self, *measures: str) -> dict[str, int] | None:
        figures = self.added(measures)
        return None if figures is None else dict(zip(self.uids, figures, strict=True))

    def volumes_of(self, uid: str) -> dict[str, int]:
        return {name: size for pod, name, size in self.volumes if pod == uid}

    def most(self, measures: tuple[str, ...]) -> int:
        """No pod's sum of these measures is larger."""
        return sum([max(self._column(measure)) for measure in measures if measure in self.measures])

    def total(self, measure: str) -> int:
        return sum(self._column(measure)) if measure in self.measures else 0

    def _column(self, measure: str) -> Figures:
        start = self.measures.index(measure) * len(self.uids)
        return self.figures[start : start + len(self.uids)]
