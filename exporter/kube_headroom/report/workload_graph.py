"""The graph beside a workload on the page."""

from kube_headroom.assessment.cluster import ClusterAssessment
from kube_headroom.assessment.workloads.troubles import Problem, Trouble
from kube_headroom.history.history import History
from kube_headroom.report.graph import Graph, outlook_graph
from kube_headroom.units.age import format_age
from kube_headroom.units.resources import format_bytes


def workload_graph(troubles: list[Trouble], cluster: ClusterAssessment, history: History) -> Graph | None:
    """The worst container's own memory against its bound, or else the node that it has made short."""
    lead = troubles[0]
    node = cluster.by_name.get(lead.nodes[0])
    if node is None or (past := history.nodes.get(lead.nodes[0])) is None:
        return None
    uid = next(
        (pod.summary_uid for pod in node.pods or () if pod.title == f"{lead.workload.namespace}/{lead.cause.pod}"), ""
    )
    series, outlook = past.rises.series.get((uid, lead.cause.container)), node.outlooks.get(lead.resource)
    if outlook and lead.problem in (Problem.SHORTAGE, Problem.SUSPECT) and not lead.kills:
        return outlook_graph(outlook, past.usage)
    if not (series and outlook and len(series.times) > 1 and (lead.limit or lead.problem == Problem.LEAKING)):
        return None
    bound, behind = lead.limit or series.latest + max(0, outlook.room), series.times[-1] - series.times[0]
    ahead, top = min(lead.time_left or 0, 3 * behind), 1.04 * max(bound, *series.values, 1)

    def place(time: float, value: float) -> tuple[float, float]:
        return round(100 * (time - series.times[0]) / (behind + ahead), 2), round(100 * (1 - value / top), 2)

    end = series.latest + (bound - series.latest) * ahead / (lead.time_left or 1)
    return Graph(
        title=f"{format_bytes(round(series.latest))} in {lead.cause.container or lead.cause.pod}",
        past=list(map(place, series.times, series.values)),
        forecast=place(series.times[-1] + ahead, end) if ahead else None,
        line=place(0, bound)[1],
        line_label=f"{format_bytes(round(bound))}: {'its limit' if lead.limit else 'eviction'}",
        floor_label="0",
        start_label=f"{format_age(behind)} ago",
        end_label=f"in {format_age(ahead)}" if ahead else "now",
    )
