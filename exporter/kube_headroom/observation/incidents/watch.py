"""Follows one node's pods, events and readings, and queues what they report."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from kube_headroom.assessment.incidents import evidence
from kube_headroom.assessment.incidents.evidence import Reading
from kube_headroom.assessment.incidents.recent import (
    Counts,
)
from kube_headroom.assessment.node import Assessment
from kube_headroom.facts import terminations as reasons
from kube_headroom.facts.cluster import ClusterFacts, NodeFacts
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.terminations import NodeEvent, PodTermination
from kube_headroom.history.history import History
from kube_headroom.history.shortage import Shortage
from kube_headroom.units.resources import MEMORY

SAME_SECONDS = 30  # reports that lie so close are of one incident
DEPARTED_SECONDS = 120  # the watch of events can be so far behind that of pods
KEPT_READINGS = 12  # of a resource that is running out


Subject = tuple[Pod, PodTermination] | NodeEvent


class Report(NamedTuple):
    """A pod's termination, or else an event about the Node, that is not yet recorded."""

    what: Subject
    arrived: float
    from_watch: bool  # otherwise it was there at the first look, and only its time says whether it is news
    readings: Sequence[Reading]  # those at hand when it arrived


@dataclass(slots=True)
class NodeWatch:
    """What this process has seen of one node. None of it has to outlast a restart."""

    facts: NodeFacts | None = None
    pods: Sequence[Pod] | None = None  # as last known
    departed: Sequence[tuple[float, Pod]] = ()
    events: Sequence[NodeEvent] | None = None
    clock_ahead: int = 0
    readings: Sequence[Reading] = ()  # only of resources that are filling up
    shortages: Sequence[Shortage] = ()  # the last hour's, since a frozen kubelet reports its kills late
    waiting: deque[Report] | None = None
    counts: Counts | None = None
    counted: dict[str, float] | None = None  # when each incident in `counts` was noticed, by its ID

    def update(
        self,
        name: str,
        assessment: Assessment | None,
        cluster: ClusterFacts,
        history: History,
        now: float,
        *,
        live: bool,
    ) -> None:
        facts = assessment.facts if assessment else None
        found = self._new_terminations(facts)
        if self.facts and facts and self.facts.node.uid != facts.node.uid:
            self.readings, self.clock_ahead, self.counts = (), 0, None
        pods = assessment.pods if assessment else tuple(cluster.pods.get(name, {}).values())
        if pods is not None and (self.counts is None or facts is None):
            found += [((pod, ending), False) for pod in pods for ending in pod.terminations]
            self.counts = self.counts or {}
        if pods is None and not live:  # some of a node's pods do not give its requests, but they tell of kills
            pods = tuple(cluster.pods.get(name, {}).values())
            found += [((pod, ending), False) for pod in pods for ending in pod.terminations]
        if pods is not None:
            self._note_departures(pods, now, current=cluster.current)
        if (events := cluster.events_of(name)) is not None and events is not self.events:
            found += [(event, self.events is not None) for event in _new_events(self.events or (), events, live=live)]
            self.events = events
        if found:
            self.waiting = self.waiting or deque()
            readings = [*self.readings, *take_readings(assessment, history)]
            self.waiting += [Report(what, now, from_watch, readings) for what, from_watch in found]
        self.facts = facts
        if assessment and (node := history.nodes.get(name)) and (node.shortages or self.shortages):
            last = {
                (each.resource, each.opened, each.cause.identity): each
                for each in (*self.shortages, *node.shortages)
                if each.cause
            }
            self.shortages = [each for each in last.values() if now - each.seen <= evidence.AFTER_SECONDS] or ()
        if assessment and facts and facts.stats:
            self.clock_ahead = facts.stats.clock_ahead
            self._keep_readings(assessment, history)

    def is_bound_kill(self, ending: PodTermination) -> bool:
        """An OOM kill of a container that has a limit or a sandbox, so that either it or the node ran out."""
        memory = self.facts.node.capacity.get(MEMORY) if self.facts else None
        return ending.kind == "oom_killed" and not evidence.is_unbound(ending, memory)

    def _new_terminations(self, facts: NodeFacts | None) -> list[tuple[Subject, bool]]:
        found: list[tuple[Subject, bool]] = []
        for each in (self.facts, facts):  # the first can be of a Node that has just gone
            if each and each.new_terminations:
                # A static pod's mirror can be made again, with an old kill in its status.
                found += [((pod, ending), pod.static_uid is None) for pod, ending in each.new_terminations]
                each.new_terminations.clear()
        return found

    def _note_departures(self, pods: Sequence[Pod], now: float, *, current: bool) -> None:
        if self.departed and now - self.departed[0][0] > DEPARTED_SECONDS and current:
            self.departed = [each for each in self.departed if now - each[0] <= DEPARTED_SECONDS] or ()
        if self.pods and self.pods != pods:
            staying = {pod.uid for pod in pods}
            self.departed = [*self.departed, *((now, pod) for pod in self.pods if pod.uid not in staying)] or ()
        self.pods = pods

    def _keep_readings(self, assessment: Assessment, history: History) -> None:
        """A resource that is far from its threshold has only the last summary, which takes no room of its own."""
        time = (assessment.facts.stats and assessment.facts.stats.time) or 0
        if self.readings and self.readings[-1].time == time:
            return
        kept = [
            each
            for each in self.readings
            if (each.outlook.growth or each.outlook.short) and 0 <= time - each.time <= evidence.BEFORE_SECONDS
        ]
        self.readings = [*kept[-KEPT_READINGS:], *take_readings(assessment, history, only_named=True)] or ()


def _new_events(before: Sequence[NodeEvent], events: Sequence[NodeEvent], *, live: bool) -> Iterator[NodeEvent]:
    """Each with the count that it has gained."""
    counts = {each.uid: each.count for each in before}
    for event in events:
        if (event.pod or event.reason in reasons.NODE_REASONS) and event.count > counts.get(event.uid, 0):
            # An event that has expired comes back with a new UID and its old count.
            yield replace(event, count=event.count - counts.get(event.uid, event.count - 1 if live else 0))


def take_readings(assessment: Assessment | None, history: History, *, only_named: bool = False) -> list[Reading]:
    if assessment is None or (stats := assessment.facts.stats) is None:
        return []
    node = history.nodes.get(assessment.node.name)
    outlooks = [each for each in assessment.outlooks.values() if each.named or not only_named]
    return [evidence.take_reading(stats, each, node.usage if node else None) for each in outlooks]
