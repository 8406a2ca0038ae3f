"""One node's incidents, and each incident's fix and data."""

from collections.abc import Sequence
from typing import Any

from kube_headroom.assessment.incidents.stories import best_known, stories
from kube_headroom.assessment.node import Assessment
from kube_headroom.change.fixes import fix_commands, fix_text
from kube_headroom.checks.incidents import RECENT_INCIDENT, finding_for
from kube_headroom.history.incidents import HARM, Incident
from kube_headroom.report.blocks import Block, Case, Entry, Note, Section, Tone
from kube_headroom.report.findings import more
from kube_headroom.text import some
from kube_headroom.wording.causes import cause_name
from kube_headroom.wording.figures import ago, moment
from kube_headroom.wording.incidents import KIND_NOUNS, how_many, incident_sentences

NODE_STORIES = 8
NO_EVENTS = "Events were not read, so deleted pods, kills outside pods and failures of GC may be missing here."

Fix = tuple[str, Sequence[str]]  # in words, and as commands


def timeline_section(assessment: Assessment) -> Section:
    """Empty where nothing has happened."""
    incidents = assessment.incidents
    blocks: list[Block] = []
    if incidents and incidents.timeline:
        found = list(stories(incidents.timeline).values())
        blocks += [_node_entry(story, assessment) for story in found[:NODE_STORIES]]
        blocks += more(len(found), NODE_STORIES, "`kube-headroom incidents --since 7d` lists them all.")
        blocks += [] if incidents.has_events else [Note(NO_EVENTS, "quiet")]
    return Section("What happened", blocks, wide=True)


def _node_entry(story: list[Incident], assessment: Assessment) -> Entry:
    newest, *earlier = story
    now, time, text = assessment.now, newest.time, incident_sentences(newest)
    if newest.node_uid != assessment.node.uid:
        text = f"This was on an earlier node of this name. {text}"
    if earlier:
        victims = [
            each.victim.title + (f" ({ago(each.time, now)})" if each.time and now else "")
            for each in earlier
            if each.victim
        ]
        text += f" Before that: {how_many(each.kind for each in earlier)}{f', of {some(victims)}' if victims else ''}."
    title = KIND_NOUNS[newest.kind][0] + (f", {moment(time)}" if time and time > 0 else "")
    fix, commands = incident_fix(best_known(story), assessment)
    label = "undated" if time is None else "earlier" if now == 0 < time else ago(time, now)
    return Entry(label, incident_tone(newest), title[0].upper() + title[1:], [Case(text)], [fix], commands)


def incident_data(incident: Incident, fix: Fix) -> dict[str, Any]:
    """`describe` text may give only ages. Its times are then counted back from 0, and are left out."""
    victim, cause, usage = incident.victim, incident.cause, incident.usage
    return {
        "id": incident.id,
        "node": incident.node,
        "kind": incident.kind.value,
        "time": incident.time if incident.time and incident.time > 0 else None,
        "resource": incident.resource or None,
        "count": incident.count,
        "victim": victim and victim.title,
        "victimDetails": victim
        and {
            "container": victim.container or None,
            "workload": victim.workload and str(victim.workload),
            "team": victim.team or None,
            "role": incident.victim_role or None,
            "use": victim.use,
            "request": victim.request,
            "limit": victim.limit,
        },
        "cause": cause and cause_name(cause),
        "causeDetails": cause
        and {"sure": cause.sure, "container": cause.container or None, "team": cause.team or None},
        "outlook": usage
        and {
            "before": not usage.seconds_later,
            "left": usage.left,
            "users": dict(usage.users),
            "growers": dict(usage.growers),
        },
        "message": incident_sentences(incident),
        "kubeletMessage": incident.message or None,
        "fix": fix[0],
        "commands": fix[1],
    }


def incident_tone(incident: Incident) -> Tone:
    return "warning" if incident.kind in HARM else "info"


def incident_fix(incident: Incident, assessment: Assessment) -> Fix:
    finding = finding_for(incident, assessment, RECENT_INCIDENT, "warning")
    return fix_text(assessment, finding), fix_commands(assessment, finding)
