"""Whether a container leaks. It is judged by its floor, which bursts and a heap's sawtooth do not move."""

from itertools import accumulate

from kube_headroom.assessment.trend import PAUSED_BELOW, SHORTEST_PAUSE_SECONDS, Trend, find_trend, from_its_start
from kube_headroom.history.series import Series

ALIKE = 2  # paces within this factor are those of the same leak


def floor_of(series: Series) -> Series:
    """At each time, the level below which it has not fallen since. The peaks are kept."""
    lows = list(accumulate(reversed(series.values), min))[::-1]
    floor = Series(series.resolution)
    floor.merge([(time, low, high) for (time, _, high), low in zip(series.points, lows, strict=True)], 0)
    return floor


def are_alike(pace: float, other: float) -> bool:
    return other / ALIKE <= pace <= other * ALIKE


def new_leak(
    series: Series, room: float, least: float, *, peaks_from: float, former_peak: float, known_pace: float
) -> Trend | None:
    """`known_pace` is that of a replica or of an earlier run. A rise like it needs half the evidence."""
    if series.latest - min(series.values) < least / 2 or series.latest < max(series.since(peaks_from)[1:], default=0):
        return None  # as for nearly all, at no cost
    floor = floor_of(series)
    trend = find_trend(floor, room, least, peaks_from=peaks_from, former_peak=former_peak)
    if trend is None and known_pace:
        trend = find_trend(floor, room, least / 2, known=True, peaks_from=peaks_from, former_peak=former_peak)
        if trend and not are_alike(trend.per_second, known_pace):
            return None
    return trend and from_its_start(floor, trend)


def continued_leak(series: Series, since: float) -> Trend | None:
    """It is over once the later half of its time has added little. So a pause, or a quiet night, does not end it."""
    floor, now = floor_of(series), series.times[-1]
    since = max(since, series.times[0])
    recent = max((now - since) / 2, SHORTEST_PAUSE_SECONDS)
    amount, lately = floor.growth(since), floor.growth(now - recent)
    return Trend(since, amount, lately / recent) if lately > amount / 2 * PAUSED_BELOW else None
