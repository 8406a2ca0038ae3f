"""Records each incident once, from pods' statuses and from events, however often and in whatever order they come."""

import math
import re
from collections import deque
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from kube_headroom.assessment.incidents import evidence
from kube_headroom.assessment.incidents.evidence import Reading
from kube_headroom.assessment.incidents.recent import (
    ALERTING_SECONDS,
    RECENT_SECONDS,
    UNTOLD_SECONDS,
    Counts,
    is_within,
)
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.causes import of_pod
from kube_headroom.facts import terminations as reasons
from kube_headroom.facts.cluster import ClusterFacts, NodeFacts
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.terminations import NodeEvent, PodTermination
from kube_headroom.facts.threshold import DISK
from kube_headroom.facts.workload import Workload
from kube_headroom.history.history import SILENT, History
from kube_headroom.history.incidents import KEPT_SECONDS, OF_GC, OOM_KILLS, Incident, Kind, incident_id
from kube_headroom.history.shortage import Cause, Stage
from kube_headroom.kubelet.kernel_messages import kernel_kill
from kube_headroom.kubelet.messages import HAD_CONDITION, broke_own_limit, killed_process, starved_resource
from kube_headroom.units.resources import MEMORY

SETTLING_SECONDS = 10  # an OOM kill waits so long for the event or the other kills that would show a node running out
SUMMARY_SECONDS = 45  # the longest wait for a summary, which gives the node's clock and when its kubelet started
SAME_SECONDS = 30  # reports that lie so close are of one incident
EVICTION_SECONDS = 180  # from a threshold being met until the pod has stopped
REPLAY_SECONDS = 15  # a kubelet sends the kernel's old OOM kills again as it starts, before it runs any pod
EVENT_SECONDS = 3600  # how long the API server keeps an event, by default
EVENT_BURST = 20  # after 25 events about its Node, a kubelet sends only one in five minutes
LATE_CAUSE_SECONDS = 240  # pods' figures lag behind the node's, those of volumes by minutes
DEPARTED_SECONDS = 120  # the watch of events can be so far behind that of pods
PER_TURN = 200  # a storm is taken in parts, so that scrapes are served meanwhile
KEPT_READINGS = 12  # of a resource that is running out

# A template's hash is decimal digits, which rand.SafeEncodeString maps to these letters. The suffix has no vowels.
_OF_DEPLOYMENT = re.compile(r"(.+)-[bcdf4-9]{8,10}-[bcdfghjklmnpqrstvwxz24-9]{5}")
_GC_KINDS = {
    reasons.SPACE_NOT_FREED: Kind.IMAGE_GC,
    reasons.IMAGE_GC_FAILED: Kind.IMAGE_GC,
    reasons.CONTAINER_GC_FAILED: Kind.CONTAINER_GC,
}


class _Report(NamedTuple):
    """A pod's termination, or else an event about the Node, that is not yet recorded."""

    what: tuple[Pod, PodTermination] | NodeEvent
    arrived: float
    from_watch: bool  # otherwise it was there at the first look, and only its time says whether it is news
    readings: Sequence[Reading]  # those at hand when it arrived


class _NodeWatch:
    """What this process has seen of one node. None of it has to outlast a restart."""

    __slots__ = (
        "clock_ahead",
        "counted",
        "counts",
        "departed",
        "events",
        "facts",
        "pods",
        "readings",
        "waiting",
    )

    def __init__(self) -> None:
        self.facts: NodeFacts | None = None
        self.pods: Sequence[Pod] | None = None  # as last known
        self.departed: Sequence[tuple[float, Pod]] = ()
        self.events: Sequence[NodeEvent] | None = None
        self.clock_ahead = 0
        self.readings: Sequence[Reading] = ()  # only of resources that are filling up
        self.waiting: deque[_Report] | None = None
        self.counts: Counts | None = None
        self.counted: dict[str, float] | None = None  # when each incident in `counts` was noticed, by its ID


