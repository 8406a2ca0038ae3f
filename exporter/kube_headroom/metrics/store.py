"""Series are rendered when their facts change, so a scrape only puts the names in and joins bytes."""

from collections.abc import Iterator
from itertools import compress, count
from operator import ne

from kube_headroom.assessment.node import Assessment
from kube_headroom.facts.sharing import sharer
from kube_headroom.metrics.catalog import NODE_GROUPS
from kube_headroom.metrics.deflate import Deflated, deflate
from kube_headroom.metrics.metric import label_text

NODES_PER_CHUNK = 250

_COLUMNS = [(metric, group) for group in NODE_GROUPS for metric in group.metrics]

# One node's lines, by metric. The format wants all lines of a metric together, so they cannot be one block.
# They are kept without the metric's name and the node's, which are two thirds of the bytes.
Row = tuple[bytes, ...]
_EMPTY_ROW: Row = (b"",) * len(_COLUMNS)
_shared = sharer(4096)  # nodes of one kind have the same capacities, reserves and thresholds


class Store:
    def __init__(self) -> None:
        self._rendered: dict[str, tuple[Assessment, bytes, Row]] = {}
        self._deflated: dict[int, Deflated] = {}  # by column, until it changes

    def put(self, assessment: Assessment) -> None:
        name = assessment.node.name
        previous, label, old_row = self._rendered.get(name) or (None, _node_label(name), _EMPTY_ROW)
        cells: list[bytes] = []
        # While the settings stay, a line that changes is a measurement, which no other node would share.
        settled = previous is not None and previous.reserve is assessment.reserve
        for group in NODE_GROUPS:
            part, old_cells = group.part(assessment), old_row[len(cells) : len(cells) + len(group.metrics)]
            if previous and part == group.part(previous):
                cells += old_cells
            elif part is None:
                cells += [b""] * len(group.metrics)
            else:
                for metric, old in zip(group.metrics, old_cells, strict=True):
                    new = metric.endings(part)
                    cells.append(old if new == old else new if old and settled else _shared(new))
        for column in compress(count(), map(ne, cells, old_row)):
            self._deflated.pop(column, None)
        self._rendered[name] = (assessment, label, tuple(cells))

    def remove(self, name: str) -> None:
        if self._rendered.pop(name, None):
            self._deflated.clear()

    def chunks(self, *, node_watch_alive: bool = True) -> Iterator[bytes]:
        """The exposition as of the first chunk, however slowly the rest is taken."""
        rows = self._rows()
        for column, (_, group) in enumerate(_COLUMNS):
            yield from _lines(column, rows if node_watch_alive or not group.needs_node_watch else [])

    def deflated(self, *, node_watch_alive: bool = True) -> list[Deflated]:
        """The same, compressed. Most metrics are settings and sizes, which seldom change on any node."""
        if not node_watch_alive:
            return [deflate(self.chunks(node_watch_alive=False))]
        rows = self._rows()
        for column in range(len(_COLUMNS)):
            if column not in self._deflated:
                self._deflated[column] = deflate(_lines(column, rows))
        return [self._deflated[column] for column in range(len(_COLUMNS))]

    def _rows(self) -> list[tuple[bytes, Row]]:
        return [(label, row) for _, label, row in self._rendered.values()]


def _lines(column: int, rows: list[tuple[bytes, Row]]) -> Iterator[bytes]:
    metric, _ = _COLUMNS[column]
    yield metric.header.removesuffix(b"\n")
    start = f"\n{metric.name}{{".encode()
    for first in range(0, len(rows), NODES_PER_CHUNK):
        batch = rows[first : first + NODES_PER_CHUNK]
        yield b"".join([row[column].replace(b"\n", start + label) for label, row in batch if row[column]])
    yield b"\n"


def _node_label(name: str) -> bytes:
    return label_text(("node",), (name,)).encode(errors="replace")
