"""The demo's story: a drifted node, one that climbs to eviction, a disk that fills and a kubelet that is down."""

import asyncio
import time

import msgspec

from kube_headroom.demo import incidents, leaks
from kube_headroom.demo.cluster import SimulatedCluster
from kube_headroom.demo.extras import add_extras
from kube_headroom.demo.kubelet import RunningPod
from kube_headroom.demo.machines import EKS, EKS_DRIFTED
from kube_headroom.demo.objects import BOOT_ID, Object, pod_object, timestamp
from kube_headroom.demo.workloads import owned_by, stateful_pod, workload_object
from kube_headroom.facts.threshold import MEMORY_AVAILABLE
from kube_headroom.history.history import NodeHistory
from kube_headroom.sources.decode.summary import Summary, to_stats
from kube_headroom.units.resources import GI, KI, MI, STORAGE, amount

PODS_PER_NODE = 18
NODES_FOR_EXTRAS = 12  # a smaller demo shows only the main story
PAST_SECONDS = 3600  # the demo opens in the middle of its story, so that there is a forecast at once
LEAK_SECONDS, LEAK_BEGAN = 480, -300
_LEAK_FROM = 0.6
_HARD_THRESHOLD = 100 * MI
# Shares of the disk. GC is due above 84% and finds nothing; eviction would start at 90%.
_DISK_FROM, _DISK_NOW, _DISK_TO = 0.725, 0.845, 0.895
_DISK_BYTES = amount(STORAGE, EKS.capacity[STORAGE])


class Scenario:
    def __init__(self, nodes: int) -> None:
        self.cluster = cluster = SimulatedCluster()
        whole = nodes >= NODES_FOR_EXTRAS
        names = ["leaking", "drifted", "disk-filling", "kubelet-down"]
        if whole:
            add_extras(cluster)
            names += [incidents.RAN_OUT, incidents.COLLECTING, leaks.SLOW_LEAKS]
        names += [f"healthy-{n}" for n in range(1, nodes)]
        for index, name in enumerate(names[: nodes - len(cluster.tables["nodes"].objects)]):
            pool = "general" if index < 8 else f"batch-{index // 100 + 1}"
            kubelet = cluster.add_node(name, EKS_DRIFTED if name == "drifted" else EKS, pool=pool, pods=PODS_PER_NODE)
            kubelet.down = name == "kubelet-down"
        if whole:
            incidents.add_incidents(cluster)
            incidents.fill_with_images(cluster)
        self._slow_leaks = leaks.add_slow_leaks(cluster) if whole else []
        self._clock = -PAST_SECONDS
        self._leaks = 0
        self._evicted: Object | None = None
        self._leak = self._start_leak()
        self._writer = self._start_writer() if "disk-filling" in cluster.kubelets else None
        self.histories = self._play_the_past()

    async def run(self) -> None:
        while True:
            await asyncio.sleep(1)
            self.advance()

    def advance(self) -> None:
        """One second passes."""
        self._clock += 1
        for leak in self._slow_leaks:
            leak.at(self._clock)
        if self._writer:
            used = min(_DISK_TO, _DISK_NOW + (_DISK_NOW - _DISK_FROM) * self._clock / PAST_SECONDS)
            self._writer.volume = int((used - _DISK_FROM) * _DISK_BYTES)
        if self._clock == incidents.SWEEP_AT and incidents.COLLECTING in self.cluster.kubelets:
            incidents.collect_images(self.cluster)
        if self._clock > LEAK_BEGAN:
            self._leak_or_evict()

    def _play_the_past(self) -> dict[str, NodeHistory]:
        names = self.cluster.kubelets.keys() & {"leaking", "disk-filling", leaks.SLOW_LEAKS}
        now = time.time()
        histories = {name: NodeHistory(self.cluster.get("nodes", name)["metadata"]["uid"], BOOT_ID) for name in names}

        def look(name: str, clock: int) -> None:
            summary = msgspec.json.decode(self.cluster.kubelets[name].reply("/stats/summary") or b"", type=Summary)
            stats, history = to_stats(summary, read_at=now + clock), histories[name]
            history.usage.add(stats)
            use, capacity = stats.pods.containers, stats.signals[MEMORY_AVAILABLE].capacity
            history.rises.add(now + clock, use, use.working_sets, [GI] * len(use.uids), capacity)

        for clock in range(-leaks.PAST_SECONDS, self._clock, 600) if self._slow_leaks else ():
            for leak in self._slow_leaks:
                leak.at(clock)
            look(leaks.SLOW_LEAKS, clock)
        while self._clock < 0:
            for name in names if self._clock % 30 == 0 else ():
                look(name, self._clock)
            self.advance()
        return histories

    def _start_writer(self) -> RunningPod:
        """Its priority is high, so others would be evicted for what it writes."""
        self.cluster.kubelets["disk-filling"].disk_used = _DISK_FROM
        incidents.set_images(self.cluster, "disk-filling", unused=[])
        pod = stateful_pod("search-index", "disk-filling")
        pod["spec"]["priority"] = 1000
        return self.cluster.running(self.cluster.add_pod(pod))

    def _leak_or_evict(self) -> None:
        kubelet = self.cluster.kubelets["leaking"]
        available = kubelet.pods_limit - kubelet.pods_working_set
        if available >= _HARD_THRESHOLD:
            growth = int(kubelet.pods_limit * (1 - _LEAK_FROM) / LEAK_SECONDS)
            self.cluster.running(self._leak).working_set += growth
            return
        if self._evicted:
            self.cluster.delete("pods", self._evicted)
        message = f"The node was low on resource: memory. Threshold quantity: 100Mi, available: {available // KI}Ki. "
        self.cluster.evict(self._leak, message)
        self._evicted, self._leak = self._leak, self._start_leak()

    def _start_leak(self) -> Object:
        self._leaks += 1
        kubelet = self.cluster.kubelets["leaking"]
        name = f"report-builder-6f7c9-{self._leaks}"
        pod = pod_object(name, kubelet.name, namespace="shop", limit="16Gi", containers=1, sidecar="log-shipper")
        pod["metadata"]["labels"]["pod-template-hash"] = "6f7c9"
        pod["status"]["startTime"] = timestamp(ago=max(0, -self._clock))
        owned_by(workload_object("ReplicaSet", "report-builder-6f7c9", "shop"), pod)
        self.cluster.add_pod(pod, working_set=int(kubelet.pods_limit * _LEAK_FROM) - kubelet.pods_working_set)
        running = self.cluster.running(pod)
        running.growing, running.resting = 1, running.working_set - 60 * MI
        return pod