class IncidentObserver:
    """Unless it is `live` there is one look, so nothing waits, nothing is news and nothing expires."""

    def __init__(self, cluster: ClusterFacts, history: History, *, live: bool) -> None:
        self.cluster, self.history, self.live = cluster, history, live
        self.started = math.inf
        self._watches: dict[str, _NodeWatch] = {}
        self._trimmed = self._indexed = -math.inf
        self._by_generated_name: dict[tuple[str, str], Pod] = {}

    def observe(self, name: str, assessment: Assessment | None) -> list[Incident]:
        """Returns the incidents that are new. There is no `assessment` once the Node is gone."""
        now, log = assessment.now if assessment else self.cluster.now or 0, self.history.incidents
        if self.live and abs(now - self._trimmed) >= SETTLING_SECONDS:
            self.started, log.watched_since = min(self.started, now), min(log.watched_since or now, now)
            self._trimmed = now
            log.trim(now)
        watch = self._watches.get(name) or self._watches.setdefault(name, _NodeWatch())
        self._take_reports(watch, name, assessment, now)
        young = self.live and name in log.by_node and is_within(log.by_node[name][0], LATE_CAUSE_SECONDS, now)
        frozen = assessment and assessment.node.ready is False and assessment.facts.stats is None
        news = _Recorder(self, watch, name, assessment, now).record() if watch.waiting or young or frozen else []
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

    def stand_in(self, event: NodeEvent, now: float) -> Pod:
        """For a pod that was never seen, its name has to show its workload."""
        uid, namespace, name = event.pod or ("", "", "")
        if abs(now - self._indexed) > (SAME_SECONDS if self.live else 1e12):
            self._indexed, pods = now, (pod for each in self.cluster.pods.values() for pod in each.values())
            self._by_generated_name = {_generated_name(pod.namespace, pod.name): pod for pod in pods if pod.controller}
        sibling = self._by_generated_name.get(_generated_name(namespace, name))
        pod = Pod(uid=uid, namespace=namespace, name=name, node=event.node, demand=None)
        if sibling:
            return replace(pod, controller=sibling.controller, team=sibling.team)
        found = _OF_DEPLOYMENT.fullmatch(name)
        return replace(pod, controller=Workload(namespace, "Deployment", found[1])) if found else pod

    def _take_reports(self, watch: _NodeWatch, name: str, assessment: Assessment | None, now: float) -> None:
        facts = assessment.facts if assessment else None
        found: list[tuple[tuple[Pod, PodTermination] | NodeEvent, bool]] = []
        for each in (watch.facts, facts):  # the first can be of a Node that has just gone
            if each and each.new_terminations:
                # A static pod's mirror can be made again, with an old kill in its status.
                found += [((pod, ending), pod.static_uid is None) for pod, ending in each.new_terminations]
                each.new_terminations.clear()
        if watch.facts and facts and watch.facts.node.uid != facts.node.uid:
            watch.readings, watch.clock_ahead, watch.counts = (), 0, None
        pods = assessment.pods if assessment else tuple(self.cluster.pods.get(name, {}).values())
        if pods is not None and (watch.counts is None or facts is None):
            found += [((pod, ending), False) for pod in pods for ending in pod.terminations]
            watch.counts = watch.counts or {}
        if pods is None and not self.live:  # some of a node's pods do not give its requests, but they tell of kills
            pods = tuple(self.cluster.pods.get(name, {}).values())
            found += [((pod, ending), False) for pod in pods for ending in pod.terminations]
        if pods is not None:
            self._note_departures(watch, pods, now)
        events = self.cluster.events_of(name)
        if events is not None and events is not watch.events:
            before = {each.uid: each.count for each in watch.events or ()}
            for event in events:
                if (event.pod or event.reason in reasons.NODE_REASONS) and event.count > before.get(event.uid, 0):
                    # An event that has expired comes back with a new UID and its old count.
                    more = event.count - before.get(event.uid, event.count - 1 if self.live else 0)
                    found.append((replace(event, count=more), watch.events is not None))
            watch.events = events
        if found:
            watch.waiting = watch.waiting or deque()
            readings = watch.readings or _readings(assessment, self.history)
            watch.waiting += [_Report(what, now, from_watch, readings) for what, from_watch in found]
        watch.facts = facts
        if assessment and facts and facts.stats:
            watch.clock_ahead = facts.stats.clock_ahead
            self._keep_readings(watch, assessment)

    def _note_departures(self, watch: _NodeWatch, pods: Sequence[Pod], now: float) -> None:
        if watch.departed and now - watch.departed[0][0] > DEPARTED_SECONDS and self.cluster.current:
            watch.departed = [each for each in watch.departed if now - each[0] <= DEPARTED_SECONDS] or ()
        if watch.pods and watch.pods != pods:
            staying = {pod.uid for pod in pods}
            watch.departed = [*watch.departed, *((now, pod) for pod in watch.pods if pod.uid not in staying)] or ()
        watch.pods = pods

    def _keep_readings(self, watch: _NodeWatch, assessment: Assessment) -> None:
        """A resource that is far from its threshold has only the last summary, which takes no room of its own."""
        time = (assessment.facts.stats and assessment.facts.stats.time) or 0
        if watch.readings and watch.readings[-1].time == time:
            return
        kept = [
            each
            for each in watch.readings
            if (each.outlook.growth or each.outlook.short) and 0 <= time - each.time <= evidence.BEFORE_SECONDS
        ]
        watch.readings = [*kept[-KEPT_READINGS:], *_readings(assessment, self.history, only_named=True)] or ()


