"""Turns a node's reports into incidents: one for each kill, even where a status and several events tell of it."""

import math
from contextlib import suppress
from datetime import datetime

from msgspec.structs import replace

from kube_headroom.assessment.incidents import evidence
from kube_headroom.facts import terminations as reasons
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.terminations import NodeEvent, PodTermination
from kube_headroom.facts.threshold import DISK
from kube_headroom.history.history import SILENT, History
from kube_headroom.history.incidents import Incident, Kind, Victim, incident_id
from kube_headroom.history.shortage import Stage
from kube_headroom.kubelet.kernel_messages import kernel_kill
from kube_headroom.kubelet.messages import HAD_CONDITION, broke_own_limit, killed_process, starved_resource
from kube_headroom.observation.incidents.causes import CauseFinder
from kube_headroom.observation.incidents.node_log import NodeLog
from kube_headroom.observation.incidents.unseen_pods import UnseenPods
from kube_headroom.observation.incidents.watch import SAME_SECONDS, Report
from kube_headroom.units.resources import MEMORY

EVICTION_SECONDS = 180  # from a threshold being met until the pod has stopped
REPLAY_SECONDS = 15  # a kubelet sends the kernel's old OOM kills again as it starts, before it runs any pod
EVENT_SECONDS = 3600  # how long the API server keeps an event, by default
EVENT_BURST = 20  # after 25 events about its Node, a kubelet sends only one in five minutes

_GC_KINDS = {
    reasons.SPACE_NOT_FREED: Kind.IMAGE_GC,
    reasons.IMAGE_GC_FAILED: Kind.IMAGE_GC,
    reasons.CONTAINER_GC_FAILED: Kind.CONTAINER_GC,
}


