"""Metrics of the workloads that leak or are killed at their own limit. Others have no series."""

from collections.abc import Iterable

from kube_headroom.assessment.workloads.fix import AtLimit
from kube_headroom.assessment.workloads.troubles import Problem, Trouble
from kube_headroom.metrics.metric import Metric

MOST_SERIES = 500
_LABELS = ("workload", "workload_namespace", "workload_team", "workload_container")


def _of(troubles: Iterable[Trouble], *problems: Problem) -> list[tuple[tuple[str, ...], Trouble]]:
    chosen = [each for each in troubles if each.problem in problems and each.ongoing][:MOST_SERIES]
    return [
        ((str(each.workload), each.workload.namespace, each.cause.team, each.cause.container), each) for each in chosen
    ]


WORKLOADS: tuple[Metric[list[Trouble]], ...] = (
    Metric(
        "headroom_workload_leak_time_left_seconds",
        "Until the leak's worst replica meets its bound: the node's threshold, or its own limit. It is 0 after the "
        f"node has killed that pod. At most {MOST_SERIES} are served.",
        (*_LABELS, "bound"),
        lambda troubles: [
            ((*labels, "limit" if each.limit else "node"), round(each.time_left or 0))
            for labels, each in _of(troubles, Problem.LEAKING, Problem.LEAKING_TO_LIMIT)
        ],
    ),
    Metric(
        "headroom_workload_recent_oom_kills",
        f"Kills at the container's own limit in the last day, while they go on. The verdict is {', '.join(AtLimit)}. "
        f"At most {MOST_SERIES} are served.",
        (*_LABELS, "verdict"),
        lambda troubles: [
            ((*labels, (each.at_limit or AtLimit.UNKNOWN).value), each.kills)
            for labels, each in _of(troubles, Problem.OOM_KILLED)
        ],
    ),
)


def render_workloads(troubles: list[Trouble], shard: int) -> bytes:
    return b"".join(metric.header + metric.render(troubles, f'shard="{shard}"') for metric in WORKLOADS)
