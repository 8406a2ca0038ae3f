"""Series are rendered when their facts change, so a scrape only joins bytes."""

from collections.abc import Iterator
from operator import itemgetter

from kube_headroom.assessment.node import Assessment
from kube_headroom.metrics.catalog import NODE_SECTIONS
from kube_headroom.metrics.metric import label_text

NODES_PER_CHUNK = 250

_COLUMNS = [(metric, section) for section in NODE_SECTIONS for metric in section.metrics]

# One node's lines, by metric. The format wants all lines of a metric together, so they cannot be one block.
Row = tuple[bytes, ...]


class Store:
    def __init__(self) -> None:
        self._rendered: dict[str, tuple[Assessment, Row]] = {}

    def put(self, assessment: Assessment) -> None:
        name = assessment.node.name
        previous, old_row = self._rendered.get(name, (None, ()))
        node_label = label_text.__wrapped__(("node",), (name,))  # names would only flush the cache
        cells: list[bytes] = []
        for section in NODE_SECTIONS:
            part, width = section.part(assessment), len(section.metrics)
            if previous and part == section.part(previous):
                cells += old_row[len(cells) : len(cells) + width]
            elif part is None:
                cells += [b""] * width
            else:
                cells += [metric.render(part, node_label) for metric in section.metrics]
        self._rendered[name] = (assessment, tuple(cells))

    def remove(self, name: str) -> None:
        self._rendered.pop(name, None)

    def chunks(self, *, node_watch_alive: bool = True) -> Iterator[bytes]:
        """The exposition as of the first chunk, however slowly the rest is taken."""
        rows = [row for _, row in self._rendered.values()]
        batches = [rows[start : start + NODES_PER_CHUNK] for start in range(0, len(rows), NODES_PER_CHUNK)]
        for column, (metric, section) in enumerate(_COLUMNS):
            yield metric.header
            if node_watch_alive or not section.needs_node_watch:
                for batch in batches:
                    yield b"".join(map(itemgetter(column), batch))
