"""Metrics of a node's shortages and lasting levels, which the alerts on running out read."""

from kube_headroom.assessment.node import Assessment
from kube_headroom.history.shortage import Shortage
from kube_headroom.metrics.metric import Metric, MetricGroup
from kube_headroom.wording.shortages import shortage_details, shortage_summary

_LABELS = ("resource", "workload", "workload_namespace", "workload_team", "system_part")
_Told = list[tuple[tuple[str, ...], Shortage, tuple[str, ...]]]  # each shortage between its labels and its words


def _labels(shortage: Shortage) -> tuple[str, ...]:
    cause = shortage.cause
    if cause and cause.workload:
        return shortage.resource, str(cause.workload), cause.workload.namespace, cause.team, ""
    return shortage.resource, "", "", "", cause.part if cause else ""


def _told(assessment: Assessment) -> _Told | None:
    if not assessment.shortages:
        return None
    told: _Told = []
    for each in assessment.shortages:
        details = shortage_details(each, assessment.outlooks.get(each.resource))
        told.append((_labels(each), each, (each.stage.value, shortage_summary(each, assessment.node.name), details)))
    return told


SHORTAGES = MetricGroup(
    title="Shortages",
    part=_told,
    metrics=(
        Metric(
            "headroom_shortage_opened_timestamp_seconds",
            "Present while the node runs short of the resource through one cause: a workload, a part of the system, "
            "or neither if it is not known.",
            _LABELS,
            lambda told: [(labels, int(each.opened)) for labels, each, _ in told],
        ),
        Metric(
            "headroom_shortage_least_time_left_seconds",
            "The least time until pods are killed that was foreseen during the shortage, allowing for the swings of "
            "other pods. It only falls.",
            _LABELS,
            lambda told: [(labels, each.least_time_left) for labels, each, _ in told],
        ),
        Metric(
            "headroom_shortage_info",
            "The shortage's present stage, and the words of its alerts.",
            (*_LABELS, "stage", "summary", "details"),
            lambda told: [((*labels, *words), 1) for labels, _, words in told],
        ),
    ),
)

LEVELS = MetricGroup(
    title="Shortages",
    part=lambda assessment: assessment.levels or None,
    metrics=(
        Metric(
            "headroom_node_held_used_ratio",
            "The highest used ratio that lasted for 5 minutes in the last 3 to 4 hours, or since use clearly fell. "
            "Absent below 0.5, and if the pods' limits fit.",
            ("resource",),
            lambda levels: [((resource,), held) for resource, held in levels.items()],
        ),
    ),
)
