"""A node's use over time: of each signal, by each user, and the pods that came and went."""

from array import array
from collections.abc import Mapping, Sequence

from kube_headroom.facts.disks import first_name, measures_of
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.pod_use import MEMORY_USE
from kube_headroom.facts.stats import Stats
from kube_headroom.facts.threshold import DISK, IMAGEFS_AVAILABLE, RESOURCE_OF
from kube_headroom.facts.workload import Workload
from kube_headroom.history.series import KEPT_SECONDS, RESOLUTION, Series
from kube_headroom.history.users import MOVED_SHARE, STEPS, FormerPeak, Measures, User, Users, use_by_user


class UsageHistory:
    __slots__ = (
        "_arrivals",
        "_workloads",
        "by_measures",
        "images",
        "last_departure",
        "latest",
        "leaking",
        "peaks_count_from",
        "totals",
    )

    def __init__(self) -> None:
        self.totals: dict[str, Series] = {}  # by signal; on a disk, without the images
        self.by_measures: dict[Measures, Users] = {}
        self.images: Series | None = None
        self.peaks_count_from = 0.0  # after the node ran out, an earlier level is no proof that the level is safe
        self.leaking: tuple[str, ...] = ()  # the resources that have a forecast
        self.last_departure = 0.0  # of any pod
        self.latest: Stats | None = None
        self._workloads: tuple[Workload | None, ...] = ()  # of the latest summary's pods
        self._arrivals: Sequence[float] = ()  # of the same; 0 where it is not known

    def add(self, stats: Stats, pods: Mapping[str, Pod] | None = None) -> None:
        before, time = self.latest or stats, stats.time
        if time is None or stats is self.latest:
            return
        if any(series.times[-1] > time for series in self.totals.values()):  # the clock was set back
            self.totals, self.by_measures, self.images, self.peaks_count_from = {}, {}, None, 0
            before, self._arrivals = stats, ()
        if before is stats or stats.pods.uids != before.pods.uids or not any(self._workloads):
            self._note_departures(time, before, stats)
            self._note_arrivals(time, before, stats, pods or {})
        if (disk := stats.signals.get(IMAGEFS_AVAILABLE)) and (images := stats.image_bytes) is not None:
            self.images = self.images or Series(disk.capacity * MOVED_SHARE)
            self.images.add(time, images)
        followed = set()
        for signal, seen in stats.signals.items():
            if first_name(signal, stats.disks) != signal:
                continue
            if signal not in self.totals:
                self.totals[signal] = Series(seen.capacity * RESOLUTION)
            exactly = RESOURCE_OF[signal] in self.leaking  # so that the end of even a slow leak shows at once
            used = seen.capacity - seen.available - images_in(signal, stats)
            self.totals[signal].add(time - seen.age, used, exactly=exactly)
            if (measures := measures_of(signal, stats.disks)) not in followed:
                followed.add(measures)
                self._follow(measures, seen.capacity, before, stats, exactly=exactly)
        self.latest = stats

    @property
    def arrivals(self) -> dict[str, float]:
        """When each pod came, by its UID in the summary."""
        uids = self.latest.pods.uids if self.latest else ()
        return {uid: time for uid, time in zip(uids, self._arrivals, strict=False) if time}

    def total(self, signal: str) -> Series | None:
        return self.totals.get(first_name(signal, self.latest.disks)) if self.latest else None

    def users(self, signal: str) -> Users:
        return self.by_measures.get(measures_of(signal, self.latest.disks if self.latest else {})) or Users()

    def use(self, signal: str) -> dict[User, int]:
        return use_by_user(self.latest, measures_of(signal, self.latest.disks)) if self.latest else {}

    def former_peak(self, signal: str, user: User) -> float:
        """How high this container went in the pod before it in its workload, or 0."""
        uids, now = (self.latest.pods.uids, self.latest.time or 0) if self.latest else ((), 0)
        workload = dict(zip(uids, self._workloads, strict=False)).get(user[0])
        since = max(self.peaks_count_from, now - KEPT_SECONDS)
        return self.users(signal).former_peak(workload, user[1], since) if workload else 0

    def forget_peaks(self) -> None:
        if self.latest:
            self.peaks_count_from = self.latest.time or 0

    def _note_arrivals(self, time: float, before: Stats, stats: Stats, pods: Mapping[str, Pod]) -> None:
        found = [pods.get(uid) for uid in stats.pods.uids]
        self._workloads = tuple([pod.workload if pod else None for pod in found])
        if before is stats:  # they came before we looked, so only the pods can say when
            self._arrivals = array("d", [min(pod.started or 0, time) if pod else 0 for pod in found])
        else:
            known = dict(zip(before.pods.uids, self._arrivals, strict=True))
            self._arrivals = array("d", [known.get(uid, time) for uid in stats.pods.uids])

    def _note_departures(self, time: float, before: Stats, stats: Stats) -> None:
        """A pod that was removed while it leaked shows nothing of where it would have stopped. A Job ends by itself."""
        staying = set(stats.pods.uids)
        gone = {uid: each for uid, each in zip(before.pods.uids, self._workloads, strict=False) if uid not in staying}
        if not gone:
            return
        self.last_departure = time
        leaking = {measures_of(each, before.disks) for each in before.signals if RESOURCE_OF[each] in self.leaking}
        for measures, users in self.by_measures.items():
            for user, amount in use_by_user(before, measures).items():
                workload, series = gone.get(user[0]), users.series.get(user)
                if workload and (measures not in leaking or workload.ends_by_itself):
                    peak = series.peak(self.peaks_count_from, time) if series else amount
                    if peak >= users.capacity * MOVED_SHARE:
                        users.remember(FormerPeak(workload, user[1], int(time), int(peak)))

    def _follow(self, measures: Measures, capacity: int, before: Stats, stats: Stats, *, exactly: bool) -> None:
        users = self.by_measures.get(measures)
        if users is None and measures != (MEMORY_USE,) and stats.pods.most(measures) < capacity / STEPS:
            return
        if users is None:
            users = self.by_measures[measures] = Users(capacity)
        users.add(measures, before, stats, exactly=exactly)


def images_in(signal: str, stats: Stats) -> int:
    on_image_disk = RESOURCE_OF[signal] == DISK and stats.on_image_disk(signal)
    return (stats.image_bytes or 0) if on_image_disk else 0
