"""What the exporter answers at /api/NAME. Each takes a bad query as none, and gives what takes long as an iterator."""

from collections.abc import Callable, Mapping

from msgspec.structs import asdict, replace

from kube_headroom.assessment.knowledge import Knowledge, knowledge_of
from kube_headroom.audit import Audit
from kube_headroom.errors import HeadroomError
from kube_headroom.report.check import check_data, check_nodes, check_sections
from kube_headroom.report.data import Data, nodes_json
from kube_headroom.report.explanation import Explanation, explanation_of
from kube_headroom.report.incidents import IncidentList, list_incidents
from kube_headroom.report.ordering import order_named, sorted_by
from kube_headroom.report.workloads import list_workloads, with_fix

Question = Callable[[Audit, Mapping[str, str]], object]


def check(audit: Audit, query: Mapping[str, str]) -> Data:
    """A `Check`. Without a `limit` of rows, the nodes come as data."""
    cluster, sort, limit = audit.assessed(), order_named(query.get("sort")), number_in(query, "limit")
    found = replace(check_nodes(cluster, audit.cluster, sort, limit), notes=audit.policy.notes())
    nodes = sorted_by(cluster.nodes, sort)
    if limit is None:
        return asdict(found) | {"nodes": nodes_json(nodes)}
    sections = check_sections(found, nodes, audit.cluster)
    return asdict(found) | {"sections": [{"title": title, "blocks": blocks} for title, blocks in sections.items()]}


def nodes(audit: Audit, query: Mapping[str, str]) -> Data:
    cluster, sort = audit.assessed(), order_named(query.get("sort"))
    found = replace(check_nodes(cluster, audit.cluster, sort, None), notes=audit.policy.notes())
    return check_data(found) | {"nodes": nodes_json(sorted_by(cluster.nodes, sort))}


def explain(audit: Audit, query: Mapping[str, str]) -> tuple[list[str], Explanation | None]:
    """Every name, and the node that `node` names or alone begins."""
    wanted, names = query.get("node", ""), [name for name in audit.assessments if name in audit.cluster.nodes]
    meant = [wanted] if wanted in names else [name for name in names if name.startswith(wanted)]
    return names, explanation_of(audit.assessments[meant[0]], number_in(query, "pods")) if len(meant) == 1 else None


def incidents(audit: Audit, query: Mapping[str, str]) -> IncidentList:
    try:
        return list_incidents(audit, query)
    except HeadroomError:
        return list_incidents(audit, {})


def workloads(audit: Audit, query: Mapping[str, str]) -> Data:
    """A `Listing`."""
    listing = list_workloads(audit.assessed(), audit.fix_for, query.get("q", ""), query.get("namespace", ""), 0)
    return asdict(listing) | {"rows": (with_fix(row.troubles, audit.fix_for) for row in listing.rows)}


def knowledge(audit: Audit, query: Mapping[str, str]) -> Knowledge:
    """Of the nodes whose names begin with `node`."""
    wanted = query.get("node", "")
    incidents = {name: each for name, each in audit.incidents.by_node.items() if name.startswith(wanted)}
    assessments = [each for name, each in audit.assessments.items() if name.startswith(wanted)]
    return knowledge_of(assessments, replace(audit.incidents, by_node=incidents), audit.fix_for)


def number_in(query: Mapping[str, str], key: str) -> int | None:
    text = query.get(key, "")
    return int(text[:9]) if text.isdecimal() else None


QUESTIONS: tuple[Question, ...] = (check, nodes, explain, incidents, workloads, knowledge)
