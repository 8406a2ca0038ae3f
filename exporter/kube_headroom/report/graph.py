"""A resource's recent past against its eviction line, with the forecast."""

from msgspec import Struct

from kube_headroom.assessment.outlook.outlook import NEAR_SECONDS, Outlook
from kube_headroom.history.usage import UsageHistory
from kube_headroom.units.age import format_age
from kube_headroom.wording.figures import RESOURCE_WORDS, percent

PAST_SECONDS = 1800
LEAST_RANGE = 0.1  # so that noise just under the line does not look like a climb

Point = tuple[float, float]  # in percent of the drawing, from its top left corner


class Graph(Struct, frozen=True, kw_only=True):
    title: str
    past: list[Point]
    forecast: Point | None
    line: float
    line_label: str
    floor_label: str
    start_label: str
    end_label: str


def outlook_graph(outlook: Outlook, history: UsageHistory | None) -> Graph | None:
    """In the unit of `Outlook.ratio`. Only changes are taken from the track, which leaves a disk's images out."""
    track = history.total(outlook.signal) if history else None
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
    top = floor + (max(1, *ratios) - floor) * 1.04

    def place(time: float, ratio: float) -> Point:
        return round(100 * (time - times[0]) / (behind + ahead), 2), round(100 * (top - ratio) / (top - floor), 2)

    return Graph(
        title=f"{percent(outlook.ratio)} of usable {RESOURCE_WORDS[outlook.resource]}",
        past=list(map(place, times, ratios)),
        forecast=place(now + ahead, outlook.ratio + ahead * growth / limit) if ahead else None,
        line=place(now, 1)[1],
        line_label="100%: " + ("none left" if outlook.mode == "none" else "eviction"),
        floor_label=f"{floor:.0%}",
        start_label=f"{format_age(behind + outlook.age)} ago",
        end_label=f"in {format_age(ahead)}" if ahead else f"{format_age(outlook.age)} ago" if outlook.age else "now",
    )
