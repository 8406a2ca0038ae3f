"""What one replica's past shows of the memory that its container needs when it is well."""

import math
from itertools import pairwise

from kube_headroom.assessment.outlook.room import WARM_UP_SECONDS
from kube_headroom.assessment.trend import PAUSED_BELOW
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.stats import Stats
from kube_headroom.facts.threshold import MEMORY_AVAILABLE
from kube_headroom.history.history import NodeHistory
from kube_headroom.history.needs import Need
from kube_headroom.history.series import Series
from kube_headroom.history.shortage import MemoryKind
from kube_headroom.history.usage import UsageHistory
from kube_headroom.history.users import MOVED_SHARE, User
from kube_headroom.units.resources import MEMORY

RESTED_SECONDS = 120  # a container that stays level for so long has finished starting
RESTING_SHARE = 0.02  # of its use
PAUSED_SECONDS = 20  # enough within its request, where its owners expect it to be


def use_when_well(need: Need, pod: Pod, usage: UsageHistory, seconds: float) -> float | None:
    """The most that it used before it began to grow, or at all if it has not grown in the last `seconds`."""
    own = _own_use_when_well(need, pod, usage, seconds)
    return own + _written_by_others(need, pod, usage.latest) if own is not None and usage.latest else own


def rests(node: NodeHistory, user: User) -> bool:
    """It has been watched for a while, and has not risen in the later half of what is known of it."""
    total = node.usage.total(MEMORY_AVAILABLE)
    if not total or total.times[-1] - max(total.times[0], node.usage.arrivals.get(user[0], 0)) < RESTED_SECONDS:
        return False
    known = filter(None, (node.rises.series.get(user), node.usage.users(MEMORY_AVAILABLE).series.get(user)))
    return all(
        each.times[-1] - each.times[0] >= RESTED_SECONDS and each.growth(each.middle_time) < each.latest * RESTING_SHARE
        for each in known
    )


def _written_by_others(need: Need, pod: Pod, stats: Stats) -> int:
    """A volume's pages count for the container that wrote them, or for the pod alone once that has ended."""
    containers, uid = stats.pods.containers, pod.summary_uid
    if not need.volume or (own := containers.position(uid, need.container.name)) is None:
        return 0
    positions = [index for index, each in enumerate(containers.uids) if each == uid]
    rss = sum(containers.working_sets[index] - containers.other_than_rss[index] for index in positions)
    others = (stats.pods.by_uid(MEMORY) or {}).get(uid, 0) - rss - containers.other_than_rss[own]
    return max(0, min(others, stats.pods.volumes_of(uid).get(need.volume, 0)))


def _own_use_when_well(need: Need, pod: Pod, usage: UsageHistory, seconds: float) -> float | None:
    user, request = (pod.summary_uid, need.container.name), need.container.request
    users, total, stats = usage.users(MEMORY_AVAILABLE), usage.total(MEMORY_AVAILABLE), usage.latest
    if not (total and stats) or (position := stats.pods.containers.position(*user)) is None:
        return None
    now, containers = stats.time or 0, stats.pods.containers
    # What it took before its last OOM kill was no level at which it was well.
    watched = max(total.times[0], usage.arrivals.get(user[0], 0), pod.last_kill(user[1]))
    # Nothing shows when init containers ended, so the time before a young pod's first reading may be no rest.
    started = usage.arrivals.get(user[0], 0) + (WARM_UP_SECONDS if pod.demand and pod.demand.has_init else 0)
    series = (users.other_than_rss if need.volume else users.series).get(user)
    if series is None:
        use = (containers.other_than_rss if need.volume else containers.working_sets)[position]
        return use if now - max(watched, started) >= RESTED_SECONDS else None
    growth = series.growth(now - seconds)
    per_second = growth / (now - max(now - seconds, series.times[0] - 1))
    pace = per_second if growth > users.capacity * MOVED_SHARE else math.inf
    well = _before_growth(series, max(watched, min(started, series.times[0])), pace, request)
    if need.kind == MemoryKind.CACHE:  # the kernel gives cache back, so only the processes' own memory is sure need
        return max(well or 0, containers.working_sets[position] - containers.other_than_rss[position])
    if well is None and need.volume and series.values[0] <= request:
        return request
    return None if well is None else max(well, 0 if need.volume else usage.former_peak(MEMORY_AVAILABLE, user))


def _before_growth(series: Series, watched: float, pace: float, request: int) -> float | None:
    """None unless it rested first. A rise that began with the container may be a start that is not yet over."""
    points = [(time, value) for time, value, _ in series.points if time >= watched]
    if watched < series.times[0]:  # it has a series only since it moved
        points.insert(0, (watched, series.latest - series.growth(0)))
    for (began, low), (ended, high) in pairwise(points):
        if ended - began >= PAUSED_SECONDS and high - low < pace * (ended - began) * PAUSED_BELOW:
            # Growth began where the series lies lowest against half its pace, so pauses between bursts are part of it.
            later = [point for point in points if point[0] >= ended]
            start, level = later[-1] if pace == math.inf else min(later, key=lambda at: at[1] - at[0] * pace / 2)
            peak = max(level, series.peak(watched, start))
            return peak if start - began >= RESTED_SECONDS else request if peak <= request else None
    return None
