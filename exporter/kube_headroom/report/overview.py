"""The nodes side by side."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.assessment.state import State
from kube_headroom.checks.incidents import RECENT_INCIDENT
from kube_headroom.history.shortage import Stage
from kube_headroom.report import ordering
from kube_headroom.report.answer import STATE_TONES
from kube_headroom.report.blocks import Cell, Column, Table, Tone
from kube_headroom.report.findings import further_findings
from kube_headroom.report.headline import leading_outlook, recent_harm, why_not_measured
from kube_headroom.units.age import format_age
from kube_headroom.units.resources import CPU, MEMORY, PODS, STORAGE
from kube_headroom.wording.causes import causes_named
from kube_headroom.wording.figures import RESOURCE_LABELS, UNKNOWN, amount_text, figure, percent, signed

_DRIFT_PREFIXES = {MEMORY: "", CPU: "cpu ", STORAGE: "disk ", PODS: "pods "}
_USED = "At 100% used, pods are evicted or the resource runs out."
_REQUESTS = "Requests are of allocatable memory."
_DRIFT = "Negative drift means that too little is reserved."

Show = Callable[[Assessment], Cell | str]


def node_table(assessments: Sequence[Assessment], sort: str = "worst") -> Table:
    """A column in which no node has anything is left out, and the one that they are sorted by is kept."""
    measured = any(each.nearest for each in assessments)
    columns, cells = [], []
    for column, show in _COLUMNS:
        sorted_by = column.sort == sort
        if column.title in _FOR_UNMEASURED and measured and not sorted_by:
            continue
        if column.sort == "pressure" and not sorted_by:
            continue
        shown = [show(each) if column.title in _OF_VIRTUAL or not each.virtual else "" for each in assessments]
        if any(cell not in ("", UNKNOWN) for cell in shown):
            assumed = column.sort == "used" and any(isinstance(cell, Cell) and "~" in cell.text for cell in shown)
            meaning = f"{_USED} A ~ marks a threshold that is assumed." if assumed else column.meaning
            columns.append(replace(column, meaning=meaning, expendable=0 if sorted_by else column.expendable))
            cells.append(shown)
    return Table(columns, list(zip(*cells, strict=True)))


def without_shared_domain(table: Table, column: int = 0) -> Table:
    """Such as `.eu-west-1.compute.internal`, which takes a third of a row and tells no node from another."""
    rows = table.cells
    domains = {row[column].text.partition(" ")[0].partition(".")[2] for row in rows} - {""}
    if len(domains) != 1 or (domain := domains.pop())[-1].isdigit():  # some nodes are named by their address
        return table
    for row in rows:
        row[column] = replace(row[column], text=row[column].text.replace(f".{domain}", ""))
    return Table(table.columns, rows)


def counted_state(state: State, *, sees_growth: bool = True) -> str:
    """As it reads after a number of nodes."""
    special = {State.RECENT_INCIDENT: "with a recent incident", State.WARNINGS: "with warnings"}
    return special.get(state) or state.in_words(sees_growth=sees_growth)


def outlook_tone(outlook: Outlook) -> Tone:
    return "danger" if outlook.short else "warning" if outlook.growth else ""


def used_cell(outlook: Outlook) -> Cell:
    return Cell(("~" if outlook.assumed else "") + percent(outlook.ratio), outlook_tone(outlook), meter=outlook.ratio)


def time_cell(outlook: Outlook) -> Cell | str:
    if outlook.time_left is None:
        return ""
    return Cell(format_age(outlook.time_left) if outlook.time_left else "now", outlook_tone(outlook))


def drift_cell(assessment: Assessment, resources: Sequence[str] = tuple(_DRIFT_PREFIXES)) -> Cell | str:
    """The largest drift of the first resource that has any."""
    bases = assessment.reserve.bases.values()
    for resource in resources:
        if largest := max((basis.drift.get(resource, 0) for basis in bases), key=abs, default=0):
            text = (_DRIFT_PREFIXES[resource] if resources[1:] else "") + signed(resource, largest)
            return Cell(text, "warning" if any(each.severity == "warning" for each in assessment.findings) else "info")
    return "0" if any(resource in basis.drift for basis in bases for resource in resources) else UNKNOWN


def _of_outlook(show: Callable[[Outlook], Cell | str], otherwise: str = "") -> Show:
    return lambda assessment: show(outlook) if (outlook := leading_outlook(assessment)) else otherwise


def _share(measure: Callable[[Assessment], float | None]) -> Show:
    return lambda assessment: percent(measure(assessment))


def _state(assessment: Assessment) -> Cell:
    if assessment.virtual:
        return Cell("virtual", "quiet")
    state, followed = assessment.state, assessment.has_history
    return Cell(state.in_words(sees_growth=followed), STATE_TONES[state] if followed or state != State.OK else "")


def _why(assessment: Assessment) -> str:
    outlook, reasons = leading_outlook(assessment), list(assessment.node.pressures)
    causes = [each.cause for each in assessment.shortages if each.cause and each.stage != Stage.ENDING]
    if outlook and (outlook.short or outlook.growth):
        causes += [each for each in outlook.causes if each.identity not in {known.identity for known in causes}]
    if outlook and outlook.age:
        return "; ".join(filter(None, (f"silent for {format_age(outlook.age)}", causes_named(causes))))
    if causes:
        return causes_named(causes)
    for finding in further_findings(assessment):
        if finding.severity == "warning":
            harm = recent_harm(assessment) if finding.check == RECENT_INCIDENT else ""
            reasons.append(harm or finding.check.replace("_", " "))
    if assessment.pressure is None or assessment.state is State.NOT_MEASURED:
        if assessment.endpoints or assessment.has_history:  # what saved files never held is said once
            reasons.append(why_not_measured(assessment))
    elif outlook and outlook.limits_fit:
        reasons.append("the pods' limits all fit")
    return ", ".join(reasons)


_COLUMNS: tuple[tuple[Column, Show], ...] = (
    (Column("Node", sort="name"), lambda each: Cell(each.node.name, node=each.node.name)),
    (Column("State", sort="worst"), _state),
    (Column("Used", numeric=True, sort="used", meaning=_USED), _of_outlook(used_cell, UNKNOWN)),
    (Column("Of"), _of_outlook(lambda outlook: RESOURCE_LABELS[outlook.resource])),
    (Column("Left", numeric=True, expendable=2), _of_outlook(lambda outlook: figure(outlook.resource, outlook.left))),
    (Column("Evicts in", numeric=True, expendable=1), _of_outlook(time_cell)),
    (Column("Why", expendable=3), _why),
    (Column("Pool", expendable=6, sort="pool"), lambda each: ordering.pool_of(each) or UNKNOWN),
    (Column("Profile", expendable=7), lambda each: each.reserve.expectation.profile or UNKNOWN),
    (
        Column("Allocatable", numeric=True, expendable=5),
        lambda each: amount_text(MEMORY, each.node.allocatable.get(MEMORY)),
    ),
    (Column("Reserved", numeric=True, expendable=5, sort="held"), _share(ordering.held_back_share)),
    (Column("Memory", numeric=True, sort="pressure"), _share(ordering.pressure)),
    (
        Column("Requests", numeric=True, expendable=5, sort="requests", meaning=_REQUESTS),
        _share(ordering.requested_share),
    ),
    (Column("Drift", numeric=True, expendable=4, sort="drift", meaning=_DRIFT), drift_cell),
)
_FOR_UNMEASURED = ("Profile", "Allocatable", "Reserved")
_OF_VIRTUAL = ("Node", "State", "Pool")
