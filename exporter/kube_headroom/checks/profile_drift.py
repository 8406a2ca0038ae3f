"""The reserve differs from the platform's formula or the user's policy."""

from kube_headroom.assessment.reserve import Reserve
from kube_headroom.checks.wording import drift_in_words
from kube_headroom.model.finding import Finding
from kube_headroom.model.resources import format_amount

NAME = "profile_drift"


def check(reserve: Reserve) -> Finding | None:
    comparison, expectation = reserve.profile.comparison, reserve.expectation
    if comparison is None or not (comparison.drifted or reserve.profile.between):
        return None
    sentences = [_in_between(reserve, resource) for resource in reserve.profile.between]
    if comparison.drifted:
        sentences.insert(
            0, f"Holds back {drift_in_words(reserve.node, comparison)} than profile {expectation.profile} says."
        )
    return Finding(
        NAME,
        "warning" if reserve.profile.too_little or expectation.from_user else "info",
        " ".join(sentences),
        "Correct kubeReserved, systemReserved or evictionHard and restart the kubelet; after a resize, reboot or "
        "replace the node. If it is meant, put it in a policy: `kube-headroom adopt` writes one.",
    )


def _in_between(reserve: Reserve, resource: str) -> str:
    held = reserve.node.capacity[resource] - reserve.node.allocatable[resource]
    actual, least, most = (format_amount(resource, each) for each in (held, *reserve.profile.between[resource]))
    return (
        f"Follows no variant of profile {reserve.expectation.profile} as a whole: it holds back {actual} of "
        f"{resource}, where they hold back from {least} to {most}."
    )
