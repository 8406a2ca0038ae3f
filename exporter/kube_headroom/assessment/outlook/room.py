"""How much more a node's pods can take before their own limits stop them."""

import math
from functools import cached_property

from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.pod_use import MEMORY_USE
from kube_headroom.facts.stats import Stats
from kube_headroom.facts.threshold import DISK, RESOURCE_OF
from kube_headroom.history.usage import UsageHistory
from kube_headroom.history.users import User
from kube_headroom.units.resources import MEMORY

WARM_UP_SECONDS = 900  # a pod has loaded its data by then, so its request no longer says where it will stop


class PodRoom:
    def __init__(self, facts: NodeFacts, stats: Stats) -> None:
        self._facts = facts
        self._stats = stats

    @cached_property
    def pods(self) -> dict[str, Pod]:
        """Those that are running, by their UID in the summary."""
        return {pod.summary_uid: pod for pod in (self._facts.pods or {}).values() if not pod.finished}

    def until_it_stops(self, usage: UsageHistory, signal: str, user: User) -> float:
        """A young pod is taken to be warming up for as long as it stays within its request."""
        pod, resource = self.pods.get(user[0]), RESOURCE_OF[signal]
        if pod and pod.demand and resource in (MEMORY, DISK):
            request = pod.demand.on(self._facts.node.version).ranked_request(resource)
            born, use = usage.arrivals.get(user[0]), self._use_of_pod(usage, signal, user[0])
            if use <= request and born is not None and (self._stats.time or 0) - born < WARM_UP_SECONDS:
                return request - use
        return self.until_its_limit(usage, signal, user)

    def until_its_limit(self, usage: UsageHistory, signal: str, user: User) -> float:
        """That of its container or of its pod, whichever comes first."""
        (uid, name), resource = user, RESOURCE_OF[signal]
        pod = self.pods.get(uid)
        if pod is None or pod.demand is None or resource not in (MEMORY, DISK):
            return math.inf
        demand, use = pod.demand.on(self._facts.node.version), self._use_of_pod(usage, signal, uid)
        if resource == DISK:  # a storage limit is kept by eviction, which spares a critical pod
            return math.inf if pod.critical else _below(demand.storage_ceiling, use)
        container = demand.container(name)
        own = _below(container.limit, self._stats.pods.containers.of_pod(uid).get(name, 0)) if container else math.inf
        return min(own, _below(demand.memory_ceiling, use))

    @cached_property
    def memory_of_all(self) -> float:
        use, version, room = self._stats.pods.by_uid(MEMORY_USE) or {}, self._facts.node.version, 0.0
        for uid, pod in self.pods.items():
            room += _below(pod.demand.on(version).memory_ceiling if pod.demand else None, use.get(uid, 0))
            if room == math.inf:
                break
        return room if self.pods and use.keys() <= self.pods.keys() else math.inf

    def _use_of_pod(self, usage: UsageHistory, signal: str, uid: str) -> int:
        return sum(amount for (owner, _), amount in usage.use(signal).items() if owner == uid)


def _below(limit: int | None, use: int) -> float:
    return math.inf if limit is None else max(0, limit - use)
