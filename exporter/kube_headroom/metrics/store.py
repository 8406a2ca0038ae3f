"""Series are rendered when their facts change, so a scrape only puts the names in and joins bytes."""

from collections.abc import Iterator

from kube_headroom.assessment.node import Assessment
from kube_headroom.facts.sharing import sharer
from kube_headroom.metrics.catalog import NODE_GROUPS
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
        self._rendered[name] = (assessment, label, tuple(cells))

    def remove(self, name: str) -> None:
        self._rendered.pop(name, None)

    def chunks(self, *, node_watch_alive: bool = True) -> Iterator[bytes]:
        """The exposition as of the first chunk, however slowly the rest is taken."""
        rows = [(label, row) for _, label, row in self._rendered.values()]
        batches = [rows[start : start + NODES_PER_CHUNK] for start in range(0, len(rows), NODES_PER_CHUNK)]
        for column, (metric, group) in enumerate(_COLUMNS):
            yield metric.header.removesuffix(b"\n")
            if node_watch_alive or not group.needs_node_watch:
                start = f"\n{metric.name}{{".encode()
                for batch in batches:
                    yield b"".join([row[column].replace(b"\n", start + label) for label, row in batch if row[column]])
            yield b"\n"


def _node_label(name: str) -> bytes:
    return label_text(("node",), (name,)).encode(errors="replace")
