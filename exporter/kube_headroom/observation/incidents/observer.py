"""Keeps a watch on each node, and records its incidents when there is something to record."""

import math

from kube_headroom.assessment.incidents.recent import (
    ALERTING_SECONDS,
    Counts,
    is_within,
)
from kube_headroom.assessment.node import Assessment
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.history.history import History
from kube_headroom.history.incidents import Incident
from kube_headroom.observation.incidents.causes import LATE_CAUSE_SECONDS, CauseFinder
from kube_headroom.observation.incidents.node_log import NodeLog
from kube_headroom.observation.incidents.recorder import Recorder
from kube_headroom.observation.incidents.unseen_pods import UnseenPods
from kube_headroom.observation.incidents.waiting import PER_TURN, SETTLING_SECONDS, take_ready
from kube_headroom.observation.incidents.watch import NodeWatch


class IncidentObserver:
    """Unless it is `live` there is one look, so nothing waits, nothing is news and nothing expires."""

    def __init__(self, cluster: ClusterFacts, history: History, *, live: bool) -> None:
        self.cluster, self.history, self.live = cluster, history, live
        self.started = math.inf
        self._watches: dict[str, NodeWatch] = {}
        self._trimmed = -math.inf
        self._unseen = UnseenPods(cluster, live=live)

    def observe(self, name: str, assessment: Assessment | None) -> list[Incident]:
        """Returns the incidents that are new. There is no `assessment` once the Node is gone."""
        now, log = assessment.now if assessment else self.cluster.now or 0, self.history.incidents
        if self.live and abs(now - self._trimmed) >= SETTLING_SECONDS:
            self.started, log.watched_since = min(self.started, now), min(log.watched_since or now, now)
            self._trimmed = now
            log.trim(now)
        watch = self._watches.get(name) or self._watches.setdefault(name, NodeWatch())
        watch.update(name, assessment, self.cluster, self.history, now, live=self.live)
        young = self.live and name in log.by_node and is_within(log.by_node[name][0], LATE_CAUSE_SECONDS, now)
        frozen = assessment and assessment.node.ready is False and assessment.facts.stats is None
        news = self._record(watch, name, assessment, now) if watch.waiting or young or frozen else []
        if assessment is None and not (watch.waiting or watch.events or watch.departed):
            del self._watches[name]
        return news

    def counts(self, name: str) -> Counts | None:
        return self._watches[name].counts

    def next_look(self, name: str, now: float) -> float | None:
        """When the node's incidents need another look, even if no fact changes."""
        watch, incidents = self._watches.get(name), self.history.incidents.by_node.get(name, ())
        if watch and watch.waiting:
            return now + (0 if len(watch.waiting) > PER_TURN else 1)
        if any(is_within(each, ALERTING_SECONDS, now) for each in incidents):
            return now + 30
        return now + 300 if watch and (incidents or (watch.departed and name not in self.cluster.nodes)) else None

    def _record(self, watch: NodeWatch, name: str, assessment: Assessment | None, now: float) -> list[Incident]:
        log = NodeLog(self.history, name, watch, now, started=self.started, live=self.live)
        causes = CauseFinder(self.history, name, watch, assessment)
        recorder = Recorder(self.cluster, self.history, log, causes, self._unseen, live=self.live)
        for report in take_ready(watch, log.incidents.values(), now, live=self.live):
            recorder.record(report)
        if self.live:
            recorder.record_freeze()
            causes.add_late_causes(log)
        return log.commit()
