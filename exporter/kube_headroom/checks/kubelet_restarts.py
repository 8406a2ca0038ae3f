"""The kubelet keeps starting again, while its Node may still read as ready."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.incidents.recent import RECENT_SECONDS
from kube_headroom.assessment.node import Assessment
from kube_headroom.units.age import format_age

NAME = "kubelet_restarts"
MOST_STARTS = 3  # setting up a node can take so many


def check(assessment: Assessment) -> Finding | None:
    ages = [age for age in assessment.facts.kubelet_starts if age < RECENT_SECONDS]
    if len(ages) <= MOST_STARTS:
        return None
    message = (
        f"The kubelet started {len(ages)} times in {format_age(max(ages) - min(ages))}. It evicts nothing while down."
    )
    return Finding(NAME, "warning", message, "Read why it exits in its log, with `journalctl -u kubelet` on the node.")
