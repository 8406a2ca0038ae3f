"""What platforms would hold back on a planned machine."""

from kube_headroom.model.expectation import MISSING
from kube_headroom.model.resources import CPU, MEMORY, PODS, STORAGE
from kube_headroom.policy.planning import Outcome, Plan
from kube_headroom.report.blocks import UNKNOWN, Block, Cell, Column, Note, Section, Table
from kube_headroom.report.budget import COMPONENTS
from kube_headroom.report.wording import RESOURCE_NAMES, amount, share

Results = dict[str, list[Outcome]]  # by profile

_NAMES = {CPU: "CPU", MEMORY: "Memory", STORAGE: "Storage"}


def one_profile(name: str, found: list[Outcome], plan: Plan) -> list[Section]:
    sections = [Section("", [Note(_machine(plan, found), "strong")])]
    for outcome in found:
        blocks: list[Block] = [_itemised(outcome, plan), *_unknowns(outcome, plan)]
        if formula := _formula(outcome):
            blocks.append(formula)
        sections.append(Section(_title(name, outcome), blocks))
    several = [f"{name} has {len(found)} variants for this machine; the cluster's set-up decides."] * (len(found) > 1)
    return [*sections, _notes([*several, *_caveats(plan, found)])]


def side_by_side(results: Results, plan: Plan) -> list[Section]:
    resources = _resources(plan)
    everything = [(name, outcome) for name, found in results.items() for outcome in found if outcome.parts]
    everything.sort(key=lambda pair: pair[1].held(MEMORY) if MEMORY in pair[1].parts else plan.memory)
    rows: list[list[Cell | str]] = [
        [
            name,
            *(amount(each, outcome.allocatable(each) if each in outcome.parts else None) for each in resources),
            share(outcome.held(MEMORY) if MEMORY in outcome.parts else None, plan.memory),
            Cell(outcome.variant.name.split(",")[0] if len(results[name]) > 1 else "", "quiet"),
        ]
        for name, outcome in everything
    ]
    columns = [Column(_NAMES[each], numeric=True) for each in resources]
    table = Table([Column("Profile"), *columns, Column("Memory held", numeric=True), Column("Variant")], rows)
    found = [outcome for _, outcome in everything]
    return [
        Section("", [Note(f"Allocatable of {_machine(plan, found)}", "strong"), table]),
        _notes([*_caveats(plan, found), "Add --profile NAME to see each step."]),
    ]


def calculation_data(results: Results, plan: Plan) -> dict[str, object]:
    """Amounts are millicores and bytes."""
    return {
        "version": 1,
        "results": [
            {
                "profile": name,
                "variant": outcome.variant.name,
                "capacity": outcome.node.capacity,
                "heldBack": outcome.parts,
                "allocatable": {resource: outcome.allocatable(resource) for resource in outcome.parts},
                "unknown": {
                    each: outcome.variant.unknown[each] for each in _resources(plan) if each not in outcome.parts
                },
            }
            for name, found in results.items()
            for outcome in found
        ],
        "notes": _caveats(plan, [outcome for found in results.values() for outcome in found]),
    }


def _resources(plan: Plan) -> list[str]:
    return [CPU, MEMORY, STORAGE] if plan.disk else [CPU, MEMORY]


def _title(name: str, outcome: Outcome) -> str:
    return f"{name} ({outcome.variant.name})" if outcome.variant.name else name


def _machine(plan: Plan, found: list[Outcome]) -> str:
    pods = {outcome.node.capacity[PODS] for outcome in found}
    facts = [
        plan.instance_type,
        f"{amount(CPU, plan.millicores)} CPU",
        amount(MEMORY, plan.memory),
        f"{amount(STORAGE, plan.disk)} disk" if plan.disk else "",
        f"{min(pods)} pods" if len(pods) == 1 else "",
        f"Kubernetes {plan.version.removeprefix('v')}",
    ]
    return ", ".join(filter(None, facts))


def _itemised(outcome: Outcome, plan: Plan) -> Table:
    resources = _resources(plan)

    def row(title: Cell, values: dict[str, str]) -> list[Cell | str]:
        return [title, *(Cell(values.get(each, UNKNOWN), title.tone) for each in resources)]

    capacity = outcome.node.capacity
    rows = [row(Cell("capacity", "strong"), {each: amount(each, capacity[each]) for each in resources})]
    for component in ("kube", "system", "eviction"):
        sizes = {each: parts.get(component, 0) for each, parts in outcome.parts.items()}
        if any(sizes.values()):
            rows.append(row(Cell(COMPONENTS[component]), {each: amount(each, -size) for each, size in sizes.items()}))
    rows.append(
        row(Cell("allocatable", "strong"), {each: amount(each, outcome.allocatable(each)) for each in outcome.parts})
    )
    rows.append(
        row(Cell("held back", "quiet"), {each: share(outcome.held(each), capacity[each]) for each in outcome.parts})
    )
    return Table([Column(""), *(Column(_NAMES[each], numeric=True) for each in resources)], rows)


def _unknowns(outcome: Outcome, plan: Plan) -> list[Block]:
    return [
        Note(f"{RESOURCE_NAMES[resource]} is unknown: {MISSING[outcome.variant.unknown[resource]]}.", "warning")
        for resource in _resources(plan)
        if resource not in outcome.parts
    ]


def _formula(outcome: Outcome) -> Table | None:
    rows: list[list[Cell | str]] = [
        [
            Cell(step.text if step.depth else f"{step.text} {resource}", depth=step.depth),
            "" if step.amount is None else amount(resource, step.amount),
        ]
        for resource in outcome.parts
        if any(step.depth for step in outcome.variant.steps(resource))
        for step in outcome.variant.steps(resource)
    ]
    return Table([Column("Formula"), Column("", numeric=True)], rows) if rows else None


def _caveats(plan: Plan, found: list[Outcome]) -> list[str]:
    notes = []
    if plan.memory_is_nominal:
        notes.append(
            "A real node reports a little less than its nominal memory, often 2% to 6%, and its allocatable is lower "
            "by as much." + (" A filesystem is likewise smaller than its disk." if plan.disk else "")
        )
    if any(outcome.variant.leeway for outcome in found):
        notes.append("Where the machine's nominal size is known only as a range, the smallest reserve is shown.")
    if any(outcome.assumed_pod_limit for outcome in found):
        notes.append(
            "EKS reserves by the pod limit of the instance type. Without --instance-type, --max-pods stands in."
        )
    if not plan.disk:
        notes.append("Add --disk for storage.")
    return notes


def _notes(texts: list[str]) -> Section:
    return Section("", [Note(text, "quiet") for text in texts])
