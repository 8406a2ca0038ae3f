"""The status page: all nodes at /, and one at /node?name=NAME."""

import asyncio
import math
from functools import cache
from typing import Any, Protocol
from urllib.parse import urlencode

import jinja2
from aiohttp import web

from kube_headroom import __version__
from kube_headroom.audit import Audit
from kube_headroom.checks.registry import cluster_findings
from kube_headroom.report.blocks import Note, Section, outline
from kube_headroom.report.budget import COMPONENTS
from kube_headroom.report.deletions import owner_lines
from kube_headroom.report.explanation import explain_node
from kube_headroom.report.findings import finding_entries, grouped_findings
from kube_headroom.report.gaps import gap_entries, kubelet_gaps
from kube_headroom.report.ordering import pool_of, worst_first
from kube_headroom.report.overview import LEGEND, node_table, verdict
from kube_headroom.report.totals import totals_section
from kube_headroom.text import printable

NODES_PER_PAGE = 50
FINDINGS_SHOWN = 30
OWNER_LINES = 100

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; "
    "base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_NOT_READY = "The first lists of nodes and pods are not in yet, so nothing is shown."


class Status(Protocol):
    @property
    def audit(self) -> Audit: ...

    @property
    def ready(self) -> bool: ...

    @property
    def notices(self) -> list[str]: ...


def routes(status: Status) -> list[web.RouteDef]:
    """Both pages are at the top level and link relatively, so they work behind a proxy with a path prefix."""

    async def overview(request: web.Request) -> web.Response:
        if not status.ready:
            return _message(status, _NOT_READY)
        wanted = request.query.get("page", "")
        page = int(wanted) if wanted.isascii() and wanted.isdigit() and len(wanted) < 9 else 1
        return _render("overview.html", status, **await _overview(status, request.query.get("q", "").strip(), page))

    async def node(request: web.Request) -> web.Response:
        if not status.ready:
            return _message(status, _NOT_READY)
        name = request.query.get("name", "")
        assessment, facts = status.audit.assessments.get(name), status.audit.cluster.nodes.get(name)
        if assessment is None or facts is None:
            return _message(status, f"There is no node named {name} here.", code=404)
        identity, *sections = explain_node(assessment, facts)
        return _render("node.html", status, identity=identity, sections=sections)

    return [web.get("/", overview), web.get("/node", node)]


async def _overview(status: Status, search: str, page: int) -> dict[str, Any]:
    """Scrapes get the event loop between the passes over all nodes. An assessment never changes once it is made."""
    everyone = status.audit.assessments.values()
    nodes = worst_first(
        [each for each in everyone if search in each.node.name or search in pool_of(each)] if search else everyone
    )
    await asyncio.sleep(0)
    totals = totals_section(nodes, "Totals")
    await asyncio.sleep(0)
    pages = max(1, math.ceil(len(nodes) / NODES_PER_PAGE))
    page = min(max(page, 1), pages)
    of_cluster = () if search else cluster_findings(status.audit.cluster)
    gaps = kubelet_gaps({each.node.name: each.endpoints for each in nodes if any(each.endpoints.values())})
    findings = [*finding_entries(of_cluster[:FINDINGS_SHOWN]), *grouped_findings(nodes, FINDINGS_SHOWN)]
    await asyncio.sleep(0)
    return {
        "verdict": verdict(nodes, of_cluster, complete=not gaps),
        "table": node_table(nodes[(page - 1) * NODES_PER_PAGE : page * NODES_PER_PAGE]),
        "legend": LEGEND,
        "search": search,
        "page": page,
        "pages": pages,
        "findings": Section("Findings", findings),
        "owners": Section(
            "Stuck deletions", [] if search else outline(owner_lines(status.audit.cluster)[:OWNER_LINES])
        ),
        "totals": totals,
        "unread": Section("Not read", gap_entries(gaps)),
    }


def _message(status: Status, text: str, *, code: int = 200) -> web.Response:
    return _render("message.html", status, code=code, message=Note(text))


def _render(template: str, status: Status, *, code: int = 200, **values: Any) -> web.Response:
    html = _templates().get_template(template).render(notices=status.notices, **values)
    return web.Response(text=html, status=code, content_type="text/html", headers=_HEADERS)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kube_headroom.server"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {
        "version": __version__,
        "components": COMPONENTS,
        "kind_of": lambda block: type(block).__name__,
        "query": lambda **fields: urlencode({name: value for name, value in fields.items() if value}),
    }
    return environment