class Recorder:
    """For one update of one node."""

    def __init__(
        self,
        cluster: ClusterFacts,
        history: History,
        log: NodeLog,
        causes: CauseFinder,
        unseen: UnseenPods,
        *,
        live: bool,
    ) -> None:
        self._cluster, self._history, self._log, self._causes, self._unseen = cluster, history, log, causes, unseen
        self._name, self._watch, self._now = log.name, log.watch, log.now
        self._facts, self._live = log.watch.facts, live

    def record(self, report: Report) -> None:
        if not isinstance(report.what, NodeEvent):
            self._record_termination(report, *report.what)
        elif report.what.pod:
            self._record_evicted_event(report, report.what)
        elif report.what.reason in (reasons.SYSTEM_OOM, reasons.OOM_KILLING):
            self._record_killed_process(report, report.what)
        else:
            self._record_recurring(report, report.what)

    def record_freeze(self) -> None:
        """A frozen kubelet reports nothing, so its pods would be lost without a trace."""
        node, history = self._facts and self._facts.node, self._history.nodes.get(self._name)
        silent = [each for each in history.shortages if each.stage == Stage.SILENT] if history else []
        if not (node and node.ready is False and history and silent):
            return
        shortage = min(silent, key=lambda each: each.opened)
        last = [each.outlook.cause for each in self._causes.readings if each.outlook.resource == shortage.resource]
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
        if not self._log.is_known(incident):
            self._log.add(incident)

    def _begin(self, report: Report, kind: Kind, identity: tuple[object, ...], node_time: float | None) -> Incident:
        log, live, node = self._history.incidents, self._live, self._facts.node if self._facts else None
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

    def _record_evicted_event(self, report: Report, event: NodeEvent) -> None:
        pod, refused = self._causes.pods.get(event.pod[0] if event.pod else ""), HAD_CONDITION in event.message
        if refused and pod and self._facts and pod.uid in (self._facts.pods or ()):
            return  # its status will say whether it had run
        ending = PodTermination("refused" if refused else "evicted", event.time_by(self._now), event.message)
        self._record_termination(report, pod or self._unseen.stand_in(event, self._now), ending)

    def _record_termination(self, report: Report, pod: Pod, ending: PodTermination) -> None:
        kind, resource = Kind.EVICTION, starved_resource(ending.message)
        if ending.kind == "oom_killed":
            kind, resource = Kind.NODE_OOM, MEMORY
        elif ending.kind == "refused":
            kind = Kind.DISPLACEMENT if ending.had_run else Kind.REFUSAL
        elif broke_own_limit(ending.message):
            kind, resource = Kind.STORAGE_LIMIT, DISK
        time = None if ending.had_run and report.from_watch else ending.time  # a refusal leaves only older times
        incident = self._begin(report, kind, (pod.summary_uid, ending.identity), time)
        if (
            known := self._log.incidents.get(incident.id)
        ) and known.time is None:  # an event dates what a status did not
            self._log.put(replace(known, time=incident.time))
        if self._log.is_known(incident):
            return
        readings = self._causes.readings_for(report, resource)
        had_room = self._watch.is_bound_kill(ending) and evidence.had_room(readings, incident.time, ending.limit)
        # If it had room, its older readings are of a shortage that has ended.
        seconds = evidence.AROUND_SECONDS if had_room else evidence.BEFORE_SECONDS
        earlier = [each for each in readings if each.precedes(incident.time, seconds)]
        before = max(earlier, key=lambda each: (bool(each.use_of(pod)), each.time), default=None)
        victim = evidence.victim_of(pod, ending, resource, before)
        incident = replace(incident, resource=resource, victim=victim, message=ending.message)
        by_event = self._log.other_report(incident, lambda each: each.victim is None) if kind == Kind.NODE_OOM else None
        if self._watch.is_bound_kill(ending):
            calm = had_room or self._is_as_before(victim)
            without_event = False if calm or self._would_see_system_oom(incident) else None
            system_oom = (by_event and by_event.kind == Kind.NODE_OOM) or without_event
            trouble = self._log.is_beside(incident, SAME_SECONDS, Kind.NODE_OOM, Kind.EVICTION)
            kind = evidence.scope_of_bound(ending.limit, victim.use, before, system_oom=system_oom, trouble=trouble)
        incident = self._causes.with_cause(replace(incident, kind=kind), readings, pod, before)
        if by_event:
            del self._log.incidents[by_event.id]
            self._log.revise(by_event, replace(incident, other_ids=by_event.ids, noticed=by_event.noticed))
        else:
            self._log.add(incident)

    def _record_killed_process(self, report: Report, event: NodeEvent) -> None:
        """The kubelet and node-problem-detector both give the process and its ID, also when they repeat themselves."""
        process, time = killed_process(event.message), event.time_by(self._now)
        scope = logged.scope if (logged := kernel_kill(event.message)) else "unknown"
        of_node = event.reason == reasons.SYSTEM_OOM or scope in ("node", "pods")
        kind = Kind.UNKNOWN_OOM if scope == "unknown" else Kind.CONTAINER_OOM
        incident = self._begin(report, Kind.NODE_OOM if of_node else kind, process or (time,), time)
        incident = replace(incident, resource=MEMORY, message=event.message)
        if self._log.is_known(incident) or self._is_replayed(event):
            return
        # On cgroup v2 the kernel kills all of a container's processes, and logs each one.
        one_each = event.reason == reasons.SYSTEM_OOM
        kill = self._log.other_report(incident, lambda each: bool(each.victim) and not (one_each and each.other_ids))
        if kill is None:
            self._log.add(self._causes.with_cause(incident, self._causes.readings_for(report, MEMORY)))
        elif not (of_node and kill.kind == Kind.CONTAINER_OOM and kill.victim and kill.victim.use):
            revised = replace(kill, other_ids=(*kill.other_ids, incident.id))
            if of_node and kill.kind != Kind.NODE_OOM:
                revised = self._causes.with_cause(
                    replace(revised, kind=Kind.NODE_OOM), self._causes.readings_for(report, MEMORY)
                )
            self._log.revise(kill, revised)

    def _record_recurring(self, report: Report, event: NodeEvent) -> None:
        kind, time = _GC_KINDS.get(event.reason, Kind.THRESHOLD_MET), event.time_by(self._now)
        resource = starved_resource(event.message) if kind == Kind.THRESHOLD_MET else DISK
        incident = self._begin(report, kind, (kind.value, resource, time and time // 86400), time)
        incident = replace(incident, resource=resource, message=event.message, count=event.count)
        if kind == Kind.THRESHOLD_MET:  # a watch misses no eviction, so this only stands in for earlier ones
            if incident.noticed or self._log.is_beside(incident, EVICTION_SECONDS, Kind.EVICTION):
                return
            incident = self._causes.with_cause(incident, self._causes.readings_for(report, resource))
        known = self._log.incidents.get(incident.id)
        if known is None or (incident.time or 0) > (known.time or 0) + SAME_SECONDS:  # one GC pass can send two events
            self._log.put(replace(incident, count=event.count + (known.count if known else 0)))
            if incident.noticed:
                self._log.count(incident)

    def _is_replayed(self, event: NodeEvent) -> bool:
        """A restarted kubelet reads the kernel's log from its start. If it was itself killed, that is still news."""
        if event.reason != reasons.SYSTEM_OOM or not event.time or "process: kubelet," in event.message:
            return False
        starts = [each.time or 0 for each in self._watch.events or () if each.reason == reasons.STARTING]
        if self._facts and self._facts.stats:  # the event of its start can be lost
            with suppress(ValueError):
                starts.append(int(datetime.fromisoformat(self._facts.stats.kubelet_started).timestamp()))
        return any(0 <= event.time - each <= REPLAY_SECONDS for each in starts)

    def _is_as_before(self, victim: Victim) -> bool:
        """The container has met this very limit before, and the node has not been short of memory of late."""
        node = self._history.nodes.get(self._name)
        earlier = [each.victim for each in self._log.incidents.values() if each.kind == Kind.CONTAINER_OOM]
        met = {(each.title, each.container, each.limit) for each in earlier if each}
        short = any(each.resource == MEMORY for each in (*self._watch.shortages, *(node.shortages if node else ())))
        return (victim.title, victim.container, victim.limit) in met and not short

    def _would_see_system_oom(self, incident: Incident) -> bool:
        """Such an event can have expired, or have been held back by the kubelet's rate limit."""
        events = None if self._cluster.events is None else self._watch.events
        young = self._now > 0 and self._now - (incident.time or 0) < EVENT_SECONDS
        warnings = sum(each.count for each in events or () if not each.pod and each.reason != reasons.STARTING)
        return events is not None and young and warnings < EVENT_BURST
