"""What one look at a cluster found, still in the API's shape. A live pass and saved files both fill one."""

from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from kube_headroom.assessment.knowledge import Knowledge
from kube_headroom.facts.cluster import ClusterFacts, Load, NodeFacts
from kube_headroom.facts.node import Node
from kube_headroom.facts.owner import Owner
from kube_headroom.facts.terminations import STARTING, NodeEvent
from kube_headroom.sources.decode.node import NodeObject, to_node
from kube_headroom.sources.decode.pod import PodObject, to_pod
from kube_headroom.sources.known_collectors import COLLECTORS
from kube_headroom.sources.kubelet.endpoints import KubeletRecord

_OWNS = {"Deployment": "replicasets", "CronJob": "jobs"}  # the others own pods directly


@dataclass(repr=False)  # asyncio.run makes a repr of its result, which takes a second for 1,000 nodes
class Inventory:
    nodes: dict[str, NodeObject] = field(default_factory=dict)
    pods: list[PodObject] = field(default_factory=list)
    pods_known_on: set[str] = field(default_factory=set)  # nodes all of whose pods are in `pods`
    described_loads: dict[str, Load] = field(default_factory=dict)
    described_events: dict[str, tuple[NodeEvent, ...]] = field(default_factory=dict)
    kubelets: dict[str, KubeletRecord] = field(default_factory=dict)
    collected: dict[str, list[Any]] = field(default_factory=dict)  # the objects of collectors, by resource
    unread: dict[str, str] = field(default_factory=dict)  # why pods, or a collector's objects, could not be listed
    problems: list[str] = field(default_factory=list)  # nodes and values that are left out as unreadable
    skipped: list[str] = field(default_factory=list)  # a sentence for each part of the files that is not read
    saved_at: dict[str, float] = field(default_factory=dict)  # by node
    taken_at: float | None = None
    known: Knowledge | None = None

    def facts(self, pod_label_keys: frozenset[str] = frozenset()) -> ClusterFacts:
        cluster = ClusterFacts(now=self.taken_at or max(self.saved_at.values(), default=None))
        cluster.nodes = {name: self._node_facts(to_node(wire)) for name, wire in self.nodes.items()}
        self._publish_collected(cluster)
        cluster.described_events = self.described_events
        for name, facts in cluster.nodes.items() if self.taken_at is None else ():  # the exporter does not count them
            now = facts.saved_at or cluster.now or 0
            times = (each.time_by(now) for each in cluster.events_of(name) or () if each.reason == STARTING)
            facts.kubelet_starts = tuple(now - time for time in times if time is not None)
        if cluster.tuned:
            pod_label_keys |= cluster.tuned.pod_label_keys
        for wire in self.pods:
            pod = to_pod(wire, pod_label_keys)
            cluster.pods.setdefault(pod.node, {})[pod.uid] = pod
        for name in self.pods_known_on & cluster.nodes.keys():
            cluster.nodes[name].pods = cluster.pods.setdefault(name, {})
        if cluster.owners:
            cluster.owners = self._with_unknown_dependents(cluster.owners)
        return cluster

    def _with_unknown_dependents(self, owners: dict[str, Owner]) -> dict[str, Owner]:
        no_pods = not self.pods_known_on >= self.nodes.keys()
        cut_off = {kind for kind, below in _OWNS.items() if below not in self.collected}
        return {
            uid: replace(owner, dependents_known=False) if no_pods or owner.kind in cut_off else owner
            for uid, owner in owners.items()
        }

    def _node_facts(self, node: Node) -> NodeFacts:
        name = node.name
        facts = NodeFacts(node, described_load=self.described_loads.get(name), saved_at=self.saved_at.get(name))
        if kubelet := self.kubelets.get(name):
            kubelet.fill(facts)
        return facts

    def _publish_collected(self, cluster: ClusterFacts) -> None:
        for collector in COLLECTORS.values():
            if any(kind.resource in self.collected for kind in collector.kinds if not kind.optional):
                tables = {}
                for kind in collector.kinds:
                    converted = map(kind.convert, self.collected.get(kind.resource, ()))
                    tables[kind.resource] = {kind.key(item): item for item in converted}
                collector.publish(cluster, tables)
