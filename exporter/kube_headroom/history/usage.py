"""A node's recent past: the use of each signal, its users, and the pods that came and went."""

import sys
from array import array
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from kube_headroom.facts.disks import first_name, measures_of
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.pod_use import MEMORY_USE
from kube_headroom.facts.stats import Stats
from kube_headroom.facts.threshold import DISK, IMAGEFS_AVAILABLE, RESOURCE_OF
from kube_headroom.history.series import KEPT_SECONDS, RESOLUTION, Series
from kube_headroom.history.users import MOVED_SHARE, STEPS, Users, use_by_user


class History:
    __slots__ = (
        "_arrivals",
        "_met_since",
        "_users",
        "_workloads",
        "gc_due_since",
        "images",
        "latest",
        "leaking",
        "peaks_count_from",
        "totals",
    )

    def __init__(self) -> None:
        self.totals: dict[str, Series] = {}  # by signal; on a disk, without the images
        self.images: Series | None = None
        self.peaks_count_from = 0.0
        self.leaking: tuple[str, ...] = ()  # the signals that have a forecast
        self.gc_due_since: float | None = None
        self.latest: Stats | None = None
        self._met_since: dict[str, float] = {}  # by signal, while it is past its nearest threshold
        self._users: dict[tuple[str, ...], Users] = {}
        self._workloads: tuple[str, ...] = ()  # of the latest summary's pods
        self._arrivals: Sequence[float] = ()  # of the same; 0 for those of the first summary

    def add(self, stats: Stats, pods: Mapping[str, Pod] | None = None) -> None:
        before, time = self.latest or stats, stats.time
        if time is None or before.time is None or stats is self.latest:
            return
        if before.time >= time and before is not stats:  # the clock was set back
            self.totals, self._users, self._arrivals, before = {}, {}, (), stats
            self.images, self.peaks_count_from, self._workloads = None, 0, ()
        other_pods = stats.pods.uids != before.pods.uids
        if other_pods:
            self._note_arrivals(time, before, stats)
            self._note_departures(time, before, stats)
        if other_pods or not self._workloads:
            found = map(pods.get, stats.pods.uids) if pods else ()
            self._workloads = tuple(sys.intern(pod.workload) if pod else "" for pod in found)
        if (disk := stats.signals.get(IMAGEFS_AVAILABLE)) and (images := stats.image_bytes) is not None:
            self.images = self.images or Series(disk.capacity * MOVED_SHARE)
            self.images.add(time, images)
        followed = set()
        for signal, seen in stats.signals.items():
            if first_name(signal, stats.disks) != signal:
                continue
            if signal not in self.totals:
                self.totals[signal] = Series(seen.capacity * RESOLUTION)
            self.totals[signal].add(time - seen.age, seen.capacity - seen.available - images_in(signal, stats))
            if (measures := measures_of(signal, stats.disks)) not in followed:
                followed.add(measures)
                self._follow(measures, seen.capacity, before, stats)
        self.latest = stats

    @property
    def arrivals(self) -> dict[str, float]:
        """When each pod that came since the first summary was first listed."""
        uids = self.latest.pods.uids if self.latest else ()
        return {uid: time for uid, time in zip(uids, self._arrivals, strict=False) if time}

    def total(self, signal: str) -> Series | None:
        return self.totals.get(first_name(signal, self.latest.disks)) if self.latest else None

    def users(self, signal: str) -> Users:
        return self._users.get(measures_of(signal, self.latest.disks if self.latest else {})) or Users()

    def use(self, signal: str) -> dict[str, int]:
        return use_by_user(self.latest, measures_of(signal, self.latest.disks)) if self.latest else {}

    def former_peak(self, signal: str, uid: str) -> float:
        """How high the pod before this one in its workload went, or 0."""
        uids, now = (self.latest.pods.uids, self.latest.time or 0) if self.latest else ((), 0)
        workload = dict(zip(uids, self._workloads, strict=False)).get(uid, "")
        return self.users(signal).former_peak(workload, since=max(self.peaks_count_from, now - KEPT_SECONDS))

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
        known = dict(zip_longest(before.pods.uids, self._arrivals, fillvalue=0))
        self._arrivals = array("d", [known.get(uid, time) for uid in stats.pods.uids])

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
        if users is None and measures != (MEMORY_USE,) and stats.pods.most(measures) < capacity / STEPS:
            return
        if users is None:
            users = self._users[measures] = Users()
        users.add(measures, capacity, before, stats)


def images_in(signal: str, stats: Stats) -> int:
    on_image_disk = RESOURCE_OF[signal] == DISK and stats.on_image_disk(signal)
    return (stats.image_bytes or 0) if on_image_disk else 0
