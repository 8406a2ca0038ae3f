"""What the exporter answers for `check`, `explain` and `snapshot`, and for scripts."""

import asyncio
from collections.abc import Mapping

import msgspec

from kube_headroom.assessment.cluster import ClusterAssessment
from kube_headroom.assessment.knowledge import Knowledge, knowledge_of
from kube_headroom.audit import Audit
from kube_headroom.errors import HeadroomError
from kube_headroom.report.check import Check, check_data, check_nodes
from kube_headroom.report.data import Data, node_json
from kube_headroom.report.explanation import Explanation, explanation_of
from kube_headroom.report.incidents import IncidentList, list_incidents
from kube_headroom.report.ordering import ORDERS, sorted_by


async def check(audit: Audit, query: Mapping[str, str]) -> Check:
    """Without a `limit` of rows, the nodes come as data."""
    sort = query["sort"] if query.get("sort") in ORDERS else "worst"
    cluster, limit = ClusterAssessment(audit.assessments.values(), audit.incidents), _number(query, "limit")
    found = check_nodes(cluster, audit.cluster, sort, limit)
    found.notes = audit.policy.notes()
    for each in sorted_by(cluster.nodes, sort) if limit is None else ():
        found.nodes.append(node_json(each))
        await asyncio.sleep(0)
    return found


async def nodes(audit: Audit, query: Mapping[str, str]) -> Data:
    return check_data(await check(audit, {"sort": query.get("sort", "")}))


async def explain(audit: Audit, query: Mapping[str, str]) -> tuple[list[str], Explanation | None]:
    """Every name, and the node that `node` names or alone begins."""
    wanted, names = query.get("node", ""), [name for name in audit.assessments if name in audit.cluster.nodes]
    meant = [wanted] if wanted in names else [name for name in names if name.startswith(wanted)]
    return names, explanation_of(audit.assessments[meant[0]], _number(query, "pods")) if len(meant) == 1 else None


async def incidents(audit: Audit, query: Mapping[str, str]) -> IncidentList:
    try:
        return list_incidents(audit, query)
    except HeadroomError:
        return list_incidents(audit, {})


async def knowledge(audit: Audit, query: Mapping[str, str]) -> Knowledge:
    """Of the nodes whose names begin with `node`."""
    wanted = query.get("node", "")
    incidents = {name: each for name, each in audit.incidents.by_node.items() if name.startswith(wanted)}
    assessments = [each for name, each in audit.assessments.items() if name.startswith(wanted)]
    return knowledge_of(assessments, msgspec.structs.replace(audit.incidents, by_node=incidents), audit.fix_for)


def _number(query: Mapping[str, str], key: str) -> int | None:
    text = query.get(key, "")
    return int(text[:9]) if text.isdecimal() else None
