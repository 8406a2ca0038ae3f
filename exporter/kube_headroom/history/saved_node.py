"""A node's history as it is saved. These types are part of the stored format."""

import math
from collections.abc import Iterator
from itertools import accumulate, pairwise

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.history.history import NodeHistory
from kube_headroom.history.leaks import MAX_RISES, Leak
from kube_headroom.history.series import Point, Series
from kube_headroom.history.shortage import Level, Shortage
from kube_headroom.history.sweeps import Sweep
from kube_headroom.history.users import MAX_SERIES, FormerPeak, Measures, User, Users, use_by_user

STEPS_IN_RESOLUTION = 10  # values are saved as small whole numbers, which compress well
NEWEST_SPAN_SECONDS = 32  # about one poll
# After a longer absence, nobody can say that what was going on still is. The peaks count all the same.
STILL_TRUE_SECONDS = 900


class SavedSeries(Struct, array_like=True):
    resolution: float
    deepest_fall: int
    times: list[int]  # each but the first is the difference to the one before
    values: list[int]  # likewise
    highs: list[int]  # above the value


class SavedUser(Struct, array_like=True):
    owner: str
    container: str
    use: SavedSeries
    other_than_rss: SavedSeries | None


class SavedUsers(Struct, omit_defaults=True):
    measures: Measures
    capacity: int
    users: tuple[SavedUser, ...] = ()
    former_peaks: tuple[FormerPeak, ...] = ()


class SavedNode(Struct, kw_only=True, omit_defaults=True):
    name: str
    uid: str
    boot_id: str
    totals: dict[str, SavedSeries] = {}
    users: tuple[SavedUsers, ...] = ()
    images: SavedSeries | None = None
    peaks_count_from: float = 0
    last_sweep: Sweep | None = None
    leaking: tuple[str, ...] = ()
    began: dict[str, float] = {}
    levels: dict[str, Level] = {}
    shortages: tuple[Shortage, ...] = ()
    rises: tuple[SavedUser, ...] = ()
    leaks: tuple[tuple[User, Leak], ...] = ()


def save_node(name: str, node: NodeHistory) -> SavedNode:
    """Only a node in trouble keeps every point."""
    usage = node.usage

    def saved(series: Series) -> SavedSeries:
        return save_series(series, whole=node.in_trouble)

    def saved_users(measures: Measures, users: Users) -> SavedUsers:
        others = {user: saved(series) for user, series in users.other_than_rss.items()}
        each = tuple([SavedUser(*user, saved(series), others.get(user)) for user, series in users.series.items()])
        return SavedUsers(measures, users.capacity, each, users.former_peaks)

    return SavedNode(
        name=name,
        uid=node.uid,
        boot_id=node.boot_id,
        totals={signal: saved(series) for signal, series in usage.totals.items()},
        users=tuple([saved_users(*each) for each in usage.by_measures.items()]),
        images=saved(usage.images) if usage.images else None,
        peaks_count_from=usage.peaks_count_from,
        last_sweep=node.sweeps.last,
        leaking=usage.leaking,
        began=node.began,
        levels=node.levels,
        shortages=node.shortages,
        rises=tuple([SavedUser(*user, saved(series), None) for user, series in node.rises.series.items()]),
        leaks=tuple(node.leaks.items()),
    )


def restored_node(saved: SavedNode, age: float) -> NodeHistory:
    node = NodeHistory(saved.uid, saved.boot_id)
    if age <= STILL_TRUE_SECONDS:
        node.usage.leaking, node.began = saved.leaking, saved.began
        node.levels, node.shortages = saved.levels, saved.shortages
    node.leaks = dict(saved.leaks)  # the next figures show whether they go on
    merge_node(node, saved)
    return node


def merge_node(node: NodeHistory, saved: SavedNode) -> None:
    """Adds what another process saw and this one did not. What is going on now is for this one to say."""
    usage = node.usage
    for signal, total in saved.totals.items():
        usage.totals[signal] = merged_series(usage.totals.get(signal), total)
    if saved.images:
        usage.images = merged_series(usage.images, saved.images)
    for each in saved.users:
        users = usage.by_measures.setdefault(each.measures, Users(each.capacity))
        present = use_by_user(usage.latest, each.measures) if usage.latest else None
        for user in each.users:
            key = user.owner, user.container
            if key in users.series or (len(users.series) < MAX_SERIES and (present is None or key in present)):
                users.series[key] = merged_series(users.series.get(key), user.use)
                if user.other_than_rss:
                    users.other_than_rss[key] = merged_series(users.other_than_rss.get(key), user.other_than_rss)
        for peak in sorted({*users.former_peaks, *each.former_peaks}, key=lambda peak: peak.left_at):
            users.remember(peak)
    for user in saved.rises:
        key, rises = (user.owner, user.container), node.rises.series
        if key in rises or len(rises) < MAX_RISES:
            rises[key] = merged_series(rises.get(key), user.use)
    usage.peaks_count_from = max(usage.peaks_count_from, saved.peaks_count_from)
    node.sweeps.last = node.sweeps.last or saved.last_sweep
    node.shortages = tuple([_with_earlier_kills(each, saved.shortages) for each in node.shortages])


def _with_earlier_kills(ours: Shortage, theirs: tuple[Shortage, ...]) -> Shortage:
    for other in theirs:
        same_cause = ours.cause and other.cause and ours.cause.identity == other.cause.identity
        if same_cause and other.resource == ours.resource and other.seen >= ours.opened and other.kills > ours.kills:
            return replace(ours, opened=min(ours.opened, other.opened), kills=other.kills, killed_at=other.killed_at)
    return ours


def save_series(series: Series, *, whole: bool) -> SavedSeries:
    step, points = series.resolution / STEPS_IN_RESOLUTION or 1, series.points
    times, values, highs = [0], [0], []
    for time, value, high in points if whole or len(points) < 4 else _condensed(points):
        times.append(int(time))
        values.append(round(value / step))
        highs.append(max(0, round(high / step) - values[-1]))
    fall = round(series.deepest_fall / step)
    return SavedSeries(round(series.resolution, 3), fall, _differences(times), _differences(values), highs)


def merged_series(series: Series | None, saved: SavedSeries) -> Series:
    step = saved.resolution / STEPS_IN_RESOLUTION or 1
    rows = zip(accumulate(saved.times), accumulate(saved.values), saved.highs, strict=True)
    points: list[Point] = [(time, value * step, (value + high) * step) for time, value, high in rows]
    if not points or any(seconds <= 0 for seconds in saved.times):
        raise ValueError("a series has no points, or its times are out of order")
    series = series or Series(saved.resolution)
    series.merge(points, saved.deepest_fall * step)
    return series


def _condensed(points: list[Point]) -> Iterator[Point]:
    """The first point, and then the last of each span, with the span's peak. A span is about half as long as it is old.

    Spans lie at fixed times, so that a peak does not grow younger each time it is saved.
    """
    now, highest = points[-1][0], 0.0
    yield points[0]
    for (time, value, high), after in pairwise(points[1:]):
        highest = max(highest, high)
        span = 2 ** int(math.log2(max(now - time, NEWEST_SPAN_SECONDS)))
        if time // span != after[0] // span:
            yield time, value, highest
            highest = 0
    yield now, points[-1][1], max(highest, points[-1][2])


def _differences(numbers: list[int]) -> list[int]:
    return [after - before for before, after in pairwise(numbers)]
