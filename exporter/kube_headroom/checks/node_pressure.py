"""The Node itself reports pressure."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.facts.threshold import CONDITION_OF
from kube_headroom.text import listed

NAME = "node_pressure"


def check(assessment: Assessment) -> Finding | None:
    conditions = assessment.node.pressures
    if not conditions:
        return None
    message = f"The Node reports {listed(conditions)}, so its kubelet is evicting pods or did so in the last minutes."
    outlooks = [each for each in assessment.outlooks.values() if CONDITION_OF[each.resource] in conditions]
    if not outlooks:
        fix = "Run `kube-headroom explain NODE` against the cluster to see what is short and who uses it."
    elif any(each.met or each.near or (each.cause and each.cause.sure) for each in outlooks):
        fix = "Free what is short. The node takes pods again once evictionPressureTransitionPeriod has passed."
    else:
        fix = "Enough is free again. The node takes pods once evictionPressureTransitionPeriod has passed."
    return Finding(NAME, "warning", message, fix)
