"""The list of workloads, for the page, the terminal and scripts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from kube_headroom.assessment.cluster import ClusterAssessment
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.workloads.fix import FixFor
from kube_headroom.assessment.workloads.troubles import Problem, Trouble, merged, troubles_on
from kube_headroom.facts.workload import Workload
from kube_headroom.report.blocks import Answer, Entry, Note, Section, Tone
from kube_headroom.report.data import VERSION, Data, cause_data
from kube_headroom.report.findings import case
from kube_headroom.report.search import MAX_WORDS
from kube_headroom.text import count, listed, some
from kube_headroom.wording.remedies import fix_command, fix_words
from kube_headroom.wording.workloads import PROBLEM_WORDS, bystander_fix, trouble_sentences

TROUBLES_TOLD = 4
_MILD = (Problem.LOST_PODS, Problem.SUSPECT, Problem.GROWING, Problem.NEAR_LIMIT)


class Row(Struct, frozen=True):
    """One workload. Its fix is that of its worst trouble, which comes first."""

    troubles: list[Trouble]
    fix: str = ""
    command: str = ""


class Listing(Struct, frozen=True):
    """What one exporter, or one look, found."""

    now: float
    rows: list[Row]
    well: list[str]  # workloads that match the search and have no trouble
    unmeasured: int  # nodes


def list_workloads(cluster: ClusterAssessment, fix_for: FixFor, text: str, namespace: str, most: int | None) -> Listing:
    """Only the first `most` get their fix."""
    words = text.casefold().split()[:MAX_WORDS]
    groups = [each for each in _by_workload(cluster.troubles) if namespace in ("", each[0].workload.namespace)]
    if words:
        exact = [each for each in groups if [str(each[0].workload).casefold()] == words]
        groups = exact or [each for each in groups if all(map(_names(each).__contains__, words))]
    rows = [with_fix(each, fix_for) for each in groups[:most]]
    well = _well(cluster, words, namespace) if words and not groups else []
    unmeasured = sum([each.own_limits is None for each in cluster.by_name.values()])
    return Listing(cluster.now, [*rows, *map(Row, groups[len(rows) :])], well, unmeasured)


def joined(listings: Sequence[Listing]) -> Listing:
    """Of all shards."""
    rows = [row for each in listings for row in each.rows]
    fixes = {row.troubles[0].workload: row for row in sorted(rows, key=lambda row: row.troubles[0].urgency)[::-1]}
    groups = _by_workload(merged(trouble for row in rows for trouble in row.troubles))
    return Listing(
        max(each.now for each in listings),
        [Row(each, fixes[each[0].workload].fix, fixes[each[0].workload].command) for each in groups],
        sorted({name for each in listings for name in each.well}),
        sum(each.unmeasured for each in listings),
    )


def workloads_answer(listing: Listing, *, filtered: bool, complete: bool) -> Answer:
    leads = [row.troubles[0] for row in listing.rows]
    unseen = f"The containers of {count(listing.unmeasured, 'node')} are not measured." if listing.unmeasured else ""
    if leads:
        kinds = listed(f"{number:,} {word}" for word, number in Counter(map(_label, leads)).items())
        return Answer("", f"{count(len(leads), 'workload')} to look at", _tone(leads[0]), f"{kinds}. {unseen}".strip())
    if listing.well:
        return Answer("", f"Nothing is known to be wrong with {some(listing.well)}", "quiet", unseen)
    if filtered:
        return Answer("", "No workload in trouble matches", "quiet", unseen)
    return Answer("", "No workload is known to be in trouble", "good" if complete and not unseen else "quiet", unseen)


def workload_entry(row: Row, now: float) -> Entry:
    """Troubles on the same nodes are told together, so that those are named once."""
    lead = row.troubles[0]
    by_nodes: defaultdict[frozenset[str], list[Trouble]] = defaultdict(list)
    for each in [lead, *[each for each in row.troubles[1:] if not _says_no_more(each, lead)]][:TROUBLES_TOLD]:
        by_nodes[frozenset(each.nodes)].append(each)
    cases = [
        case(" ".join(trouble_sentences(each, now) for each in troubles), troubles[0].nodes, str(lead.workload))
        for troubles in by_nodes.values()
    ]
    title = f"{lead.workload} (team {lead.cause.team})" if lead.cause.team else str(lead.workload)
    return Entry(_label(lead), _tone(lead), title, cases, [row.fix], [row.command] if row.command else [])


def containers_section(node: Assessment) -> Section:
    """For the node's own screen, which has named the cause of its forecast already."""
    named = {each.identity for each in node.nearest.causes} if node.nearest and node.nearest.growth else set()
    troubles = [each for each in merged(troubles_on(node)) if each.use and each.cause.identity not in named]
    told = {each.cause.identity: each for each in reversed(troubles)}.values()
    notes = [Note(f"{each.workload}: {trouble_sentences(each, node.now)}") for each in troubles if each in told]
    return Section("Containers that grow or are near their limit", notes[: 2 * TROUBLES_TOLD], wide=True)


