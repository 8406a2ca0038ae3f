"""The cluster's use and requests against what it has. Virtual nodes are left out."""

from kube_headroom.assessment.totals import Row, Total, total
from kube_headroom.report.blocks import Cell, Column, Note, Section, Table
from kube_headroom.units.resources import CPU, MEMORY
from kube_headroom.wording.figures import amount_text, share

USE_COLUMNS = [Column(""), *(Column(name, numeric=True) for name in ("CPU", "", "Memory", "")), Column("")]
# By its name in JSON: its label, its measure, and the measure that it is a share of.
_ROWS = {
    "capacity": ("Capacity", "capacity", ""),
    "allocatable": ("Allocatable", "allocatable", "capacity"),
    "requests": ("Requests", "requests", "allocatable"),
    "limits": ("Limits", "limits", "allocatable"),
    "podsUse": ("Pods' use", "pods_use", "allocatable"),
    "nodesUse": ("Nodes' use", "node_use", "capacity"),
    "withPageCache": ("  with page cache", "with_cache", "capacity"),
}


def use_cells(resource: str, amount: int | None, whole: int | None) -> tuple[str, str]:
    """For two of USE_COLUMNS."""
    return ("", "") if amount is None else (amount_text(resource, amount), share(amount, whole) if whole else "")


def cluster_totals(nodes: list[Row]) -> dict[str, dict[str, Total]]:
    """By name and resource. One that no node gives is absent."""
    totals: dict[str, dict[str, Total]] = {}
    for name, (_, measure, against) in _ROWS.items():
        for resource in (CPU, MEMORY):
            if found := total(nodes, measure, against or measure, resource):
                totals.setdefault(name, {})[resource] = found
    return totals


def totals_section(nodes: list[Row], title: str) -> Section:
    totals, real = cluster_totals(nodes), len(nodes)
    rows: list[list[Cell | str]] = []
    for name, by_resource in totals.items():
        label, _, against = _ROWS[name]
        row: list[Cell | str] = [Cell(label.strip(), depth=label.startswith(" "))]
        for resource in (CPU, MEMORY):
            found = by_resource.get(resource)
            row += use_cells(resource, found.amount, found.of if against else None) if found else ("", "")
        counted = min(each.nodes for each in by_resource.values())
        remarks = [f"of {against}"] if against else []
        if counted < real:
            remarks.append(f"{counted:,} of {real:,} nodes")
        rows.append([*row, Cell(", ".join(remarks), "warning" if counted < real else "quiet")])
    note = Note("Memory use is the working set, which the kubelet evicts by.", "quiet")
    return Section(title, [Table(USE_COLUMNS, rows), *([note] if "nodesUse" in totals else [])] if rows else [])
