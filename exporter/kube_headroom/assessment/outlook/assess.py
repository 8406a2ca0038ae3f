"""Works out a node's outlook on each resource, from its signals, its pods and its recent past."""

import math
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from kube_headroom.assessment.gc.image_gc import GC_TURN_SECONDS
from kube_headroom.assessment.gc.images import ImageUse
from kube_headroom.assessment.outlook.causes import cause_of_growth, largest_user
from kube_headroom.assessment.outlook.forecast import Forecast, forecast
from kube_headroom.assessment.outlook.outlook import NAMED_FROM, STALLING_SHARE, Outlook
from kube_headroom.assessment.outlook.pressure import Pressure
from kube_headroom.assessment.outlook.victims import eviction_order, first_victim
from kube_headroom.facts.cluster import Load, NodeFacts
from kube_headroom.facts.disks import first_name
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.pod_use import MEMORY_USE
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.threshold import CONDITION_OF, DISK, MEMORY_AVAILABLE, RESOURCE_OF
from kube_headroom.history.usage import History
from kube_headroom.kubelet.default_thresholds import default_thresholds
from kube_headroom.kubelet.eviction import Signal, thresholds_of
from kube_headroom.units.resources import MEMORY

WARM_UP_SECONDS = 900
SYSTEM_SPARE_SHARE = 0.01  # of the node's memory; no limit holds the system back


def assess_outlooks(
    facts: NodeFacts, pressure: Pressure, load: Load | None, history: History | None, images: ImageUse | None
) -> dict[str, Outlook]:
    """By resource. The history, without which there is no forecast, also notes how long each threshold is met."""
    if history:
        history.note_image_gc(pressure.stats.time or 0, due=bool(pressure.image_gc and pressure.image_gc.due))
    outlooks = _Outlooks(facts, pressure, load, history, images)
    nearest: dict[str, Outlook] = {}
    for outlook in outlooks.by_signal():
        rival = nearest.get(outlook.resource)
        if rival is None or outlook.urgency < rival.urgency:
            nearest[outlook.resource] = outlook
    return {resource: outlooks.with_names(each) if each.named else each for resource, each in nearest.items()}


