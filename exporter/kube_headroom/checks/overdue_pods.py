"""Deleted pods are still on a node long after their deadline."""

from kube_headroom.assessment.deletions.pods import STUCK_AFTER_SECONDS, how_to_free, what_holds
from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.units.age import format_age

NAME = "overdue_pods"


def check(assessment: Assessment) -> Finding | None:
    deletions = assessment.deletions
    stuck = [each for each in deletions.overdue if each.age > STUCK_AFTER_SECONDS] if deletions else []
    if not stuck:
        return None
    pod, ready = stuck[0].pod, assessment.node.ready
    message = f"Pod {pod.title} is {format_age(stuck[0].age)} past its deletion deadline, {what_holds(pod, ready)}."
    if len(stuck) > 1:
        message += f" It is the oldest of {len(stuck)} that are over {format_age(STUCK_AFTER_SECONDS)} late."
    return Finding(NAME, "warning", message, how_to_free(pod, ready))
