"""What has happened on one node."""

from typing import Any

from kube_headroom.assessment.node import Assessment
from kube_headroom.change.fixes import fix_commands, fix_text
from kube_headroom.checks import recent_incident
from kube_headroom.checks.incident_findings import finding_for
from kube_headroom.history.incidents import HARM, WORKLOADS_OWN, Incident, Kind
from kube_headroom.report.blocks import Block, Case, Entry, Note, Section
from kube_headroom.report.findings import more
from kube_headroom.wording.causes import cause_name
from kube_headroom.wording.figures import ago, moment

SHOWN = 8

_TITLES = {
    Kind.EVICTION: "Eviction",
    Kind.NODE_OOM: "The node ran out",
    Kind.DISPLACEMENT: "Running pod ended",
    Kind.REFUSAL: "Pod refused",
    Kind.THRESHOLD_MET: "Threshold met",
    Kind.CONTAINER_OOM: "Own limit met",
    Kind.UNKNOWN_OOM: "OOM kill",
    Kind.STORAGE_LIMIT: "Own limit met",
    Kind.IMAGE_GC: "Image GC",
    Kind.CONTAINER_GC: "Container GC",
}
_NO_EVENTS = "The Node's events were not read, so kills outside pods and failures of GC are missing here."


def timeline_section(assessment: Assessment) -> Section:
    """Empty where nothing has happened."""
    incidents = assessment.incidents
    blocks: list[Block] = []
    if incidents and incidents.timeline:
        shown = sorted(incidents.timeline, key=lambda each: each.kind not in HARM)[:SHOWN]
        blocks += [_entry(each, assessment) for each in incidents.timeline if each in shown]
        blocks += more(len(incidents.timeline), SHOWN, "`check -o json` lists them all.")
        blocks += [Note(_NO_EVENTS, "quiet")] * (not incidents.has_events)
    return Section("What happened", blocks, wide=True)


def incident_data(incident: Incident, assessment: Assessment) -> dict[str, Any]:
    message, fix, commands = _told(incident, assessment)
    usage = incident.usage
    return {
        "kind": incident.kind.value,
        "time": incident.time if _is_dated(incident) else None,
        "resource": incident.resource or None,
        "count": incident.count,
        "victim": incident.victim and incident.victim.title,
        "cause": incident.cause and cause_name(incident.cause),
        "outlook": usage
        and {
            "before": not usage.seconds_later,
            "left": usage.left,
            "users": dict(usage.users),
            "growers": dict(usage.growers),
        },
        "message": message,
        "fix": fix,
        "commands": commands,
    }


def _entry(incident: Incident, assessment: Assessment) -> Entry:
    message, fix, commands = _told(incident, assessment)
    now, time = assessment.now, incident.time
    label = "undated" if time is None else "earlier" if now == 0 < time else ago(time, now)
    title = _TITLES[incident.kind] + (f", {moment(time)}" if time is not None and _is_dated(incident) else "")
    return Entry(
        label, "info" if incident.kind in WORKLOADS_OWN else "warning", title, [Case(message)], [fix], commands
    )


def _is_dated(incident: Incident) -> bool:
    """`describe` text may give only ages, and they are then counted back from 0."""
    return incident.time is not None and incident.time > 0


def _told(incident: Incident, assessment: Assessment) -> tuple[str, str, tuple[str, ...]]:
    finding = finding_for(incident, assessment, recent_incident.NAME, "warning")
    return finding.message, fix_text(assessment, finding), fix_commands(assessment, finding)
