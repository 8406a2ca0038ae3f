"""A resource is nearly gone, or is going fast."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.checks.outlook_findings import outlook_finding

NAME = "near_eviction"


def check(assessment: Assessment) -> Finding | None:
    outlooks = assessment.outlooks.values()
    return outlook_finding(NAME, [each for each in outlooks if (each.assumed if each.met else each.near)])
