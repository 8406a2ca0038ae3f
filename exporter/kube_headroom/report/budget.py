"""Where one resource of a node went, what was expected, and how the formula gets there."""

from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.assessment.reserve.expectation import MISSING
from kube_headroom.kubelet.allocatable import SIGNAL_OF
from kube_headroom.report.blocks import Bar, Block, Cell, Column, Note, Section, Table
from kube_headroom.units.resources import CPU
from kube_headroom.wording.figures import BASES, COMPONENTS, RESOURCE_NAMES, amount_text, signed

_SOURCES = {
    "profile": "The parts are assumed from the profile, since the kubelet's settings were not read.",
    None: "The parts are unknown without the kubelet's settings or a profile.",
}


def _bar(reserve: Reserve, resource: str) -> Bar | None:
    budget = reserve.budgets.get(resource)
    if budget is None:
        return None
    sizes = {"allocatable": reserve.node.allocatable[resource]} | budget.parts
    # Where less is held back than the settings say, the parts shrink to the room that there is.
    held = max(0, reserve.node.capacity[resource] - sizes["allocatable"])
    claimed = sum(size for size in budget.parts.values() if size > 0)
    whole = sizes["allocatable"] + held
    scaled = {
        name: size if name == "allocatable" else size * held / claimed for name, size in sizes.items() if size > 0
    }
    return Bar({name: size / whole for name, size in scaled.items() if size}) if whole else None


def budget_section(reserve: Reserve, resource: str) -> Section:
    bar, title = _bar(reserve, resource), f"{RESOURCE_NAMES[resource]}, from capacity to allocatable"
    if bar is None:
        return Section(title, [Note("The Node does not report it.", "quiet")], detail=True)
    blocks: list[Block] = [bar, _itemised(reserve, resource)]
    budget = reserve.budgets[resource]
    if budget.parts and budget.source in _SOURCES:
        blocks.append(Note(_SOURCES[budget.source], "quiet"))
    blocks += [*_expected(reserve, resource), *_formula(reserve, resource)]
    return Section(title, blocks, detail=True)


def _itemised(reserve: Reserve, resource: str) -> Table:
    capacity = reserve.node.capacity[resource]

    def row(label: Cell, size: int) -> list[Cell | str]:
        figures = (amount_text(resource, size), f"{abs(size) / capacity:.1%}" if capacity else "")
        return [label, *(Cell(text, label.tone) for text in figures), Cell(f"{size:,}", "quiet")]

    rows = [row(Cell("capacity", "strong"), capacity)]
    for component, size in reserve.budgets[resource].parts.items():
        rows.append(row(Cell(_component_name(reserve, resource, component), swatch=component), -size))
    rows.append(row(Cell("allocatable", "strong", swatch="allocatable"), reserve.node.allocatable[resource]))
    return Table([Column(""), Column("Amount", numeric=True), Column("Share", numeric=True), _exact(resource)], rows)


def _exact(resource: str) -> Column:
    return Column("Millicores" if resource == CPU else "Bytes", numeric=True, expendable=1)


def _component_name(reserve: Reserve, resource: str, component: str) -> str:
    settings = reserve.settings
    if settings and component == "eviction" and (threshold := (settings.eviction_hard or {}).get(SIGNAL_OF[resource])):
        return f"eviction at {threshold.text}"
    if settings and resource == CPU and component == "system" and settings.reserved_cpus:
        return "reservedSystemCPUs"
    return COMPONENTS[component]


def _expected(reserve: Reserve, resource: str) -> list[Block]:
    rows: list[list[Cell | str]] = []
    for basis, comparison in reserve.bases.items():
        if (drift := comparison.drift.get(resource)) is not None:
            side = "too little" if drift < 0 else "too much"
            judged = Cell(f"{signed(resource, drift)} ({side} reserved)", "warning") if drift else Cell("none", "good")
            expected = comparison.expected[resource]
            rows.append([BASES[basis], amount_text(resource, expected), Cell(f"{expected:,}", "quiet"), judged])
    columns = [Column("Expected by"), Column("Allocatable", numeric=True), _exact(resource), Column("Drift")]
    blocks: list[Block] = [Table(columns, rows)] if rows else []
    if reserve.profile.variant and (reason := reserve.profile.missing.get(resource)):
        blocks.append(Note(f"The profile expects nothing here: {MISSING[reason]}.", "quiet"))
    return blocks


def _formula(reserve: Reserve, resource: str) -> list[Block]:
    steps = reserve.profile.variant.steps(resource) if reserve.profile.variant else ()
    rows: list[list[Cell | str]] = [
        [Cell(step.text, depth=step.depth), "" if step.amount is None else amount_text(resource, step.amount)]
        for step in steps
    ]
    return [Table([Column("The profile's formula"), Column("", numeric=True)], rows)] if rows else []
