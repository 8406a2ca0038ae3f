"""Whether a series is really growing towards a bound, such as a node's threshold or a container's limit.

Each rule keeps one kind of harmless growth from passing for a leak. docs/forecasts.md says how they do together.
"""

from itertools import pairwise

from msgspec import Struct

from kube_headroom.history.series import Series

SHORTEST_SECONDS = 80  # five readings of a kubelet; a process that starts takes its memory in less
FURTHEST_AHEAD = 2.2  # a rise is trusted to go on for so many times as much again; more would make tickets of noise
LEAST_IN_EACH_QUARTER = 0.1  # of the rise; a step has all of it in one
LONGEST_GAP_SHARE = 0.6  # of the rise's time; across a longer gap in the readings, a step looks like even growth
SEEN_AFTER_GAP_SECONDS = 20
# Growth has stopped when it pauses for longer than it did before, within these bounds.
SHORTEST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 75, 900
UNEVEN_FROM = 1.5  # times as much in one quarter of a rise as in another
PAUSED_BELOW = 0.25  # of its pace


class Trend(Struct, frozen=True, gc=False):
    since: float
    amount: float
    per_second: float  # at present


def find_trend(
    series: Series, room: float, least: float, *, known: bool = False, peaks_from: float = 0, former_peak: float = 0
) -> Trend | None:
    """The shortest steady rise that is set to use up `room`.

    `least` is the smallest rise that is more than noise, and the margin by which it must clear earlier peaks: those
    since `peaks_from`, and `former_peak`. A trend that is `known` needs half the rise, so that it does not come and go.
    """
    now, latest = series.times[-1], series.latest
    needed = max(least, room / FURTHEST_AHEAD)
    if known:
        needed /= 2
    if latest - min(series.values) < needed:
        return None
    for start, value in zip(reversed(series.times), reversed(series.values), strict=True):
        amount, seconds = latest - value, now - start
        if amount < -least / 3:  # it has come down from there, so no rise reaches further back
            break
        if amount < needed or seconds < SHORTEST_SECONDS:
            continue
        peak = max(former_peak, series.peak(peaks_from, start))
        if (
            is_new(latest, peak, least, room)
            and is_steady(series, start)
            and was_watched(series, start)
            and keeps_its_pace(series, start, room)
        ):
            # The first quarter is left out of the pace, since the rise may have begun within it.
            trend = Trend(start, amount, series.growth(now - seconds * 0.75) / (seconds * 0.75))
            return None if has_stopped(series, from_its_start(series, trend)) else trend
    return None


def is_new(latest: float, peak: float, margin: float, room: float) -> bool:
    """Use that was this high before is only coming round again, unless that peak would no longer fit."""
    return latest >= peak + margin or peak >= latest + room


def is_steady(series: Series, start: float) -> bool:
    """It rose in each quarter of the time, so it is not a single step."""
    quarters = _at_each_quarter(series, start)
    least = (quarters[-1] - quarters[0]) * LEAST_IN_EACH_QUARTER
    return all(after - before >= least > 0 for before, after in pairwise(quarters))


def is_uneven(series: Series, start: float) -> bool:
    """A heap grows in bursts that come ever more slowly, so its present pace gives only the least time left."""
    rises = [high - low for low, high in pairwise(_at_each_quarter(series, start))]
    return max(rises) > UNEVEN_FROM * min(rises)


def _at_each_quarter(series: Series, start: float) -> list[float]:
    seconds = series.times[-1] - start
    return [series.at(start + seconds * index / 4) for index in range(5)]


def was_watched(series: Series, start: float) -> bool:
    """If most of the time is one gap in the readings, the rise must be seen to go on after it."""
    now = series.times[-1]
    gap, end = max((after - before, after) for before, after in pairwise(series.times) if after > start)
    if gap <= (now - start) * LONGEST_GAP_SHARE:
        return True
    per_second = series.growth(start) / (now - start)
    return now - end >= SEEN_AFTER_GAP_SECONDS and series.growth(end) >= per_second * (now - end) / 2


def keeps_its_pace(series: Series, start: float, room: float) -> bool:
    """A warm-up slows by the same factor in equal times, so what is still to come is a geometric series."""
    seconds = series.times[-1] - start
    first, middle = series.at(start + seconds / 4), series.at(start + seconds * 5 / 8)
    earlier, later = middle - first, series.latest - middle
    return later >= earlier or later * later / (earlier - later) >= room


def has_stopped(series: Series, trend: Trend, lag: float = 0) -> bool:
    """Someone who has stopped the cause must soon see that it worked, but a leak in bursts only pauses."""
    seconds = patience(series, trend) + lag
    return series.growth(series.times[-1] - seconds) < trend.per_second * seconds * PAUSED_BELOW


def patience(series: Series, trend: Trend) -> float:
    """Twice the longest pause after which the rise went on. The calm before it began is no pause."""
    longest, paused, began = 0.0, 0.0, False
    for (before, low), (after, high) in pairwise(zip(series.times, series.values, strict=True)):
        if after <= trend.since:
            continue
        if high - low < trend.per_second * (after - before) * PAUSED_BELOW:
            paused += after - before
        else:
            longest, paused, began = max(longest, paused) if began else 0, 0, True
    return min(max(SHORTEST_PAUSE_SECONDS, 2 * longest), LONGEST_PAUSE_SECONDS)


def from_its_start(series: Series, trend: Trend) -> Trend:
    """The shortest rise gives the present pace, but people want to know for how long it has gone on."""
    since = trend.since
    for earlier in reversed([time for time in series.times if time < trend.since]):
        if series.at(since) - series.at(earlier) < (since - earlier) * trend.per_second / 2:
            break
        since = earlier
    return Trend(since, series.latest - series.at(since), trend.per_second)
