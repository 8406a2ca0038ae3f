"""The status page: all nodes at /, one at /node?name=NAME, and the routes of the two lists."""

import asyncio
from collections.abc import Mapping
from typing import Any, Protocol
from urllib.parse import urlencode

from aiohttp import web
from aiohttp.typedefs import Handler

from kube_headroom.assessment.cluster import ClusterAssessment
from kube_headroom.assessment.finding import Severity
from kube_headroom.assessment.node import Assessment
from kube_headroom.audit import Audit
from kube_headroom.checks.registry import cluster_findings
from kube_headroom.report.answer import cluster_answers
from kube_headroom.report.blocks import Answer, Block, Section, outline
from kube_headroom.report.deletions import owner_lines
from kube_headroom.report.explanation import INFO, explain_node, identity
from kube_headroom.report.findings import finding_entries, grouped_findings, more
from kube_headroom.report.gaps import gap_entries, kubelet_gaps
from kube_headroom.report.graph import Graph, outlook_graph
from kube_headroom.report.headline import opening_outlook
from kube_headroom.report.incidents import last_day
from kube_headroom.report.ordering import ORDERS, sorted_by
from kube_headroom.report.overview import node_table
from kube_headroom.report.search import search_nodes
from kube_headroom.report.totals import totals_section
from kube_headroom.server.incidents_page import incidents_page
from kube_headroom.server.rendering import render
from kube_headroom.server.workloads import workloads_page

# The list grows and has no pages: nodes change places between two requests, so pages would skip some and repeat others.
FIRST_ROWS, MOST_ROWS = 25, 1000
POOLS_APART = 2  # a warning in more pools is said once, so that it cannot bury the others
FINDINGS_SHOWN = 5
OWNER_LINES = 100

_STARTING = Answer("", "Reading the cluster", "quiet", "The first lists of nodes and pods are not in yet.")
_SEE_ALL = "`kube-headroom check --owners` lists them."


class ExporterStatus(Protocol):
    @property
    def audit(self) -> Audit: ...

    @property
    def ready(self) -> bool: ...

    @property
    def context(self) -> str: ...

    @property
    def notices(self) -> list[str]: ...


def routes(status: ExporterStatus) -> list[web.RouteDef]:
    """All pages are at the top level and link relatively, so they work behind a proxy with a path prefix."""

    async def overview(request: web.Request) -> web.Response:
        return render("overview.html", status=status, **await _overview(status, request.query))

    async def node(request: web.Request) -> web.Response:
        name = request.query.get("name", "")
        assessment, facts = status.audit.assessments.get(name), status.audit.cluster.nodes.get(name)
        if assessment is None or facts is None:
            if name in status.audit.incidents.by_node:  # an alert's link still leads to what happened on it
                raise web.HTTPFound(f"incidents?{urlencode({'node': name, 'since': '7d'})}")
            gone = Answer("", f"There is no node named {name} here", "quiet", "It may have left the cluster.")
            return _message(status, gone, code=404)
        answers, *sections = explain_node(assessment, facts)
        return render(
            "node.html",
            status=status,
            answers=answers.blocks,
            graph=_graph(status.audit, assessment),
            identity=identity(assessment),
            sections=sections,
            nodes_view=_view(request.query),
        )

    async def workloads(request: web.Request) -> web.Response:
        values = workloads_page(status.audit, request.query, complete=not status.notices)
        return render("workloads.html", status=status, **values)

    async def incidents(request: web.Request) -> web.Response:
        values = incidents_page(status.audit, request.query, complete=not status.notices)
        return render("incidents.html", status=status, **values)

    def once_ready(handler: Handler) -> Handler:
        async def handle(request: web.Request) -> web.StreamResponse:
            return await handler(request) if status.ready else _message(status, _STARTING)

        return handle

    pages = {"/": overview, "/node": node, "/incidents": incidents, "/workloads": workloads}
    return [web.get(path, once_ready(handler)) for path, handler in pages.items()]


def _view(query: Mapping[str, str]) -> dict[str, str]:
    """How the reader has set the list of nodes. Every link keeps it, also to a node and back."""
    return {key: query.get(key, "").strip() for key in ("q", "state", "sort", "rows", "details")}


async def _overview(status: ExporterStatus, query: Mapping[str, str]) -> dict[str, Any]:
    """Scrapes get the event loop between the passes over all nodes. An assessment never changes once it is made."""
    audit, view = status.audit, _view(query)
    sort = view["sort"] if view["sort"] in ORDERS else "worst"
    cluster = ClusterAssessment(audit.assessments.values(), audit.incidents)
    everyone = cluster.nodes
    answers = cluster_answers(cluster, 1, complete=not status.notices)  # no filter hides the worst node
    graph = _graph(audit, audit.assessments.get(answers[0].node))
    await asyncio.sleep(0)
    found, similar = search_nodes(everyone, view["q"])
    nodes = [each for each in found if each.state == view["state"] and not each.virtual] if view["state"] else found
    nodes = sorted_by(nodes, sort)
    wanted = int(view["rows"]) if view["rows"].isdecimal() and len(view["rows"]) < 9 else 0
    rows = min(max(wanted, FIRST_ROWS), MOST_ROWS)
    table = node_table(nodes[:rows], sort)
    await asyncio.sleep(0)
    return {
        "answers": answers,
        "graph": graph,
        "incidents": cluster.kinds_of_last_day(audit.cluster.now),
        "last_day": last_day,
        "nodes_view": view,
        "sort": sort,
        "counts": (cluster if found is everyone else ClusterAssessment(found)).state_counts,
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
        others = [each for each in about_cluster if each.severity == severity]
        of_nodes = grouped_findings(nodes, severity, headline=headline, max_pools=POOLS_APART)
        return [*of_nodes, *finding_entries(others[:FINDINGS_SHOWN]), *more(len(others), FINDINGS_SHOWN, _SEE_ALL)]

    sections = [Section("Not read", gap_entries(gaps), wide=True), Section("Warnings", findings("warning"), wide=True)]
    if details:
        await asyncio.sleep(0)
        sections.append(totals_section(ClusterAssessment(nodes), "Totals"))
        await asyncio.sleep(0)
        owners = owner_lines(audit.cluster)
        chains = [*outline(owners[:OWNER_LINES]), *more(len(owners), OWNER_LINES, _SEE_ALL)]
        sections += [Section("Stuck deletions", chains), Section(INFO, findings("info"), wide=True)]
    return sections


def _graph(audit: Audit, assessment: Assessment | None) -> Graph | None:
    outlook = opening_outlook(assessment) if assessment else None
    history = audit.history.nodes.get(assessment.node.name) if assessment and audit.history else None
    return outlook_graph(outlook, history.usage) if history and outlook else None


def _message(status: ExporterStatus, answer: Answer, *, code: int = 200) -> web.Response:
    return render("base.html", code=code, status=status, answers=[answer], graph=None)
