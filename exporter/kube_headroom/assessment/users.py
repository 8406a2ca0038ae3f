"""The recent past of those pods and system parts whose use of one resource moves."""

from array import array

from kube_headroom.assessment.track import RESOLUTION, Track
from kube_headroom.model.pod_use import MEMORY_USE
from kube_headroom.model.stats import Stats

# A user gets a track once it has moved by this share of the capacity. Most pods never do, and cost almost nothing.
MOVED_SHARE = 0.01
MAX_TRACKS = 16  # for each resource of a node
SYSTEM_PARTS = ("kubelet", "runtime", "other")

STEPS = 2 / MOVED_SHARE  # in a capacity, so that a resting level is a small int, which Python does not allocate


class Users:
    """The users of one resource, by a pod's UID in the summary or by one of SYSTEM_PARTS."""

    __slots__ = ("_former", "_former_peaks", "_left_at", "_resting", "tracks")

    def __init__(self) -> None:
        self.tracks: dict[str, Track] = {}
        # Workloads that a pod has left, with the time and that pod's peak. A dict of pairs takes four times the room.
        self._former: list[str] = []
        self._left_at = array("d")
        self._former_peaks = array("d")
        self._resting: dict[str, int] = {}

    def add(self, measures: tuple[str, ...], capacity: int, before: Stats, stats: Stats) -> None:
        step, use = capacity / STEPS, use_by_user(stats, measures)
        resting, far = self._resting, capacity * MOVED_SHARE
        known = () if before is stats else {*before.pods.uids, *SYSTEM_PARTS}
        for gone in self.tracks.keys() - use.keys():
            del self.tracks[gone]
        if not resting.keys() <= use.keys():
            resting = self._resting = {user: level for user, level in resting.items() if user in use}
        for user, amount in use.items():
            level = resting.get(user)
            if level is None:
                if track := self.tracks.get(user):
                    track.add(_measured_at(stats, measures, user), amount)
                    continue
                level = 0 if user in known else round(amount / step)
                if level:
                    resting[user] = level
            moved = abs(amount - level * step)
            if moved > far and self._make_room(moved, step):
                resting.pop(user, None)
                self.tracks[user] = track = Track(capacity * RESOLUTION, origin=level * step)
                track.add(_measured_at(before, measures, user), use_by_user(before, measures).get(user, amount))
                track.add(_measured_at(stats, measures, user), amount)

    def growth(self, since: float) -> dict[str, float]:
        """Of those that have grown."""
        changes = ((user, track.growth(since)) for user, track in self.tracks.items())
        return {user: change for user, change in changes if change > 0}

    def at_rest(self, user: str) -> bool:
        """It uses enough to be of note, and has not moved."""
        return user in self._resting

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

    def _make_room(self, moved: float, step: float) -> bool:
        if len(self.tracks) < MAX_TRACKS:
            return True
        calmest = min(self.tracks, key=lambda user: self.tracks[user].span)
        if self.tracks[calmest].span >= moved:
            return False
        if level := round(self.tracks.pop(calmest).latest / step):
            self._resting[calmest] = level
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
