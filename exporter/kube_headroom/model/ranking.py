"""The order in which the kubelet evicts pods for memory."""

from collections.abc import Iterable

from msgspec import Struct

from kube_headroom.model.pod import Pod

CRITICAL_PRIORITY = 2_000_000_000


class Candidate(Struct, frozen=True, gc=False):
    pod: Pod
    working_set: int | None  # None if the summary does not list the pod
    request: int

    @property
    def exempt(self) -> bool:
        return self.pod.static_uid is not None or self.pod.priority >= CRITICAL_PRIORITY

    @property
    def excess(self) -> int:
        return 0 if self.working_set is None else self.working_set - self.request


def rank(pods: Iterable[Pod], working_sets: dict[str, int], version: tuple[int, int] | None) -> list[Candidate]:
    """Active pods, first victim first. Exempt pods keep their place: the kubelet skips them as it goes."""
    earlier = version is not None and version < (1, 34)
    candidates = [
        Candidate(
            pod,
            working_sets.get(pod.summary_uid),
            pod.demand.eviction_request_before_1_34 if earlier else pod.demand.eviction_request,
        )
        for pod in pods
        if pod.demand and not pod.finished
    ]
    return sorted(candidates, key=_order)


def _order(candidate: Candidate) -> tuple[bool, bool, int, int, str, str]:
    pod, excess = candidate.pod, candidate.excess
    # The kubelet leaves full ties undefined. Names settle them, so that replicas agree.
    return candidate.working_set is not None, excess <= 0, pod.priority, -excess, pod.namespace, pod.name
