"""The status page: all nodes at /, one at /node?name=NAME, and the lists at /incidents and /workloads."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any
from urllib.parse import urlencode

from aiohttp import web

from kube_headroom.assessment.cluster import ClusterAssessment
from kube_headroom.assessment.finding import Severity
from kube_headroom.assessment.incidents.stories import FILTERS, stories
from kube_headroom.assessment.node import Assessment
from kube_headroom.audit import Audit
from kube_headroom.checks.registry import cluster_findings
from kube_headroom.errors import HeadroomError
from kube_headroom.report.answer import cluster_answers
from kube_headroom.report.blocks import Answer, Block, Section, outline
from kube_headroom.report.deletions import owner_lines
from kube_headroom.report.explanation import INFO, explanation_of
from kube_headroom.report.findings import finding_entries, grouped_findings, more
from kube_headroom.report.gaps import gap_entries, kubelet_gaps
from kube_headroom.report.graph import Graph, outlook_graph, workload_graph
from kube_headroom.report.headline import opening_outlook
from kube_headroom.report.incidents import FIXED_STORIES, last_day, list_answer, list_incidents, story_blocks
from kube_headroom.report.ordering import order_named, sorted_by
from kube_headroom.report.overview import node_table
from kube_headroom.report.search import search_nodes
from kube_headroom.report.totals import totals_section
from kube_headroom.report.workloads import list_workloads, workload_entry, workloads_answer
from kube_headroom.server.exporter import Exporter
from kube_headroom.server.questions import number_in

# The list grows and has no pages: nodes change places between two requests, so pages would skip some and repeat others.
FIRST_ROWS, MOST_ROWS = 25, 1000
POOLS_APART = 2  # a warning in more pools is said once, so that it cannot bury the others
FINDINGS_SHOWN = 5
OWNER_LINES = 100
ROWS_OF_EACH_STORY, ROWS_OF_ONE_STORY = 5, 200
WORKLOADS_SHOWN = 25

_STARTING = Answer("", "Reading the cluster", "quiet", "The first lists of nodes and pods are not in yet.")
_SEE_ALL = "`kube-headroom check --owners` lists them."

Query = Mapping[str, str]
Page = dict[str, Any]  # the name of its `template`, and the values for that


def routes(exporter: Exporter) -> list[web.RouteDef]:
    """All pages are at the top level and link relatively, so they work behind a proxy with a path prefix."""

    def route(path: str, build: Callable[[Exporter, Query], Awaitable[Page]]) -> web.RouteDef:
        async def handle(request: web.Request) -> web.Response:
            from kube_headroom.server.rendering import render  # an exporter that nobody looks at saves jinja2's memory

            page = await build(exporter, request.query) if exporter.ready else {"answers": [_STARTING]}
            return render(status=exporter, **page)

        return web.get(path, handle)

    pages = {"/": _overview, "/node": _node, "/incidents": _incidents, "/workloads": _workloads}
    return [route(path, build) for path, build in pages.items()]


async def _overview(exporter: Exporter, query: Query) -> Page:
    """Scrapes get the event loop between the passes over all nodes. An assessment never changes once it is made."""
    audit, view = exporter.audit, _nodes_view(query)
    cluster, sort = audit.assessed(), order_named(view["sort"])
    answers = cluster_answers(cluster, 1, complete=not exporter.notices)  # no filter hides the worst node
    graph = _node_graph(audit, answers[0].node)
    await asyncio.sleep(0)
    found, similar = search_nodes(cluster.nodes, view["q"])
    nodes = [each for each in found if each.state == view["state"] and not each.virtual] if view["state"] else found
    nodes = sorted_by(nodes, sort)
    rows = min(max(number_in(view, "rows") or 0, FIRST_ROWS), MOST_ROWS)
    table = node_table(nodes[:rows], sort)
    await asyncio.sleep(0)
    return {
        "template": "overview.html",
        "answers": answers,
        "graph": graph,
        "incidents": (kinds := cluster.kinds_of_last_day(audit.cluster.now)),
        "last_day": last_day(kinds),
        "nodes_view": view,
        "sort": sort,
        "counts": (cluster if found is cluster.nodes else ClusterAssessment(found)).state_counts,
        "found": len(found),
        "similar": similar,
        "table": table,
        "more_rows": min(4 * rows, MOST_ROWS, len(nodes)),
        "total": len(nodes),
        "sections": await _sections(audit, nodes, answers[0].node, details=bool(view["details"])),
    }


async def _sections(audit: Audit, nodes: list[Assessment], headline: str, *, details: bool) -> list[Section]:
    """What is about no node stays under any filter. The details would double the work of each refresh."""
    gaps = kubelet_gaps({each.node.name: each.endpoints for each in nodes if any(each.endpoints.values())})
    about_cluster = cluster_findings(audit.cluster)

    def findings(severity: Severity) -> list[Block]:
        others = finding_entries(about_cluster, severity)
        of_nodes = grouped_findings(nodes, severity, headline=headline, max_pools=POOLS_APART)
        return [*of_nodes, *others[:FINDINGS_SHOWN], *more(len(others), FINDINGS_SHOWN, _SEE_ALL)]

    sections = [Section("Not read", gap_entries(gaps), wide=True), Section("Warnings", findings("warning"), wide=True)]
    if details:
        await asyncio.sleep(0)
        sections.append(totals_section(ClusterAssessment(nodes).totals_rows, "Totals"))
        await asyncio.sleep(0)
        owners = owner_lines(audit.cluster)
        chains = [*outline(owners[:OWNER_LINES]), *more(len(owners), OWNER_LINES, _SEE_ALL)]
        sections += [Section("Stuck deletions", chains), Section(INFO, findings("info"), wide=True)]
    return sections


async def _node(exporter: Exporter, query: Query) -> Page:
    audit, name = exporter.audit, query.get("name", "")
    if name not in audit.assessments or name not in audit.cluster.nodes:
        if name in audit.incidents.by_node:  # an alert's link still leads to what happened on it
            raise web.HTTPFound(f"incidents?{urlencode({'node': name, 'since': '7d'})}")
        gone = Answer("", f"There is no node named {name} here", "quiet", "It may have left the cluster.")
        return {"answers": [gone], "code": 404}
    explanation = explanation_of(audit.assessments[name])
    answers, *sections = explanation.sections
    return {
        "template": "node.html",
        "answers": answers.blocks,
        "graph": _node_graph(audit, name),
        "identity": explanation.identity,
        "sections": sections,
        "nodes_view": _nodes_view(query),
    }


async def _incidents(exporter: Exporter, query: Query) -> Page:
    """`skip` passes over stories or, where one story is chosen, over its incidents."""
    view, skip = {key: query.get(key, "").strip() for key in FILTERS}, number_in(query, "skip") or 0
    view["since"] = view["since"] or "24h"
    page = {"template": "incidents.html", "view": view, "skip": skip, "stories": [], "further": 0}
    try:
        found = list_incidents(exporter.audit, view, first_story=0 if view["story"] else skip)
    except HeadroomError as error:
        return page | {"answers": [Answer("", "Cannot filter by that", "quiet", f"{error}.")], "code": 400}
    if view["story"]:
        rest, rows = list(stories(found.incidents[skip:]).items()), ROWS_OF_ONE_STORY
    else:
        rest, rows = list(stories(found.incidents).items())[skip:], ROWS_OF_EACH_STORY
    return page | {
        "answers": [list_answer(found, view, complete=not exporter.notices)],
        "stories": [(key, len(story), story_blocks(found, story, rows)) for key, story in rest[:FIXED_STORIES]],
        "further": len(rest[FIXED_STORIES:]),
    }


async def _workloads(exporter: Exporter, query: Query) -> Page:
    audit, text, namespace = exporter.audit, query.get("q", "").strip(), query.get("namespace", "")
    listing = list_workloads(audit.assessed(), audit.fix_for, text, namespace, WORKLOADS_SHOWN)
    shown = listing.rows[:WORKLOADS_SHOWN]
    return {
        "template": "workloads.html",
        "answers": [workloads_answer(listing, filtered=bool(text or namespace), complete=not exporter.notices)],
        "text": text,
        "namespace": namespace,
        "rows": [(workload_entry(row, listing.now), workload_graph(audit, row.troubles[0])) for row in shown],
        "more": len(listing.rows) - len(shown),
    }


def _nodes_view(query: Query) -> dict[str, str]:
    """How the reader has set the list of nodes. Every link keeps it, also to a node and back."""
    return {key: query.get(key, "").strip() for key in ("q", "state", "sort", "rows", "details")}


def _node_graph(audit: Audit, name: str) -> Graph | None:
    outlook = opening_outlook(audit.assessments[name]) if name in audit.assessments else None
    return outlook_graph(audit, name, outlook) if outlook else None
