"""A node's recent past: the use of each signal, and of those pods and system parts whose use moves."""

import sys
from collections.abc import Mapping

from kube_headroom.assessment.track import KEPT_SECONDS, Track
from kube_headroom.model.disks import first_name, measures_of
from kube_headroom.model.pod import Pod
from kube_headroom.model.pod_use import MEMORY_USE
from kube_headroom.model.stats import Stats
from kube_headroom.model.threshold import DISK, IMAGEFS_AVAILABLE, RESOURCE_OF

# A user gets a track once it has moved by this share of the capacity. Most pods never do, and cost almost nothing.
MOVED_SHARE = 0.01
MAX_TRACKS = 16  # for each resource of a node
SYSTEM_PARTS = ("kubelet", "runtime", "other")

_RESOLUTION = 0.002
_STEPS = 2 / MOVED_SHARE  # in a capacity, so that a resting level is a small int, which Python does not allocate


class Users:
    """The users of one resource, by a pod's UID in the summary or by one of SYSTEM_PARTS."""

    __slots__ = ("_resting", "former", "tracks")

    def __init__(self) -> None:
        self.tracks: dict[str, Track] = {}
        self.former: dict[str, tuple[float, float]] = {}  # by workload: when its last pod left, and that pod's peak
        self._resting: dict[str, int] = {}

    def add(self, measures: tuple[str, ...], capacity: int, before: Stats, stats: Stats) -> None:
        step, use = capacity / _STEPS, use_by_user(stats, measures)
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
                self.tracks[user] = track = Track(capacity * _RESOLUTION, origin=level * step)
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
        others = [(name, each) for name, each in self.former.items() if name != workload]
        self.former = dict([*others, (workload, (time, peak))][-MAX_TRACKS:])

    def _make_room(self, moved: float, step: float) -> bool:
        if len(self.tracks) < MAX_TRACKS:
            return True
        calmest = min(self.tracks, key=lambda user: self.tracks[user].span)
        if self.tracks[calmest].span >= moved:
            return False
        if level := round(self.tracks.pop(calmest).latest / step):
            self._resting[calmest] = level
        return True


