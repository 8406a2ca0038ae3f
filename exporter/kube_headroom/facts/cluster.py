"""All that is known about a cluster. A live cluster and saved files fill the same structures."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from kube_headroom.facts.kubelet_status import KubeletFault
from kube_headroom.facts.node import Node
from kube_headroom.facts.owner import Owner
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.settings import KubeletFlags, KubeletSettings
from kube_headroom.facts.stats import Stats
from kube_headroom.facts.terminations import NODE_REASONS, NodeEvent, PodTermination
from kube_headroom.facts.tuning.tuned import TunedObjects
from kube_headroom.units.resources import Amounts


class Load(Struct, frozen=True, gc=False):
    """What a node's pods ask for. `requests` also counts the pods."""

    requests: Amounts
    limits: Amounts


@dataclass(slots=True)
class NodeFacts:
    node: Node
    pods: dict[str, Pod] | None = None  # by UID; None while unknown
    described_load: Load | None = None  # the totals of `kubectl describe node`, used where pods are unknown
    stats: Stats | None = None
    pods_since_stats: set[str] = field(default_factory=set)  # too new for `stats` to list
    settings: KubeletSettings | None = None
    flags: KubeletFlags | None = None
    endpoints: dict[str, KubeletFault | None] = field(default_factory=dict)  # summary and configz, once tried
    # Those that a watch has seen since the last assessment, which empties this. Their pods may be gone already.
    new_terminations: list[tuple[Pod, PodTermination]] = field(default_factory=list)
    kubelet_starts: tuple[float, ...] = ()  # so many seconds ago, by saved events
    saved_at: float | None = None  # saved figures are judged as of their own time


@dataclass(slots=True)
class ClusterFacts:
    nodes: dict[str, NodeFacts] = field(default_factory=dict)
    pods: dict[str, dict[str, Pod]] = field(default_factory=dict)  # by node name ("" if none); NodeFacts share these
    tuned: TunedObjects | None = None  # None while unknown
    pods_have_tuned_labels: bool = True  # False while pods are listed again for a label that a new rule tests
    owners: dict[str, Owner] | None = None  # by UID; None while unknown
    events: dict[str, list[NodeEvent]] | None = None  # by node; None while unknown
    described_events: dict[str, tuple[NodeEvent, ...]] = field(default_factory=dict)  # in text, so maybe a part
    current: bool = True  # False once the API server has been away for long enough to hide an eviction
    now: float | None = None  # None for saved files that give no time

    def events_of(self, name: str) -> Sequence[NodeEvent] | None:
        """An Event object is preferred to a row of text that says the same."""
        events = None if self.events is None else self.events.get(name, ())
        if rows := self.described_events.get(name):
            known = {(each.pod and each.pod[2], each.message) for each in events or ()}
            return [*(events or ()), *(each for each in rows if (each.pod and each.pod[2], each.message) not in known)]
        return events

    def missing_nodes(self) -> list[str]:
        """Those with a kill or an event to tell of, but no Node."""
        told = [*self.described_events.items(), *(self.events or {}).items()]
        names = {name for name, events in told if any(each.pod or each.reason in NODE_REASONS for each in events)}
        names.update(name for name, pods in self.pods.items() if any(pod.terminations for pod in pods.values()))
        return sorted(names - self.nodes.keys() - {""})
