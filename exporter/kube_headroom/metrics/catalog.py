"""All metrics of nodes and of the cluster, in the order in which they are served."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.metrics.deletions import DELETIONS
from kube_headroom.metrics.garbage_collection import GC_SETTINGS, IMAGE_GC, UNUSED_IMAGES
from kube_headroom.metrics.incidents import INCIDENTS
from kube_headroom.metrics.metric import Metric, MetricGroup
from kube_headroom.metrics.outlook import OUTLOOK, STATE, URGENCY
from kube_headroom.metrics.pods import LOAD, VICTIM
from kube_headroom.metrics.pressure import EVICTION, USAGE
from kube_headroom.metrics.reserve import IDENTITY, NODE, RESERVE
from kube_headroom.metrics.shortages import LEVELS, SHORTAGES
from kube_headroom.metrics.tuning import TUNING

FINDINGS = MetricGroup(
    title="Findings and faults",
    part=lambda assessment: assessment.findings,
    needs_node_watch=True,
    metrics=(
        Metric(
            "headroom_node_finding",
            "1 while a check holds.",
            ("check", "severity"),
            lambda findings: [(labels, 1) for labels in sorted({(each.check, each.severity) for each in findings})],
        ),
    ),
)

KUBELET = MetricGroup(
    title="Findings and faults",
    part=lambda assessment: assessment.endpoints,
    metrics=(
        Metric(
            "headroom_node_kubelet_up",
            "1 if the last read of the kubelet's summary or configz worked.",
            ("kubelet_endpoint",),
            lambda endpoints: [((name,), 0 if fault else 1) for name, fault in endpoints.items()],
        ),
        Metric(
            "headroom_node_kubelet_error_info",
            "1 while an endpoint cannot be read.",
            ("kubelet_endpoint", "reason"),
            lambda endpoints: [((name, fault.reason), 1) for name, fault in endpoints.items() if fault],
        ),
    ),
)

NODE_GROUPS = (
    *(IDENTITY, NODE, STATE, URGENCY, OUTLOOK, SHORTAGES, LEVELS, RESERVE, LOAD, USAGE, EVICTION, VICTIM, INCIDENTS),
    *(GC_SETTINGS, IMAGE_GC, UNUSED_IMAGES, FINDINGS, KUBELET, TUNING, DELETIONS),
)

CLUSTER_FINDING: Metric[tuple[Finding, ...]] = Metric(
    "headroom_cluster_finding",
    "1 while a check holds for an object that is not a node.",
    ("check", "severity", "object"),
    lambda findings: [
        (labels, 1) for labels in sorted({(each.check, each.severity, each.subject) for each in findings})
    ],
)
