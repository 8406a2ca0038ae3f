"""The cluster's use and requests against what it has. Virtual nodes are left out."""

from collections.abc import Iterable
from itertools import compress

from msgspec import Struct

from kube_headroom.assessment.node import Assessment
from kube_headroom.facts.cluster import Load
from kube_headroom.facts.stats import Stats
from kube_headroom.report.blocks import Cell, Column, Note, Section, Table
from kube_headroom.units.resources import CPU, MEMORY
from kube_headroom.wording.figures import amount_text, share

# By figure: its label, and the figure that it is a share of.
_ROWS = {
    "capacity": ("Capacity", ""),
    "allocatable": ("Allocatable", "capacity"),
    "requests": ("Requests", "allocatable"),
    "limits": ("Limits", "allocatable"),
    "podsUse": ("Pods' use", "allocatable"),
    "nodesUse": ("Nodes' use", "capacity"),
    "withPageCache": ("  with page cache", "capacity"),
}
_COLUMNS = [(name, each) for name in _ROWS for each in (CPU, MEMORY) if (name, each) != ("withPageCache", CPU)]
_NO_LOAD = Load({}, {})
_NO_STATS = Stats()


class Total(Struct, frozen=True):
    """`of` is summed over the same nodes as `amount`, so a node that is not measured cannot lower the share."""

    amount: int
    of: int
    nodes: int


def cluster_totals(assessments: Iterable[Assessment]) -> dict[str, dict[str, Total]]:
    """By figure and resource. One that no node gives is absent."""
    rows = [_figures(each) for each in assessments if not each.virtual]
    columns = dict(zip(_COLUMNS, zip(*rows, strict=True), strict=True)) if rows else {}
    totals: dict[str, dict[str, Total]] = {}
    for (name, resource), values in columns.items():
        _, against = _ROWS[name]
        parts, wholes = values, columns[against or name, resource]
        if None in parts or None in wholes:
            known = [part is not None and whole is not None for part, whole in zip(parts, wholes, strict=True)]
            parts, wholes = tuple(compress(parts, known)), tuple(compress(wholes, known))
        if parts:
            summed = round(sum(parts) / 1e6) if resource == CPU and name.endswith("Use") else sum(parts)
            totals.setdefault(name, {})[resource] = Total(summed, sum(wholes), len(parts))
    return totals


def _figures(assessment: Assessment) -> tuple[int | None, ...]:
    """In the order of _COLUMNS, with CPU use in nanocores. One flat row a node keeps the status page quick."""
    node, load = assessment.reserve.node, assessment.load or _NO_LOAD
    stats = assessment.pressure.stats if assessment.pressure else _NO_STATS
    pods = stats.components.get("pods") or _NO_STATS.node
    return (
        node.capacity.get(CPU),
        node.capacity.get(MEMORY),
        node.allocatable.get(CPU),
        node.allocatable.get(MEMORY),
        load.requests.get(CPU),
        load.requests.get(MEMORY),
        load.limits.get(CPU),
        load.limits.get(MEMORY),
        pods.nanocores,
        pods.working_set,
        stats.node.nanocores,
        stats.node.working_set,
        stats.memory_usage,
    )


def totals_section(assessments: list[Assessment], title: str) -> Section:
    totals = cluster_totals(assessments)
    real = sum(not each.virtual for each in assessments)
    rows: list[list[Cell | str]] = []
    for name, (label, against) in _ROWS.items():
        if name not in totals:
            continue
        row: list[Cell | str] = [Cell(label.strip(), depth=label.startswith(" "))]
        for resource in (CPU, MEMORY):
            total = totals[name].get(resource)
            row += (
                [amount_text(resource, total.amount), share(total.amount, total.of) * bool(against)]
                if total
                else ["", ""]
            )
        counted = min(total.nodes for total in totals[name].values())
        remarks = [f"of {against}"] * bool(against) + [f"{counted:,} of {real:,} nodes"] * (counted < real)
        rows.append([*row, Cell(", ".join(remarks), "warning" if counted < real else "quiet")])
    columns = [Column(""), *(Column(name, numeric=True) for name in ("CPU", "", "Memory", "")), Column("")]
    notes = [Note("Memory use is the working set, which the kubelet evicts by.", "quiet")] * ("nodesUse" in totals)
    return Section(title, [Table(columns, rows), *notes] if rows else [])
