"""Which pods the kubelet would evict, in its own order."""

from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.disks import measures_of
from kube_headroom.facts.pod import Pod, PodName
from kube_headroom.facts.threshold import RESOURCE_OF
from kube_headroom.kubelet.ranking import Candidate, rank


def eviction_order(facts: NodeFacts, signal: str) -> list[Candidate]:
    """The ranking as of the summary, when this signal is short. Empty where it cannot be known."""
    stats = facts.stats
    if facts.pods is None or stats is None or not (use := stats.pods.by_uid(*measures_of(signal, stats.disks))):
        return []
    active = [pod for pod in facts.pods.values() if not pod.finished]
    pods = [pod for pod in active if pod.summary_uid in use or not _newer_than_summary(pod, facts, stats.time)]
    order = rank(RESOURCE_OF[signal], pods, use, facts.node.version)
    return order if len(order) == len(pods) else []  # a pod whose requests are unknown has no place in it


def first_victim(order: list[Candidate]) -> PodName | None:
    return next((PodName(each.pod.namespace, each.pod.name) for each in order if not each.pod.critical), None)


def _newer_than_summary(pod: Pod, facts: NodeFacts, summary_time: float | None) -> bool:
    """Such a pod is missing from the summary, and would wrongly come first."""
    if pod.uid in facts.pods_since_stats:
        return True
    # Both times are cut to whole seconds, and a pod's first figures take the kubelet a moment.
    return pod.started is not None and summary_time is not None and pod.started > summary_time - 2
