"""The reserve differs from the platform's formula or the user's policy."""

from kube_headroom.assessment.reserve import Reserve
from kube_headroom.checks.wording import drift_in_words
from kube_headroom.model.finding import Finding

NAME = "profile_drift"


def check(reserve: Reserve) -> Finding | None:
    comparison, expectation = reserve.profile.comparison, reserve.expectation
    if comparison is None or not comparison.drifted:
        return None
    too_little = min(comparison.drifted.values()) < 0
    return Finding(
        NAME,
        "warning" if too_little or expectation.from_user else "info",
        f"Holds back {drift_in_words(reserve.node, comparison)} than profile {expectation.profile} says.",
        "Correct kubeReserved, systemReserved or evictionHard and restart the kubelet; after a resize, reboot or "
        "replace the node. If it is meant, put it in a policy: `kube-headroom adopt` writes one.",
    )
