"""The cluster's list of incidents."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from msgspec import Struct

from kube_headroom.assessment.incidents.stories import FILTERS, best_known, matching, stories, story_key, time_range
from kube_headroom.audit import Audit
from kube_headroom.facts.node import UNKNOWN_NODE
from kube_headroom.history.incidents import OF_GC, WORKLOADS_OWN, Incident, Kind, newest_first
from kube_headroom.report.blocks import Answer, Case, Cell, Column, Entry, Table, Tone
from kube_headroom.report.node_incidents import NO_EVENTS, Fix, incident_data, incident_fix, incident_tone
from kube_headroom.text import count
from kube_headroom.wording.causes import cause_title, certainty
from kube_headroom.wording.figures import RESOURCE_WORDS, ago, figure, moment, paragraph
from kube_headroom.wording.incidents import KIND_NOUNS, how_many, what_happened, who_did_it

FIXED_STORIES = 20
_COLUMNS = (
    Column("Time"),
    Column("Victim"),
    Column("What", expendable=1),
    Column("Role"),
    Column("Used", numeric=True, expendable=2),
    Column("Node"),
)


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
    found = matching(log.all(), filters)
    shown = [each for each in found if each.time is None or since <= each.time <= until]
    fixes = {}
    for key, story in islice(stories(shown).items(), first_story, first_story + FIXED_STORIES):
        incident = best_known(story)
        # A workload has one fix, so any node can stand in for one that is gone.
        if assessment := assessed.get(incident.node) or next(iter(assessed.values()), None):
            fixes[key] = incident_fix(incident, assessment)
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
        sentences.append(NO_EVENTS)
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
    entry = Entry(label, incident_tone(lead), title, [Case(paragraph(*sentences))], [fix] if fix else [], commands)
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


def last_day(kinds: Sequence[Kind]) -> str:
    return f"In the last day: {how_many(kinds)}." if kinds else "No incident of the last day is known."


def list_data(found: IncidentList) -> dict[str, Any]:
    return {
        "completeSince": found.complete_since,
        "incidents": [
            incident_data(each, found.fixes.get(story_key(each), ("", ())))
            | {"nodeGone": each.node_uid not in found.nodes}
            for each in found.incidents
        ],
    }
