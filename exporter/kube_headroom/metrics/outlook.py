"""Metrics of a node's state and outlook."""

from collections.abc import Iterator

from msgspec import Struct

from kube_headroom.assessment.cluster import urgency
from kube_headroom.assessment.outlook.outlook import NAMED_FROM, Outlook
from kube_headroom.assessment.state import State
from kube_headroom.facts.threshold import DISK, RESOURCE_OF_CONDITION, counts_bytes
from kube_headroom.metrics.metric import Metric, MetricGroup, Sample
from kube_headroom.units.resources import MEMORY
from kube_headroom.wording.causes import cause_name, cause_pod, certainty

Outlooks = dict[str, Outlook]


class _Standing(Struct, frozen=True, gc=False):
    state: State
    pressures: tuple[str, ...]


def _used(outlooks: Outlooks) -> Iterator[Sample]:
    for resource, each in outlooks.items():
        yield (resource, "true" if each.limits_fit else "false"), round(each.ratio, 4)


def _left(outlooks: Outlooks) -> Iterator[Sample]:
    for resource, each in outlooks.items():
        if each.named:
            yield (resource, "byte" if counts_bytes(each.signal) else "integer"), each.left


def _time_left(outlooks: Outlooks) -> Iterator[Sample]:
    for resource, each in outlooks.items():
        if each.time_left is not None:
            yield (resource,), round(each.time_left)


def _growth(outlooks: Outlooks) -> Iterator[Sample]:
    for resource, each in outlooks.items():
        unit = "byte" if counts_bytes(each.signal) else "integer"
        for cause in each.causes:
            if cause.seconds:
                yield (resource, unit, cause_name(cause), cause.container, certainty(cause)), cause.amount


def _names(outlooks: Outlooks) -> Iterator[Sample]:
    for resource, each in outlooks.items():
        if each.named:
            # Pods are named only while it is urgent, since their names would make new series all day.
            cause, urgent = each.cause, each.soon or each.met
            pod, victim = (
                cause_pod(cause) if cause and urgent else "",
                each.victim.title if each.victim and urgent else "",
            )
            names = (cause_name(cause), certainty(cause), pod, victim) if cause else ("", "", "", victim)
            yield (resource, each.signal, each.mode, each.source, *names), 1


STATE = MetricGroup(
    title="State and outlook",
    part=lambda assessment: None if assessment.virtual else _Standing(assessment.state, assessment.node.pressures),
    metrics=(
        Metric(
            "headroom_node_state",
            f"1 for the node's state, which is the first of these that holds: {', '.join(State)}.",
            ("state",),
            lambda part: [((part.state.value,), 1)],
        ),
        Metric(
            "headroom_node_pressure_condition",
            "1 while the Node reports pressure on memory, disk or pids.",
            ("resource",),
            lambda part: [((RESOURCE_OF_CONDITION[condition],), 1) for condition in part.pressures],
        ),
    ),
)

URGENCY = MetricGroup(
    title="State and outlook",
    part=lambda each: None if each.virtual else ((each.nearest.resource if each.nearest else "",), urgency(each)),
    metrics=(
        Metric(
            "headroom_node_urgency",
            "The worst node has the highest value. The whole part is its state, from 0 for ok to "
            f"{len(State) - 1} for evicting. resource is the nearest one.",
            ("resource",),
            lambda sample: [sample],
        ),
    ),
)

OUTLOOK = MetricGroup(
    title="State and outlook",
    part=lambda assessment: assessment.outlooks if assessment.pressure else None,
    metrics=(
        Metric(
            "headroom_node_outlook_used_ratio",
            "Use divided by the use at the nearest threshold. limits_fit is true if the pods' limits fit below it.",
            ("resource", "limits_fit"),
            _used,
        ),
        Metric(
            "headroom_node_outlook_time_left_seconds",
            "The time until pods are killed, while there is a forecast or a threshold is met.",
            ("resource",),
            _time_left,
        ),
        Metric(
            "headroom_node_outlook_left",
            "What is left until the nearest threshold. Present with headroom_node_outlook_info.",
            ("resource", "unit"),
            _left,
        ),
        Metric(
            "headroom_node_outlook_growth",
            "By how much each cause or suspect has grown during the present rise.",
            ("resource", "unit", "cause", "cause_container", "certainty"),
            _growth,
        ),
        Metric(
            "headroom_node_outlook_info",
            "The nearest threshold and the cause, whose certainty is cause or suspect. Pods are named near the end. "
            "Present while use grows, or from a used ratio of "
            f"{NAMED_FROM[MEMORY]} ({NAMED_FROM[DISK]} on disks).",
            ("resource", "signal", "mode", "source", "cause", "certainty", "cause_pod", "victim"),
            _names,
        ),
    ),
)
