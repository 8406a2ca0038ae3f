"""Whether a node's use is growing towards a threshold, how fast, and through which of its users."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec import Struct

from kube_headroom.assessment.trend import Trend, find_trend, from_its_start, has_stopped, is_steady, is_uneven
from kube_headroom.facts.threshold import ALLOCATABLE_MEMORY, DISK, INODES, RESOURCE_OF
from kube_headroom.history.series import Series
from kube_headroom.history.usage import UsageHistory, images_in
from kube_headroom.history.users import SYSTEM_PARTS, User
from kube_headroom.units.resources import MEMORY

# The least rise that counts, as a share of the capacity.
LEAST_RISE = 0.06  # healthy machines that run full move by several points a minute
LEAST_RISE_IF_CALM = 0.03  # so that a leak on a full node is seen before the room is gone
LEAST_RISE_IF_UNKNOWN = 0.12  # of memory, while no peaks are known that a rise could be held against
CALM_FALL = 0.005  # a calm user has never fallen by more
CALM_AFTER_SECONDS = 1800  # of watching; a user that swings has fallen by then
KNOWN_AFTER_SECONDS = 6 * 3600  # by then a packed machine has shown how high it goes
VOLUME_LAG_SECONDS = 120  # a pod's volumes are measured this seldom, and the disk as a whole at each summary
SIZABLE_SHARE = 0.25  # of a rise; less does not explain it

# How much more a user can take before its own limit, or the end of its warm-up, stops it.
Room = Callable[[User], float]


class Forecast(Struct, frozen=True, gc=False):
    trend: Trend  # its amount is what must be explained
    growth: dict[User, float]  # over the trend's time, of the users that nothing else will stop
    leaking: frozenset[User]  # those of them that rise steadily by themselves, to a level that is new to them
    uneven: bool = False


def forecast(usage: UsageHistory, signal: str, left: int, capacity: int, room: Room) -> Forecast | None:
    total = usage.total(signal)
    # Most totals lie flat. The bound is far below any rise that counts, since other users can hide part of one.
    if total is None or total.latest - min(total.values) < LEAST_RISE * capacity / 16:
        return None
    return _Search(usage, signal, total, left, capacity, room).forecast()


@dataclass(slots=True)
class _Search:
    usage: UsageHistory
    signal: str
    total: Series
    left: int
    capacity: int
    room: Room

    def forecast(self) -> Forecast | None:
        """One user's growth shows through the noise of the others. The total's shows that of many, or of none known."""
        users = self.usage.users(self.signal).series
        own = {user: trend for user, series in users.items() if (trend := self._of_user(user, series))}
        trends = [from_its_start(users[user], trend) for user, trend in own.items()]
        if (trend := self._trend(self.total)) and not self._is_harmless(trend):
            trends.append(from_its_start(self.total, trend))
        if not trends:
            return None
        since = min(each.since for each in trends)
        # A pod's figures for disks lag, but the disk's own show at once that the growth has ended.
        if RESOURCE_OF[self.signal] != MEMORY and all(has_stopped(self.total, each) for each in trends):
            return None
        growth = self._threats(since)[0] | {user: users[user].growth(since) for user in own}
        leaking = frozenset(user for user in growth if self._leaks(users[user], own.get(user), since))
        together = sum(trend.per_second for user, trend in own.items() if user in leaking)
        per_second = max(together, *(each.per_second for each in trends))
        # The total's noise is no sign of how a leak goes on, and the figures of a disk come in fits anyway.
        uneven = RESOURCE_OF[self.signal] == MEMORY and any(
            is_uneven(users[user], trend.since) for user, trend in zip(own, trends, strict=False)
        )
        return Forecast(Trend(since, max(each.amount for each in trends), per_second), growth, leaking, uneven)

    def _of_user(self, user: User, series: Series) -> Trend | None:
        trend = self._trend(series, user) if self._counts(user) else None
        if trend is None or self.room(user) < self.left:
            return None
        shows_in_total = self.total.growth(trend.since) >= trend.amount * SIZABLE_SHARE
        return trend if shows_in_total else None  # otherwise it only takes over what another gives up

    def _counts(self, user: User) -> bool:
        return self.signal != ALLOCATABLE_MEMORY or user[0] not in SYSTEM_PARTS

    def _trend(self, series: Series, user: User | None = None) -> Trend | None:
        least, known = self._least_rise(series), RESOURCE_OF[self.signal] in self.usage.leaking
        if series.latest - min(series.values) < least / 2:  # as for most users, with no need to look up a peak
            return None
        former = self.usage.former_peak(self.signal, user) if user else 0
        since = self.usage.peaks_count_from
        return find_trend(series, self.left, least, known=known, peaks_from=since, former_peak=former)

    def _least_rise(self, series: Series) -> float:
        watched = self.total.times[-1] - self.total.times[0]
        if watched >= CALM_AFTER_SECONDS and series.deepest_fall < CALM_FALL * self.capacity:
            return LEAST_RISE_IF_CALM * self.capacity
        if watched < KNOWN_AFTER_SECONDS and RESOURCE_OF[self.signal] == MEMORY:
            return LEAST_RISE_IF_UNKNOWN * self.capacity
        return LEAST_RISE * self.capacity

    def _leaks(self, series: Series, own: Trend | None, since: float) -> bool:
        """Near the threshold even a noisy neighbour's usual peak would not fit, and that does not make it a cause."""
        start = own.since if own else max(since, series.times[0])
        above_its_past = series.latest - max(series.at(start), series.peak(self.usage.peaks_count_from, start))
        return above_its_past >= self._least_rise(series) and is_steady(series, start)

    def _is_harmless(self, trend: Trend) -> bool:
        """The rise is mostly that of new pods, of images, or of containers that their limits will stop."""
        threats, explained = self._threats(trend.since)
        usage = self.usage
        if usage.images and usage.latest and images_in(self.signal, usage.latest):
            # containerd keeps the downloads too, and leaves them out of its figure for the images.
            explained += max(0, usage.images.growth(trend.since))
        return explained >= trend.amount * SIZABLE_SHARE and explained >= sum(threats.values())

    def _threats(self, since: float) -> tuple[dict[User, float], float]:
        """The growth of each user that may go on, and how much all the others have added."""
        usage, users = self.usage, self.usage.users(self.signal)
        lag = lag_of(RESOURCE_OF[self.signal])
        growth = {user: each for user, each in users.growth(since - lag).items() if self._counts(user)}
        # A pod that came early in the rise and still grows is no longer just starting.
        seconds = self.total.times[-1] - since
        still_growing = {uid for uid, _ in users.growth(since + seconds / 2 - lag)}
        new = {
            uid
            for uid, arrived in usage.arrivals.items()
            if arrived > since + (seconds / 4 if uid in still_growing else 0)
        }
        bounded = {user: room for user in growth if (room := self.room(user)) < self.left}
        if sum(bounded.values()) >= self.left:  # together they can still reach the threshold
            bounded = {}
        of_new = sum(amount for user, amount in usage.use(self.signal).items() if user[0] in new)
        of_bounded = sum(growth[user] for user in bounded if user[0] not in new)
        threats = {user: each for user, each in growth.items() if user[0] not in new and user not in bounded}
        return threats, of_new + of_bounded


def lag_of(resource: str) -> int:
    """For how many seconds a pod's figure can stand still while the pod grows."""
    return VOLUME_LAG_SECONDS if resource in (DISK, INODES) else 0
