"""The recent past of those pods and system parts whose use of one resource moves."""

from array import array
from collections.abc import Callable, Iterator
from itertools import chain

from kube_headroom.facts.pod_use import MEMORY_USE
from kube_headroom.facts.stats import Stats
from kube_headroom.history.series import RESOLUTION, Series

# A user gets a track once it has moved by this share of the capacity. Most pods never do, and cost almost nothing.
MOVED_SHARE = 0.01
MAX_TRACKS = 16  # for each resource of a node
SYSTEM_PARTS = ("kubelet", "runtime", "other")

STEPS = 2 / MOVED_SHARE  # in a capacity, so that a resting level is a small int, which Python does not allocate


class Users:
    """The users of one resource, by a pod's UID in the summary or by one of SYSTEM_PARTS."""

    __slots__ = ("_former", "_former_peaks", "_left_at", "_levels", "_uids", "tracks")

    def __init__(self) -> None:
        self.tracks: dict[str, Series] = {}
        # Workloads that a pod has left, with the time and that pod's peak. A dict of pairs takes four times the room.
        self._former: list[str] = []
        self._left_at = array("d")
        self._former_peaks = array("d")
        self._uids: tuple[str, ...] = ()
        self._levels: list[int] = []  # at which each user with no track rests, in the order of `_users`

    def add(self, measures: tuple[str, ...], capacity: int, before: Stats, stats: Stats) -> None:
        step, use = capacity / STEPS, use_by_user(stats, measures)
        tracks, far = self.tracks, capacity * MOVED_SHARE
        if stats.pods.uids != self._uids or not self._levels:
            self._line_up(before, stats, lambda user: round(use.get(user, 0) / step))
        for gone in tracks.keys() - use.keys():
            del tracks[gone]
        for index, (user, level) in enumerate(zip(self._users(), self._levels, strict=True)):
            if (amount := use.get(user)) is None:
                continue
            if user in tracks:
                tracks[user].add(_measured_at(stats, measures, user), amount)
            elif (moved := abs(amount - level * step)) > far and self._make_room(moved, step):
                self._levels[index] = 0
                tracks[user] = track = Series(capacity * RESOLUTION, origin=level * step)
                track.add(_measured_at(before, measures, user), use_by_user(before, measures).get(user, amount))
                track.add(_measured_at(stats, measures, user), amount)

    def growth(self, since: float) -> dict[str, float]:
        """Of those that have grown."""
        changes = ((user, track.growth(since)) for user, track in self.tracks.items())
        return {user: change for user, change in changes if change > 0}

    def at_rest(self, user: str) -> bool:
        """It uses enough to be of note, and has not moved."""
        return dict(zip(self._users(), self._levels, strict=False)).get(user, 0) != 0

    def remember(self, workload: str, time: float, peak: float) -> None:
        if workload in self._former or len(self._former) == MAX_TRACKS:
            index = self._former.index(workload) if workload in self._former else 0
            del self._former[index], self._left_at[index], self._former_peaks[index]
        self._former.append(workload)
        self._left_at.append(time)
        self._former_peaks.append(peak)

    def former_peak(self, workload: str, since: float) -> float:
        """That of the workload's last pod to leave, if it left after `since`, or else 0."""
        if workload not in self._former:
            return 0
        index = self._former.index(workload)
        return self._former_peaks[index] if self._left_at[index] > since else 0

    def _users(self) -> Iterator[str]:
        return chain(SYSTEM_PARTS, self._uids)

    def _line_up(self, before: Stats, stats: Stats, first_level: Callable[[str], int]) -> None:
        """A user that is new rests where it is first seen."""
        levels = dict(zip(self._users(), self._levels, strict=False))
        known = () if before is stats else {*SYSTEM_PARTS, *before.pods.uids}
        self._uids = stats.pods.uids
        self._levels = [levels.get(user, 0) if user in known else first_level(user) for user in self._users()]

    def _make_room(self, moved: float, step: float) -> bool:
        if len(self.tracks) < MAX_TRACKS:
            return True
        calmest = min(self.tracks, key=lambda user: self.tracks[user].span)
        if self.tracks[calmest].span >= moved:
            return False
        self._levels[list(self._users()).index(calmest)] = round(self.tracks.pop(calmest).latest / step)
        return True


def _measured_at(stats: Stats, measures: tuple[str, ...], user: str) -> float:
    """A kubelet's memory figures are up to 15 s old, which would make even growth look as if it came in fits."""
    pods = stats.pods
    stale = measures == (MEMORY_USE,) and pods.memory_ages and user in pods.uids
    return (stats.time or 0) - (pods.memory_ages[pods.uids.index(user)] if stale else 0)


def use_by_user(stats: Stats, measures: tuple[str, ...]) -> dict[str, int]:
    use = stats.pods.by_uid(*measures) or {}
    if measures == (MEMORY_USE,):
        parts = stats.usage_by_component()
        for name in SYSTEM_PARTS:
            if name in parts and (size := parts[name].working_set) is not None:
                use[name] = size
    return use
