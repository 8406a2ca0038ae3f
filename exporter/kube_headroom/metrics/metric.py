"""A metric's one declaration. The exposition and docs/metrics.md are both made from it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Generic, TypeVar

from kube_headroom.model.resources import CPU, MEMORY, PODS, STORAGE, Amounts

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

    def render(self, subject: Subject, node_label: str = "") -> bytes:
        """`node_label` is `node="..."`, already escaped."""
        opening, separator = f"{self.name}{{{node_label}", "," if node_label and self.labels else ""
        if not node_label and not self.labels:
            lines = [f"{self.name} {value}\n" for _, value in self.samples(subject) if value is not None]
        else:
            lines = [
                f"{opening}{separator}{label_text(self.labels, values)}}} {value}\n"
                for values, value in self.samples(subject)
                if value is not None
            ]
        return "".join(lines).encode(errors="replace")


@dataclass(frozen=True, kw_only=True)
class Section:
    """Metrics of a node that rest on one part of its assessment, and are rendered again only when that changes."""

    title: str
    part: Callable[[Any], Any]  # of an Assessment; None gives no series
    metrics: tuple[Metric[Any], ...]
    needs_node_watch: bool = False  # withheld once the watch of nodes has been dead too long


@lru_cache(maxsize=4096)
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
