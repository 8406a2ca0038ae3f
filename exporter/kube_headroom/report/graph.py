"""The page's graphs: the recent past of a node or a container against its bound, with the forecast."""

from collections.abc import Sequence

from msgspec import Struct

from kube_headroom.assessment.outlook.outlook import NEAR_SECONDS, Outlook
from kube_headroom.assessment.workloads.troubles import Problem, Trouble
from kube_headroom.audit import Audit
from kube_headroom.units.age import format_age
from kube_headroom.units.resources import format_bytes
from kube_headroom.wording.causes import cause_pod
from kube_headroom.wording.figures import RESOURCE_WORDS, percent

PAST_SECONDS = 1800
LEAST_RANGE = 0.1  # so that noise just under the line does not look like a climb

Point = tuple[float, float]  # in percent of the drawing, from its top left corner


class Plot(Struct, frozen=True):
    past: list[Point]
    forecast: Point | None
    line: float
    start_label: str
    end_label: str


class Graph(Struct, frozen=True):
    title: str
    line_label: str
    floor_label: str
    plot: Plot


def outlook_graph(audit: Audit, node: str, outlook: Outlook) -> Graph | None:
    """In the unit of `Outlook.ratio`. Only changes are taken from the track, which leaves a disk's images out."""
    history = audit.history.nodes.get(node) if audit.history else None
    track = history.usage.total(outlook.signal) if history else None
    limit = outlook.capacity - outlook.threshold
    if track is None or len(track.times) < 2 or limit <= 0:
        return None
    now = track.times[-1]
    growth = 0 if outlook.age else outlook.growth or 0  # nothing is foretold from old figures
    until_line = (1 - outlook.ratio) * limit / growth if growth and outlook.ratio < 1 else 0
    behind = min(now - track.times[0], max(PAST_SECONDS, min(until_line, 24 * NEAR_SECONDS)))
    ahead = min(until_line, 3 * behind)
    times = [now - behind, *(time for time in track.times if time > now - behind)]
    ratios = [max(0, outlook.ratio + (track.at(time) - track.latest) / limit) for time in times]
    floor = max(0, int(min(1 - LEAST_RANGE, 1 - (1 - min(ratios)) * 1.3) * 20) / 20)
    return Graph(
        f"{percent(outlook.ratio)} of usable {RESOURCE_WORDS[outlook.resource]}",
        "100%: " + ("none left" if outlook.mode == "none" else "eviction"),
        f"{floor:.0%}",
        _plot(times, ratios, ahead, outlook.ratio + ahead * growth / limit, bound=1, floor=floor, age=outlook.age),
    )


def workload_graph(audit: Audit, trouble: Trouble) -> Graph | None:
    """The worst container's own memory against its bound, or else the node that it has made short."""
    name, cause = trouble.nodes[0], trouble.cause
    node, history = audit.assessments.get(name), audit.history.nodes.get(name) if audit.history else None
    if node is None or history is None or (outlook := node.outlooks.get(trouble.resource)) is None:
        return None
    if trouble.problem in (Problem.SHORTAGE, Problem.SUSPECT) and not trouble.kills:
        return outlook_graph(audit, name, outlook)
    uid = next((pod.summary_uid for pod in node.pods or () if pod.title == cause_pod(cause)), "")
    series = history.rises.series.get((uid, cause.container))
    if not (series and len(series.times) > 1 and (trouble.limit or trouble.problem == Problem.LEAKING)):
        return None
    bound = trouble.limit or series.latest + max(0, outlook.room)
    ahead = min(trouble.time_left or 0, 3 * (series.times[-1] - series.times[0]))
    expected = series.latest + (bound - series.latest) * ahead / (trouble.time_left or 1)
    return Graph(
        f"{format_bytes(round(series.latest))} in {cause.container or cause.pod}",
        f"{format_bytes(round(bound))}: {'its limit' if trouble.limit else 'eviction'}",
        "0",
        _plot(series.times, series.values, ahead, expected, bound=bound),
    )


def _plot(
    times: Sequence[float],
    values: Sequence[float],
    ahead: float,
    expected: float,
    *,
    bound: float,
    floor: float = 0,
    age: float = 0,
) -> Plot:
    """The value is `expected` after so many seconds `ahead`. The last of `values` is `age` seconds old."""
    behind, top = times[-1] - times[0], floor + (max(bound, *values, 1) - floor) * 1.04

    def place(time: float, value: float) -> Point:
        return round(100 * (time - times[0]) / (behind + ahead), 2), round(100 * (top - value) / (top - floor), 2)

    return Plot(
        past=list(map(place, times, values)),
        forecast=place(times[-1] + ahead, expected) if ahead else None,
        line=place(times[0], bound)[1],
        start_label=f"{format_age(behind + age)} ago",
        end_label=f"in {format_age(ahead)}" if ahead else f"{format_age(age)} ago" if age else "now",
    )
