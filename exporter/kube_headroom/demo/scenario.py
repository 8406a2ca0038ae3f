"""The demo's story: a drifted node, one that climbs to eviction, a disk that fills and a kubelet that is down."""

import asyncio

from kube_headroom.demo.cluster import SimulatedCluster
from kube_headroom.demo.extras import add_extras
from kube_headroom.demo.machines import EKS_DRIFTED
from kube_headroom.demo.objects import Object, pod_object
from kube_headroom.model.resources import KI, MI

PODS_PER_NODE = 18
NODES_FOR_EXTRAS = 12  # a smaller demo shows only the main story
LEAK_SECONDS = 120
FILL_SECONDS = 240
_HARD_THRESHOLD = 100 * MI
_DISK_FROM, _DISK_TO = 0.80, 0.89  # GC is due above 84% and finds nothing; eviction would start at 90%


class Scenario:
    def __init__(self, nodes: int) -> None:
        self.cluster = cluster = SimulatedCluster()
        if nodes >= NODES_FOR_EXTRAS:
            add_extras(cluster)
        names = ["leaking", "drifted", "disk-filling", "kubelet-down", *(f"healthy-{n}" for n in range(1, nodes))]
        for index, name in enumerate(names[: nodes - len(cluster.tables["nodes"].objects)]):
            pool = "general" if index < 8 else f"batch-{index // 100 + 1}"
            if name == "drifted":
                cluster.add_node(name, EKS_DRIFTED, pods=PODS_PER_NODE)
            else:
                cluster.add_node(name, pool=pool, pods=PODS_PER_NODE).down = name == "kubelet-down"
        if filling := cluster.kubelets.get("disk-filling"):
            filling.disk_used = _DISK_FROM
        self._leaks = 0
        self._evicted: Object | None = None
        self._leak = self._start_leak()

    async def run(self) -> None:
        while True:
            await asyncio.sleep(1)
            self.advance()

    def advance(self) -> None:
        """One second passes."""
        if filling := self.cluster.kubelets.get("disk-filling"):
            filling.disk_used = min(_DISK_TO, filling.disk_used + (_DISK_TO - _DISK_FROM) / FILL_SECONDS)
        kubelet = self.cluster.kubelets["leaking"]
        available = kubelet.pods_limit - kubelet.pods_working_set
        if available >= _HARD_THRESHOLD:
            kubelet.pods[self._leak["metadata"]["uid"]].working_set += kubelet.pods_limit // 4 // LEAK_SECONDS
            return
        if self._evicted:
            self.cluster.delete("pods", self._evicted)
        message = f"The node was low on resource: memory. Threshold quantity: 100Mi, available: {available // KI}Ki. "
        self.cluster.evict(self._leak, message)
        self._evicted, self._leak = self._leak, self._start_leak()

    def _start_leak(self) -> Object:
        self._leaks += 1
        kubelet = self.cluster.kubelets["leaking"]
        pod = pod_object(f"report-builder-{self._leaks}", kubelet.name, memory="2Gi", limit="16Gi", containers=1)
        return self.cluster.add_pod(pod, working_set=kubelet.pods_limit * 3 // 4 - kubelet.pods_working_set)
