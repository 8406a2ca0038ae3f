"""The text exposition of a whole audit."""

from kube_headroom.assessment.deletions.owners import stuck_owners
from kube_headroom.audit import Audit
from kube_headroom.checks.registry import cluster_findings
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.metrics.catalog import CLUSTER_FINDING
from kube_headroom.metrics.deletions import OWNERS
from kube_headroom.metrics.incidents import render_incidents
from kube_headroom.metrics.store import Store


def render_cluster(cluster: ClusterFacts) -> bytes:
    """The series that belong to no node."""
    stuck = stuck_owners(cluster)
    owners = b"".join(metric.header + metric.render(stuck) for metric in OWNERS)
    return CLUSTER_FINDING.header + CLUSTER_FINDING.render(cluster_findings(cluster)) + owners


def render_audit(audit: Audit) -> bytes:
    store = Store()
    for assessment in audit.assessments.values():
        store.put(assessment)
    now = audit.cluster.now or 0
    return b"".join([*store.chunks(), render_cluster(audit.cluster), render_incidents(audit.incidents, now)])
