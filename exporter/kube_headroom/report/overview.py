"""The nodes side by side, and the cluster in one sentence."""

from collections import Counter
from collections.abc import Sequence

from kube_headroom.assessment.node import VICTIM_NAMED_FROM, Assessment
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
    pressed = sum([(ordering.pressure(each) or 0) >= ordering.HIGH_PRESSURE for each in assessments])
    parts = [count(found["warning"], "warning") if found["warning"] else "no warnings"]
    parts += [f"{found['info']:,} info"] * bool(found["info"])
    parts += [f"{count(pressed, 'node')} close to evicting"] * bool(pressed)
    text = count(len(assessments), "node") + f" ({virtual:,} virtual)" * bool(virtual) + f": {', '.join(parts)}."
    if not complete:
        text += " Not everything could be read."
    return Note(text, "warning" if found["warning"] or pressed or not complete else "good")


def pressure_tone(ratio: float | None) -> Tone:
    if ratio is None or ratio < VICTIM_NAMED_FROM:
        return ""
    return "danger" if ratio >= ordering.HIGH_PRESSURE else "warning"


def _row(assessment: Assessment) -> list[Cell | str]:
    node, expectation = assessment.node, assessment.reserve.expectation
    named: list[Cell | str] = [Cell(node.name, node=node.name), expectation.platform.pool or UNKNOWN]
    if assessment.virtual:
        return [*named, "virtual", *[UNKNOWN] * 5, Cell("virtual", "quiet")]
    ratio = ordering.pressure(assessment)
    assumed = ratio is not None and assessment.pressure is not None and assessment.pressure.source != "kubelet"
    return [
        *named,
        expectation.profile or UNKNOWN,
        Cell(amount(MEMORY, node.allocatable.get(MEMORY)), bar=budget_bar(assessment.reserve, MEMORY)),
        percent(ordering.held_back_share(assessment)),
        percent(ordering.requested_share(assessment)),
        Cell("~" * assumed + percent(ratio), pressure_tone(ratio)),
        _drift(assessment),
        _state(assessment),
    ]


def _drift(assessment: Assessment) -> Cell:
    bases = assessment.reserve.bases.values()
    for resource, prefix in _DRIFT_PREFIXES.items():
        if largest := max((basis.drift.get(resource, 0) for basis in bases), key=abs, default=0):
            return Cell(prefix + signed(resource, largest), "warning" if ordering.warnings(assessment) else "info")
    return Cell("0" if any(basis.drift for basis in bases) else UNKNOWN)


def _state(assessment: Assessment) -> Cell:
    """The most pressing thing to know."""
    if ordering.threshold_met(assessment):
        return Cell("threshold met", "danger")
    if assessment.node.ready is False:
        return Cell("not ready", "danger")
    if (ordering.pressure(assessment) or 0) >= ordering.HIGH_PRESSURE:
        return Cell("near eviction", "danger")
    if warnings := ordering.warnings(assessment):
        return Cell(count(warnings, "warning"), "warning")
    if ordering.unread(assessment):
        return Cell("unread", "warning")
    if ordering.image_gc_due(assessment):
        return Cell("image GC due", "info")
    if assessment.node.unschedulable:
        return Cell("cordoned", "info")
    return Cell("ok", "good") if assessment.reserve.bases or assessment.pressure else Cell("not judged", "quiet")
