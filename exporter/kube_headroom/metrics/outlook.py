"""Metrics of a node's state and outlook."""

from collections.abc import Iterator

from msgspec import Struct

from kube_headroom.assessment.outlook.outlook import NAMED_FROM, Outlook
from kube_headroom.assessment.state import State
from kube_headroom.facts.threshold import DISK, RESOURCE_OF_CONDITION, counts_bytes
from kube_headroom.metrics.metric import Metric, MetricGroup, Sample
from kube_headroom.units.resources import MEMORY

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


def _names(outlooks: Outlooks) -> Iterator[Sample]:
    for resource, each in outlooks.items():
        if each.named:
            cause, pod, victim = each.cause, each.cause and each.cause.pod, each.victim
            names = (cause.name if cause else "", pod.title if pod else "", victim.title if victim else "")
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

OUTLOOK = MetricGroup(
    title="State and outlook",
    part=lambda assessment: assessment.outlooks,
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
            "headroom_node_outlook_info",
            "The nearest threshold, the cause and the victim. Present while use grows, or from a used ratio of "
            f"{NAMED_FROM[MEMORY]} ({NAMED_FROM[DISK]} on disks).",
            ("resource", "signal", "mode", "source", "cause", "cause_pod", "victim"),
            _names,
        ),
    ),
)
