"""The Node Tuning Operator has been told to leave nodes alone."""

from collections.abc import Iterator

from kube_headroom.assessment.finding import Finding
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.facts.tuning.tuned import DEFAULT_TUNED

NAME = "tuned_unmanaged"


def check(cluster: ClusterFacts) -> Iterator[Finding]:
    if cluster.tuned and not cluster.tuned.managed:
        state = cluster.tuned.management_state
        effect = "no node is tuned" if state == "Removed" else "changes to Tuned objects and labels reach no node"
        yield Finding(
            NAME,
            "warning",
            f"The Node Tuning Operator's managementState is {state}, so {effect}.",
            f"Set spec.managementState of the Tuned named {DEFAULT_TUNED} to Managed.",
            subject=f"Tuned/{DEFAULT_TUNED}",
        )
