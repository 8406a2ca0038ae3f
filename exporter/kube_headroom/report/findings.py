"""Findings, grouped so that one wrong setting on a whole pool is said once."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

from msgspec.structs import replace

from kube_headroom.assessment.cluster import urgency
from kube_headroom.assessment.finding import Finding, Severity
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.state import State
from kube_headroom.change.fixes import ALL_TRIED, fix_commands, fix_text, shared_fix_text
from kube_headroom.checks.incidents import RECENT_INCIDENT
from kube_headroom.checks.shortages import EVICTION_THRESHOLD_MET, NEAR_EVICTION, NODE_PRESSURE
from kube_headroom.report.blocks import Block, Case, Entry, Note
from kube_headroom.report.ordering import pool_of
from kube_headroom.text import count
from kube_headroom.wording.figures import pool_name

NODES_NAMED = 4
CASES_SHOWN = 3
_ANSWERED = {NEAR_EVICTION, EVICTION_THRESHOLD_MET, NODE_PRESSURE}

Member = tuple[Assessment, Finding]
FixText = Callable[[Assessment, Finding], str]


def further_findings(assessment: Assessment) -> list[Finding]:
    """Those that the node's answer does not already give."""
    return [finding for finding in assessment.findings if finding.check not in _ANSWERED]


def grouped_findings(
    assessments: Iterable[Assessment], severity: Severity, *, headline: str, max_pools: float = math.inf
) -> Iterator[Block]:
    """Warnings pool by pool, up to `max_pools` of a check. Info is mostly a platform's defaults, and is said once.

    The incident of the node in the `headline` is told there.
    """
    checks: defaultdict[str, defaultdict[str, list[Member]]] = defaultdict(lambda: defaultdict(list))
    for assessment in assessments:
        told = assessment.state is State.RECENT_INCIDENT and assessment.node.name == headline
        for finding in further_findings(assessment):
            if finding.severity == severity and not (told and finding.check == RECENT_INCIDENT):
                checks[finding.check][pool_of(assessment)].append((assessment, finding))
    for _, pools in sorted(checks.items()):
        groups = [pools[pool] for pool in sorted(pools)]
        apart = severity == "warning" and len(pools) <= max_pools
        yield from map(_group_entry, groups if apart else [list(chain(*groups))])


def more(total: int, limit: int | None, how_to_see: str) -> list[Note]:
    return [Note(f"{total - limit:,} more. {how_to_see}", "quiet")] if limit and total > limit else []


def with_whole_fixes(assessment: Assessment, findings: Iterable[Finding], text: FixText = fix_text) -> list[Finding]:
    return [
        replace(each, fix=text(assessment, each), changes=(), blamed=(), commands=fix_commands(assessment, each))
        for each in findings
    ]


def fix_text_among(assessments: Iterable[Assessment]) -> FixText:
    """`fix_text` for many nodes. A platform's default is a finding on all of them, and to try each would take long.

    Of nodes that differ only in how full they are, those between the fullest and the calmest need what these two do.
    """
    alike: defaultdict[object, list[Assessment]] = defaultdict(list)
    for each in assessments:
        for finding in each.findings:
            if finding.changes:
                alike[finding, _likeness(each)].append(each)

    @cache
    def common(finding: Finding, likeness: object) -> str:
        nodes = alike[finding, likeness]
        if len(nodes) <= ALL_TRIED or any(each.reserve.running != nodes[0].reserve.running for each in nodes):
            return ""
        text = shared_fix_text(nodes, finding)
        return text if text == fix_text(min(nodes, key=urgency), finding) else ""

    return lambda assessment, finding: common(finding, _likeness(assessment)) or fix_text(assessment, finding)


def _likeness(assessment: Assessment) -> object:
    node, pressure = assessment.node, assessment.pressure
    machine = *node.capacity.values(), *node.allocatable.values(), node.kubelet_version
    known = assessment.load is not None, *(pressure.signals if pressure else ())
    return pool_of(assessment), assessment.reserve.expectation.profile, assessment.state, machine, known


def finding_entries(findings: Iterable[Finding], severity: Severity) -> list[Block]:
    """Those about the cluster, or a node's `with_whole_fixes`."""
    return [
        Entry(
            severity,
            severity,
            f"{finding.check}: {finding.subject}" if finding.subject else finding.check,
            [Case(finding.message)],
            [finding.fix] if finding.fix else [],
            finding.commands,
        )
        for finding in findings
        if finding.severity == severity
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
