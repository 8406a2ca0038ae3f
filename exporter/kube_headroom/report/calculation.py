"""What platforms would hold back on a planned machine."""

from typing import NamedTuple

from kube_headroom.assessment.reserve.expectation import MISSING
from kube_headroom.policy.calculator import Calculation, MachineSpec
from kube_headroom.report.blocks import Block, Cell, Column, Note, Section, Table
from kube_headroom.units.resources import CPU, MEMORY, PODS, STORAGE
from kube_headroom.wording.figures import COMPONENTS, RESOURCE_NAMES, UNKNOWN, amount_text, share

_NAMES = {CPU: "CPU", MEMORY: "Memory", STORAGE: "Storage"}
_MOST_USED = ("eks", "gke", "aks", "openshift")


class MachineResults(NamedTuple):
    spec: MachineSpec
    results: dict[str, list[Calculation]]  # by profile


def one_profile(name: str, machines: list[MachineResults]) -> list[Section]:
    sections = []
    for spec, results in machines:
        found = results[name]
        heading: list[Block] = [Note(_machine(spec, found), "strong")]
        if len(found) > 1:
            heading.append(Note(f"{name} has {len(found)} variants for this machine; the cluster's set-up decides."))
        sections.append(Section("", heading))
        for result in found:
            blocks: list[Block] = [_itemised(result, spec), *_unknowns(result, spec)]
            if formula := _formula(result):
                blocks.append(formula)
            sections.append(Section(_title(name, result), blocks))
    return [*sections, _notes(_all_caveats(machines))]


def side_by_side(machines: list[MachineResults]) -> list[Section]:
    return [*map(_compared, machines), _notes([*_all_caveats(machines), "Add --profile NAME to see each step."])]


def calculation_data(machines: list[MachineResults]) -> dict[str, object]:
    """Amounts are millicores and bytes."""
    return {
        "version": 1,
        "results": [
            {
                "profile": name,
                "variant": result.variant.name,
                "instanceType": spec.instance_type or None,
                "capacity": result.node.capacity,
                "heldBack": result.parts,
                "allocatable": {resource: result.allocatable(resource) for resource in result.parts},
                "unknown": {
                    each: result.variant.unknown[each] for each in _resources(spec) if each not in result.parts
                },
            }
            for spec, results in machines
            for name, found in results.items()
            for result in found
        ],
        "notes": _all_caveats(machines),
    }


def _compared(machine: MachineResults) -> Section:
    spec, resources = machine.spec, _resources(machine.spec)
    known = {name: [each for each in found if each.parts] for name, found in machine.results.items()}
    folded = sorted(
        name for name, found in known.items() if found and all(_reserves_nothing(each, spec) for each in found)
    )
    names = [*_MOST_USED, *sorted(known.keys() - {*_MOST_USED, *folded})]
    rows: list[list[Cell | str]] = [
        [
            name,
            *(amount_text(each, result.allocatable(each) if each in result.parts else None) for each in resources),
            share(result.held(MEMORY) if MEMORY in result.parts else None, spec.memory),
            Cell(result.variant.name.split(",")[0] if len(known[name]) > 1 else "", "quiet"),
        ]
        for name in names
        for result in known[name]
    ]
    columns = [Column(_NAMES[each], numeric=True) for each in resources]
    blocks: list[Block] = [
        Note(f"Allocatable of {_machine(spec, [each for found in known.values() for each in found])}", "strong"),
        Table([Column("Profile"), *columns, Column("Memory held", numeric=True), Column("Variant")], rows),
    ]
    if folded:
        blocks.append(Note(f"No reserve, at most an eviction threshold: {', '.join(folded)}."))
    return Section("", blocks)


def _reserves_nothing(result: Calculation, spec: MachineSpec) -> bool:
    reserves = (parts.get(component) for parts in result.parts.values() for component in ("kube", "system"))
    return result.parts.keys() >= set(_resources(spec)) and not any(reserves)


def _resources(spec: MachineSpec) -> list[str]:
    return [CPU, MEMORY, STORAGE] if spec.disk else [CPU, MEMORY]


def _title(name: str, result: Calculation) -> str:
    return f"{name} ({result.variant.name})" if result.variant.name else name


def _machine(spec: MachineSpec, found: list[Calculation]) -> str:
    pods = {result.node.capacity[PODS] for result in found}
    facts = [
        spec.instance_type,
        f"{amount_text(CPU, spec.millicores)} CPU",
        amount_text(MEMORY, spec.memory),
        f"{amount_text(STORAGE, spec.disk)} disk" if spec.disk else "",
        f"{min(pods)} pods" if len(pods) == 1 else "",
        f"Kubernetes {spec.version.removeprefix('v')}",
    ]
    return ", ".join(filter(None, facts))


def _itemised(result: Calculation, spec: MachineSpec) -> Table:
    resources = _resources(spec)

    def row(title: Cell, values: dict[str, str]) -> list[Cell | str]:
        return [title, *(Cell(values.get(each, UNKNOWN), title.tone) for each in resources)]

    capacity = result.node.capacity
    rows = [row(Cell("capacity", "strong"), {each: amount_text(each, capacity[each]) for each in resources})]
    for component in ("kube", "system", "eviction"):
        sizes = {each: parts.get(component, 0) for each, parts in result.parts.items()}
        if any(sizes.values()):
            rows.append(
                row(Cell(COMPONENTS[component]), {each: amount_text(each, -size) for each, size in sizes.items()})
            )
    rows.append(
        row(Cell("allocatable", "strong"), {each: amount_text(each, result.allocatable(each)) for each in result.parts})
    )
    rows.append(
        row(Cell("held back", "quiet"), {each: share(result.held(each), capacity[each]) for each in result.parts})
    )
    return Table([Column(""), *(Column(_NAMES[each], numeric=True) for each in resources)], rows)


def _unknowns(result: Calculation, spec: MachineSpec) -> list[Block]:
    return [
        Note(f"{RESOURCE_NAMES[resource]} is unknown: {MISSING[result.variant.unknown[resource]]}.", "warning")
        for resource in _resources(spec)
        if resource not in result.parts
    ]


def _formula(result: Calculation) -> Table | None:
    rows: list[list[Cell | str]] = [
        [
            Cell(step.text if step.depth else f"{step.text} {resource}", depth=step.depth),
            "" if step.amount is None else amount_text(resource, step.amount),
        ]
        for resource in result.parts
        if any(step.depth for step in result.variant.steps(resource))
        for step in result.variant.steps(resource)
    ]
    return Table([Column("Formula"), Column("", numeric=True)], rows) if rows else None


def _all_caveats(machines: list[MachineResults]) -> list[str]:
    notes = (_caveats(spec, [each for found in results.values() for each in found]) for spec, results in machines)
    return list(dict.fromkeys(note for of_machine in notes for note in of_machine))


def _caveats(spec: MachineSpec, found: list[Calculation]) -> list[str]:
    notes = []
    if spec.memory_is_nominal:
        notes.append(
            "A real node reports a little less than its nominal memory, often 2% to 6%, and its allocatable is lower "
            "by as much." + (" A filesystem is likewise smaller than its disk." if spec.disk else "")
        )
    if any(result.variant.leeway for result in found):
        notes.append("Where the machine's nominal size is known only as a range, the smallest reserve is shown.")
    if any(result.assumed_pod_limit for result in found):
        notes.append(
            "EKS reserves by the pod limit of the instance type. Without --instance-type, --max-pods stands in."
        )
    if not spec.disk:
        notes.append("Add --disk for storage.")
    return notes


def _notes(texts: list[str]) -> Section:
    return Section("", [Note(text, "quiet") for text in texts])
