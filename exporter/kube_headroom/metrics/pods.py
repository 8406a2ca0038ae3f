"""Metrics that rest on a node's pods."""

from kube_headroom.metrics.metric import Metric, MetricGroup, by_resource

LOAD = MetricGroup(
    title="Allocatable, drift and requests",
    part=lambda assessment: assessment.load,
    metrics=(
        Metric(
            "headroom_node_requests",
            "What the node's pods request. For the resource pods, their number.",
            ("resource", "unit"),
            lambda load: by_resource(load.requests),
        ),
        Metric(
            "headroom_node_limits",
            "The sum of the pods' limits. A container without one adds 0.",
            ("resource", "unit"),
            lambda load: by_resource(load.limits),
        ),
    ),
)

VICTIM = MetricGroup(
    title="Eviction",
    part=lambda assessment: assessment.next_victim,
    metrics=(
        Metric(
            "headroom_node_next_eviction_info",
            "The pod that goes first for the nearest resource. Prefer the label victim, which no scrape job renames.",
            ("namespace", "pod", "victim"),
            lambda pod: [((pod.namespace, pod.name, pod.title), 1)],
        ),
    ),
)
