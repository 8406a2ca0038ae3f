"""How a node stood just before an incident.

A pod's status comes some time after the kill, when a newer summary may already show the room that it made. So the
tightest moment of the last minutes is kept, and not the last one.
"""

from collections import Counter
from collections.abc import Mapping

from msgspec import Struct

from kube_headroom.assessment.incidents.incident import Scene
from kube_headroom.assessment.outlook.causes import GROWTH_SECONDS, NOTABLE_GROWTH, of_pod
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.facts.disks import measures_of
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.pod_use import Figures
from kube_headroom.facts.stats import Stats
from kube_headroom.history.usage import UsageHistory
from kube_headroom.kubelet.messages import victims_use
from kube_headroom.units.resources import MEMORY
from kube_headroom.wording.causes import PART_WORDS

TIGHTEST_SECONDS = 120
BEFORE_SECONDS = 900  # a kubelet can be frozen for many minutes before the kernel kills
AFTER_SECONDS = 3600
CLOCK_SLACK_SECONDS = 2
NAMED = 3


class Moment(Struct, frozen=True, gc=False):
    time: float
    outlook: Outlook
    uids: tuple[str, ...]
    use: Figures
    growth: dict[str, float] | None
    cache: int  # memory that counts as used, but that the kernel takes back before it kills

    def use_of(self, pod: Pod) -> int | None:
        return self.use[self.uids.index(pod.summary_uid)] if self.use and pod.summary_uid in self.uids else None

    def precedes(self, time: float) -> bool:
        return -CLOCK_SLACK_SECONDS <= time - self.time <= BEFORE_SECONDS


class Moments:
    """A resource that is far from its threshold has only the last summary, which costs no room of its own."""

    __slots__ = ("_outlooks", "_stats", "_tightest")

    def __init__(self) -> None:
        self._tightest: dict[str, Moment] = {}
        self._outlooks: Mapping[str, Outlook] = {}
        self._stats: Stats | None = None

    def add(self, stats: Stats, outlooks: Mapping[str, Outlook], history: UsageHistory | None) -> None:
        if stats is self._stats:
            return
        self._stats, self._outlooks = stats, outlooks
        for resource, outlook in outlooks.items():
            kept = self._tightest.get(resource)
            if kept and outlook.left > kept.outlook.left and 0 <= (stats.time or 0) - kept.time < TIGHTEST_SECONDS:
                continue
            if outlook.named:
                self._tightest[resource] = _moment(stats, outlook, history)
            elif kept:
                del self._tightest[resource]

    def latest(self, resource: str, history: UsageHistory | None) -> Moment | None:
        outlook = self._outlooks.get(resource)
        return _moment(self._stats, outlook, history) if self._stats and outlook else None

    def nearest(self, resource: str, time: float | None, history: UsageHistory | None) -> Moment | None:
        moment = self._tightest.get(resource) or self.latest(resource, history)
        return (
            moment if moment and time is not None and -AFTER_SECONDS <= time - moment.time <= BEFORE_SECONDS else None
        )


def _moment(stats: Stats, outlook: Outlook, history: UsageHistory | None) -> Moment:
    time, working_set, rss = stats.time or 0, stats.node.working_set, stats.memory_rss
    growth: Counter[str] = Counter()
    for (owner, _), amount in history.users(outlook.signal).growth(time - GROWTH_SECONDS).items() if history else ():
        growth[owner] += round(amount)
    use = stats.pods.added(measures_of(outlook.signal, stats.disks)) or ()
    cache = max(0, working_set - rss) if working_set and rss else 0
    return Moment(time, outlook, stats.pods.uids, use, dict(growth) or None, cache)


def scene_at(moment: Moment, pods: Mapping[str, Pod], *, before: bool, victim: Pod | None, message: str) -> Scene:
    """`pods` are by their UID in the summary, and `message` is the kubelet's about the victim."""
    outlook, cause, growth = moment.outlook, moment.outlook.cause, moment.growth or {}
    extra = {pod.summary_uid: pod for pod in (victim,) if pod}  # they may be deleted

    def by_workload(amounts: Mapping[str, float]) -> tuple[tuple[str, int], ...]:
        sums: Counter[str] = Counter()
        for user, amount in amounts.items():
            pod = pods.get(user) or extra.get(user)
            sums[str(pod.workload) if pod else PART_WORDS.get(user, "pods that are gone")] += round(amount)
        return tuple(each for each in sums.most_common(NAMED) if each[1] >= outlook.capacity / 1000)

    if cause and not (before or cause.workload or cause.seconds or outlook.near):
        cause = None  # the shortage is over, so what has stayed outside pods is no likelier than what has gone
    victim_use = moment.use_of(victim) if victim else None
    if victim and outlook.resource == MEMORY and (told := victims_use(message)):
        # The kubelet's own figure is newer than any summary, so it shows a leap that no summary caught.
        leap, victim_use = told - (victim_use or 0), max(told, victim_use or 0)
        excess = victim_use - (victim.demand.eviction_request if victim.demand else 0)
        if not (cause and cause.seconds) and leap >= outlook.left / 2 and excess > (cause.amount if cause else 0):
            cause = of_pod(victim, "", excess)
    if cause is None and growth:
        user = max(growth, key=growth.__getitem__)
        if (pod := pods.get(user) or extra.get(user)) and growth[user] >= NOTABLE_GROWTH * outlook.capacity:
            cause = of_pod(pod, "", growth[user], GROWTH_SECONDS)
    blamed = (
        next((each for each in (*pods.values(), *extra.values()) if each.name == cause.pod), None) if cause else victim
    )
    return Scene(
        before=before,
        outlook=outlook,
        cause=cause,
        cause_use=(moment.use_of(blamed) if blamed else None) or 0,
        pods_use=sum(moment.use),
        victim_use=victim_use,
        users=by_workload(dict(zip(moment.uids, moment.use, strict=False))),
        growers=by_workload(growth),
    )
