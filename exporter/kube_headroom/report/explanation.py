"""All about one node, for `explain` and the node's page."""

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.victims import eviction_order, first_victim
from kube_headroom.assessment.reserve.expectation import MISSING
from kube_headroom.checks.gc import GC_FELL_SHORT
from kube_headroom.checks.incidents import OWN_LIMIT_KILL, RECENT_INCIDENT
from kube_headroom.report.answer import node_answers
from kube_headroom.report.blocks import Block, Cell, Column, Note, Section, Table, outline
from kube_headroom.report.budget import budget_section
from kube_headroom.report.deletions import deletion_lines
from kube_headroom.report.eviction import outlook_section, signals_section, victims_sections
from kube_headroom.report.findings import finding_entries, further_findings, with_whole_fixes
from kube_headroom.report.gaps import Gap, gap_entries, kubelet_gaps
from kube_headroom.report.garbage_collection import collection_section
from kube_headroom.report.headline import at_risk, leading_incident, leading_outlook
from kube_headroom.report.node_incidents import timeline_section
from kube_headroom.report.overview import drift_cell
from kube_headroom.report.totals import USE_COLUMNS, use_cells
from kube_headroom.report.tuning import tuning_lines
from kube_headroom.report.workloads import containers_section
from kube_headroom.units.resources import CPU, MEMORY, PODS, STORAGE
from kube_headroom.wording.causes import PART_WORDS
from kube_headroom.wording.figures import COMPONENTS, amount_text, moment, pool_name, share

INFO = "Worth knowing"

_TOLD_ELSEWHERE = (RECENT_INCIDENT, OWN_LIMIT_KILL, GC_FELL_SHORT)
_CAPACITIES = {MEMORY: "memory", CPU: "CPU", STORAGE: "storage"}


class Explanation(Struct, frozen=True):
    """Plain data, so that an exporter can send it."""

    name: str
    sections: list[Section]
    identity: str
    info_checks: list[str]


def explanation_of(assessment: Assessment, pods: int | None = None, gaps: tuple[Gap, ...] = ()) -> Explanation:
    """`pods` asks for so many in eviction order, and 0 for all."""
    info = [each.check for each in assessment.findings if each.severity == "info"]
    return Explanation(assessment.node.name, _sections(assessment, pods, gaps), _identity(assessment), info)


def _sections(assessment: Assessment, pods: int | None, gaps: tuple[Gap, ...]) -> list[Section]:
    """The answer comes first."""
    reserve, pressure, outlook = assessment.reserve, assessment.pressure, leading_outlook(assessment)
    victim = first_victim(eviction_order(assessment.facts, outlook.signal)) if outlook and not outlook.named else None
    answers = Section("", node_answers(assessment, victim))
    if assessment.virtual:
        return [answers]
    findings = with_whole_fixes(
        assessment, [each for each in further_findings(assessment) if each.check not in _TOLD_ELSEWHERE]
    )
    unread = gap_entries([*kubelet_gaps({assessment.node.name: assessment.endpoints}), *gaps], name_nodes=False)
    tuning = tuning_lines(assessment.tuning) if _is_tuned(assessment) else []
    overdue = assessment.deletions is not None and len(assessment.deletions.overdue) > 1  # a finding names the first
    harmed = leading_incident(assessment) is not None
    return [
        answers,
        Section("Warnings", finding_entries(findings, "warning"), wide=True),
        Section("Not read", unread, wide=True),
        containers_section(assessment),
        replace(timeline_section(assessment), detail=harmed and len(assessment.timeline) == 1),  # the answer tells it
        *victims_sections(assessment, pods),
        outlook_section(assessment),
        Section("Capacity", _capacity(assessment), detail=at_risk(assessment) or harmed),
        Section(INFO, finding_entries(findings, "info"), wide=True, detail=True),
        Section("Profile", _profile(assessment), wide=True, detail=not reserve.expectation.from_user),
        *(budget_section(reserve, resource) for resource in (MEMORY, CPU, STORAGE)),
        Section("Use and requests", _use(assessment), detail=True),
        *([signals_section(pressure)] if pressure else []),
        collection_section(assessment),
        Section("Node tuning", outline(tuning), detail=not any(each.check.startswith("tuned_") for each in findings)),
        Section("Deletions", outline(deletion_lines(assessment.deletions)), detail=not overdue),
    ]


