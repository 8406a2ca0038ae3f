"""The cluster's list of incidents, and one node's."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from msgspec import Struct

from kube_headroom.assessment.cluster import ClusterAssessment
from kube_headroom.assessment.incidents.stories import FILTERS, best_known, matching, stories, story_key, time_range
from kube_headroom.assessment.node import Assessment
from kube_headroom.audit import Audit
from kube_headroom.change.fixes import fix_commands, fix_text
from kube_headroom.checks import recent_incident
from kube_headroom.checks.incident_findings import finding_for
from kube_headroom.facts.node import UNKNOWN_NODE
from kube_headroom.history.incidents import HARM, OF_GC, WORKLOADS_OWN, Incident, Kind, newest_first
from kube_headroom.report.blocks import Answer, Block, Case, Cell, Column, Entry, Note, Section, Table, Tone
from kube_headroom.report.findings import more
from kube_headroom.text import count, some
from kube_headroom.wording.causes import cause_name, cause_title, certainty
from kube_headroom.wording.figures import RESOURCE_WORDS, ago, figure, moment
from kube_headroom.wording.incidents import KIND_NOUNS, how_many, incident_sentences, what_happened, who_did_it

NODE_STORIES, FIXED_STORIES = 8, 20
_NO_EVENTS = "Events were not read, so deleted pods, kills outside pods and failures of GC may be missing here."
_COLUMNS = (
    Column("Time"),
    Column("Victim"),
    Column("What", expendable=1),
    Column("Role"),
    Column("Used", numeric=True, expendable=2),
    Column("Node"),
)

Fix = tuple[str, Sequence[str]]  # in words, and as commands


class IncidentList(Struct, kw_only=True):
    """Plain data, so that an exporter can send it and the shards' parts can be joined."""

    now: float  # 0 for files that give no time
    incidents: list[Incident]  # the newest first
    older: int  # further ones that lie before the range
    complete_since: float | None  # set where that is within the range: when watching began, or room ran out
    has_events: bool
    nodes: set[str]  # those of the incidents' Nodes that are still there, by UID
    fixes: dict[str, Fix]  # by story


def list_incidents(audit: Audit, filters: Mapping[str, str], first_story: int = 0) -> IncidentList:
    """Trying a fix takes time, so only FIXED_STORIES get one."""
    log, assessed = audit.incidents, audit.assessments
    now = audit.cluster.now or max((each.now for each in assessed.values()), default=0)
    since, until = time_range(filters, now)
    found = matching(ClusterAssessment((), log).incidents, filters)
    shown = [each for each in found if each.time is None or since <= each.time <= until]
    fixes = {}
    for key, story in islice(stories(shown).items(), first_story, first_story + FIXED_STORIES):
        incident = best_known(story)
        # A workload has one fix, so any node can stand in for one that is gone.
        if assessment := assessed.get(incident.node) or next(iter(assessed.values()), None):
            fixes[key] = _fix(incident, assessment)
    complete_since = max(log.watched_since or 0, log.dropped_until)
    return IncidentList(
        now=now,
        incidents=shown,
        older=sum(each.time is not None and each.time < since for each in found),
        complete_since=complete_since if complete_since > max(since, 0) else None,
        has_events=audit.cluster.events is not None or bool(audit.cluster.described_events),
        nodes={assessed[each.node].node.uid for each in shown if each.node in assessed},
        fixes=fixes,
    )


def join_lists(shards: Sequence[IncidentList]) -> IncidentList:
    """A node that has moved to another shard can be in two of them."""
    return IncidentList(
        now=max(each.now for each in shards),
        incidents=newest_first({each.id: each for shard in shards for each in shard.incidents}.values()),
        older=sum(each.older for each in shards),
        complete_since=max(filter(None, (each.complete_since for each in shards)), default=None),
        has_events=all(each.has_events for each in shards),
        nodes={uid for shard in shards for uid in shard.nodes},
        fixes={key: fix for shard in shards for key, fix in shard.fixes.items()},
    )


def _nodes(incidents: Sequence[Incident]) -> str:
    names = {each.node for each in incidents}
    return "nodes that are not all named" if UNKNOWN_NODE in names else count(len(names), "node")


