"""A metric's one declaration. The exposition and docs/metrics.md are both made from it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Generic, TypeVar

from kube_headroom.units.resources import CPU, MEMORY, PODS, STORAGE, Amounts

Subject = TypeVar("Subject")

# Label values in the order of `labels`, and the value. A value of None is unknown, so it gives no series.
Sample = tuple[tuple[str, ...], float | None]

_SPELLING = {
    CPU: ("cpu", "core"),
    MEMORY: ("memory", "byte"),
    STORAGE: ("ephemeral_storage", "byte"),
    PODS: ("pods", "integer"),
}


@dataclass(frozen=True)
class Metric(Generic[Subject]):
    name: str
    help: str
    labels: tuple[str, ...]
    samples: Callable[[Subject], Iterable[Sample]]

    @property
    def type(self) -> str:
        return "counter" if self.name.endswith("_total") else "gauge"

    @cached_property
    def header(self) -> bytes:
        return f"# HELP {self.name} {self.help}\n# TYPE {self.name} {self.type}\n".encode()

    def endings(self, subject: Subject) -> bytes:
        """Each series without its name and first label: a line break, then `,unit="byte"} 5` or just `} 5`."""
        text, labels = "", self._labels
        for values, value in self.samples(subject):
            if value is not None:
                text += f"{labels(values)}{value}"
        return text.encode("utf-8", "replace")

    @cached_property
    def _labels(self) -> Callable[[tuple[str, ...]], str]:
        """From a series' label values to its ending up to the value. Each metric keeps its own commonest."""

        @lru_cache(maxsize=64)
        def labels(values: tuple[str, ...]) -> str:
            return f"\n,{label_text(self.labels, values)}}} " if values else "\n} "

        return labels

    def render(self, subject: Subject, first_labels: str = "") -> bytes:
        """`first_labels` are already escaped."""
        lines, name = self.endings(subject), f"\n{self.name}".encode()
        if first_labels:
            lines = lines.replace(b"\n", name + b"{" + first_labels.encode())
        else:
            lines = lines.replace(b"\n,", name + b"{").replace(b"\n}", name)
        return lines and lines[1:] + b"\n"


@dataclass(frozen=True, kw_only=True)
class MetricGroup:
    """Metrics of a node that rest on one part of its assessment, and are rendered again only when that changes."""

    title: str  # its section in docs/metrics.md, which neighbours can share
    part: Callable[[Any], Any]  # of an Assessment; None gives no series
    metrics: tuple[Metric[Any], ...]
    needs_node_watch: bool = False  # withheld once the watch of nodes has been dead too long


def label_text(names: tuple[str, ...], values: tuple[str, ...]) -> str:
    escaped = (value.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n") for value in values)
    return ",".join(f'{name}="{value}"' for name, value in zip(names, escaped, strict=True))


def single(value: float | None) -> tuple[Sample]:
    return (((), int(value) if isinstance(value, bool) else value),)


def by_resource(amounts: Amounts, *more_labels: str) -> Iterator[Sample]:
    """Samples labelled `resource` and `unit`, spelled as in kube-state-metrics."""
    for resource, value in amounts.items():
        yield (*_SPELLING[resource], *more_labels), value / 1000 if resource == CPU else value


def resource_label(resource: str) -> str:
    return _SPELLING[resource][0]
