"""What a journal has to judge by in one update."""

from functools import cached_property

from msgspec.structs import replace

from kube_headroom.assessment.incidents.incident import Incident, Kind, Scene
from kube_headroom.assessment.incidents.oom_scope import is_unbound
from kube_headroom.assessment.incidents.scenes import TIGHTEST_SECONDS, Moments, scene_at
from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.terminations import PodTermination
from kube_headroom.history.usage import UsageHistory
from kube_headroom.units.resources import MEMORY


class Turn:
    def __init__(self, facts: NodeFacts, moments: Moments, history: UsageHistory | None, now: float) -> None:
        self.facts = facts
        self.history = history
        self.now = now
        self.news: list[Incident] = []
        self._moments = moments

    def is_bound_kill(self, termination: PodTermination) -> bool:
        return termination.kind == "oom_killed" and not is_unbound(termination, self.facts.node.capacity.get(MEMORY))

    def scene(self, incident: Incident) -> Scene | None:
        if incident.kind not in (Kind.EVICTION, Kind.NODE_OOM, Kind.THRESHOLD_MET, Kind.UNKNOWN_OOM):
            return None
        moment = self._moments.nearest(incident.resource, incident.time, self.history)
        if moment is None:
            return None
        before = moment.precedes(incident.time or 0)
        return scene_at(moment, self._pods, before=before, victim=incident.pod, message=incident.message)

    def revised(self, incident: Incident) -> Incident:
        """Pods' figures lag behind the node's, those of volumes by minutes, so a cause may show only afterwards."""
        if incident.scene is None and (scene := self.scene(incident)):  # it came before the first summary
            return replace(incident, scene=scene)
        cause = incident.cause
        young = incident.time is not None and self.now - incident.time <= 2 * TIGHTEST_SECONDS
        if not young or incident.kind not in (Kind.EVICTION, Kind.NODE_OOM) or (cause and cause.pod and cause.seconds):
            return incident
        if moment := self._moments.latest(incident.resource, self.history):
            later = scene_at(moment, self._pods, before=False, victim=incident.pod, message=incident.message)
            if later.cause and later.cause.pod and later.cause.seconds:
                return replace(incident, scene=later)
        return incident

    @cached_property
    def _pods(self) -> dict[str, Pod]:
        return {pod.summary_uid: pod for pod in (self.facts.pods or {}).values()}