def _identity(assessment: Assessment) -> str:
    node = assessment.node
    traits = [
        "cordoned" if node.unschedulable else "",
        (pool := assessment.reserve.expectation.platform.pool) and pool_name(pool),
        node.instance_type,
        node.kubelet_version and f"kubelet {node.kubelet_version}",
        "" if node.os_image == "Unknown" else node.os_image,
    ]
    if assessment.pressure and (read_at := assessment.pressure.stats.time):
        traits.append(f"measured {moment(read_at)}")
    return ", ".join(filter(None, traits))


def _is_tuned(assessment: Assessment) -> bool:
    """Tuned objects can be in a cluster where the operator does not reach every node."""
    on_openshift = assessment.reserve.expectation.platform.name == "openshift"
    tuning = assessment.tuning
    return tuning is not None and bool(on_openshift or tuning.profile.active or tuning.profile.chosen)


def _profile(assessment: Assessment) -> list[Block]:
    expectation, variant = assessment.reserve.expectation, assessment.reserve.profile.variant
    notes: list[Block] = []
    if expectation.profile:
        name = f"{expectation.profile} ({variant.name})" if variant and variant.name else expectation.profile
        notes.append(Note(f"Profile {name}: {expectation.why}." if expectation.why else f"Profile {name}."))
    if not variant:
        notes.append(Note(f"No expected value from a profile: {MISSING[expectation.missing]}."))
    return notes


def _capacity(assessment: Assessment) -> list[Block]:
    node, requests = assessment.node, assessment.load.requests if assessment.load else {}
    rows: list[list[Cell | str]] = []
    for resource, name in _CAPACITIES.items():
        if resource in node.capacity and resource in node.allocatable:
            whole, allocatable = node.capacity[resource], node.allocatable[resource]
            amounts = [amount_text(resource, size) for size in (whole, whole - allocatable, allocatable)]
            requested = share(requests.get(resource), allocatable)
            rows.append([name, *amounts, requested, drift_cell(assessment, [resource])])
    ranks = {"Total": 3, "Reserved": 0, "Allocatable": 0, "Requests": 3, "Drift": 0}
    columns = [Column(""), *(Column(title, numeric=True, expendable=rank) for title, rank in ranks.items())]
    blocks: list[Block] = [Table(columns, rows)] if rows else []
    if (budget := assessment.reserve.budgets.get(MEMORY)) and budget.source == "kubelet" and budget.parts:
        parts = ", ".join(f"{COMPONENTS[name]} {amount_text(MEMORY, size)}" for name, size in budget.parts.items())
        blocks.append(Note(f"Reserved memory: {parts}.", "quiet"))
    if assessment.pressure and (committed := assessment.pressure.stats.memory_committed):
        blocks.append(Note(f"Windows has committed {amount_text(MEMORY, committed)} of memory.", "quiet"))
    return blocks


def _use(assessment: Assessment) -> list[Block]:
    node, load = assessment.node, assessment.load
    rows: list[list[Cell | str]] = []

    def add(label: str, cpu: int | None, memory: int | None, against: str = "", depth: int = 0) -> None:
        whole = {"capacity": node.capacity, "allocatable": node.allocatable}.get(against, {})
        if cpu is not None or memory is not None:
            figures = *use_cells(CPU, cpu, whole.get(CPU)), *use_cells(MEMORY, memory, whole.get(MEMORY))
            rows.append([Cell(label, depth=depth), *figures, Cell(against and f"of {against}", "quiet")])

    if assessment.pressure:
        stats = assessment.pressure.stats
        add("use (working set)", stats.node.millicores, stats.node.working_set, "capacity")
        for name, usage in stats.usage_by_component().items():
            against = "allocatable" if name == "pods" else ""
            add(PART_WORDS.get(name, name), usage.millicores, usage.working_set, against, depth=1)
        add("with all page cache", None, stats.memory_usage, "capacity")
        add("committed", None, stats.memory_committed)
        add("RSS", None, stats.memory_rss, "capacity")
    if load:
        add("requests", load.requests.get(CPU), load.requests.get(MEMORY), "allocatable")
        add("limits", load.limits.get(CPU), load.limits.get(MEMORY), "allocatable")
    blocks: list[Block] = [Table(USE_COLUMNS, rows)] if rows else []
    if load is None:
        blocks.append(Note("Requests and limits are unknown without the node's pods.", "quiet"))
    elif PODS in load.requests and PODS in node.allocatable:
        blocks.append(Note(f"Pods: {load.requests[PODS]} of {node.allocatable[PODS]}."))
    return blocks
