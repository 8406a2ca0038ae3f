"""Findings, grouped so that one wrong setting on a whole pool is said once."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from msgspec.structs import replace

from kube_headroom.assessment.finding import Finding, Severity
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.state import State
from kube_headroom.change.fixes import fix_commands, fix_text, shared_fix_text
from kube_headroom.checks.incidents import RECENT_INCIDENT
from kube_headroom.report.answer import ANSWERED
from kube_headroom.report.blocks import Block, Case, Entry, Note
from kube_headroom.report.ordering import pool_of
from kube_headroom.text import count
from kube_headroom.wording.figures import pool_name

NODES_NAMED = 4
CASES_SHOWN = 3

Member = tuple[Assessment, Finding]


def grouped_findings(
    assessments: Iterable[Assessment], severity: Severity, *, headline: str, max_pools: float = math.inf
) -> list[Block]:
    """Warnings pool by pool, up to `max_pools` of a check. Info is mostly a platform's defaults, and is said once.

    The incident of the node in the `headline` is told there.
    """
    checks: defaultdict[str, defaultdict[str, list[Member]]] = defaultdict(lambda: defaultdict(list))
    for assessment in assessments:
        told = assessment.state is State.RECENT_INCIDENT and assessment.node.name == headline
        left_out = ANSWERED | {RECENT_INCIDENT} if told else ANSWERED
        for finding in assessment.findings:
            if finding.severity == severity and finding.check not in left_out:
                checks[finding.check][pool_of(assessment)].append((assessment, finding))
    entries: list[Block] = []
    for _, pools in sorted(checks.items()):
        groups = [pools[pool] for pool in sorted(pools)]
        apart = severity == "warning" and len(pools) <= max_pools
        entries += map(_group_entry, groups if apart else [list(chain(*groups))])
    return entries


def more(total: int, limit: int | None, how_to_see: str) -> list[Note]:
    return [Note(f"{total - limit:,} more. {how_to_see}", "quiet")] if limit and total > limit else []


def with_whole_fixes(assessment: Assessment, findings: Iterable[Finding]) -> list[Finding]:
    return [
        replace(each, fix=fix_text(assessment, each), changes=(), blamed=(), commands=fix_commands(assessment, each))
        for each in findings
    ]


def finding_entries(findings: Iterable[Finding]) -> list[Block]:
    """Those about the cluster, or a node's `with_whole_fixes`."""
    return [
        Entry(
            finding.severity,
            finding.severity,
            f"{finding.check}: {finding.subject}" if finding.subject else finding.check,
            [Case(finding.message)],
            [finding.fix] if finding.fix else [],
            finding.commands,
        )
        for finding in sorted(findings, key=lambda finding: finding.severity != "warning")
    ]


def case(text: str, nodes: Sequence[str], search: str, fix: str = "", commands: Sequence[str] = ()) -> Case:
    return Case(text, nodes[:NODES_NAMED], max(0, len(nodes) - NODES_NAMED), search, fix, commands)


def _group_entry(members: list[Member]) -> Entry:
    alike: defaultdict[Finding, list[str]] = defaultdict(list)
    # Findings whose messages differ can still share a fix, and it must then be safe on all their nodes.
    sharing: defaultdict[Finding, list[Assessment]] = defaultdict(list)
    for assessment, finding in members:
        alike[finding].append(assessment.node.name)
        sharing[replace(finding, message="")].append(assessment)
    findings = list(alike)
    shown, first = {each: replace(each, message="") for each in findings[:CASES_SHOWN]}, findings[0]
    fixes = {
        each: (shared_fix_text(sharing[each], each), fix_commands(sharing[each][0], each))
        for each in set(shown.values())
    }
    apart = len(sharing) > 1
    pools = {pool_of(assessment) for assessment, _ in members}
    search = f"{first.check} {min(pools)}".strip() if len(pools) == 1 else first.check
    cases = [case(each.message, alike[each], search, *fixes[key] if apart else ("", ())) for each, key in shown.items()]
    if rest := [name for finding in findings[CASES_SHOWN:] for name in alike[finding]]:
        fix = "`kube-headroom explain NODE` and the node's page give each its own." if apart else ""
        cases.append(case("The same, with other figures.", rest, search, fix))
    where = pool_name(min(pools)) if len(pools) == 1 else count(len(pools), "pool")
    title = f"{first.check}: {f'{where}, ' if any(pools) else ''}{count(len(members), 'node')}"
    fix, commands = ("", ()) if apart else fixes[shown[first]]
    return Entry(first.severity, first.severity, title, cases, [fix] if fix else [], commands)
