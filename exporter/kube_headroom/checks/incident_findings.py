"""Findings that tell of incidents."""

from kube_headroom.assessment.finding import Finding, Severity
from kube_headroom.assessment.incidents.fixes import what_to_change
from kube_headroom.assessment.incidents.incident import Incident, Kind
from kube_headroom.assessment.node import Assessment
from kube_headroom.wording.incidents import incident_sentences


def incident_finding(check: str, severity: Severity, assessment: Assessment, kinds: tuple[Kind, ...]) -> Finding | None:
    """Of the recent incidents of these kinds, it tells the newest of the kind that comes first."""
    if not (assessment.incidents and (found := [each for each in assessment.incidents.recent if each.kind in kinds])):
        return None
    worst = min(found, key=lambda each: kinds.index(each.kind))
    more = sum(each.count for each in found if each is not worst)
    others = f" `kube-headroom explain` shows {more:,} more of the last hour." * bool(more)
    return finding_for(worst, assessment, check, severity, others)


def finding_for(incident: Incident, assessment: Assessment, check: str, severity: Severity, more: str = "") -> Finding:
    remedy = what_to_change(incident, assessment)
    return Finding(check, severity, incident_sentences(incident) + more, remedy.text, changes=remedy.changes)
