"""Metrics that rest on a node's pods."""

from kube_headroom.metrics.metric import Metric, MetricGroup, by_resource

LOAD = MetricGroup(
    title="Requests and limits",
    part=lambda assessment: assessment.load,
    metrics=(
        Metric(
            "headroom_node_requests",
            "What the node's pods request, as the scheduler counts it. For the resource pods, their number.",
            ("resource", "unit"),
            lambda load: by_resource(load.requests),
        ),
        Metric(
            "headroom_node_limits",
            "The sum of the pods' limits. A container without a limit adds 0, so this is no ceiling.",
            ("resource", "unit"),
            lambda load: by_resource(load.limits),
        ),
    ),
)

VICTIM = MetricGroup(
    title="Next victim",
    part=lambda assessment: assessment.next_victim,
    metrics=(
        Metric(
            "headroom_node_next_eviction_info",
            "The pod that the kubelet would evict first, for the resource that is nearest. A job that does not honour "
            "labels renames the first two, so prefer victim, which is NAMESPACE/NAME.",
            ("namespace", "pod", "victim"),
            lambda pod: [((pod.namespace, pod.name, pod.title), 1)],
        ),
    ),
)
