"""The workloads in trouble, at /workloads and /api/workloads."""

from collections.abc import Mapping
from typing import Any

from kube_headroom.audit import Audit
from kube_headroom.report.workload_graph import workload_graph
from kube_headroom.report.workloads import Listing, list_workloads, workload_entry, workloads_answer

SHOWN = 25


async def workloads(audit: Audit, query: Mapping[str, str]) -> Listing:
    return list_workloads(audit.assessed(), audit.fix_for, query.get("q", ""), query.get("namespace", ""), None)


def workloads_page(audit: Audit, query: Mapping[str, str], *, complete: bool) -> dict[str, Any]:
    cluster, text, namespace = audit.assessed(), query.get("q", "").strip(), query.get("namespace", "")
    listing = list_workloads(cluster, audit.fix_for, text, namespace, SHOWN)
    return {
        "answers": [workloads_answer(listing, filtered=bool(text or namespace), complete=complete)],
        "graph": None,
        "text": text,
        "namespace": namespace,
        "rows": [
            (workload_entry(row, listing.now), audit.history and workload_graph(row.troubles, cluster, audit.history))
            for row in listing.rows[:SHOWN]
        ],
        "more": max(0, len(listing.rows) - SHOWN),
    }
