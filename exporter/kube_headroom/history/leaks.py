"""The containers of a node whose own memory has risen, and those of them that leak.

This follows what a container cannot give back, so not page cache, and measures it by the container's own limit too.
"""

from array import array
from collections.abc import Sequence

from msgspec import Struct

from kube_headroom.facts.pod_use import ContainerUse
from kube_headroom.history.series import Series
from kube_headroom.history.shortage import Cause
from kube_headroom.history.users import MOVED_SHARE, User

RISEN_SHARE = 0.04  # of its limit. A container gets a series once it has risen by this, or by MOVED_SHARE of the node.
POINTS_IN_STEP = 5  # of a series, in such a rise
MAX_RISES = 6  # for each node
RESTED_SECONDS = 3600  # a series is looked at this often, and dropped if it has come to rest


class Leak(Struct, frozen=True, kw_only=True, gc=False, omit_defaults=True):
    """One container's steady growth. It may be a warm-up until its cause is `sure`."""

    cause: Cause
    node: str
    seen: float
    use: int
    limit: int | None = None  # its own, where it meets that before the node runs short
    time_left: float
    uneven: bool = False

    @property
    def since(self) -> float:
        return self.seen - (self.cause.seconds or 0)


class Rises:
    """A container that rests costs eight bytes here."""

    __slots__ = ("_containers", "_hour", "_lows", "series")

    def __init__(self) -> None:
        self.series: dict[User, Series] = {}
        self._containers = ContainerUse()
        self._lows: Sequence[int] = ()  # of each of those, since it last had a series
        self._hour = 0

    def add(self, time: float, use: ContainerUse, held: Sequence[int], limits: Sequence[int], capacity: int) -> None:
        """`held` and `limits` are in the order of `use`."""
        before, self._containers, lows = self._containers, use, self._lows
        if (before.uids, before.names) != (use.uids, use.names):
            known = dict(zip(zip(before.uids, before.names, strict=True), lows, strict=True))
            lows = list(map(known.get, zip(use.uids, use.names, strict=True), held))
        self._lows = lows = array("q", map(min, lows, held))
        most, hour = capacity * MOVED_SHARE, int(time // RESTED_SECONDS)
        for user, series in list(self.series.items()):
            if (index := use.position(*user)) is None:
                if user[0] not in use.uids:  # its pod is gone, or has no other container
                    del self.series[user]
                continue
            lows[index] = held[index]
            series.add(time - use.ages[index], held[index])
            step = min(most, limits[index] * RISEN_SHARE)
            if time < series.times[-1] or (hour != self._hour and _rests(series, step)):
                del self.series[user]
        self._hour = hour
        for index, (amount, low, limit) in enumerate(zip(held, lows, limits, strict=True)):
            risen = amount - low > most or amount - low > limit * RISEN_SHARE
            if risen and self._make_room((amount - low) / (step := min(most, limit * RISEN_SHARE))):
                series = self.series[use.uids[index], use.names[index]] = Series(step / POINTS_IN_STEP)
                series.add(time - use.ages[index], amount)

    def _make_room(self, steps: float) -> bool:
        if len(self.series) < MAX_RISES:
            return True
        gains = {
            user: each.growth(each.middle_time) / (POINTS_IN_STEP * each.resolution)
            for user, each in self.series.items()
        }
        calmest = min(gains, key=gains.__getitem__)
        if gains[calmest] >= steps - 1:
            return False
        del self.series[calmest]
        return True


def _rests(series: Series, step: float) -> bool:
    later = series.since(series.middle_time)
    return series.times[-1] - series.times[0] >= RESTED_SECONDS and max(later) - min(later) < step / 4
