"""Changes one node's part of the incident log, so that each incident is kept and counted once."""

import math
from collections.abc import Callable

from msgspec.structs import replace

from kube_headroom.assessment.incidents.recent import (
    ALERTING_SECONDS,
    RECENT_SECONDS,
    UNTOLD_SECONDS,
)
from kube_headroom.history.history import History
from kube_headroom.history.incidents import KEPT_SECONDS, OF_GC, OOM_KILLS, Incident, Kind
from kube_headroom.observation.incidents.watch import SAME_SECONDS, NodeWatch


class NodeLog:
    """For one update. Incidents that were noticed before `started` are not this process's to count."""

    def __init__(
        self, history: History, name: str, watch: NodeWatch, now: float, *, started: float, live: bool
    ) -> None:
        self._history, self.name, self.watch, self.now = history, name, watch, now
        self._started, self._live = started, live
        self.incidents = {each.id: each for each in history.incidents.by_node.get(name, ())}
        self._ids = {other: each.id for each in self.incidents.values() for other in each.ids}
        self._changed = False
        self._news: list[Incident] = []

    def commit(self) -> list[Incident]:
        """Writes the changes to the history, and returns the incidents that are new."""
        if self._changed:
            self._history.incidents.set(self.name, self.incidents.values())
        return self._news

    def is_known(self, incident: Incident) -> bool:
        """Also for what is too old to keep, or was dropped for want of room."""
        if known := self.incidents.get(self._ids.get(incident.id, "")):
            self._count_once(known)  # another replica may have recorded it first
        expired = self._live and self.now - (incident.time or self.now) > KEPT_SECONDS
        return bool(known) or expired or incident.id in (self.watch.counted or ())

    def other_report(self, kill: Incident, fits: Callable[[Incident], bool]) -> Incident | None:
        near = [
            each for each in self.incidents.values() if each.kind in OOM_KILLS and _apart(each, kill) <= SAME_SECONDS
        ]
        return min(filter(fits, near), key=lambda each: (each.kind != Kind.NODE_OOM, _apart(each, kill)), default=None)

    def is_beside(self, incident: Incident, seconds: float, *kinds: Kind) -> bool:
        alike = (each for each in self.incidents.values() if each.kind in kinds and each.resource == incident.resource)
        return any(_apart(each, incident) <= seconds for each in alike)

    def add(self, incident: Incident) -> None:
        self.put(incident)
        self._count_once(incident)

    def revise(self, known: Incident, revised: Incident) -> None:
        """The labels of a series that is being served must not change."""
        served = known.known_since is not None and UNTOLD_SECONDS <= self.now - known.known_since < ALERTING_SECONDS
        if known.kind != revised.kind == Kind.NODE_OOM:  # this is worse than what was told, so it has to be told too
            self.put(replace(revised, noticed=revised.noticed and self.now, first_told=None))
            return
        self.put(replace(revised, first_told=known.first_told or (known if served else None)))
        if revised.noticed and revised.victim and not known.victim:
            self._news = [*(each for each in self._news if each is not known), revised]

    def put(self, incident: Incident) -> None:
        self.incidents[incident.id], self._changed = incident, True
        self._ids |= dict.fromkeys(incident.ids, incident.id)
        if incident.kind not in OF_GC:  # a GC fails every five minutes, and its events would show that again
            self._history.changes += 1

    def count(self, incident: Incident) -> None:
        counts, key = self.watch.counts or {}, (incident.kind, incident.resource)
        self.watch.counts = {**counts, key: counts.get(key, 0) + incident.count}
        self._news.append(incident)

    def _count_once(self, incident: Incident) -> None:
        watch = self.watch
        if incident.noticed is None or incident.noticed < self._started:
            return
        watch.counted = counted = watch.counted or {}
        if counted.keys().isdisjoint(incident.ids):
            counted[incident.id] = incident.noticed
            self.count(incident)
            oldest = next(iter(counted))
            if self.now - counted[oldest] > RECENT_SECONDS and oldest not in self._ids:
                del counted[oldest]


def _apart(one: Incident, other: Incident) -> float:
    return math.inf if one.time is None or other.time is None else abs(one.time - other.time)
