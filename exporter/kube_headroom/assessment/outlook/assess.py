"""Works out a node's outlook on each resource, from its signals, its pods and its history."""

import math
from functools import partial

from msgspec.structs import replace

from kube_headroom.assessment.outlook.causes import beside_slow_leaks, causes_of_growth, largest_user
from kube_headroom.assessment.outlook.forecast import Forecast, forecast
from kube_headroom.assessment.outlook.outlook import NAMED_FROM, STALLING_SHARE, Outlook
from kube_headroom.assessment.outlook.pressure import Pressure
from kube_headroom.assessment.outlook.room import PodRoom
from kube_headroom.assessment.outlook.victims import eviction_order, first_victim
from kube_headroom.facts.cluster import Load, NodeFacts
from kube_headroom.facts.disks import first_name
from kube_headroom.facts.pod_use import MEMORY_USE
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.threshold import CONDITION_OF, DISK, MEMORY_AVAILABLE, RESOURCE_OF
from kube_headroom.history.history import NodeHistory
from kube_headroom.kubelet.default_thresholds import default_thresholds
from kube_headroom.kubelet.eviction import Signal, thresholds_of
from kube_headroom.units.resources import MEMORY

SYSTEM_SPARE_SHARE = 0.01  # of the node's memory; no limit holds the system back
LAST_FIGURES_SECONDS = 3600  # a kubelet that is unreadable for longer is a fault of its own


def assess_outlooks(
    facts: NodeFacts, pressure: Pressure, load: Load | None, history: NodeHistory | None, reclaimable: int
) -> dict[str, Outlook]:
    """By resource. Without a history there is no forecast. `reclaimable` is what image GC is sure to free."""
    outlooks = _Outlooks(facts, pressure, load, history, reclaimable)
    nearest: dict[str, Outlook] = {}
    for outlook in outlooks.by_signal():
        rival = nearest.get(outlook.resource)
        if rival is None or _rank(outlook) < _rank(rival):
            nearest[outlook.resource] = outlook
    return {resource: outlooks.with_names(each) if each.named else each for resource, each in nearest.items()}


def last_known(outlooks: dict[str, Outlook], seconds_later: float) -> dict[str, Outlook]:
    """What stands while a kubelet gives no figures: a node that was short has not become well by falling silent."""
    return {
        resource: replace(each, age=age, time_left=None)
        for resource, each in outlooks.items()
        if each.short and (age := max(each.age + seconds_later, 1)) <= LAST_FIGURES_SECONDS
    }


def _rank(outlook: Outlook) -> tuple[object, ...]:
    """Both memory signals measure the same bytes, so the one with less room comes first unless only the other grows."""
    if outlook.resource == MEMORY:
        return not outlook.met, not outlook.soon, outlook.growth is None and not outlook.near, outlook.room
    return outlook.urgency


class _Outlooks:
    def __init__(
        self, facts: NodeFacts, pressure: Pressure, load: Load | None, history: NodeHistory | None, reclaimable: int
    ) -> None:
        self._limits = load.limits if load else {}
        self._reclaimable = reclaimable
        self._facts = facts
        self._pressure = pressure
        self._stats = pressure.stats
        self._history = history
        self._room = PodRoom(facts, pressure.stats)
        self._forecasts: dict[str, Forecast] = {}

    def by_signal(self) -> list[Outlook]:
        """Signals of one disk share a past, so only the nearer of them is followed."""
        by_disk: dict[str, Outlook] = {}
        for signal in self._pressure.signals.values():
            outlook, name = self._level(signal), first_name(signal.name, self._stats.disks)
            if name not in by_disk or outlook.left < by_disk[name].left:
                by_disk[name] = outlook
        return [self._with_time(outlook) for outlook in by_disk.values()]

    def with_names(self, outlook: Outlook) -> Outlook:
        order, usage = eviction_order(self._facts, outlook.signal), self._history.usage if self._history else None
        if usage and (found := self._forecasts.get(outlook.signal)):
            causes = causes_of_growth(outlook, found, usage, self._room.pods)
        else:
            largest = largest_user(self._facts, outlook, order, usage, ran_out=outlook.met)
            causes = (largest,) if largest else ()
        if self._history and self._history.leaks and outlook.resource == MEMORY:
            causes = beside_slow_leaks(causes, self._history.leaks.values())
        return replace(outlook, causes=causes, victim=first_victim(order))

    def _level(self, signal: Signal) -> Outlook:
        thresholds = signal.thresholds
        if signal.source is None:  # to assume none at all would hide the danger
            usual = KubeletSettings(eviction_hard=default_thresholds(self._facts.node.is_windows))
            thresholds = thresholds_of(signal.name, signal.capacity, usual)
        mode = max(thresholds, key=thresholds.__getitem__, default="none")
        resource = RESOURCE_OF[signal.name]
        outlook = Outlook(
            resource=resource,
            signal=signal.name,
            mode=mode,
            source=signal.source or "default",
            threshold=thresholds.get(mode, 0),
            available=signal.available,
            capacity=signal.capacity,
            reclaiming=bool(signal.reclaim),
            reclaimable=self._reclaimable if resource == DISK and self._stats.on_image_disk(signal.name) else 0,
            stalling=resource == MEMORY and self._stats.stalls.get(MEMORY, 0) >= STALLING_SHARE,
        )
        node = self._facts.node
        if outlook.met and outlook.assumed and node.ready and CONDITION_OF[resource] not in node.pressures:
            return replace(outlook, disproved=mode != "none")
        if resource == MEMORY and outlook.ratio >= NAMED_FROM[MEMORY] and self._limits_fit(outlook):
            return replace(outlook, limits_fit=True)
        return outlook

    def _with_time(self, outlook: Outlook) -> Outlook:
        history, signal, room = self._history, outlook.signal, outlook.room + outlook.reclaimable
        if history is None:
            return replace(outlook, time_left=0) if room < 0 else outlook
        until_it_stops = partial(self._room.until_it_stops, history.usage, signal)
        found = forecast(history.usage, signal, max(0, outlook.room), outlook.capacity, until_it_stops)
        if found:
            self._forecasts[signal] = found
        elif room >= 0:
            return outlook
        growth = found.trend.per_second if found else None
        seconds = room / growth if growth and room >= 0 else -(history.lasted(signal, self._stats.time or 0) or 0)
        time_left = min(seconds + self._grace(outlook), self._until_hard_threshold(outlook, growth))
        return replace(outlook, growth=growth, time_left=max(0, time_left), uneven=bool(found and found.uneven))

    def _grace(self, outlook: Outlook) -> float:
        settings = self._facts.settings
        return settings.eviction_soft_grace.get(outlook.signal, 0) if settings and outlook.mode == "soft" else 0

    def _until_hard_threshold(self, outlook: Outlook, growth: float | None) -> float:
        """In seconds. It does not wait for a soft threshold's grace period."""
        hard = 0 if outlook.disproved else self._pressure.signals[outlook.signal].thresholds.get("hard", 0)
        left = outlook.available + outlook.reclaimable - hard
        if left < 0:
            return 0
        return left / growth if growth else math.inf

    def _limits_fit(self, outlook: Outlook) -> bool:
        spare = outlook.capacity * SYSTEM_SPARE_SHARE if outlook.signal == MEMORY_AVAILABLE else 0
        if self._limits.get(MEMORY, 0) - self._stats.pods.total(MEMORY_USE) > outlook.left:
            return False  # as on most nodes, with no need to look at each pod
        return self._room.memory_of_all + spare <= outlook.left
