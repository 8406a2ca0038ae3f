"""What a node's pods ask for, and which of them goes first."""

from kube_headroom.model import demand
from kube_headroom.model.facts import Load, NodeFacts
from kube_headroom.model.ranking import Candidate, rank
from kube_headroom.model.resources import PODS


def assess_load(facts: NodeFacts) -> Load | None:
    if facts.pods is None:
        return facts.described_load
    active = [pod.demand for pod in facts.pods.values() if not pod.finished]
    known = [each for each in active if each is not None]
    if len(known) < len(active):
        return Load({PODS: len(active)}, {})
    requests = demand.total([each.requests for each in known])
    return Load(requests | {PODS: len(active)}, demand.total([each.limits for each in known]))


def eviction_order(facts: NodeFacts) -> list[Candidate]:
    """The ranking as of the summary. A newer pod is missing from it, and would wrongly come first."""
    stats = facts.stats
    if facts.pods is None or stats is None or not stats.pod_working_sets:
        return []
    too_new = facts.pods_since_stats
    pods = [pod for pod in facts.pods.values() if pod.uid not in too_new or pod.summary_uid in stats.pod_working_sets]
    if any(pod.demand is None and not pod.finished for pod in pods):
        return []
    return rank(pods, stats.pod_working_sets, facts.node.version)
