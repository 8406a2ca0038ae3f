"""Gives each incident its cause, from the node's shortages and readings."""

from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from kube_headroom.assessment.incidents import evidence
from kube_headroom.assessment.incidents.evidence import Reading
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.causes import of_pod
from kube_headroom.facts.pod import Pod
from kube_headroom.history.history import History
from kube_headroom.history.incidents import Incident, Kind
from kube_headroom.history.shortage import Cause
from kube_headroom.kubelet.messages import HAD_CONDITION
from kube_headroom.observation.incidents.node_log import NodeLog
from kube_headroom.observation.incidents.watch import NodeWatch, Report, take_readings
from kube_headroom.units.resources import MEMORY

LATE_CAUSE_SECONDS = 240  # pods' figures lag behind the node's, those of volumes by minutes


class CauseFinder:
    """For one update of one node."""

    def __init__(self, history: History, name: str, watch: NodeWatch, assessment: Assessment | None) -> None:
        self._node, self._watch, self._facts = history.nodes.get(name), watch, watch.facts
        self.readings = [*watch.readings, *take_readings(assessment, history)]

    @cached_property
    def pods(self) -> dict[str, Pod]:
        """By their UID in the summary, with those that have just been deleted."""
        return {pod.summary_uid: pod for pod in (*(pod for _, pod in self._watch.departed), *(self._watch.pods or ()))}

    def readings_for(self, report: Report, resource: str) -> list[Reading]:
        by_time = {each.time: each for each in (*self.readings, *report.readings) if each.outlook.resource == resource}
        return [by_time[time] for time in sorted(by_time)]

    def with_cause(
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
        pods = self.pods | {pod.summary_uid: pod} if pod else self.pods
        if reading and not cause:
            cause = evidence.cause_in_reading(incident, reading, pods)
        if pod and self._facts:
            cause = evidence.cause_by_message(incident, pod, cause, before, self._facts.node.allocatable.get(MEMORY, 0))
        incident = replace(incident, cause=cause)
        return replace(incident, usage=reading and evidence.node_usage(incident, reading, pods))

    def add_late_causes(self, log: NodeLog) -> None:
        latest = {each.outlook.resource: each for each in self.readings}
        for each in list(log.incidents.values()):
            young = each.time is not None and log.now - each.time <= LATE_CAUSE_SECONDS
            if not young or each.kind not in (Kind.EVICTION, Kind.NODE_OOM) or (each.cause and each.cause.sure):
                continue
            reading = latest.get(each.resource)
            cause = self._cause_of_shortage(each) or (reading and evidence.cause_in_reading(each, reading, self.pods))
            if cause and cause.seconds and (cause.sure or not (each.cause and each.cause.seconds)):
                revised = replace(each, cause=cause)
                usage = each.usage or (reading and evidence.node_usage(revised, reading, self.pods))
                log.revise(each, replace(revised, usage=usage))

    def _cause_of_shortage(self, incident: Incident) -> Cause | None:
        back_then = [each for each in self._watch.shortages if each.opened <= (incident.time or 0) <= each.seen]
        still_open = self._node.shortages if self._node else ()
        return evidence.cause_of_shortage(incident, still_open) or evidence.cause_of_shortage(incident, back_then)
