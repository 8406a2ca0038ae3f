"""Each container's memory against its own limit. Page cache is left out, since the kernel takes it back first."""

from array import array
from collections.abc import Sequence
from operator import sub

from msgspec import Struct

from kube_headroom.facts.pod import Pod
from kube_headroom.facts.pod_use import ContainerUse
from kube_headroom.facts.stats import Stats

NEAR_SHARE = 0.9
NO_LIMIT = 2**62


class OwnLimits(Struct, frozen=True, gc=False):
    """In the order of the summary's containers."""

    limits: Sequence[int]  # the container's, or else its pod's
    with_volumes: tuple[tuple[int, Pod], ...]  # the positions of those whose pod has a volume in memory

    def held(self, stats: Stats) -> list[int]:
        """What each cannot give back: its processes' own memory, and what it has written to volumes in memory."""
        use = stats.pods.containers
        held = list(map(sub, use.working_sets, use.other_than_rss))
        for index, pod in self.with_volumes:
            sizes = stats.pods.volumes_of(pod.summary_uid)
            held[index] += min(use.other_than_rss[index], sum([sizes.get(each.name, 0) for each in pod.memory_volumes]))
        return held


class NearLimit(Struct, frozen=True, gc=False):
    pod: Pod
    container: str
    use: int
    limit: int


def own_limits(stats: Stats, pods: Sequence[Pod]) -> OwnLimits:
    by_uid = {pod.summary_uid: pod for pod in pods}
    use, limits, with_volumes = stats.pods.containers, array("q"), []
    for index, (uid, name) in enumerate(zip(use.uids, use.names, strict=True)):
        pod, limit = by_uid.get(uid), None
        if pod and pod.demand:
            container = pod.demand.container(name)
            limit = (container and container.limit) or pod.demand.memory_ceiling
        if pod and pod.memory_volumes:
            with_volumes.append((index, pod))
        limits.append(min(limit or NO_LIMIT, NO_LIMIT))
    return OwnLimits(limits, tuple(with_volumes))


def near_limits(
    use: ContainerUse, held: Sequence[int], limits: OwnLimits, pods: Sequence[Pod]
) -> tuple[NearLimit, ...]:
    rows = zip(use.uids, use.names, held, limits.limits, strict=True)
    near = [(uid, name, amount, limit) for uid, name, amount, limit in rows if amount >= limit * NEAR_SHARE]
    by_uid = {pod.summary_uid: pod for pod in pods} if near else {}
    return tuple([NearLimit(by_uid[uid], name, amount, limit) for uid, name, amount, limit in near])
