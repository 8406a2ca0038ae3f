"""In the last hour a pod was killed at its own limit, or nothing shows that the node was at fault."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.checks.incident_findings import incident_finding
from kube_headroom.history.incidents import WORKLOADS_OWN

NAME = "own_limit_kill"


def check(assessment: Assessment) -> Finding | None:
    return incident_finding(NAME, "info", assessment, WORKLOADS_OWN)
