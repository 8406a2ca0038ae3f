"""Applies a policy and the checks to a cluster's facts. Every command and the exporter go through here."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

from msgspec import structs

from kube_headroom.assessment.cluster import ClusterAssessment
from kube_headroom.assessment.deletions.pods import assess_deletions
from kube_headroom.assessment.gc.images import assess_images
from kube_headroom.assessment.incidents.recent import NodeIncidents, assess_incidents
from kube_headroom.assessment.knowledge import Knowledge
from kube_headroom.assessment.node import Assessment, judge_state
from kube_headroom.assessment.parts import fill_from_pods, fill_image_gc, fill_outlooks, fill_own_limits, fill_pressure
from kube_headroom.assessment.reserve.budget import Reserve, assess_reserve
from kube_headroom.assessment.reserve.pools import Pools
from kube_headroom.assessment.state import State
from kube_headroom.assessment.tuning import assess_tuning
from kube_headroom.assessment.workloads.advisor import Advisor
from kube_headroom.assessment.workloads.fix import AtLimit, Fix
from kube_headroom.assessment.workloads.troubles import KILLS_SECONDS, why_killed
from kube_headroom.checks.registry import node_findings
from kube_headroom.facts.cluster import ClusterFacts, NodeFacts
from kube_headroom.facts.sharing import shared
from kube_headroom.history.history import History
from kube_headroom.history.incidents import Incident, IncidentLog, Kind
from kube_headroom.history.shortage import Cause
from kube_headroom.observation.incidents.observer import IncidentObserver
from kube_headroom.observation.leaks import observe_leaks
from kube_headroom.observation.levels import observe_levels
from kube_headroom.observation.needs import observe_needs
from kube_headroom.observation.node import observe_outlooks, observe_use
from kube_headroom.observation.shortages import observe_shortages
from kube_headroom.policy.policy import Policy
from kube_headroom.units.resources import MEMORY

LOOK_AGAIN_SECONDS = 10


class Audit:
    """The latest assessment of each node. Parts whose facts did not change are kept, not worked out again."""

    def __init__(
        self,
        cluster: ClusterFacts,
        policy: Policy,
        *,
        deletions: bool = True,
        history: History | None = None,
        owns: Callable[[str], bool] = lambda name: True,
        on_incident: Callable[[Incident], None] = lambda incident: None,
    ) -> None:
        self.cluster = cluster
        self.policy = policy
        self.assessments: dict[str, Assessment] = {}
        self.history = history  # without one, there is one look
        self.known: Knowledge | None = None  # by an exporter, for one look
        self._deletions = deletions
        self._owns = owns
        self._on_incident = on_incident
        self._observer = IncidentObserver(cluster, history or History(), live=history is not None)
        self._given_incidents: NodeIncidents | None = None
        self._next_looks: dict[str, float] = {}
        self._pools = Pools()
        self._advisor: Advisor | None = None
        self._under_old_policy: set[str] = set()

    @property
    def incidents(self) -> IncidentLog:
        return self._observer.history.incidents

    def use(self, policy: Policy) -> None:
        """The next assessment of each node follows this policy."""
        self.policy = policy
        self._under_old_policy = set(self.assessments)

    def regroup(self, names: Iterable[str]) -> set[str]:
        """Take in Nodes that came, went or changed. Returns the nodes whose standing in their pool is new."""
        for name in names:
            facts = self.cluster.nodes.get(name)
            if facts is None:
                self._pools.remove(name)
            else:
                self._pools.put(facts.node, self.policy.recognise(facts.node))
        return self._pools.settle()

    def due(self) -> set[str]:
        """The nodes to assess again because time has passed."""
        return {name for name, time in self._next_looks.items() if time <= (self.cluster.now or 0)}

    def assessed(self) -> ClusterAssessment:
        return ClusterAssessment(self.assessments.values(), self.incidents, self.history)

    def fix_for(self, cause: Cause, resource: str = MEMORY, at_limit: AtLimit | None = None) -> Fix:
        if self.known and (fix := self.known.fix_for(cause, resource, at_limit)):
            return fix
        if self._advisor is None:
            self._advisor = Advisor(self.assessments, self.history, all_nodes=all(map(self._owns, self.cluster.nodes)))
        if at_limit == AtLimit.UNKNOWN and self.history:
            now = self.cluster.now or 0
            kills = [each for each in self._advisor.own_kills(cause) if now - (each.time or now) < KILLS_SECONDS]
            at_limit = why_killed(self.history, cause, kills)
        return self._advisor.fix_for(cause, resource, at_limit)

    def update(self, name: str) -> Assessment | None:
        """Observes the node's new facts and assesses it. None for a node that is gone or belongs to another shard."""
        previous = None if name in self._under_old_policy else self.assessments.get(name)
        self._under_old_policy.discard(name)
        self._next_looks.pop(name, None)
        self._advisor = None
        facts = self.cluster.nodes.get(name)
        if facts is None or not self._owns(name):
            self.assessments.pop(name, None)
            if self.history:
                self.history.nodes.pop(name, None)
            if name and self._owns(name):  # its pods and its events can outlast a Node
                self._observe_incidents(name, None)
            return None
        reserve = self._reserve(facts, previous.reserve if previous else None)
        assessment = Assessment(reserve=reserve, facts=facts, again=self._assess_apart, fix_for=self.fix_for)
        if not assessment.virtual:
            self._fill(assessment, previous)
            assessment.findings = node_findings(assessment, previous)
            assessment.state = judge_state(assessment)
            if self.known and not assessment.has_history and assessment.state is State.OK:
                assessment.state = State.NOT_MEASURED  # or it would pass for one that is followed
        elif self.history:
            facts.new_terminations.clear()
        self.assessments[name] = assessment
        return assessment

    def _assess_apart(self, facts: NodeFacts) -> Assessment:
        facts = replace(facts, new_terminations=[])  # or this would use up those that the exporter has yet to record
        audit = Audit(ClusterFacts({facts.node.name: facts}, now=self.cluster.now), self.policy, deletions=False)
        if known := self.assessments.get(name := facts.node.name):
            audit._given_incidents = known.incidents  # other settings do not change what has happened
            if name not in self._under_old_policy:  # so that only what the other facts change is worked out again
                audit.assessments[name] = structs.replace(known, outlooks={})
        audit.update(name)
        return audit.assessments[name]

    def _reserve(self, facts: NodeFacts, previous: Reserve | None) -> Reserve:
        node, pool = facts.node, self._pools.verdict(facts.node.name)
        if previous and previous.node is node and not self.policy.pod_label_keys:
            expectation = previous.expectation
        else:
            expectation = self.policy.expect(node, None if facts.pods is None else facts.pods.values())
        inputs = (node, expectation, facts.settings, facts.flags, pool)
        if previous and inputs == (
            previous.node,
            previous.expectation,
            previous.running,
            previous.flags,
            previous.pool,
        ):
            return previous
        return assess_reserve(*inputs)

    def _fill(self, assessment: Assessment, previous: Assessment | None) -> None:
        facts, name = assessment.facts, assessment.node.name
        assessment.now = facts.saved_at or self.cluster.now or (facts.stats and facts.stats.time) or 0
        assessment.current, assessment.has_history = self.cluster.current, self.history is not None
        assessment.endpoints = shared(facts.endpoints)
        fill_from_pods(assessment, previous)
        fill_pressure(assessment, previous)
        history = observe_use(self.history, assessment) if self.history else None
        listed = assessment.listed_images
        images = assess_images(listed, facts.stats) if listed and facts.stats else None
        fill_outlooks(assessment, previous, images, history, self.known.nodes.get(name) if self.known else None)
        news = self._fill_incidents(assessment)
        if self.history:
            self._observe_conclusions(self.history, assessment, news)
        held = fill_own_limits(assessment, previous)
        if self.history and assessment.own_limits:
            self._observe_leaks(self.history, assessment, held)
        fill_image_gc(assessment, images, history)
        if self._deletions:
            assessment.deletions = assess_deletions(facts, facts.saved_at or self.cluster.now)
        if self.cluster.tuned and self.cluster.pods_have_tuned_labels:
            assessment.tuning = assess_tuning(facts, self.cluster.tuned)

    def _fill_incidents(self, assessment: Assessment) -> list[Incident]:
        """Returns those that are new."""
        if self._given_incidents:
            assessment.incidents = self._given_incidents
            return []
        name = assessment.node.name
        news = self._observe_incidents(name, assessment)
        assessment.incidents = assess_incidents(
            self.incidents.by_node.get(name, ()),
            assessment.node.uid,
            self._observer.counts(name),
            assessment.now,
            has_events=self.cluster.events is not None or name in self.cluster.described_events,
        )
        return news

    def _observe_leaks(self, history: History, assessment: Assessment, held: list[int] | None) -> None:
        observe_leaks(history, assessment, held)
        if leaks := history.nodes[assessment.node.name].leaks:
            assessment.leaks = tuple(leaks.values())
            slow = [each.cause for each in assessment.leaks if each.limit is None]
            observe_needs(history, assessment, slow, self.cluster.nodes)

    def _observe_conclusions(self, history: History, assessment: Assessment, news: list[Incident]) -> None:
        name = assessment.node.name
        node, kills = history.nodes[name], [each for each in news if each.kind in (Kind.EVICTION, Kind.NODE_OOM)]
        observe_outlooks(node, assessment, lost_pods=bool(kills))
        waiting = self.cluster.pods.get("", {}).values() if node.shortages else ()
        killed = {(each.victim.workload, each.resource) for each in kills if each.victim and each.victim.workload}
        observe_shortages(history, assessment, killed, unscheduled={pod.workload for pod in waiting})
        observe_levels(node, assessment)
        causes = [each.cause for each in kills if each.cause and each.resource == MEMORY]
        if (memory := assessment.outlooks.get(MEMORY)) and not memory.age:
            causes[:0] = memory.causes
        observe_needs(history, assessment, causes, self.cluster.nodes)
        assessment.shortages = tuple([each for each in node.shortages if each.is_confirmed])
        if node.levels:
            assessment.levels = {resource: level.held for resource, level in node.levels.items()}
        if node.shortages or (assessment.nearest and assessment.nearest.age):  # they end with time alone
            self._next_looks[name] = min(self._next_looks.get(name, math.inf), assessment.now + LOOK_AGAIN_SECONDS)

    def _observe_incidents(self, name: str, assessment: Assessment | None) -> list[Incident]:
        news = self._observer.observe(name, assessment)
        for incident in news:
            self._on_incident(incident)
        if self.history and (next_look := self._observer.next_look(name, self.cluster.now or 0)):
            self._next_looks[name] = next_look
        return news


def audit_once(
    cluster: ClusterFacts,
    policy: Policy,
    *,
    deletions: bool = True,
    only: Iterable[str] | None = None,
    known: Knowledge | None = None,
) -> Audit:
    """Assesses every node, or `only` some, each against all of its pool."""
    audit = Audit(cluster, policy.among(facts.node for facts in cluster.nodes.values()), deletions=deletions)
    if known:
        audit.known = known
        audit.incidents.merge(known.incidents)
    audit.regroup(cluster.nodes)
    for name in sorted({*cluster.nodes, *cluster.missing_nodes()} if only is None else only):
        audit.update(name)
    return audit
