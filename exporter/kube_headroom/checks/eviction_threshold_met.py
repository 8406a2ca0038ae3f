"""One of the kubelet's own eviction thresholds is met now."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.checks.outlook_findings import outlook_finding

NAME = "eviction_threshold_met"


def check(assessment: Assessment) -> Finding | None:
    return outlook_finding(NAME, [each for each in assessment.outlooks.values() if each.met and not each.assumed])
