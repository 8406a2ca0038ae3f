"""Runs the checks."""

from kube_headroom.assessment.node import Assessment
from kube_headroom.model.facts import ClusterFacts
from kube_headroom.model.finding import Finding

NAMES: frozenset[str] = frozenset()


def node_findings(assessment: Assessment, previous: Assessment | None = None) -> tuple[Finding, ...]:
    """`previous` lets checks whose input is the same object as before keep their result."""
    return ()


def cluster_findings(cluster: ClusterFacts) -> tuple[Finding, ...]:
    return ()
