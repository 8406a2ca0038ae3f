"""The nodes side by side, and the cluster in one sentence."""

from collections import Counter
from collections.abc import Sequence

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook import Outlook
from kube_headroom.assessment.state import State
from kube_headroom.model.finding import Finding
from kube_headroom.model.resources import CPU, MEMORY, PODS, STORAGE
from kube_headroom.report import ordering
from kube_headroom.report.blocks import UNKNOWN, Cell, Column, Note, Table, Tone
from kube_headroom.report.budget import budget_bar
from kube_headroom.report.wording import amount, count, percent, signed

_COLUMNS = (
    Column("Node"),
    Column("Pool", expendable=5),
    Column("Profile", expendable=4),
    Column("Allocatable", numeric=True, expendable=1),
    Column("Held", numeric=True, expendable=2),
    Column("Requests", numeric=True, expendable=3),
    Column("Pressure", numeric=True),
    Column("Drift", numeric=True),
    Column("State"),
)
_DRIFT_PREFIXES = {MEMORY: "", CPU: "cpu ", STORAGE: "disk ", PODS: "pods "}

STATE_TONES: dict[State, Tone] = {
    State.EVICTING: "danger",
    State.NOT_READY: "danger",
    State.NEAR_EVICTION: "danger",
    State.RECENT_INCIDENT: "warning",
    State.WARNINGS: "warning",
    State.NOT_MEASURED: "quiet",
    State.OK: "good",
}

LEGEND = Note(
    "Figures are of memory. At 100% pressure the kubelet evicts (~: by assumed thresholds). "
    "Negative drift: too little is held back. A dash is unknown.",
    "quiet",
)


def node_table(assessments: Sequence[Assessment]) -> Table:
    return Table(_COLUMNS, [_row(assessment) for assessment in assessments])


def verdict(assessments: Sequence[Assessment], cluster_findings: Sequence[Finding], *, complete: bool) -> Note:
    found = Counter([finding.severity for each in assessments for finding in each.findings])
    found.update(finding.severity for finding in cluster_findings)
    virtual = sum([each.virtual for each in assessments])
    pressed = sum([each.state in (State.EVICTING, State.NEAR_EVICTION) for each in assessments])
    parts = [count(found["warning"], "warning") if found["warning"] else "no warnings"]
    parts += [f"{found['info']:,} info"] * bool(found["info"])
    parts += [f"{count(pressed, 'node')} evicting or close to it"] * bool(pressed)
    text = count(len(assessments), "node") + f" ({virtual:,} virtual)" * bool(virtual) + f": {', '.join(parts)}."
    if not complete:
        text += " Not everything could be read."
    return Note(text, "warning" if found["warning"] or pressed or not complete else "good")


def outlook_tone(outlook: Outlook | None) -> Tone:
    return "danger" if outlook and (outlook.met or outlook.near) else ""


def _row(assessment: Assessment) -> list[Cell | str]:
    node, expectation = assessment.node, assessment.reserve.expectation
    named: list[Cell | str] = [Cell(node.name, node=node.name), expectation.platform.pool or UNKNOWN]
    if assessment.virtual:
        return [*named, "virtual", *[UNKNOWN] * 5, Cell("virtual", "quiet")]
    ratio = ordering.pressure(assessment)
    assumed = ratio is not None and MEMORY in assessment.outlooks and assessment.outlooks[MEMORY].assumed
    return [
        *named,
        expectation.profile or UNKNOWN,
        Cell(amount(MEMORY, node.allocatable.get(MEMORY)), bar=budget_bar(assessment.reserve, MEMORY)),
        percent(ordering.held_back_share(assessment)),
        percent(ordering.requested_share(assessment)),
        Cell("~" * assumed + percent(ratio), outlook_tone(assessment.outlooks.get(MEMORY))),
        _drift(assessment),
        Cell(assessment.state.words, STATE_TONES[assessment.state]),
    ]


def _drift(assessment: Assessment) -> Cell:
    bases = assessment.reserve.bases.values()
    for resource, prefix in _DRIFT_PREFIXES.items():
        if largest := max((basis.drift.get(resource, 0) for basis in bases), key=abs, default=0):
            return Cell(prefix + signed(resource, largest), "warning" if ordering.warnings(assessment) else "info")
    return Cell("0" if any(basis.drift for basis in bases) else UNKNOWN)
