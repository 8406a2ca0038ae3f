"""How far one node is from evicting, and which pods would go."""

from kube_headroom.assessment.load import eviction_order
from kube_headroom.assessment.pressure import Pressure
from kube_headroom.model.eviction import Signal
from kube_headroom.model.facts import NodeFacts
from kube_headroom.model.ranking import Candidate
from kube_headroom.model.resources import format_bytes
from kube_headroom.model.threshold import counts_bytes
from kube_headroom.report.blocks import UNKNOWN, Block, Cell, Column, Note, Section, Table
from kube_headroom.report.overview import pressure_tone
from kube_headroom.report.wording import count, percent


def pressure_notes(pressure: Pressure | None) -> list[Note]:
    if pressure is None or (nearest := pressure.nearest_memory) is None:
        return []
    assumed = ", by the profile's thresholds" * (pressure.source != "kubelet")
    text = f"Working-set pressure is {percent(nearest.fill)}, on {nearest.name}{assumed}."
    return [Note(text, pressure_tone(nearest.fill))]


def signals_section(pressure: Pressure) -> Section:
    blocks: list[Block] = []
    rows = [row for signal in pressure.signals.values() for row in _signal_rows(signal, pressure)]
    numbers = [Column(title, numeric=True) for title in ("Available", "Threshold")]
    if rows:
        blocks.append(Table([Column("Signal"), *numbers, Column(""), Column("Headroom", numeric=True)], rows))
    if pressure.source is None:
        blocks.append(Note("The thresholds are unknown without the kubelet's settings.", "quiet"))
    elif pressure.source != "kubelet":
        blocks.append(Note("The thresholds are assumed from the profile.", "quiet"))
    return Section("Eviction signals", blocks)


def _signal_rows(signal: Signal, pressure: Pressure) -> list[list[Cell | str]]:
    written = format_bytes if counts_bytes(signal.name) else "{:,}".format
    lead: list[Cell | str] = [signal.name, written(signal.available)]
    if not signal.thresholds:
        return [[*lead, Cell("none" if pressure.source == "kubelet" else UNKNOWN, "quiet"), "", ""]]
    rows: list[list[Cell | str]] = []
    for mode, threshold in signal.thresholds.items():
        headroom = signal.headroom(mode)
        rows.append([*lead, written(threshold), mode, Cell(written(headroom), "danger" if headroom < 0 else "")])
        lead = ["", ""]
    return rows


def victims_section(facts: NodeFacts, limit: int | None) -> Section:
    ranked = eviction_order(facts)
    order = [candidate for candidate in ranked if not candidate.exempt]
    columns = [
        Column("", numeric=True),
        Column("Pod"),
        Column("Priority", numeric=True, expendable=1),
        Column("Uses", numeric=True, expendable=2),
        Column("Request", numeric=True, expendable=3),
        Column("Why"),
    ]
    rows = [_victim_row(place, candidate) for place, candidate in enumerate(order[:limit], start=1)]
    blocks: list[Block] = [Table(columns, rows)] if rows else []
    if ranked:
        remarks = ["Pods over their request go first, then the lower priority, then the larger excess."] * bool(rows)
        remarks += [f"{count(len(order) - len(rows), 'more pod')} after these."] * (len(rows) < len(order))
        remarks += [f"Never evicted: {count(len(ranked) - len(order), 'static or critical pod')}."] * (order != ranked)
        blocks.append(Note(" ".join(remarks), "quiet"))
    return Section("Who is evicted next for memory", blocks, wide=True)


def _victim_row(place: int, candidate: Candidate) -> list[Cell | str]:
    pod, working_set = candidate.pod, candidate.working_set
    if working_set is None:
        why = Cell("no use reported")
    elif candidate.excess > 0:
        why = Cell(f"{format_bytes(candidate.excess)} over" if candidate.request else "no request", "warning")
    else:
        why = Cell(f"{format_bytes(-candidate.excess)} under", "quiet")
    uses = UNKNOWN if working_set is None else format_bytes(working_set)
    return [str(place), f"{pod.namespace}/{pod.name}", str(pod.priority), uses, format_bytes(candidate.request), why]