class _Outlooks:
    def __init__(
        self, facts: NodeFacts, pressure: Pressure, load: Load | None, history: History | None, images: ImageUse | None
    ) -> None:
        self._limits = load.limits if load else {}
        self._images = images
        self._facts = facts
        self._pressure = pressure
        self._stats = pressure.stats
        self._history = history
        self._now = pressure.stats.time or 0
        self._forecasts: dict[str, Forecast] = {}

    def by_signal(self) -> Iterator[Outlook]:
        """Signals of one disk share a past, so only the nearer of them is followed."""
        gc_will_free = self._gc_will_free()
        by_disk: dict[str, Outlook] = {}
        for signal in self._pressure.signals.values():
            outlook, name = self._level(signal, gc_will_free), first_name(signal.name, self._stats.disks)
            if name not in by_disk or outlook.left < by_disk[name].left:
                by_disk[name] = outlook
        for name, outlook in by_disk.items():
            yield self._with_time(name, outlook)

    def with_names(self, outlook: Outlook) -> Outlook:
        order = eviction_order(self._facts, outlook.signal)
        found = self._forecasts.get(outlook.signal)
        if found:
            cause = cause_of_growth(outlook.signal, found, self._now, self._pods)
        else:
            cause = largest_user(self._facts, outlook, order, self._history)
        return replace(outlook, cause=cause, victim=first_victim(order))

    def _level(self, signal: Signal, gc_will_free: int) -> Outlook:
        thresholds = signal.thresholds
        if signal.source is None:  # to assume none at all would hide the danger
            usual = KubeletSettings(eviction_hard=default_thresholds(self._facts.node.is_windows))
            thresholds = thresholds_of(signal.name, signal.capacity, usual)
        mode = max(thresholds, key=thresholds.__getitem__, default="none")
        resource = RESOURCE_OF[signal.name]
        holds_images = resource == DISK and self._stats.on_image_disk(signal.name)
        outlook = Outlook(
            resource=resource,
            signal=signal.name,
            mode=mode,
            source=signal.source or "default",
            threshold=thresholds.get(mode, 0),
            available=signal.available,
            capacity=signal.capacity,
            reclaiming=bool(signal.reclaim),
            reclaimable=gc_will_free * holds_images,
            stalling=resource == MEMORY and self._stats.stalls.get(MEMORY, 0) >= STALLING_SHARE,
        )
        node = self._facts.node
        if outlook.met and outlook.assumed and node.ready and CONDITION_OF[resource] not in node.pressures:
            return replace(outlook, disproved=mode != "none")
        if resource == MEMORY and outlook.ratio >= NAMED_FROM[MEMORY] and self._limits_fit(outlook):
            return replace(outlook, limits_fit=True)
        return outlook

    def _gc_will_free(self) -> int:
        """Unused images count as room until GC has had its turn.

        Where they are not known, all images do, up to what one pass frees. With no past, such a GC has had its turn
        once it is due.
        """
        collection, history = self._pressure.image_gc, self._history
        if collection is None or (collection.eviction_margin or 0) < 0:
            return 0
        waiting = history is not None and self._now - (history.gc_due_since or 0) < GC_TURN_SECONDS
        if self._images:
            return self._images.unused if waiting or not collection.due or history is None else 0
        return min(collection.span, self._stats.image_bytes or 0) if waiting or not collection.due else 0

    def _with_time(self, name: str, outlook: Outlook) -> Outlook:
        to_threshold = outlook.available if outlook.disproved else outlook.left
        history, left = self._history, to_threshold + outlook.reclaimable
        if history is None:
            return replace(outlook, time_left=0) if left < 0 else outlook
        met_for = history.note_threshold(name, self._now, met=left < 0)
        found = forecast(history, name, max(0, to_threshold), outlook.capacity, lambda user: self._room(outlook, user))
        if found:
            self._forecasts[outlook.signal] = found
        elif left >= 0:
            return outlook
        growth = found.rise.per_second if found else None
        seconds = left / growth if growth and left >= 0 else -met_for
        return replace(
            outlook, growth=growth, time_left=max(0, min(seconds + self._grace(outlook), self._end(outlook, growth)))
        )

    def _grace(self, outlook: Outlook) -> float:
        settings = self._facts.settings
        return settings.eviction_soft_grace.get(outlook.signal, 0) if settings and outlook.mode == "soft" else 0

    def _end(self, outlook: Outlook, growth: float | None) -> float:
        """Seconds until the hard threshold, which does not wait for a soft one's grace period."""
        hard = self._pressure.signals[outlook.signal].thresholds.get("hard", 0) * (not outlook.disproved)
        left = outlook.available + outlook.reclaimable - hard
        return 0 if left < 0 else left / growth if growth else math.inf

    @cached_property
    def _pods(self) -> dict[str, Pod]:
        return {pod.summary_uid: pod for pod in (self._facts.pods or {}).values() if not pod.finished}

    def _room(self, outlook: Outlook, user: str) -> float:
        """A young pod is taken to be warming up for as long as it stays within its request."""
        pod = self._pods.get(user)
        if pod is None or pod.demand is None or self._history is None or outlook.resource not in (MEMORY, DISK):
            return math.inf
        demand, use = pod.demand.on(self._facts.node.version), self._history.users(outlook.signal).tracks[user].latest
        if outlook.resource == MEMORY:
            request, ceiling = demand.eviction_request, demand.memory_ceiling
        else:  # a storage limit is kept by eviction
            request, ceiling = demand.storage_request, None if pod.critical else demand.storage_ceiling
        born = self._history.arrivals.get(user, pod.started)
        if use <= request and born is not None and 0 <= self._now - born < WARM_UP_SECONDS:
            return request - use
        return math.inf if ceiling is None else max(0, ceiling - use)

    def _limits_fit(self, outlook: Outlook) -> bool:
        spare = outlook.capacity * SYSTEM_SPARE_SHARE if outlook.signal == MEMORY_AVAILABLE else 0
        if self._limits.get(MEMORY, 0) - self._stats.pods.total(MEMORY_USE) > outlook.left:
            return False  # as on most nodes, with no need to look at each pod
        return self._room_of_all_pods + spare <= outlook.left

    @cached_property
    def _room_of_all_pods(self) -> float:
        use, version, room = self._stats.pods.by_uid(MEMORY_USE) or {}, self._facts.node.version, 0
        for uid, pod in self._pods.items():
            ceiling = pod.demand.on(version).memory_ceiling if pod.demand else None
            if ceiling is None:
                return math.inf
            if (more := ceiling - use.get(uid, 0)) > 0:
                room += more
        return room if self._pods and use.keys() <= self._pods.keys() else math.inf
