"""Deletions that do not finish."""

from collections.abc import Iterator

from kube_headroom.assessment.deletions.owners import Link, node_ready, state_in_words, stuck_owners
from kube_headroom.assessment.deletions.pods import FINALIZER_ADVICE, STUCK_AFTER_SECONDS, how_to_free, what_holds
from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.facts.pod import Pod
from kube_headroom.units.age import format_age


def overdue_pods(assessment: Assessment) -> Finding | None:
    """Deleted pods are still on a node long after their deadline."""
    deletions = assessment.deletions
    stuck = [each for each in deletions.overdue if each.age > STUCK_AFTER_SECONDS] if deletions else []
    if not stuck:
        return None
    pod, ready = stuck[0].pod, assessment.node.ready
    message = f"Pod {pod.title} is {format_age(stuck[0].age)} past its deletion deadline, {what_holds(pod, ready)}."
    if len(stuck) > 1:
        message += f" It is the oldest of {len(stuck)} that are over {format_age(STUCK_AFTER_SECONDS)} late."
    return Finding("overdue_pods", "warning", message, how_to_free(pod, ready))


def stuck_owner(cluster: ClusterFacts) -> Iterator[Finding]:
    """The garbage collector's finalizer keeps a deleted workload long after it should have gone."""
    stuck = stuck_owners(cluster, late_by=STUCK_AFTER_SECONDS)
    for top in stuck.tops() if stuck else ():
        subject = f"{top.kind}/{top.item.namespace}/{top.item.name}"
        yield Finding("stuck_owner", "warning", _message(top, cluster), _fix(top.chain()[-1], cluster), subject)


def _message(top: Link, cluster: ClusterFacts) -> str:
    *_, end = chain = top.chain()
    if end is top:
        return f"{top.title}: {state_in_words(top, cluster)}."
    path = ", which waits for ".join(link.title for link in chain[1:])
    return (
        f"{top.title} was deleted {format_age(top.age or 0)} ago and waits for {path}: {state_in_words(end, cluster)}."
    )


def _fix(end: Link, cluster: ClusterFacts) -> str:
    item = end.item
    if end.age is not None and isinstance(item, Pod):
        return how_to_free(item, node_ready(item, cluster))
    if end.age is not None and not isinstance(item, Pod) and not item.held_by:
        return FINALIZER_ADVICE
    return (
        "Check that the garbage collector in kube-controller-manager is running, "
        "and look for dependents of other kinds."
    )
