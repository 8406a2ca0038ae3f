"""Whether use is really growing towards a threshold, how fast, and through whom.

docs/forecasts.md gives the reasons for these rules, and how they do on the traces of real machines.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise

from msgspec import Struct

from kube_headroom.facts.threshold import ALLOCATABLE_MEMORY, DISK, INODES, RESOURCE_OF
from kube_headroom.history.series import Series
from kube_headroom.history.usage import History, images_in
from kube_headroom.history.users import SYSTEM_PARTS

SHORTEST_RISE_SECONDS = 80
# Shares of the capacity. A rise must clear any earlier peak by this much, or by half of it if the user is calm.
LEAST_RISE = 0.06
CALM_FALL = 0.005  # a calm user has never fallen by more
CALM_AFTER_SECONDS = 1800
FURTHEST_AHEAD = 2.2  # a rise is trusted to go on for so many times as much again, and no further
LEAST_IN_EACH_QUARTER = 0.1  # of the rise; a step has all of it in one
SEEN_AFTER_GAP_SECONDS = 20
VOLUME_LAG_SECONDS = 120  # a pod's volumes are measured this seldom, and the disk as a whole at each summary

# How much more a user can take before its own limit stops it.
Room = Callable[[str], float]


class Rise(Struct, frozen=True, gc=False):
    since: float
    amount: float
    per_second: float


class Forecast(Struct, frozen=True, gc=False):
    rise: Rise
    growth: dict[str, float]  # by pod or system part; empty if none is known to have grown much


def forecast(history: History, signal: str, left: int, capacity: int, room: Room) -> Forecast | None:
    """`signal` is the name under which the history keeps the total. The history notes whether there is a forecast."""
    total = history.total(signal)
    if total is None:
        return None
    found = None
    if total.latest - min(total.values) >= LEAST_RISE * capacity / 16:
        search = _Search(history, signal, total, left, capacity, room)
        found = max(search.forecasts(), key=lambda each: each.rise.per_second, default=None)
    history.note_forecast(signal, found=found is not None)
    return found


class _Search(Struct):
    history: History
    signal: str
    total: Series
    left: int
    capacity: int
    room: Room

    def forecasts(self) -> Iterator[Forecast]:
        """One user's growth shows through the noise of the others. The total's shows that of many, or of none known."""
        for user, track in self.history.users(self.signal).tracks.items():
            if self._counts(user) and (rise := self._steady_rise(track, user)) and self.room(user) >= self.left:
                shows_in_total = self.total.latest - self.total.at(rise.since) >= rise.amount / 4
                if shows_in_total:
                    whole = _from_its_start(track, rise)
                    yield Forecast(whole, {user: whole.amount})
        if (rise := self._steady_rise(self.total)) and (found := self._behind(rise)):
            yield found

    def _counts(self, user: str) -> bool:
        return self.signal != ALLOCATABLE_MEMORY or user not in SYSTEM_PARTS

    def _steady_rise(self, track: Series, user: str = "") -> Rise | None:
        """Over the shortest time that shows one."""
        now, latest = track.times[-1], track.latest
        calm = track.deepest_fall < CALM_FALL * self.capacity and now - self.total.times[0] > CALM_AFTER_SECONDS
        least = LEAST_RISE * self.capacity / (2 if calm else 1)
        # What has passed for a leak goes on doing so on less evidence, so that the forecast does not come and go.
        needed = max(least, self.left / FURTHEST_AHEAD) / (2 if self.signal in self.history.leaking else 1)
        if latest - min(track.values) < needed:
            return None
        former = self.history.former_peak(self.signal, user) if user else 0
        for start, value in zip(reversed(track.times), reversed(track.values), strict=True):
            amount, seconds = latest - value, now - start
            if amount < -least / 3:
                break
            enough = amount >= needed and seconds >= SHORTEST_RISE_SECONDS
            if enough and self._is_new(track, start, least, former) and self._goes_on(track, start, amount):
                return Rise(start, amount, (latest - track.at(now - seconds * 0.75)) / (seconds * 0.75))
        return None

    def _goes_on(self, track: Series, start: float, amount: float) -> bool:
        seconds = track.times[-1] - start
        quarters = [track.at(start + seconds * index / 4) for index in range(5)]
        if any(after - before < amount * LEAST_IN_EACH_QUARTER for before, after in pairwise(quarters)):
            return False
        if not _was_watched(track, start, amount / seconds):
            return False
        # A warm-up slows by the same factor in equal times, so what is still to come is a geometric series.
        # The first quarter is left out, since the rise may have begun within it.
        middle = track.at(start + seconds * 5 / 8)
        earlier, later = middle - quarters[1], track.latest - middle
        return later >= earlier or later * later / (earlier - later) >= self.left

    def _is_new(self, track: Series, start: float, margin: float, former: float) -> bool:
        """Use that has been this high before, and came to no harm, is only coming round again."""
        peak = max(former, track.peak(self.history.peaks_count_from, start))
        return not track.latest - margin < peak < track.latest + self.left

    def _behind(self, rise: Rise) -> Forecast | None:
        """None if the rise is mostly that of new pods, of images, or of pods that their limits will stop."""
        history, users = self.history, self.history.users(self.signal)
        lag = VOLUME_LAG_SECONDS if RESOURCE_OF[self.signal] in (DISK, INODES) else 0
        growth = {user: each for user, each in users.growth(rise.since - lag).items() if self._counts(user)}
        # A pod that came early in the rise and still grows is no longer just starting.
        seconds = self.total.times[-1] - rise.since
        still_growing = users.growth(rise.since + seconds / 2 - lag)
        new = {
            uid
            for uid, arrived in history.arrivals.items()
            if arrived > rise.since + (seconds / 4 if uid in still_growing else 0)
        }
        arrived_with = sum(use - growth.get(uid, 0) for uid, use in history.use(self.signal).items() if uid in new)
        bounded = {user: room for user in growth if (room := self.room(user)) < self.left}
        harmless = {*new, *(bounded if sum(bounded.values()) < self.left else ())}
        explained = arrived_with + sum(growth.get(user, 0) for user in harmless)
        if history.images and history.latest and images_in(self.signal, history.latest):
            # containerd keeps the downloads too, and leaves them out of its figure for the images.
            explained += max(0, history.images.growth(rise.since))
        threats = {user: each for user, each in growth.items() if user not in harmless}
        if explained >= rise.amount / 4 and explained >= sum(threats.values()):
            return None
        whole, known = _from_its_start(self.total, rise), sum(threats.values()) >= rise.amount / 4
        grown = {user: min(users.tracks[user].growth(whole.since - lag), whole.amount) for user in threats if known}
        return Forecast(whole, grown)


def _from_its_start(track: Series, rise: Rise) -> Rise:
    """The shortest rise gives the present pace, but people want to know for how long it has gone on."""
    since = rise.since
    for earlier in reversed([time for time in track.times if time < rise.since]):
        if track.at(since) - track.at(earlier) < (since - earlier) * rise.per_second / 2:
            break
        since = earlier
    return Rise(since, track.latest - track.at(since), rise.per_second)


def _was_watched(track: Series, start: float, per_second: float) -> bool:
    """Across a gap in the readings a step looks like even growth, so the rise must be seen to go on after it."""
    now = track.times[-1]
    gap, end = max((after - before, after) for before, after in pairwise(track.times) if after > start)
    if gap <= (now - start) * 0.6:
        return True
    return now - end >= SEEN_AFTER_GAP_SECONDS and track.growth(end) >= per_second * (now - end) / 2