def list_answer(found: IncidentList, filters: Mapping[str, str], *, complete: bool) -> Answer:
    """It is green only if an exporter watched the whole range and the rest is `complete`."""
    incidents, since, until = found.incidents, filters.get("since", ""), filters.get("until", "")
    when = f" in the last {since}" if since[-1:].isalpha() and "-" not in since and not until else ""
    when = when or (f" from {since}" if since else "") + (f" until {until}" if until else "")
    sentences = [f"{how_many(each.kind for each in incidents)}, on {_nodes(incidents)}."] if incidents else []
    if found.older:
        sentences.append(f"{found.older:,} more {'is' if found.older == 1 else 'are'} older.")
    if found.complete_since:
        sentences.append(f"The list is complete only since {moment(found.complete_since)}.")
    if not found.has_events:
        sentences.append(_NO_EVENTS)
    whole = complete and found.has_events and not found.complete_since
    tone: Tone = "warning" if incidents else "good" if whole else "quiet"
    such = "such " if any(filters.get(each) for each in FILTERS[2:]) else ""
    headline = count(len(incidents), "incident") if incidents else f"No {such}incident{'' if whole else ' is known'}"
    return Answer("", headline + when, tone, " ".join(sentences))


def story_blocks(found: IncidentList, story: list[Incident], rows: int) -> tuple[Entry, Table]:
    """Its cause, whom to tell and the fix, and then its first `rows` incidents."""
    lead = best_known(story)
    cause, label = lead.cause, "own limit" if lead.kind in WORKLOADS_OWN else "no cause known"
    if cause:
        title, label = cause_title(cause), label if lead.kind in WORKLOADS_OWN else certainty(cause)
    elif lead.victim and lead.kind in (Kind.UNKNOWN_OOM, Kind.REFUSAL):
        title, label = str(lead.victim.workload or lead.victim.title), "victim"
    elif lead.kind in OF_GC:
        title, label = "Garbage collection", "info"
    else:
        title = lead.node
    first = story[-1].time
    began = f", the first {ago(first, found.now)}" if first and found.now and len(story) > 1 else ""
    sentences = [f"{how_many(each.kind for each in story)} on {_nodes(story)}{began}."] if story[1:] else []
    sentences += [what_happened(lead), who_did_it(lead)]
    if cause and cause.sure and cause.team:
        sentences.append(f"Tell the team {cause.team}.")
    fix, commands = found.fixes.get(story_key(lead), ("", ()))
    entry = Entry(label, _tone(lead), title, [Case(" ".join(filter(None, sentences)))], [fix] if fix else [], commands)
    return entry, Table(_COLUMNS, [_row(each, found) for each in story[:rows]])


def _row(incident: Incident, found: IncidentList) -> list[Cell | str]:
    victim, resource, time = incident.victim, incident.resource, incident.time
    what = KIND_NOUNS[incident.kind][0] + (f" ({incident.count:,} times)" if incident.count > 1 else "")
    if incident.kind in (Kind.EVICTION, Kind.THRESHOLD_MET) and resource:
        what += f" for {RESOURCE_WORDS[resource]}"
    is_there = incident.node_uid in found.nodes
    return [
        moment(time) if time and time > 0 else "undated" if time is None else ago(time, found.now),
        victim.title if victim else "",
        what,
        "" if incident.kind in WORKLOADS_OWN else incident.victim_role,
        figure(resource, victim.use) if victim and victim.use else "",
        Cell(incident.node, node=incident.node) if is_there else Cell(f"{incident.node} (gone)", "quiet"),
    ]


def last_day(kinds: Iterable[Kind]) -> str:
    counts = Counter(kinds)
    return f"In the last day: {how_many(counts.elements())}." if counts else "No incident of the last day is known."


def list_data(found: IncidentList) -> dict[str, Any]:
    return {
        "completeSince": found.complete_since,
        "incidents": [
            _data(each, found.fixes.get(story_key(each), ("", ()))) | {"nodeGone": each.node_uid not in found.nodes}
            for each in found.incidents
        ],
    }


def timeline_section(assessment: Assessment) -> Section:
    """Empty where nothing has happened."""
    incidents = assessment.incidents
    blocks: list[Block] = []
    if incidents and incidents.timeline:
        found = list(stories(incidents.timeline).values())
        blocks += [_node_entry(story, assessment) for story in found[:NODE_STORIES]]
        blocks += more(len(found), NODE_STORIES, "`kube-headroom incidents --since 7d` lists them all.")
        blocks += [] if incidents.has_events else [Note(_NO_EVENTS, "quiet")]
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
    fix, commands = _fix(best_known(story), assessment)
    label = "undated" if time is None else "earlier" if now == 0 < time else ago(time, now)
    return Entry(label, _tone(newest), title[0].upper() + title[1:], [Case(text)], [fix], commands)


def incident_data(incident: Incident, assessment: Assessment) -> dict[str, Any]:
    return _data(incident, _fix(incident, assessment))


def _data(incident: Incident, fix: Fix) -> dict[str, Any]:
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


def _tone(incident: Incident) -> Tone:
    return "warning" if incident.kind in HARM else "info"


def _fix(incident: Incident, assessment: Assessment) -> Fix:
    finding = finding_for(incident, assessment, recent_incident.NAME, "warning")
    return fix_text(assessment, finding), fix_commands(assessment, finding)
