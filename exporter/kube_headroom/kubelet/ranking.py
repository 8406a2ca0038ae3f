"""The order in which the kubelet evicts pods."""

from collections.abc import Iterable
from functools import partial

from msgspec import Struct

from kube_headroom.facts.pod import Pod
from kube_headroom.facts.threshold import INODES, PIDS


class Candidate(Struct, frozen=True, gc=False):
    pod: Pod
    use: int | None  # None if the summary does not list the pod
    request: int
    excess: int  # of its use over its request


def rank(resource: str, pods: Iterable[Pod], use: dict[str, int], version: tuple[int, int] | None) -> list[Candidate]:
    """Active pods, first victim first. Critical pods keep their place: the kubelet skips them as it goes."""
    candidates = []
    for pod in pods:
        if pod.demand and not pod.finished:
            used = use.get(pod.summary_uid)
            request = 0 if resource == PIDS else pod.demand.on(version).ranked_request(resource)
            candidates.append(Candidate(pod, used, request, 0 if used is None else used - request))
    return sorted(candidates, key=partial(_order, resource))


def _order(resource: str, candidate: Candidate) -> tuple[int | str, ...]:
    """The kubelet leaves full ties undefined. Names settle them, so that replicas agree."""
    pod, listed, excess = candidate.pod, candidate.use is not None, candidate.excess
    if resource == PIDS:
        return pod.priority, listed, -excess, pod.namespace, pod.name
    # Inodes cannot be requested, so any use is above the request. The last step still takes the request in bytes off.
    within_request = not candidate.use if resource == INODES else excess <= 0
    return listed, within_request, pod.priority, -excess, pod.namespace, pod.name