def _generated_name(namespace: str, name: str) -> tuple[str, str]:
    """Without a StatefulSet's ordinal, or the five letters that the API server adds."""
    start, _, end = name.rpartition("-")
    return namespace, f"{start}-0" if end.isdecimal() else f"{start}-" if len(end) == 5 else name


def _readings(assessment: Assessment | None, history: History, *, only_named: bool = False) -> list[Reading]:
    if assessment is None or (stats := assessment.facts.stats) is None:
        return []
    node = history.nodes.get(assessment.node.name)
    outlooks = [each for each in assessment.outlooks.values() if each.named or not only_named]
    return [evidence.take_reading(stats, each, node.usage if node else None) for each in outlooks]


class _Recorder:
    """Turns one node's reports into incidents, in one update."""

    def __init__(
        self, observer: IncidentObserver, watch: _NodeWatch, name: str, assessment: Assessment | None, now: float
    ) -> None:
        self._observer, self._watch, self._name, self._now = observer, watch, name, now
        self._history, self._facts = observer.history, watch.facts
        self._readings = [*watch.readings, *_readings(assessment, self._history)]
        self._incidents = {each.id: each for each in self._history.incidents.by_node.get(name, ())}
        self._ids = {other: each.id for each in self._incidents.values() for other in each.ids}
        self._changed = False
        self._news: list[Incident] = []

    def record(self) -> list[Incident]:
        for report in sorted(self._ready_reports(), key=self._certain_first):
            if not isinstance(report.what, NodeEvent):
                self._record_termination(report, *report.what)
            elif report.what.pod:
                self._record_evicted_event(report, report.what)
            elif report.what.reason in (reasons.SYSTEM_OOM, reasons.OOM_KILLING):
                self._record_killed_process(report, report.what)
            else:
                self._record_recurring(report, report.what)
        if self._observer.live:
            self._record_freeze()
            self._look_for_late_causes()
        if self._changed:
            self._history.incidents.set(self._name, self._incidents.values())
        return self._news

    def _ready_reports(self) -> list[_Report]:
        waiting, live = self._watch.waiting or deque(), self._observer.live
        turn = list(islice(waiting, PER_TURN if live else None))
        held = [live and self._must_wait(each) for each in turn]
        ready: list[_Report] = []
        for must_wait in held:
            (waiting if must_wait else ready).append(waiting.popleft())
        self._watch.waiting = waiting or None
        return ready

    def _must_wait(self, report: _Report) -> bool:
        facts, waited, what = self._facts, self._now - report.arrived, report.what
        if facts is None or not 0 <= waited < SUMMARY_SECONDS:
            return False
        if facts.stats is None and "summary" not in facts.endpoints:
            return True
        if not isinstance(what, NodeEvent):
            return waited < SETTLING_SECONDS and self._is_bound_kill(what[1])
        if what.reason == reasons.SYSTEM_OOM and facts.stats and (facts.stats.time or 0) < report.arrived:
            return not any(abs(each - report.arrived) <= SAME_SECONDS for each in self._kills_noticed)
        return what.reason == reasons.OOM_KILLING and waited < 2 * SETTLING_SECONDS  # for the pod's status

    @cached_property
    def _kills_noticed(self) -> list[float]:
        """A SystemOOM event that comes with a container's kill is no replay, and that kill is waiting for it."""
        waiting = [(each.arrived, each.what[1]) for each in self._watch.waiting or () if isinstance(each.what, tuple)]
        recorded = [each.noticed or 0 for each in self._incidents.values() if each.kind in OOM_KILLS]
        return recorded + [arrived for arrived, ending in waiting if ending.kind == "oom_killed"]

    def _certain_first(self, report: _Report) -> tuple[int, float]:
        """Since the rest is judged by what is recorded already."""
        what = report.what
        if isinstance(what, NodeEvent):
            return 1 if what.pod else 2 if what.reason == reasons.SYSTEM_OOM else 4, what.time_by(self._now) or 0
        return 3 if self._is_bound_kill(what[1]) else 0, what[1].time or 0

    def _is_bound_kill(self, ending: PodTermination) -> bool:
        memory = self._facts.node.capacity.get(MEMORY) if self._facts else None
        return ending.kind == "oom_killed" and not evidence.is_unbound(ending, memory)

    def _begin(self, report: _Report, kind: Kind, identity: tuple[object, ...], node_time: float | None) -> Incident:
        log, live, node = self._history.incidents, self._observer.live, self._facts.node if self._facts else None
        time = node_time and node_time - self._watch.clock_ahead
        if live and (time or report.from_watch):
            time = min(report.arrived, time or math.inf)
        is_news = live and (report.from_watch or (time or 0) > max(log.watched_since or 0, log.dropped_until))
        # A kubelet starts work before its Node exists. What is older befell an earlier Node of this name.
        older = node and node.created and time and time > 0 and time < node.created - EVICTION_SECONDS
        replaced = older and (not report.from_watch or self._facts is None or self._facts.stats is not None)
        return Incident(
            id=incident_id(self._name, *identity),
            kind=kind,
            time=time,
            noticed=report.arrived if is_news else None,
            node=self._name,
            node_uid=node.uid if node and not replaced else "",
        )

    def _record_evicted_event(self, report: _Report, event: NodeEvent) -> None:
        pod, refused = self._pods.get(event.pod[0] if event.pod else ""), HAD_CONDITION in event.message
        if refused and pod and self._facts and pod.uid in (self._facts.pods or ()):
            return  # its status will say whether it had run
        ending = PodTermination("refused" if refused else "evicted", event.time_by(self._now), event.message)
        self._record_termination(report, pod or self._observer.stand_in(event, self._now), ending)

    def _record_termination(self, report: _Report, pod: Pod, ending: PodTermination) -> None:
        kind, resource = Kind.EVICTION, starved_resource(ending.message)
        if ending.kind == "oom_killed":
            kind, resource = Kind.NODE_OOM, MEMORY
        elif ending.kind == "refused":
            kind = Kind.DISPLACEMENT if ending.had_run else Kind.REFUSAL
        elif broke_own_limit(ending.message):
            kind, resource = Kind.STORAGE_LIMIT, DISK
        time = None if ending.had_run and report.from_watch else ending.time  # a refusal leaves only older times
        incident = self._begin(report, kind, (pod.summary_uid, ending.identity), time)
        if (known := self._incidents.get(incident.id)) and known.time is None:  # an event dates what a status did not
            self._put(replace(known, time=incident.time))
        if self._is_known(incident):
            return
        readings = self._readings_for(report, resource)
        earlier = [each for each in readings if each.precedes(incident.time)]
        before = max(earlier, key=lambda each: (bool(each.use_of(pod)), each.time), default=None)
        victim = evidence.victim_of(pod, ending, resource, before)
        incident = replace(incident, resource=resource, victim=victim, message=ending.message)
        by_event = self._other_report(incident, lambda each: each.victim is None) if kind == Kind.NODE_OOM else None
        if self._is_bound_kill(ending):
            system_oom = (by_event and by_event.kind == Kind.NODE_OOM) or (False if self._hears(incident) else None)
            trouble = self._is_beside(incident, SAME_SECONDS, Kind.NODE_OOM, Kind.EVICTION)
            kind = evidence.scope_of_bound(ending.limit, victim.use, before, system_oom=system_oom, trouble=trouble)
        incident = self._with_cause(replace(incident, kind=kind), readings, pod, before)
        if by_event:
            del self._incidents[by_event.id]
            self._revise(by_event, replace(incident, other_ids=by_event.ids, noticed=by_event.noticed))
        else:
            self._add(incident)

    def _record_killed_process(self, report: _Report, event: NodeEvent) -> None:
        """The kubelet and node-problem-detector both give the process and its ID, also when they repeat themselves."""
        process, time = killed_process(event.message), event.time_by(self._now)
        scope = logged.scope if (logged := kernel_kill(event.message)) else "unknown"
        of_node = event.reason == reasons.SYSTEM_OOM or scope in ("node", "pods")
        kind = Kind.UNKNOWN_OOM if scope == "unknown" else Kind.CONTAINER_OOM
        incident = self._begin(report, Kind.NODE_OOM if of_node else kind, process or (time,), time)
        incident = replace(incident, resource=MEMORY, message=event.message)
        if self._is_known(incident) or self._is_replayed(event):
            return
        # On cgroup v2 the kernel kills all of a container's processes, and logs each one.
        one_each = event.reason == reasons.SYSTEM_OOM
        kill = self._other_report(incident, lambda each: bool(each.victim) and not (one_each and each.other_ids))
        if kill is None:
            self._add(self._with_cause(incident, self._readings_for(report, MEMORY)))
        elif not (of_node and kill.kind == Kind.CONTAINER_OOM and kill.victim and kill.victim.use):
            revised = replace(kill, other_ids=(*kill.other_ids, incident.id))
            if of_node and kill.kind != Kind.NODE_OOM:
                revised = self._with_cause(replace(revised, kind=Kind.NODE_OOM), self._readings_for(report, MEMORY))
            self._revise(kill, revised)

    def _record_recurring(self, report: _Report, event: NodeEvent) -> None:
        kind, time = _GC_KINDS.get(event.reason, Kind.THRESHOLD_MET), event.time_by(self._now)
        resource = starved_resource(event.message) if kind == Kind.THRESHOLD_MET else DISK
        incident = self._begin(report, kind, (kind.value, resource, time and time // 86400), time)
        incident = replace(incident, resource=resource, message=event.message, count=event.count)
        if kind == Kind.THRESHOLD_MET:  # a watch misses no eviction, so this only stands in for earlier ones
            if incident.noticed or self._is_beside(incident, EVICTION_SECONDS, Kind.EVICTION):
                return
            incident = self._with_cause(incident, self._readings_for(report, resource))
        known = self._incidents.get(incident.id)
        if known is None or (incident.time or 0) > (known.time or 0) + SAME_SECONDS:  # one GC pass can send two events
            self._put(replace(incident, count=event.count + (known.count if known else 0)))
            if incident.noticed:
                self._count(incident)

    def _record_freeze(self) -> None:
        """A frozen kubelet reports nothing, so its pods would be lost without a trace."""
        node, history = self._facts and self._facts.node, self._history.nodes.get(self._name)
        silent = [each for each in history.shortages if each.stage == Stage.SILENT] if history else []
        if not (node and node.ready is False and history and silent):
            return
        shortage = min(silent, key=lambda each: each.opened)
        last = [each.outlook.cause for each in self._readings if each.outlook.resource == shortage.resource]
        incident = Incident(
            id=incident_id(self._name, node.uid, node.boot_id, shortage.opened // 3600),  # replicas differ by seconds
            kind=Kind.FREEZE,
            time=history.began.get(SILENT, self._now),
            noticed=self._now,
            node=self._name,
            node_uid=node.uid,
            resource=shortage.resource,
            cause=shortage.cause or (last[-1] if last else None),
        )
        if not self._is_known(incident):
            self._add(incident)

    def _is_replayed(self, event: NodeEvent) -> bool:
        """A restarted kubelet reads the kernel's log from its start. If it was itself killed, that is still news."""
        started = self._facts.stats.kubelet_started if self._facts and self._facts.stats else ""
        if event.reason != reasons.SYSTEM_OOM or not (started and event.time) or "process: kubelet," in event.message:
            return False
        try:
            return 0 <= event.time - int(datetime.fromisoformat(started).timestamp()) <= REPLAY_SECONDS
        except ValueError:
            return False

    def _hears(self, incident: Incident) -> bool:
        """Whether a SystemOOM event at that time would be known."""
        events = None if self._observer.cluster.events is None else self._watch.events
        young = self._now > 0 and self._now - (incident.time or 0) < EVENT_SECONDS
        return events is not None and young and sum(each.count for each in events if not each.pod) < EVENT_BURST

    def _other_report(self, kill: Incident, fits: Callable[[Incident], bool]) -> Incident | None:
        near = [
            each for each in self._incidents.values() if each.kind in OOM_KILLS and _apart(each, kill) <= SAME_SECONDS
        ]
        return min(filter(fits, near), key=lambda each: (each.kind != Kind.NODE_OOM, _apart(each, kill)), default=None)

    def _is_beside(self, incident: Incident, seconds: float, *kinds: Kind) -> bool:
        alike = (each for each in self._incidents.values() if each.kind in kinds and each.resource == incident.resource)
        return any(_apart(each, incident) <= seconds for each in alike)

    def _readings_for(self, report: _Report, resource: str) -> list[Reading]:
        by_time = {each.time: each for each in (*self._readings, *report.readings) if each.outlook.resource == resource}
        return [by_time[time] for time in sorted(by_time)]

    def _with_cause(
        self, incident: Incident, readings: Sequence[Reading], pod: Pod | None = None, before: Reading | None = None
    ) -> Incident:
        victim = incident.victim
        if incident.kind in (Kind.CONTAINER_OOM, Kind.STORAGE_LIMIT):
            return replace(incident, cause=pod and victim and replace(of_pod(pod, victim.container, 0), sure=True))
        if incident.kind in (Kind.UNKNOWN_OOM, Kind.DISPLACEMENT):
            return incident
        cause = self._cause_of_shortage(incident)
        if incident.kind == Kind.REFUSAL:
            return replace(incident, cause=cause if HAD_CONDITION in incident.message else None)
        reading = evidence.nearest_reading(readings, incident.time)
        pods = self._pods | {pod.summary_uid: pod} if pod else self._pods
        if reading and not cause:
            cause = evidence.cause_in_reading(incident, reading, pods)
        if pod and self._facts:
            cause = evidence.cause_by_message(incident, pod, cause, before, self._facts.node.allocatable.get(MEMORY, 0))
        incident = replace(incident, cause=cause)
        return replace(incident, usage=reading and evidence.node_usage(incident, reading, pods))

    def _cause_of_shortage(self, incident: Incident) -> Cause | None:
        node = self._history.nodes.get(self._name)
        return evidence.cause_of_shortage(incident, node.shortages) if node else None

    def _look_for_late_causes(self) -> None:
        latest = {each.outlook.resource: each for each in self._readings}
        for each in list(self._incidents.values()):
            young = each.time is not None and self._now - each.time <= LATE_CAUSE_SECONDS
            if not young or each.kind not in (Kind.EVICTION, Kind.NODE_OOM) or (each.cause and each.cause.sure):
                continue
            reading = latest.get(each.resource)
            cause = self._cause_of_shortage(each) or (reading and evidence.cause_in_reading(each, reading, self._pods))
            if cause and cause.seconds and (cause.sure or not (each.cause and each.cause.seconds)):
                revised = replace(each, cause=cause)
                usage = each.usage or (reading and evidence.node_usage(revised, reading, self._pods))
                self._revise(each, replace(revised, usage=usage))

    @cached_property
    def _pods(self) -> dict[str, Pod]:
        """By their UID in the summary, with those that have just been deleted."""
        return {pod.summary_uid: pod for pod in (*(pod for _, pod in self._watch.departed), *(self._watch.pods or ()))}

    def _is_known(self, incident: Incident) -> bool:
        """Also for what is too old to keep, or was dropped for want of room."""
        if known := self._incidents.get(self._ids.get(incident.id, "")):
            self._count_once(known)  # another replica may have recorded it first
        expired = self._observer.live and self._now - (incident.time or self._now) > KEPT_SECONDS
        return bool(known) or expired or incident.id in (self._watch.counted or ())

    def _add(self, incident: Incident) -> None:
        self._put(incident)
        self._count_once(incident)

    def _revise(self, known: Incident, revised: Incident) -> None:
        """The labels of a series that is being served must not change."""
        served = known.known_since is not None and UNTOLD_SECONDS <= self._now - known.known_since < ALERTING_SECONDS
        if known.kind != revised.kind == Kind.NODE_OOM:  # this is worse than what was told, so it has to be told too
            self._put(replace(revised, noticed=revised.noticed and self._now, first_told=None))
            return
        self._put(replace(revised, first_told=known.first_told or (known if served else None)))
        if revised.noticed and revised.victim and not known.victim:
            self._news = [*(each for each in self._news if each is not known), revised]

    def _put(self, incident: Incident) -> None:
        self._incidents[incident.id], self._changed = incident, True
        self._ids |= dict.fromkeys(incident.ids, incident.id)
        if incident.kind not in OF_GC:  # a GC fails every five minutes, and its events would show that again
            self._history.changes += 1

    def _count_once(self, incident: Incident) -> None:
        watch = self._watch
        if incident.noticed is None or incident.noticed < self._observer.started:
            return
        watch.counted = counted = watch.counted or {}
        if counted.keys().isdisjoint(incident.ids):
            counted[incident.id] = incident.noticed
            self._count(incident)
            oldest = next(iter(counted))
            if self._now - counted[oldest] > RECENT_SECONDS and oldest not in self._ids:
                del counted[oldest]

    def _count(self, incident: Incident) -> None:
        counts, key = self._watch.counts or {}, (incident.kind, incident.resource)
        self._watch.counts = {**counts, key: counts.get(key, 0) + incident.count}
        self._news.append(incident)


def _apart(one: Incident, other: Incident) -> float:
    return math.inf if one.time is None or other.time is None else abs(one.time - other.time)
