"""What a node's pods ask for."""

from kube_headroom.facts import demand
from kube_headroom.facts.cluster import Load, NodeFacts
from kube_headroom.units.resources import PODS


def assess_load(facts: NodeFacts) -> Load | None:
    if facts.pods is None:
        return facts.described_load
    active = [pod.demand for pod in facts.pods.values() if not pod.finished]
    version = facts.node.version
    known = [each.on(version) for each in active if each is not None]
    if len(known) < len(active):
        return Load({PODS: len(active)}, {})
    requests = demand.total([each.requests for each in known])
    return Load(requests | {PODS: len(active)}, demand.total([each.limits for each in known]))
