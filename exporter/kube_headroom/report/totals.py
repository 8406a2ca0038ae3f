"""The cluster's use and requests against what it has. Virtual nodes are left out."""

from collections.abc import Iterable

from msgspec import Struct

from kube_headroom.assessment.node import Assessment
from kube_headroom.model.resources import CPU, MEMORY
from kube_headroom.model.stats import Usage
from kube_headroom.report.blocks import Cell, Column, Note, Section, Table
from kube_headroom.report.wording import amount, share

_ROWS = {
    "capacity": ("Capacity", ""),
    "allocatable": ("Allocatable", "capacity"),
    "requests": ("Requests", "allocatable"),
    "limits": ("Limits", "allocatable"),
    "podsUse": ("Pods' use", "allocatable"),
    "nodesUse": ("Nodes' use", "capacity"),
    "withPageCache": ("  with page cache", "capacity"),
}


class Total(Struct, frozen=True):
    """`of` is summed over the same nodes as `amount`, so a node that is not measured cannot lower the share."""

    amount: int
    of: int
    nodes: int


def cluster_totals(assessments: Iterable[Assessment]) -> dict[str, dict[str, Total]]:
    """By figure and resource. One that no node gives is absent."""
    real = [each for each in assessments if not each.virtual]
    nodes = [each.node for each in real]
    loads = [each.load for each in real]
    stats = [each.pressure.stats if each.pressure else None for each in real]
    pods = [each.components.get("pods") if each else None for each in stats]
    totals: dict[str, dict[str, Total]] = {}
    for resource in (CPU, MEMORY):
        figures = {
            "capacity": [node.capacity.get(resource) for node in nodes],
            "allocatable": [node.allocatable.get(resource) for node in nodes],
            "requests": [load.requests.get(resource) if load else None for load in loads],
            "limits": [load.limits.get(resource) if load else None for load in loads],
            "podsUse": [used(resource, usage) for usage in pods],
            "nodesUse": [used(resource, each.node) if each else None for each in stats],
            "withPageCache": [each.memory_usage if each and resource == MEMORY else None for each in stats],
        }
        for name, values in figures.items():
            pairs = zip(values, figures[_ROWS[name][1] or name], strict=True)
            if known := [pair for pair in pairs if None not in pair]:
                parts, wholes = zip(*known, strict=True)
                totals.setdefault(name, {})[resource] = Total(sum(parts), sum(wholes), len(known))
    return totals


def used(resource: str, usage: Usage | None) -> int | None:
    """Millicores, or the working set."""
    if usage is None or resource == MEMORY:
        return usage.working_set if usage else None
    return None if usage.nanocores is None else round(usage.nanocores / 1e6)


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
                [amount(resource, total.amount), share(total.amount, total.of) * bool(against)] if total else ["", ""]
            )
        counted = min(total.nodes for total in totals[name].values())
        remarks = [f"of {against}"] * bool(against) + [f"{counted:,} of {real:,} nodes"] * (counted < real)
        rows.append([*row, Cell(", ".join(remarks), "warning" if counted < real else "quiet")])
    columns = [Column(""), *(Column(name, numeric=True) for name in ("CPU", "", "Memory", "")), Column("")]
    notes = [Note("Memory use is the working set, which the kubelet evicts by.", "quiet")] * ("nodesUse" in totals)
    return Section(title, [Table(columns, rows), *notes] if rows else [])
