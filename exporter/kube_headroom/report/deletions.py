"""Deletions that do not finish, in plain text. Each line is safe to print, but still needs escaping for markup."""

from collections.abc import Iterator
from itertools import islice

from kube_headroom.assessment.deletions.owners import Link, state_in_words, stuck_owners
from kube_headroom.assessment.deletions.pods import Deletions, what_holds
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.facts.pod import Pod
from kube_headroom.text import printable
from kube_headroom.units.age import format_age
from kube_headroom.units.resources import format_amount, format_bytes

MAX_PODS = 10
MAX_LINES_AN_OWNER = 40


def deletion_lines(deletions: Deletions | None) -> list[str]:
    """A node's overdue and finished pods. Empty if it has none."""
    return [printable(line) for line in _node_lines(deletions)] if deletions else []


def owner_lines(cluster: ClusterFacts) -> list[str]:
    """Each stuck owner, and indented under it the chain down to what blocks it. Empty if there is none."""
    stuck = stuck_owners(cluster)
    if stuck is None:
        held = sum(bool(each.held_by) for each in (cluster.owners or {}).values())
        return [f"Owners being deleted: {held}. The input gives no time, so their age is unknown."] if held else []
    lines = [line for top in stuck.tops() for line in islice(_chain_lines(top, cluster), MAX_LINES_AN_OWNER)]
    if stuck.count > len(stuck.named):
        lines.append(f"Only the oldest {len(stuck.named)} of {stuck.count} stuck owners are shown.")
    return [printable(line) for line in lines]


def _node_lines(deletions: Deletions) -> Iterator[str]:
    if deletions.overdue:
        yield f"Pods past their deletion deadline: {len(deletions.overdue)}"
    for each in deletions.overdue[:MAX_PODS]:
        pod = each.pod
        yield f"  {pod.title}: {format_age(each.age)} overdue, {what_holds(pod, deletions.node_ready)}"
    if len(deletions.overdue) > MAX_PODS:
        yield f"  and {len(deletions.overdue) - MAX_PODS} more"
    if deletions.requests:
        amounts = (f"{name} {format_amount(name, value)}" for name, value in deletions.requests.items())
        yield f"They still request: {', '.join(amounts)}"
    if deletions.working_set:
        yield f"Their working set: {format_bytes(deletions.working_set)}"
    if deletions.finished_pods:
        yield f"Finished pods: {deletions.finished_pods}; their dead containers: {deletions.finished_containers}"


def _chain_lines(link: Link, cluster: ClusterFacts, above: tuple[str, ...] = ()) -> Iterator[str]:
    item, indent = link.item, "  " * len(above)
    opening = f"{indent}waits for {link.title}" if above else link.title
    if item.uid in above:
        yield f"{opening}, which closes a loop of owner references"
        return
    place = f" on {item.node}" if isinstance(item, Pod) and item.node else ""
    yield f"{opening}{place}: {state_in_words(link, cluster)}"
    for blocker in link.blockers:
        yield from _chain_lines(blocker, cluster, (*above, item.uid))
    if link.blocker_count > len(link.blockers):
        yield f"{indent}  waits for {link.blocker_count - len(link.blockers)} more"
