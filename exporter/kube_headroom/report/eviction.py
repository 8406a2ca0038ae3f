"""How far one node is from evicting, and which pods would go."""

from functools import partial

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.assessment.outlook.pressure import Pressure
from kube_headroom.assessment.outlook.victims import eviction_order
from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.threshold import DISK, INODES, PIDS, RESOURCE_OF
from kube_headroom.kubelet.eviction import Signal
from kube_headroom.kubelet.ranking import Candidate
from kube_headroom.report.blocks import Block, Cell, Column, Note, Section, Table
from kube_headroom.report.overview import outlook_tone, time_cell, used_cell
from kube_headroom.text import count
from kube_headroom.units.resources import MEMORY
from kube_headroom.wording.figures import RESOURCE_WORDS, UNKNOWN, figure, paragraph

PODS_LISTED = 5
NOTABLE_SHARE = 0.01  # of what is in use; a smaller pod is not worth naming

_BY_REQUEST = "Pods over their request go first, then the lower priority, then the larger excess."
_ORDERS = {
    MEMORY: _BY_REQUEST,
    DISK: _BY_REQUEST,
    INODES: "The lower priority goes first, then the pod with more files.",
    PIDS: "The lower priority goes first, then the pod with more processes.",
}


def outlook_section(assessment: Assessment) -> Section:
    rows: list[list[Cell | str]] = []
    for resource, outlook in assessment.outlooks.items():
        left = Cell(figure(resource, outlook.left), outlook_tone(outlook))
        largest = _largest(assessment.facts, outlook)
        rows.append([RESOURCE_WORDS[resource], used_cell(outlook), left, time_cell(outlook), largest])
    forecast = any(outlook.time_left is not None for outlook in assessment.outlooks.values())
    numbers = [Column(title, numeric=True) for title in ("Used", "Left", "Evicts in" if forecast else "")]
    pod = Column("Largest pod" if any(row[-1] for row in rows) else "", expendable=3)
    return Section("Headroom until eviction", [Table([Column(""), *numbers, pod], rows)] if rows else [])


def _largest(facts: NodeFacts, outlook: Outlook) -> str:
    largest = max(eviction_order(facts, outlook.signal), key=lambda each: each.use or 0, default=None)
    if not (largest and largest.use) or largest.use < NOTABLE_SHARE * (outlook.capacity - outlook.available):
        return ""
    return f"{largest.pod.title} ({figure(outlook.resource, largest.use)})"


def signals_section(pressure: Pressure) -> Section:
    blocks: list[Block] = []
    rows = [row for signal in pressure.signals.values() for row in _signal_rows(signal, pressure)]
    numbers = [Column(title, numeric=True) for title in ("Available", "Threshold")]
    if rows:
        blocks.append(Table([Column("Signal"), *numbers, Column(""), Column("Headroom", numeric=True)], rows))
    if pressure.source is None:
        blocks.append(Note("The kubelet's settings were not read, so a dash is an unknown threshold.", "quiet"))
    elif pressure.source != "kubelet":
        blocks.append(Note("The thresholds are assumed from the profile.", "quiet"))
    if pressure.nearest_memory and pressure.nearest_memory.source == "summary":
        blocks.append(Note("The hard memory threshold follows from the kubelet's own figures.", "quiet"))
    return Section("Eviction signals", blocks, detail=True)


def _signal_rows(signal: Signal, pressure: Pressure) -> list[list[Cell | str]]:
    written = partial(figure, RESOURCE_OF[signal.name])
    lead: list[Cell | str] = [signal.name, written(signal.available)]
    if not signal.thresholds:
        return [[*lead, Cell("none" if pressure.source == "kubelet" else UNKNOWN, "quiet"), "", ""]]
    rows: list[list[Cell | str]] = []
    for mode, threshold in signal.thresholds.items():
        headroom = signal.headroom(mode)
        rows.append([*lead, written(threshold), mode, Cell(written(headroom), "danger" if headroom < 0 else "")])
        lead = ["", ""]
    return rows


def victims_sections(assessment: Assessment, pods: int | None) -> list[Section]:
    """For each resource that is short, and otherwise for the nearest one that matters or for memory.

    `pods` asks for so many, and 0 for all. Otherwise the first few are shown where it matters, and the rest is detail.
    """
    outlooks = assessment.outlooks_by_urgency
    short = [each for each in outlooks if each.short]
    shown = short or [each for each in outlooks if each.named or each.resource == MEMORY][:1]
    return [section for outlook in shown for section in _victims(assessment.facts, outlook, pods)]


def _victims(facts: NodeFacts, outlook: Outlook, pods: int | None) -> list[Section]:
    ranked, resource = eviction_order(facts, outlook.signal), outlook.resource
    order = [candidate for candidate in ranked if not candidate.pod.critical]
    limit = PODS_LISTED if pods is None and outlook.named else pods or len(order)
    columns = [
        Column("", numeric=True),
        Column("Pod"),
        Column("Priority", numeric=True, expendable=1),
        Column("Uses", numeric=True, expendable=2),
        Column("Request", numeric=True, expendable=3),
        Column("Why"),
    ]
    rows = [_victim_row(place, resource, candidate) for place, candidate in enumerate(order, start=1)]
    first, rest, critical = rows[:limit], rows[limit:], len(ranked) - len(order)
    blocks: list[Block] = [Table(columns, first)] if first else []
    if ranked:
        after = f"{count(len(rest), 'more pod')} after these." if rest else ""
        spared = f"Never evicted: {count(critical, 'static or critical pod')}." if critical else ""
        blocks.append(Note(paragraph(_ORDERS[resource] if first else "", after, spared), "quiet"))
    words = RESOURCE_WORDS[resource]
    return [
        Section(f"Who is evicted next for {words}", blocks, wide=True, detail=pods is None and not outlook.named),
        Section(f"The rest of the order for {words}", [Table(columns, rest)] if rest and not pods else [], detail=True),
    ]


def _victim_row(place: int, resource: str, candidate: Candidate) -> list[Cell | str]:
    pod, use, requestable = candidate.pod, candidate.use, resource in (MEMORY, DISK)
    if use is None:
        why = Cell("no use reported")
    elif not requestable:
        why = Cell("")
    elif candidate.excess > 0:
        why = Cell(f"{figure(resource, candidate.excess)} over" if candidate.request else "no request", "warning")
    else:
        why = Cell(f"{figure(resource, -candidate.excess)} under", "quiet")
    uses = UNKNOWN if use is None else figure(resource, use)
    request = figure(resource, candidate.request) if requestable else ""
    return [str(place), pod.title, str(pod.priority), uses, request, why]
