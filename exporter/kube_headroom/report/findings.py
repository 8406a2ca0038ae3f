"""Findings, grouped so that one wrong setting on a whole pool is said once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from kube_headroom.assessment.node import Assessment
from kube_headroom.model.finding import Finding
from kube_headroom.report.blocks import Block, Case, Entry, Note
from kube_headroom.report.ordering import pool_of
from kube_headroom.report.wording import count, pool_name

NODES_NAMED = 4
CASES_SHOWN = 3


def grouped_findings(assessments: Iterable[Assessment], limit: int | None = None) -> list[Block]:
    """Warnings first, pool by pool. Then info, which is mostly a platform's defaults, once for all pools."""
    groups: defaultdict[tuple[bool, str, str], list[tuple[Assessment, Finding]]] = defaultdict(list)
    for assessment in assessments:
        for finding in assessment.findings:
            minor = finding.severity != "warning"
            groups[minor, "" if minor else pool_of(assessment), finding.check].append((assessment, finding))
    blocks: list[Block] = [_group_entry(groups[key]) for key in sorted(groups)[:limit]]
    if len(blocks) < len(groups):
        blocks.append(Note(f"{len(groups) - len(blocks):,} more are not shown. Filter by pool to see them.", "quiet"))
    return blocks


def finding_entries(findings: Iterable[Finding]) -> list[Block]:
    """The findings of one node, or those about the cluster."""
    return [
        Entry(
            finding.severity,
            finding.severity,
            f"{finding.check}: {finding.subject}" if finding.subject else finding.check,
            [Case(finding.message)],
            [finding.fix] if finding.fix else [],
        )
        for finding in sorted(findings, key=lambda finding: finding.severity != "warning")
    ]


def case(text: str, nodes: Sequence[str]) -> Case:
    return Case(text, nodes[:NODES_NAMED], max(0, len(nodes) - NODES_NAMED))


def _group_entry(members: list[tuple[Assessment, Finding]]) -> Entry:
    alike: defaultdict[Finding, list[str]] = defaultdict(list)
    for assessment, finding in members:
        alike[finding].append(assessment.node.name)
    findings = list(alike)
    shown, first = findings[:CASES_SHOWN], findings[0]
    cases = [case(finding.message, alike[finding]) for finding in shown]
    if rest := [name for finding in findings[CASES_SHOWN:] for name in alike[finding]]:
        cases.append(case("The same, with other figures.", rest))
    pools = {pool_of(assessment) for assessment, _ in members}
    where = pool_name(min(pools)) if len(pools) == 1 else count(len(pools), "pool")
    title = f"{first.check}: {where}, {count(len(members), 'node')}"
    return Entry(first.severity, first.severity, title, cases, list({each.fix: 0 for each in shown if each.fix}))
