"""The Node's allocatable is not what its running kubelet's settings give."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.checks.drift_text import drift_in_words
from kube_headroom.text import listed
from kube_headroom.units.resources import PODS

NAME = "config_drift"


def check(reserve: Reserve) -> Finding | None:
    comparison, node = reserve.bases.get("config"), reserve.node
    if comparison is None or not comparison.drifted:
        return None
    parts = []
    if amounts := drift_in_words(node, comparison):
        parts.append(f"holds back {amounts}")
    if PODS in comparison.drifted:
        parts.append(f"accepts {node.allocatable[PODS]} pods instead of {comparison.expected[PODS]}")
    return Finding(
        NAME,
        "warning",
        f"Against its own kubelet's settings, the Node {listed(parts)}.",
        "Check that the kubelet still posts its status and that nothing else writes status.allocatable. "
        "Restarting the kubelet publishes it anew.",
    )
