"""All about one node, for `explain` and the node's page."""

from kube_headroom.assessment.node import Assessment
from kube_headroom.model.expectation import MISSING
from kube_headroom.model.facts import NodeFacts
from kube_headroom.model.resources import CPU, MEMORY, PODS, STORAGE
from kube_headroom.report.blocks import Block, Cell, Column, Note, Section, Table, outline
from kube_headroom.report.budget import budget_section
from kube_headroom.report.deletions import deletion_lines
from kube_headroom.report.eviction import outlook_notes, outlook_section, signals_section, victims_sections
from kube_headroom.report.findings import finding_entries
from kube_headroom.report.gaps import Gap, gap_entries, kubelet_gaps
from kube_headroom.report.garbage_collection import collection_section
from kube_headroom.report.totals import millicores
from kube_headroom.report.tuning import tuning_lines
from kube_headroom.report.wording import amount, moment, pool_name, share

_COMPONENTS = {"pods": "pods", "kubelet": "kubelet", "runtime": "container runtime", "other": "everything else"}


def explain_node(
    assessment: Assessment, facts: NodeFacts, *, pods: int | None = None, gaps: tuple[Gap, ...] = ()
) -> list[Section]:
    """`pods` limits the eviction order."""
    reserve, pressure = assessment.reserve, assessment.pressure
    identity = Section(assessment.node.name, _identity(assessment))
    if assessment.virtual:
        return [identity]
    return [
        identity,
        Section("Findings", finding_entries(assessment.findings), wide=True),
        Section(
            "Not read", gap_entries([*kubelet_gaps({assessment.node.name: assessment.endpoints}), *gaps]), wide=True
        ),
        outlook_section(assessment, facts),
        *victims_sections(assessment, facts, pods),
        *(budget_section(reserve, resource) for resource in (MEMORY, CPU, STORAGE)),
        Section("Use and requests", _use(assessment)),
        signals_section(pressure) if pressure else Section("Eviction signals", [Note(_NO_SUMMARY, "quiet")]),
        collection_section(assessment),
        Section("Node tuning", outline(tuning_lines(assessment.tuning))),
        Section("Deletions", outline(deletion_lines(assessment.deletions))),
    ]


_NO_SUMMARY = "Use, headroom and the eviction order are unknown without the kubelet's summary."


def _identity(assessment: Assessment) -> list[Block]:
    node, reserve = assessment.node, assessment.reserve
    expectation, variant = reserve.expectation, reserve.profile.variant
    traits = [
        {True: "ready", False: "not ready", None: ""}[node.ready],
        "cordoned" * node.unschedulable,
        expectation.platform.pool and pool_name(expectation.platform.pool),
        node.instance_type,
        node.kubelet_version and f"kubelet {node.kubelet_version}",
        "" if node.os_image == "Unknown" else node.os_image,
    ]
    notes = [Note(", ".join(filter(None, traits)), "danger" if node.ready is False else "quiet")] * any(traits)
    if assessment.virtual:
        return [*notes, Note("This is a virtual node. Its capacity is nominal, so nothing is judged or counted.")]
    if expectation.profile:
        name = f"{expectation.profile} ({variant.name})" if variant and variant.name else expectation.profile
        notes.append(Note(f"Profile {name}: {expectation.why}." if expectation.why else f"Profile {name}."))
    if not variant:
        notes.append(Note(f"No expected value from a profile: {MISSING[expectation.missing]}."))
    if assessment.pressure and (read_at := assessment.pressure.stats.time):
        notes.append(Note(f"Use is as of {moment(read_at)}.", "quiet"))
    return [*notes, *outlook_notes(assessment)]


def _use(assessment: Assessment) -> list[Block]:
    node, load = assessment.node, assessment.load
    rows: list[list[Cell | str]] = []

    def add(label: str, cpu: int | None, memory: int | None, against: str = "", depth: int = 0) -> None:
        whole = {"capacity": node.capacity, "allocatable": node.allocatable}.get(against)
        row: list[Cell | str] = [Cell(label, depth=depth)]
        for resource, value in ((CPU, cpu), (MEMORY, memory)):
            known = value is not None
            row += [amount(resource, value) * known, share(value, whole.get(resource)) if whole and known else ""]
        if cpu is not None or memory is not None:
            rows.append([*row, Cell(against and f"of {against}", "quiet")])

    if assessment.pressure:
        stats = assessment.pressure.stats
        add("use (working set)", millicores(stats.node), stats.node.working_set, "capacity")
        for name, usage in stats.usage_by_component().items():
            add(_COMPONENTS[name], millicores(usage), usage.working_set, "allocatable" * (name == "pods"), depth=1)
        add("with all page cache", None, stats.memory_usage, "capacity")
        add("committed", None, stats.memory_committed)
        add("RSS", None, stats.memory_rss, "capacity")
    if load:
        add("requests", load.requests.get(CPU), load.requests.get(MEMORY), "allocatable")
        add("limits", load.limits.get(CPU), load.limits.get(MEMORY), "allocatable")
    columns = [Column(""), *(Column(name, numeric=True) for name in ("CPU", "", "Memory", "")), Column("")]
    blocks: list[Block] = [Table(columns, rows)] if rows else []
    if load is None:
        blocks.append(Note("Requests and limits are unknown without the node's pods.", "quiet"))
    elif PODS in load.requests and PODS in node.allocatable:
        blocks.append(Note(f"Pods: {load.requests[PODS]} of {node.allocatable[PODS]}."))
    return blocks
