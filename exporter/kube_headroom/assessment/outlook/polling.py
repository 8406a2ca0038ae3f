"""Which nodes are worth a closer look."""

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.outlook import NEAR_SECONDS
from kube_headroom.history.history import NodeHistory

_LAST_SECONDS = 60
_LEAST_RISE = 0.01  # of the capacity


def polling_urgency(assessment: Assessment, history: NodeHistory | None) -> float | None:
    """Lower is more urgent, and None is not at all. Any sharp rise counts, so that a leak is confirmed sooner."""
    if history is None:
        return None
    seconds: list[float] = [NEAR_SECONDS] if history.shortages else []
    for outlook in assessment.outlooks.values():
        if outlook.time_left is not None:
            seconds.append(outlook.time_left)
        elif outlook.near:
            seconds.append(NEAR_SECONDS * (2 - min(outlook.ratio, 1)))
        if total := history.usage.total(outlook.signal):
            rise = total.latest - total.at(total.times[-1] - _LAST_SECONDS)
            if rise >= _LEAST_RISE * outlook.capacity:
                seconds.append(max(0, outlook.left) / rise * _LAST_SECONDS)
    return min((each for each in seconds if each < 2 * NEAR_SECONDS), default=None)
