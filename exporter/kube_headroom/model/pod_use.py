"""What each pod on a node uses, by the kubelet's summary."""

from array import array
from collections.abc import Sequence

from msgspec import Struct

Figures = Sequence[int]

MEMORY_USE = "memory"
PROCESSES = "processes"
# What a pod keeps on disk, in bytes and in inodes. Writable layers may lie on another disk than the rest.
LAYERS, LOGS, VOLUMES = "layers", "logs", "volumes"
LAYER_INODES, OTHER_INODES = "layer inodes", "other inodes"


class PodUse(Struct, frozen=True, gc=False):
    """One column of figures for each measure, since an object for each of 150,000 pods would take four times the room.

    A measure that no pod reports has no column.
    """

    uids: tuple[str, ...] = ()
    columns: "dict[str, array[int]]" = {}
    memory_ages: bytes = b""  # seconds by which each pod's memory figure is older than the summary

    def added(self, measures: tuple[str, ...]) -> Figures | None:
        """Each pod's sum of these measures, in the order of `uids`. None if the summary has none of them."""
        columns = [self.columns[measure] for measure in measures if measure in self.columns]
        if not columns:
            return None if measures else [0] * len(self.uids)
        return columns[0] if len(columns) == 1 else list(map(sum, zip(*columns, strict=True)))

    def by_uid(self, *measures: str) -> dict[str, int] | None:
        figures = self.added(measures)
        return None if figures is None else dict(zip(self.uids, figures, strict=True))

    def most(self, measures: tuple[str, ...]) -> int:
        """No pod's sum of these measures is larger."""
        return sum([max(self.columns[measure]) for measure in measures if measure in self.columns])

    def total(self, measure: str) -> int:
        return sum(self.columns.get(measure, ()))
