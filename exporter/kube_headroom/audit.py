"""Applies a policy and the checks to a cluster's facts. Every command and the exporter go through here."""

import math
from collections.abc import Callable, Iterable

from kube_headroom.assessment.deletions.pods import assess_deletions
from kube_headroom.assessment.gc.images import ImageUse, assess_images, list_images
from kube_headroom.assessment.incidents.incident import Incident
from kube_headroom.assessment.incidents.past import Past
from kube_headroom.assessment.node import Assessment, judge_state
from kube_headroom.assessment.outlook.assess import assess_outlooks
from kube_headroom.assessment.outlook.pressure import assess_pressure
from kube_headroom.assessment.reserve.budget import Reserve, assess_reserve
from kube_headroom.assessment.reserve.load import assess_load
from kube_headroom.assessment.reserve.pools import Pools
from kube_headroom.assessment.tuning import assess_tuning
from kube_headroom.checks.registry import node_findings
from kube_headroom.facts.cluster import ClusterFacts, NodeFacts
from kube_headroom.facts.node import Node
from kube_headroom.facts.sharing import shared
from kube_headroom.history.usage import History
from kube_headroom.policy.policy import Policy


class Audit:
    """The latest assessment of each node. Parts whose facts did not change are kept, not worked out again."""

    def __init__(
        self,
        cluster: ClusterFacts,
        policy: Policy,
        *,
        deletions: bool = True,
        keeps_history: bool = False,
        owns: Callable[[str], bool] = lambda name: True,
        on_incident: Callable[[Incident, Assessment], None] = lambda incident, assessment: None,
    ) -> None:
        self.cluster = cluster
        self.policy = policy
        self.assessments: dict[str, Assessment] = {}
        self.histories: dict[str, History] = {}
        self._keeps_history = keeps_history
        self._deletions = deletions
        self._owns = owns
        self._on_incident = on_incident
        self._pasts: dict[str, Past] = {}
        self._next_looks: dict[str, float] = {}
        self._events_known_since = math.inf
        self._pools = Pools()
        self._under_old_policy: set[str] = set()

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

    def assess(self, name: str) -> Assessment | None:
        """None for a node that is gone or belongs to another shard."""
        previous = None if name in self._under_old_policy else self.assessments.get(name)
        self._under_old_policy.discard(name)
        self._next_looks.pop(name, None)
        facts = self.cluster.nodes.get(name)
        if facts is None or not self._owns(name):
            self.assessments.pop(name, None)
            self.histories.pop(name, None)
            self._pasts.pop(name, None)
            return None
        reserve = self._reserve(facts, previous.reserve if previous else None)
        assessment = Assessment(reserve=reserve, facts=facts, again=self._assess_apart)
        if not assessment.virtual:
            self._fill(assessment, facts, previous)
            assessment.findings = node_findings(assessment, previous)
            assessment.state = judge_state(assessment)
        elif self._keeps_history:
            facts.new_terminations.clear()
        self.assessments[name] = assessment
        return assessment

    def _assess_apart(self, facts: NodeFacts) -> Assessment:
        audit = Audit(ClusterFacts({facts.node.name: facts}, now=self.cluster.now), self.policy, deletions=False)
        if known := self.assessments.get(facts.node.name):  # other settings do not change what has happened
            audit._pasts[facts.node.name] = Past(facts.node.uid, known.incidents)
        audit.assess(facts.node.name)
        return audit.assessments[facts.node.name]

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

    def _history(self, facts: NodeFacts, previous: Assessment | None) -> History | None:
        name = facts.node.name
        if not self._keeps_history:
            return None
        if name not in self.histories or (previous and _is_another_machine(previous.node, facts.node)):
            self.histories[name] = History()
        history = self.histories[name]
        if facts.stats:
            history.add(facts.stats, facts.pods)
        went_silent_when_near = facts.stats is None and previous and previous.nearest and previous.nearest.near
        if went_silent_when_near or facts.node.pressures:
            history.forget_peaks()
        return history

    def _fill(self, assessment: Assessment, facts: NodeFacts, previous: Assessment | None) -> None:
        reserve = assessment.reserve
        _fill_from_pods(assessment, previous)
        assessment.endpoints = shared(facts.endpoints)
        if previous and previous.reserve is reserve and previous.pressure and previous.pressure.stats is facts.stats:
            assessment.pressure = previous.pressure
        elif facts.stats:
            assessment.pressure = assess_pressure(facts.node, facts.stats, reserve.settings, reserve.source)
        history = self._history(facts, previous)
        assessment.has_history = history is not None
        listed = assessment.listed_images
        images = assess_images(listed, facts.stats) if listed and facts.stats else None
        if assessment.pressure:
            assessment.outlooks = assess_outlooks(facts, assessment.pressure, assessment.load, history, images)
            assessment.nearest = min(assessment.outlooks.values(), key=lambda each: each.urgency, default=None)
        self._fill_past(assessment, images, history)
        if self._deletions:
            assessment.deletions = assess_deletions(facts, facts.saved_at or self.cluster.now)
        if self.cluster.tuned and self.cluster.pods_have_tuned_labels:
            assessment.tuning = assess_tuning(facts, self.cluster.tuned)

    def _fill_past(self, assessment: Assessment, images: ImageUse | None, history: History | None) -> None:
        facts, name, events = assessment.facts, assessment.node.name, self.cluster.events
        assessment.now = facts.saved_at or self.cluster.now or (facts.stats and facts.stats.time) or 0
        if history and events is not None:
            self._events_known_since = min(self._events_known_since, assessment.now)
        past, created = self._pasts.get(name), facts.node.created or 0
        if past is None or past.uid != facts.node.uid:
            past = Past(facts.node.uid, joined=created if created > self._events_known_since else None)
        for incident in past.fill(assessment, None if events is None else events.get(name, ()), images, history):
            self._on_incident(incident, assessment)
        if history:
            self._pasts[name] = past
            if next_look := past.journal.next_look(assessment.now):
                self._next_looks[name] = next_look


def _fill_from_pods(assessment: Assessment, previous: Assessment | None) -> None:
    facts = assessment.facts
    assessment.pods = pods = None if facts.pods is None else tuple(facts.pods.values())
    if previous and previous.node is facts.node and pods is not None and pods == previous.pods:
        assessment.load, assessment.listed_images = previous.load, previous.listed_images
    else:
        assessment.load, assessment.listed_images = assess_load(facts), list_images(facts)


def _is_another_machine(before: Node, now: Node) -> bool:
    return before is not now and (before.uid, before.boot_id) != (now.uid, now.boot_id)


def audit_once(
    cluster: ClusterFacts, policy: Policy, *, deletions: bool = True, only: Iterable[str] | None = None
) -> Audit:
    """Assesses every node, or `only` some, each against all of its pool."""
    audit = Audit(cluster, policy.among(facts.node for facts in cluster.nodes.values()), deletions=deletions)
    audit.regroup(cluster.nodes)
    for name in sorted(cluster.nodes if only is None else only):
        audit.assess(name)
    return audit