def workloads_data(listing: Listing) -> Data:
    return {"version": VERSION, "unmeasuredNodes": listing.unmeasured, "workloads": list(map(_row_data, listing.rows))}


def _by_workload(troubles: Iterable[Trouble]) -> list[list[Trouble]]:
    groups: defaultdict[Workload, list[Trouble]] = defaultdict(list)
    for each in troubles:
        groups[each.workload].append(each)
    return list(groups.values())


def _names(troubles: list[Trouble]) -> str:
    names = [str(troubles[0].workload)]
    for each in troubles:
        names += [f"{each.workload.namespace}/{pod} pod/{pod}" for pod in each.pods]
        names += [each.cause.container, each.cause.team, _label(each), *each.nodes]
    return " ".join(names).casefold()


def _well(cluster: ClusterAssessment, words: list[str], namespace: str) -> list[str]:
    """A workload's name begins those of its pods."""
    part = words[-1].rpartition("/")[2]
    pods = [
        pod for node in cluster.by_name.values() for pod in node.pods or () if part in pod.name or part == pod.namespace
    ]
    found = {pod.workload: pod for pod in pods if namespace in ("", pod.namespace)}
    texts = {str(workload): f"{workload} {workload.namespace}/{part}".casefold() for workload in found}
    return sorted([name for name, text in texts.items() if all(word in text for word in words)])


def with_fix(troubles: list[Trouble], fix_for: FixFor) -> Row:
    lead = next((each for each in troubles if each.problem != Problem.LOST_PODS), None)
    if lead is None:
        return Row(troubles, bystander_fix(troubles[0]))
    fix = fix_for(lead.cause, lead.resource, lead.at_limit)
    return Row(troubles, fix_words(fix), fix_command(fix))


def _says_no_more(trouble: Trouble, lead: Trouble) -> bool:
    return not trouble.kills and trouble.cause.container == lead.cause.container and {*trouble.nodes} <= {*lead.nodes}


def _label(trouble: Trouble) -> str:
    return PROBLEM_WORDS[trouble.problem]


def _tone(trouble: Trouble) -> Tone:
    if trouble.problem in _MILD or not trouble.ongoing:
        return "info"
    return "danger" if trouble.problem == Problem.SHORTAGE else "warning"


def _row_data(row: Row) -> Data:
    lead = row.troubles[0]
    return {
        "name": str(lead.workload),
        "namespace": lead.workload.namespace,
        "team": lead.cause.team or None,
        "fix": row.fix,
        "command": row.command or None,
        "troubles": [
            {
                "problem": each.problem,
                "ongoing": each.ongoing,
                "resource": each.resource or None,
                "container": each.cause.container or None,
                "nodes": each.nodes,
                "pods": each.pods,
                "use": each.use,
                "limit": each.limit,
                "secondsLeft": None if each.time_left is None else round(each.time_left),
                "kills": each.kills,
                "verdict": each.at_limit,
                "cause": each.culprit and cause_data(each.culprit),
            }
            for each in row.troubles
        ],
    }
