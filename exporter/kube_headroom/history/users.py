"""The recent past of those containers, pods and system parts whose use of one resource moves."""

from array import array
from collections.abc import Sequence

from msgspec import Struct

from kube_headroom.facts.pod_use import MEMORY_USE
from kube_headroom.facts.stats import Stats
from kube_headroom.facts.workload import Workload
from kube_headroom.history.series import RESOLUTION, Series

# A user gets a series once it has moved by this share of the capacity. Most never do, and cost almost nothing.
MOVED_SHARE = 0.01
MAX_SERIES = 16  # for each resource of a node
SYSTEM_PARTS = ("kubelet", "runtime", "other")
STEPS = 2 / MOVED_SHARE  # in a capacity, so that a resting level fits in a byte

# A pod's UID in the summary, or one of SYSTEM_PARTS, and the container's name. Only memory is followed by container.
User = tuple[str, str]
Measures = tuple[str, ...]


class FormerPeak(Struct, frozen=True, gc=False, array_like=True):
    """How high a container went in the last pod of its workload to leave the node."""

    workload: Workload
    container: str
    left_at: int
    peak: int


class Users:
    __slots__ = ("_last", "_resting_levels", "capacity", "former_peaks", "last_fall", "other_than_rss", "series")

    def __init__(self, capacity: int = 0) -> None:
        self.capacity = capacity
        self.series: dict[User, Series] = {}
        self.other_than_rss: dict[User, Series] = {}  # the part of a container's memory that is not its processes' own
        self.former_peaks: tuple[FormerPeak, ...] = ()
        self.last_fall = 0.0  # when a user last gave much back, or left with it
        self._last: Stats | None = None
        self._resting_levels: Sequence[int] = ()  # in STEPS, for each user in `_last`

    def add(self, measures: Measures, before: Stats, stats: Stats, *, exactly: bool) -> None:
        use, step = use_by_user(stats, measures), self.capacity / STEPS
        earlier = use_by_user(self._last or before, measures)
        levels = dict(zip(earlier, self._resting_levels, strict=False))
        if any(each.latest - use.get(user, 0) > self.capacity * MOVED_SHARE for user, each in self.series.items()):
            self.last_fall = stats.time or 0
        for user in self.series.keys() - use.keys():
            if user[0] in stats.pods.uids:  # a container that is being restarted keeps its past
                self.series[user].add(stats.time or 0, 0)
            else:
                self._drop(user)
        resting = []
        for user, amount in use.items():
            level = levels[user] if user in levels else round(earlier.get(user, amount) / step)
            if user in self.series:
                self._record(user, measures, stats, amount, exactly=exactly)
                level = round(amount / step)
            elif abs(amount - level * step) > self.capacity * MOVED_SHARE and self._make_room(
                abs(amount - level * step)
            ):
                self.series[user] = Series(self.capacity * RESOLUTION, origin=level * step)
                if user in earlier:
                    self._record(user, measures, self._last or before, earlier[user], exactly=exactly)
                self._record(user, measures, stats, amount, exactly=exactly)
            resting.append(level if level < 256 else 255)
        self._last, self._resting_levels = stats, array("B", resting)

    def growth(self, since: float) -> dict[User, float]:
        """Of those that have grown."""
        changes = ((user, series.growth(since)) for user, series in self.series.items())
        return {user: change for user, change in changes if change > 0}

    def remember(self, peak: FormerPeak) -> None:
        others = [
            each for each in self.former_peaks if (each.workload, each.container) != (peak.workload, peak.container)
        ]
        self.former_peaks = (*others[1 - MAX_SERIES :], peak)

    def former_peak(self, workload: Workload, container: str, since: float) -> int:
        """0 unless a pod of the workload left after `since`."""
        alike = (each for each in self.former_peaks if each.workload == workload and each.container == container)
        return next((each.peak for each in alike if each.left_at > since), 0)

    def _record(self, user: User, measures: Measures, stats: Stats, amount: int, *, exactly: bool) -> None:
        time, containers = stats.time or 0, stats.pods.containers
        if measures == (MEMORY_USE,) and (position := containers.position(*user)) is not None:
            time -= containers.ages[position]  # up to 15 s, which would make even growth look as if it came in fits
            if user not in self.other_than_rss:
                self.other_than_rss[user] = Series(self.capacity * MOVED_SHARE)
            self.other_than_rss[user].add(time, containers.other_than_rss[position])
        self.series[user].add(time, amount, exactly=exactly)

    def _make_room(self, moved: float) -> bool:
        if len(self.series) < MAX_SERIES:
            return True
        calmest = min(self.series, key=lambda user: self.series[user].span)
        if self.series[calmest].span >= moved:
            return False
        self._drop(calmest)
        return True

    def _drop(self, user: User) -> None:
        del self.series[user]
        self.other_than_rss.pop(user, None)


def use_by_user(stats: Stats, measures: Measures) -> dict[User, int]:
    pods = stats.pods
    if measures != (MEMORY_USE,):
        return {(uid, ""): amount for uid, amount in zip(pods.uids, pods.added(measures) or (), strict=False)}
    containers = pods.containers
    use = dict(zip(zip(containers.uids, containers.names, strict=True), containers.working_sets, strict=True))
    for name, usage in stats.usage_by_component().items():
        if name in SYSTEM_PARTS and usage.working_set is not None:
            use[name, ""] = usage.working_set
    return use
