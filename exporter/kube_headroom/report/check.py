"""What `check` shows, as plain data, so that an exporter can send it and the shards' parts can be joined."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from operator import itemgetter
from typing import Any

from msgspec import Raw, Struct
from msgspec.structs import replace

from kube_headroom.assessment.cluster import ClusterAssessment, urgency
from kube_headroom.assessment.finding import Finding, Severity
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.state import State
from kube_headroom.checks.registry import cluster_findings
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.history.incidents import Kind
from kube_headroom.report import data
from kube_headroom.report.answer import cluster_answers
from kube_headroom.report.blocks import Answer, Block, Section, Table, Tone, outline
from kube_headroom.report.deletions import owner_lines
from kube_headroom.report.explanation import INFO
from kube_headroom.report.findings import finding_entries, grouped_findings
from kube_headroom.report.gaps import Gap, kubelet_gaps
from kube_headroom.report.headline import at_risk
from kube_headroom.report.ordering import sort_key, sorted_by, unread
from kube_headroom.report.overview import node_table
from kube_headroom.report.totals import cluster_totals
from kube_headroom.text import count

ANSWERS = 3


class Check(Struct, kw_only=True):
    urgency: float  # of the worst node
    answers: list[Answer]
    unanswered: int  # further nodes at risk
    states: list[State]  # of the nodes that are not virtual
    severities: set[Severity]
    incidents: list[Kind]  # of the last day
    measured: bool  # some node is
    blind: bool  # no kubelet could be read
    gaps: list[Gap]
    about_cluster: Sequence[Finding]
    totals_rows: list[tuple[float | None, ...]]
    keys: list[Any]  # each node's place in the order that was asked for
    table: Table
    sections: list[Section] = []
    nodes: list[Raw] = []  # for JSON, in place of the table and the sections. A command passes them on undecoded.
    notes: list[str] = []


def check_nodes(cluster: ClusterAssessment, facts: ClusterFacts, sort: str, limit: int | None) -> Check:
    """`limit` is the number of rows, and 0 gives all. The caller fills in `sections`, or with None `nodes`."""
    nodes, real = sorted_by(cluster.nodes, sort), cluster.real_nodes
    about_cluster = cluster_findings(facts)
    findings = [*about_cluster, *(finding for each in nodes for finding in each.findings)]
    return Check(
        urgency=urgency(real[0]) if real else -1,
        answers=cluster_answers(cluster, ANSWERS),
        unanswered=max(0, sum(map(at_risk, real)) - ANSWERS),
        states=[each.state for each in real],
        severities={finding.severity for finding in findings},
        incidents=cluster.kinds_of_last_day(facts.now),
        measured=any(each.nearest for each in real),
        blind=all(unread(each) and not (each.pressure or each.reserve.running) for each in real),
        gaps=[*kubelet_gaps({each.node.name: each.endpoints for each in nodes}), *_not_asked_yet(real)],
        about_cluster=about_cluster,
        totals_rows=cluster.totals_rows,
        keys=[sort_key(each, sort) for each in nodes],
        table=node_table([] if limit is None else nodes[: limit or None], sort),
    )


def _not_asked_yet(nodes: list[Assessment]) -> list[Gap]:
    """An exporter is ready before it has read any kubelet."""
    names = [each.node.name for each in nodes if each.has_history and not (each.pressure or each.endpoints)]
    what = f"the summary of {count(len(names), 'kubelet')}"
    return [Gap(what, "the exporter has yet to hear from it", "Ask again in a minute.", nodes=names)] if names else []


def check_sections(check: Check, nodes: list[Assessment], facts: ClusterFacts) -> dict[str, Iterable[Block]]:
    """By title. Each entry is worked out when it is asked for, since its fix is tried first."""

    def entries(severity: Severity) -> Iterator[Block]:
        yield from grouped_findings(nodes, severity, headline=check.answers[0].node)
        yield from finding_entries(check.about_cluster, severity)

    return {"Warnings": entries("warning"), "Stuck deletions": outline(owner_lines(facts)), INFO: entries("info")}


def check_data(check: Check) -> data.Data:
    return {
        "version": data.VERSION,
        "complete": not check.gaps,
        "notRead": check.gaps,
        "notes": check.notes,
        "totals": cluster_totals(check.totals_rows),
        "clusterFindings": list(map(data.finding_data, check.about_cluster)),
        "nodes": check.nodes,
    }


def join_shards(shards: list[Check]) -> Check:
    if len(shards) == 1:
        return shards[0]
    shards = sorted(shards, key=lambda each: -each.urgency)

    def joined(name: str) -> list[Any]:
        return [item for shard in shards for item in getattr(shard, name)]

    def in_order(parts: list[list[Any]]) -> list[Any]:
        keyed = [zip(shard.keys, part, strict=False) for shard, part in zip(shards, parts, strict=True)]
        return [item for _, item in merge(*keyed, key=itemgetter(0))]

    tables = [shard.table for shard in shards]
    columns = {each.title: each for table in sorted(tables, key=lambda t: -len(t.columns)) for each in table.columns}
    titled = [[dict(zip((c.title for c in table.columns), row, strict=True)) for row in table.rows] for table in tables]
    return Check(
        urgency=shards[0].urgency,
        answers=[each for shard in shards if shard.answers[0].node for each in shard.answers] or [_calm(shards)],
        unanswered=sum(shard.unanswered for shard in shards),
        states=joined("states"),
        severities=set(joined("severities")),
        incidents=joined("incidents"),
        measured=any(shard.measured for shard in shards),
        blind=all(shard.blind for shard in shards),
        gaps=joined("gaps"),
        about_cluster=list(dict.fromkeys(joined("about_cluster"))),
        totals_rows=joined("totals_rows"),
        keys=joined("keys"),
        table=Table(list(columns.values()), [[row.get(title, "") for title in columns] for row in in_order(titled)]),
        sections=[
            Section(same[0].title, [block for each in same for block in each.blocks])
            for same in zip(*(shard.sections for shard in shards), strict=True)
        ],
        nodes=in_order([shard.nodes for shard in shards]),
        notes=list(dict.fromkeys(joined("notes"))),
    )


def _calm(shards: list[Check]) -> Answer:
    """Each shard's own headline counts only its own nodes."""
    if not any(shard.measured for shard in shards):
        return replace(shards[0].answers[0], headline="No node is measured")
    tones = Counter(shard.answers[0].tone for shard in shards if shard.states)
    tone: Tone = "warning" if tones["warning"] else "quiet" if tones["quiet"] else "good"
    headline = "No node is near eviction" if tone == "good" else "No measured node is near eviction"
    return Answer("", headline + (", but some have warnings" if tone == "warning" else ""), tone)
