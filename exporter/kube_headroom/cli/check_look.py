"""`check` from a look of its own, at a cluster or at saved files."""

import sys

from kube_headroom.assessment.cluster import ClusterAssessment
from kube_headroom.audit import Audit
from kube_headroom.cli.check_report import CheckReport
from kube_headroom.cli.input_notes import idle_policy, input_notes
from kube_headroom.cli.look import Seen
from kube_headroom.cli.messages import print_error
from kube_headroom.cli.missing_nodes import assess_missing, missing_sections
from kube_headroom.report.blocks import Section
from kube_headroom.report.check import check_nodes, check_sections
from kube_headroom.report.data import node_data, nodes_json
from kube_headroom.report.gaps import listing_gaps
from kube_headroom.report.ordering import sorted_by


def looked_report(
    seen: Seen, audit: Audit, sort: str, rows: int | None, down: list[str], *, as_data: bool
) -> CheckReport:
    cluster = ClusterAssessment(audit.assessments.values(), audit.incidents)
    check = check_nodes(cluster, seen.cluster, sort, rows)
    check.gaps[:0] = listing_gaps(seen.unread, seen.problems)
    check.notes = input_notes(seen, audit)
    nodes = sorted_by(cluster.nodes, sort)
    if as_data:
        check.nodes = list(nodes_json(nodes))
    elif rows is not None:
        sections = check_sections(check, nodes, seen.cluster)
        check.sections = [Section(title, list(blocks)) for title, blocks in sections.items()]
    missing = assess_missing(seen.missing, audit) if len(seen.chosen) == len(seen.cluster.nodes) else []
    if not seen.chosen or any(each.incidents and each.incidents.harm for each in missing):
        check.severities.add("warning")
    check.sections[1:1] = missing_sections(missing)
    followed = any(each.has_history for each in cluster.nodes)
    doubts = seen.doubts or " ".join(down)
    report = CheckReport(check, seen.source if followed else "", doubts, idle_policy=idle_policy(audit))
    if len(cluster.nodes) < len(seen.cluster.nodes):
        report.whose = f"The {len(cluster.nodes):,} selected of {len(seen.cluster.nodes):,} nodes"
    if as_data:
        report.missing = {each.node.name: node_data(each)["incidents"] for each in missing}
    elif missing and not seen.chosen:
        report.without_node = missing_sections(missing, seen.skipped)
    report.unreadable = next(iter(seen.problems), "")
    if "pods" in seen.unread:
        report.no_pods = f"could not list pods: {seen.unread['pods']}"
    return report


def print_metrics(seen: Seen, audit: Audit) -> None:
    from kube_headroom.metrics.exposition import render_audit

    sys.stdout.buffer.write(render_audit(audit))
    sys.stdout.buffer.flush()
    for gap in listing_gaps(seen.unread, ()):  # no series says so
        print_error(f"{gap.what} could not be read: {gap.detail}")