class History:
    __slots__ = (
        "_met_since",
        "_users",
        "_workloads",
        "arrivals",
        "gc_due_since",
        "images",
        "latest",
        "leaking",
        "peaks_count_from",
        "totals",
    )

    def __init__(self) -> None:
        self.totals: dict[str, Track] = {}  # by signal; on a disk, without the images
        self.arrivals: dict[str, float] = {}  # when each pod that came since the first summary was first listed
        self.images: Track | None = None
        self.peaks_count_from = 0.0
        self.leaking: tuple[str, ...] = ()  # the signals that have a forecast
        self.gc_due_since: float | None = None
        self.latest: Stats | None = None
        self._met_since: dict[str, float] = {}  # by signal, while it is past its nearest threshold
        self._users: dict[tuple[str, ...], Users] = {}
        self._workloads: tuple[str, ...] = ()  # of the latest summary's pods

    def add(self, stats: Stats, pods: Mapping[str, Pod] | None = None) -> None:
        before, time = self.latest or stats, stats.time
        if time is None or before.time is None or stats is self.latest:
            return
        if before.time >= time and before is not stats:  # the clock was set back
            self.totals, self._users, self.arrivals, before = {}, {}, {}, stats
            self.images, self.peaks_count_from, self._workloads = None, 0, ()
        other_pods = stats.pods.uids != before.pods.uids
        if other_pods:
            self._note_arrivals(time, before, stats)
            self._note_departures(time, before, stats)
        if other_pods or not self._workloads:
            found = map(pods.get, stats.pods.uids) if pods else ()
            self._workloads = tuple(sys.intern(pod.workload) if pod else "" for pod in found)
        if (disk := stats.signals.get(IMAGEFS_AVAILABLE)) and (images := stats.image_bytes) is not None:
            self.images = self.images or Track(disk.capacity * MOVED_SHARE)
            self.images.add(time, images)
        followed = set()
        for signal, seen in stats.signals.items():
            if first_name(signal, stats.disks) != signal:
                continue
            if signal not in self.totals:
                self.totals[signal] = Track(seen.capacity * _RESOLUTION)
            self.totals[signal].add(time - seen.age, seen.capacity - seen.available - images_in(signal, stats))
            if (measures := measures_of(signal, stats.disks)) not in followed:
                followed.add(measures)
                self._follow(measures, seen.capacity, before, stats)
        self.latest = stats

    def total(self, signal: str) -> Track | None:
        return self.totals.get(first_name(signal, self.latest.disks)) if self.latest else None

    def users(self, signal: str) -> Users:
        return self._users.get(measures_of(signal, self.latest.disks if self.latest else {})) or Users()

    def use(self, signal: str) -> dict[str, int]:
        return use_by_user(self.latest, measures_of(signal, self.latest.disks)) if self.latest else {}

    def former_peak(self, signal: str, uid: str) -> float:
        """How high the pod before this one in its workload went, or 0."""
        uids, now = (self.latest.pods.uids, self.latest.time or 0) if self.latest else ((), 0)
        workload = dict(zip(uids, self._workloads, strict=False)).get(uid, "")
        time, peak = self.users(signal).former.get(workload, (0, 0))
        return peak if time > max(self.peaks_count_from, now - KEPT_SECONDS) else 0

    def note_forecast(self, signal: str, *, found: bool) -> None:
        if found != (signal in self.leaking):
            self.leaking = tuple({*self.leaking} ^ {signal})

    def note_threshold(self, signal: str, now: float, *, met: bool) -> float:
        """Gives the seconds for which the signal has been past its nearest threshold."""
        if not met:
            self._met_since.pop(signal, None)
            return 0
        self.forget_peaks()
        return now - self._met_since.setdefault(signal, now)

    def note_image_gc(self, now: float, *, due: bool) -> None:
        self.gc_due_since = (self.gc_due_since or now) if due else None

    def forget_peaks(self) -> None:
        """After the node ran out, a level that it reached before is no proof that the level is safe."""
        self.peaks_count_from = (self.latest.time or 0) if self.latest else 0

    def _note_arrivals(self, time: float, before: Stats, stats: Stats) -> None:
        known, arrivals = set(before.pods.uids), self.arrivals
        self.arrivals = {uid: arrivals.get(uid, time) for uid in stats.pods.uids if uid in arrivals or uid not in known}

    def _note_departures(self, time: float, before: Stats, stats: Stats) -> None:
        """A pod that was removed while it leaked shows nothing of where it would have stopped. A Job ends by itself."""
        workloads = zip(before.pods.uids, self._workloads, strict=False)
        staying = set(stats.pods.uids)
        gone = {uid: workload for uid, workload in workloads if workload and uid not in staying}
        leaking = {measures_of(signal, before.disks) for signal in self.leaking}
        for measures, users in self._users.items() if gone else ():
            use = before.pods.by_uid(*measures) or {}
            for uid, workload in gone.items():
                if measures not in leaking or workload.split("/")[1] in ("Job", "CronJob"):
                    resting_use = use.get(uid, 0) if users.at_rest(uid) else 0
                    peak = users.tracks[uid].peak(self.peaks_count_from, time) if uid in users.tracks else resting_use
                    if peak:
                        users.remember(workload, time, peak)

    def _follow(self, measures: tuple[str, ...], capacity: int, before: Stats, stats: Stats) -> None:
        users = self._users.get(measures)
        if users is None and measures != (MEMORY_USE,) and stats.pods.most(measures) < capacity / _STEPS:
            return
        if users is None:
            users = self._users[measures] = Users()
        users.add(measures, capacity, before, stats)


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


def images_in(signal: str, stats: Stats) -> int:
    on_image_disk = RESOURCE_OF[signal] == DISK and stats.on_image_disk(signal)
    return (stats.image_bytes or 0) if on_image_disk else 0
