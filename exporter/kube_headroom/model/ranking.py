"""The order in which the kubelet evicts pods."""

from collections.abc import Iterable

from msgspec import Struct

from kube_headroom.model.demand import Demand
from kube_headroom.model.pod import Pod
from kube_headroom.model.resources import MEMORY
from kube_headroom.model.threshold import INODES, PIDS


class Candidate(Struct, frozen=True, gc=False):
    pod: Pod
    use: int | None  # None if the summary does not list the pod
    request: int

    @property
    def excess(self) -> int:
        return 0 if self.use is None else self.use - self.request


def rank(resource: str, pods: Iterable[Pod], use: dict[str, int], version: tuple[int, int] | None) -> list[Candidate]:
    """Active pods, first victim first. Critical pods keep their place: the kubelet skips them as it goes."""
    candidates = [
        Candidate(pod, use.get(pod.summary_uid), _request(resource, pod.demand.on(version)))
        for pod in pods
        if pod.demand and not pod.finished
    ]
    # The kubelet leaves full ties undefined. Names settle them, so that replicas agree.
    return sorted(candidates, key=lambda each: (_order(resource, each), each.pod.namespace, each.pod.name))


def _request(resource: str, demand: Demand) -> int:
    if resource == PIDS:
        return 0
    return demand.eviction_request if resource == MEMORY else demand.storage_request


def _order(resource: str, candidate: Candidate) -> tuple[int, ...]:
    listed, priority, excess = candidate.use is not None, candidate.pod.priority, candidate.excess
    if resource == PIDS:
        return priority, listed, -excess
    # Inodes cannot be requested, so any use is above the request. The last step still takes the request in bytes off.
    within_request = not candidate.use if resource == INODES else excess <= 0
    return listed, within_request, priority, -excess
