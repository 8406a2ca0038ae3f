"""In the last hour a pod was evicted, refused, or killed because the node ran out, or the node froze."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.checks.incident_findings import incident_finding
from kube_headroom.history.incidents import HARM

NAME = "recent_incident"


def check(assessment: Assessment) -> Finding | None:
    return incident_finding(NAME, "warning", assessment, HARM)
