"""Findings, grouped so that one wrong setting on a whole pool is said once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from kube_headroom.assessment.node import Assessment
from kube_headroom.change.fixes import fix_text, shared_fix_text
from kube_headroom.model.finding import Finding, Severity
from kube_headroom.report.answer import further_findings
from kube_headroom.report.blocks import Block, Case, Entry, Note
from kube_headroom.report.ordering import pool_of
from kube_headroom.report.wording import count, pool_name

NODES_NAMED = 4
CASES_SHOWN = 3


def grouped_findings(assessments: Iterable[Assessment], limit: int | None = None) -> dict[Severity, list[Block]]:
    """Warnings pool by pool. Info, which is mostly a platform's defaults, once for all pools."""
    groups: defaultdict[tuple[Severity, str, str], list[tuple[Assessment, Finding]]] = defaultdict(list)
    for assessment in assessments:
        for finding in further_findings(assessment):
            pool = pool_of(assessment) if finding.severity == "warning" else ""
            groups[finding.severity, pool, finding.check].append((assessment, finding))
    grouped: dict[Severity, list[Block]] = {}
    for severity in ("warning", "info"):
        keys = sorted(key for key in groups if key[0] == severity)
        grouped[severity] = [_group_entry(groups[key]) for key in keys[:limit]]
        grouped[severity] += more(len(keys), limit, "Filter by pool or by check to see them.")
    return grouped


def more(total: int, limit: int | None, how_to_see: str) -> list[Note]:
    return [Note(f"{total - limit:,} more. {how_to_see}", "quiet")] if limit and total > limit else []


def with_whole_fixes(assessment: Assessment, findings: Iterable[Finding]) -> list[Finding]:
    return [replace(each, fix=fix_text(assessment, each), changes=()) for each in findings]


def finding_entries(findings: Iterable[Finding]) -> list[Block]:
    """Those about the cluster, or a node's `with_whole_fixes`."""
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


def case(text: str, nodes: Sequence[str], search: str) -> Case:
    return Case(text, nodes[:NODES_NAMED], max(0, len(nodes) - NODES_NAMED), search)


def _group_entry(members: list[tuple[Assessment, Finding]]) -> Entry:
    alike: defaultdict[Finding, list[Assessment]] = defaultdict(list)
    for assessment, finding in members:
        alike[finding].append(assessment)
    findings = list(alike)
    shown, first = findings[:CASES_SHOWN], findings[0]
    pools = {pool_of(assessment) for assessment, _ in members}
    search = f"{first.check} {min(pools)}".strip() if len(pools) == 1 else first.check
    cases = [case(finding.message, [each.node.name for each in alike[finding]], search) for finding in shown]
    if rest := [each.node.name for finding in findings[CASES_SHOWN:] for each in alike[finding]]:
        cases.append(case("The same, with other figures.", rest, search))
    where = pool_name(min(pools)) if len(pools) == 1 else count(len(pools), "pool")
    title = f"{first.check}: {where}, {count(len(members), 'node')}"
    # Findings whose messages differ can still share a fix, and it must then be safe on all their nodes.
    sharing: defaultdict[Finding, list[Assessment]] = defaultdict(list)
    for assessment, finding in members:
        sharing[replace(finding, message="")].append(assessment)
    fixes = [shared_fix_text(sharing[each], each) for each in dict.fromkeys(replace(one, message="") for one in shown)]
    return Entry(first.severity, first.severity, title, cases, list(filter(None, dict.fromkeys(fixes))))
