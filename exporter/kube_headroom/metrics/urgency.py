"""The assessment's order of nodes as one number, since PromQL can rank by nothing else."""

import math

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.outlook import NEAR_SECONDS, Outlook
from kube_headroom.assessment.state import State
from kube_headroom.metrics.metric import Metric, MetricGroup, Sample

WEIGHT = {state: weight for weight, state in enumerate(reversed(State))}
_TIERS = 5


def _nearness(outlook: Outlook) -> float:
    """From 0 to below 1, in the order of `Outlook.urgency`."""
    unmet, far, seconds, unnamed, margin = outlook.urgency
    timed = math.isfinite(seconds)
    tier = _TIERS - 1 - [not unmet, timed, not far, not unnamed, True].index(True)
    within = NEAR_SECONDS / (NEAR_SECONDS + seconds) if timed and unmet else (1 - margin) / 2
    return (tier + min(within, 0.999)) / _TIERS


def _urgency(assessment: Assessment) -> Sample:
    weight, nearest = WEIGHT[assessment.state], assessment.nearest
    return ((nearest.resource,), round(weight + _nearness(nearest), 5)) if nearest else (("",), weight)


URGENCY = MetricGroup(
    title="State and outlook",
    part=lambda assessment: None if assessment.virtual else _urgency(assessment),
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
