"""Metrics of what has happened on a node."""

from collections.abc import Iterator

from kube_headroom.assessment.incidents.incident import ALERTING_SECONDS, CAUSES, Incidents, Kind
from kube_headroom.metrics.metric import Metric, MetricGroup, Sample, single
from kube_headroom.wording.causes import cause_name


def _newest(incidents: Incidents) -> Iterator[Sample]:
    for (kind, resource), each in {(each.kind, each.resource): each for each in reversed(incidents.recent)}.items():
        names = (cause_name(each.cause) if each.cause else "", each.pod.title if each.pod else "")
        yield (kind.value, resource, *names), int(each.time or 0)


def _gc_failures(incidents: Incidents) -> Iterator[Sample]:
    yield ("image",), incidents.count(Kind.IMAGE_GC) or None
    yield ("container",), incidents.count(Kind.CONTAINER_GC) or None


INCIDENTS = MetricGroup(
    title="Incidents",
    part=lambda assessment: assessment.incidents,
    metrics=(
        Metric(
            "headroom_node_evicted_pods_total",
            f"Evicted pods, by cause: {', '.join(CAUSES)}. Inodes count as disk.",
            ("cause",),
            lambda incidents: [((cause,), count) for cause, count in (incidents.evictions or {}).items()],
        ),
        Metric(
            "headroom_node_oom_kills_total",
            "OOM kills, by scope: node, container or unknown. The last is absent at 0.",
            ("scope",),
            lambda incidents: [((scope,), count) for scope, count in (incidents.oom_kills or {}).items()],
        ),
        Metric(
            "headroom_node_refused_pods_total",
            "Pods that the kubelet did not admit. Absent at 0.",
            (),
            lambda incidents: single(incidents.count(Kind.REFUSAL) + incidents.count(Kind.DISPLACEMENT) or None),
        ),
        Metric(
            "headroom_node_gc_failures_total",
            "Passes of image or container GC that failed or fell short. Absent at 0.",
            ("collector",),
            _gc_failures,
        ),
        Metric(
            "headroom_node_recent_incidents",
            f"Incidents noticed in the last {ALERTING_SECONDS // 60} minutes, if any, by kind: {', '.join(Kind)}.",
            ("kind", "resource"),
            lambda incidents: [((kind.value, name), count) for (kind, name), count in incidents.just_noticed.items()],
        ),
        Metric(
            "headroom_node_incident_timestamp_seconds",
            "The time of the newest incident of its kind, kept for an hour.",
            ("kind", "resource", "cause", "victim"),
            _newest,
        ),
    ),
)
