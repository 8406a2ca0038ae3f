"""What platforms would hold back on a planned machine."""

from kube_headroom.model.expectation import MISSING
from kube_headroom.model.resources import CPU, MEMORY, PODS, STORAGE
from kube_headroom.policy.calculator import Calculation, MachineSpec
from kube_headroom.report.blocks import UNKNOWN, Block, Cell, Column, Note, Section, Table
from kube_headroom.report.budget import COMPONENTS
from kube_headroom.report.wording import RESOURCE_NAMES, amount, share

Results = dict[str, list[Calculation]]  # by profile

_NAMES = {CPU: "CPU", MEMORY: "Memory", STORAGE: "Storage"}


def one_profile(name: str, found: list[Calculation], spec: MachineSpec) -> list[Section]:
    sections = [Section("", [Note(_machine(spec, found), "strong")])]
    for result in found:
        blocks: list[Block] = [_itemised(result, spec), *_unknowns(result, spec)]
        if formula := _formula(result):
            blocks.append(formula)
        sections.append(Section(_title(name, result), blocks))
    several = [f"{name} has {len(found)} variants for this machine; the cluster's set-up decides."] * (len(found) > 1)
    return [*sections, _notes([*several, *_caveats(spec, found)])]


def side_by_side(results: Results, spec: MachineSpec) -> list[Section]:
    resources = _resources(spec)
    everything = [(name, result) for name, found in results.items() for result in found if result.parts]
    everything.sort(key=lambda pair: pair[1].held(MEMORY) if MEMORY in pair[1].parts else spec.memory)
    rows: list[list[Cell | str]] = [
        [
            name,
            *(amount(each, result.allocatable(each) if each in result.parts else None) for each in resources),
            share(result.held(MEMORY) if MEMORY in result.parts else None, spec.memory),
            Cell(result.variant.name.split(",")[0] if len(results[name]) > 1 else "", "quiet"),
        ]
        for name, result in everything
    ]
    columns = [Column(_NAMES[each], numeric=True) for each in resources]
    table = Table([Column("Profile"), *columns, Column("Memory held", numeric=True), Column("Variant")], rows)
    found = [result for _, result in everything]
    return [
        Section("", [Note(f"Allocatable of {_machine(spec, found)}", "strong"), table]),
        _notes([*_caveats(spec, found), "Add --profile NAME to see each step."]),
    ]


def calculation_data(results: Results, spec: MachineSpec) -> dict[str, object]:
    """Amounts are millicores and bytes."""
    return {
        "version": 1,
        "results": [
            {
                "profile": name,
                "variant": result.variant.name,
                "capacity": result.node.capacity,
                "heldBack": result.parts,
                "allocatable": {resource: result.allocatable(resource) for resource in result.parts},
                "unknown": {
                    each: result.variant.unknown[each] for each in _resources(spec) if each not in result.parts
                },
            }
            for name, found in results.items()
            for result in found
        ],
        "notes": _caveats(spec, [result for found in results.values() for result in found]),
    }


def _resources(spec: MachineSpec) -> list[str]:
    return [CPU, MEMORY, STORAGE] if spec.disk else [CPU, MEMORY]


def _title(name: str, result: Calculation) -> str:
    return f"{name} ({result.variant.name})" if result.variant.name else name


def _machine(spec: MachineSpec, found: list[Calculation]) -> str:
    pods = {result.node.capacity[PODS] for result in found}
    facts = [
        spec.instance_type,
        f"{amount(CPU, spec.millicores)} CPU",
        amount(MEMORY, spec.memory),
        f"{amount(STORAGE, spec.disk)} disk" if spec.disk else "",
        f"{min(pods)} pods" if len(pods) == 1 else "",
        f"Kubernetes {spec.version.removeprefix('v')}",
    ]
    return ", ".join(filter(None, facts))


def _itemised(result: Calculation, spec: MachineSpec) -> Table:
    resources = _resources(spec)

    def row(title: Cell, values: dict[str, str]) -> list[Cell | str]:
        return [title, *(Cell(values.get(each, UNKNOWN), title.tone) for each in resources)]

    capacity = result.node.capacity
    rows = [row(Cell("capacity", "strong"), {each: amount(each, capacity[each]) for each in resources})]
    for component in ("kube", "system", "eviction"):
        sizes = {each: parts.get(component, 0) for each, parts in result.parts.items()}
        if any(sizes.values()):
            rows.append(row(Cell(COMPONENTS[component]), {each: amount(each, -size) for each, size in sizes.items()}))
    rows.append(
        row(Cell("allocatable", "strong"), {each: amount(each, result.allocatable(each)) for each in result.parts})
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
            "" if step.amount is None else amount(resource, step.amount),
        ]
        for resource in result.parts
        if any(step.depth for step in result.variant.steps(resource))
        for step in result.variant.steps(resource)
    ]
    return Table([Column("Formula"), Column("", numeric=True)], rows) if rows else None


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
