"""Pods that outstay their deletion, and finished pods that leave containers behind."""

from msgspec import Struct

from kube_headroom.facts import demand
from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.pod_use import MEMORY_USE
from kube_headroom.units.resources import Amounts

# The kubelet kills containers at the deadline, and needs a moment more to clean up and say so.
OVERDUE_AFTER_SECONDS = 5
# Metrics show a deletion once it is overdue. Findings wait, since volumes and finalizers often take a minute or two.
STUCK_AFTER_SECONDS = 300

FINALIZER_ADVICE = "Find out why the finalizer's controller has not finished. Removing a finalizer skips its clean-up."


class OverduePod(Struct, frozen=True, gc=False):
    pod: Pod
    age: float  # since its deadline


class Deletions(Struct, frozen=True, kw_only=True):
    overdue: tuple[OverduePod, ...] = ()  # oldest first
    requests: Amounts = {}  # of the overdue pods, where known and not zero
    working_set: int | None = None
    finished_pods: int = 0  # evicted ones included
    finished_containers: int = 0
    node_ready: bool | None = None


_NOTHING = Deletions()


def assess_deletions(facts: NodeFacts, now: float | None) -> Deletions | None:
    if facts.pods is None:
        return None
    ending = [pod for pod in facts.pods.values() if pod.finished or pod.deletion_deadline is not None]
    if not ending:
        return _NOTHING
    overdue = [] if now is None else _overdue(ending, now)
    finished = [pod for pod in ending if pod.finished]
    working_sets = facts.stats.pods.by_uid(MEMORY_USE) if facts.stats else None
    return Deletions(
        overdue=tuple(overdue),
        requests=_requests([each.pod for each in overdue], facts.node.version),
        working_set=sum(working_sets.get(each.pod.summary_uid, 0) for each in overdue) if working_sets else None,
        finished_pods=len(finished),
        finished_containers=sum(pod.containers.count for pod in finished if pod.keeps_containers),
        node_ready=facts.node.ready,
    )


def what_holds(pod: Pod, node_ready: bool | None) -> str:
    """In words, what keeps a pod that is past its deadline."""
    causes = [finalizers_in_words(pod.finalizers)] if pod.finalizers else []
    if _waits_for_node(pod, node_ready):
        causes.append("its node, which is not Ready")
    return "held by " + (" and by ".join(causes) or "the kubelet, which has not confirmed that it is gone")


def how_to_free(pod: Pod, node_ready: bool | None) -> str:
    if _waits_for_node(pod, node_ready):
        return (
            "Bring the node back. If it is shut down for good, delete it or taint it node.kubernetes.io/out-of-service."
        )
    if pod.finalizers:
        return FINALIZER_ADVICE
    return "Read the kubelet's log for a container that does not stop or a volume that does not unmount."


def finalizers_in_words(finalizers: tuple[str, ...]) -> str:
    return f"finalizer{'s' if len(finalizers) > 1 else ''} {', '.join(finalizers)}"


def _waits_for_node(pod: Pod, node_ready: bool | None) -> bool:
    return node_ready is False and not pod.finished


def _overdue(pods: list[Pod], now: float) -> list[OverduePod]:
    deleted = (OverduePod(pod, now - pod.deletion_deadline) for pod in pods if pod.deletion_deadline is not None)
    late = [each for each in deleted if each.age > OVERDUE_AFTER_SECONDS]
    return sorted(late, key=lambda each: (-each.age, each.pod.namespace, each.pod.name))


def _requests(pods: list[Pod], version: tuple[int, int] | None) -> Amounts:
    """The scheduler counts a pod until it finishes, deleted or not."""
    demands = [pod.demand for pod in pods if not pod.finished]
    if None in demands:
        return {}
    totals = demand.total(each.on(version).requests for each in demands if each)
    return {name: total for name, total in totals.items() if total}
