"""The demo's slow leaks: one that will exhaust its node tomorrow, and a sidecar that will meet its own limit."""

from dataclasses import dataclass

from kube_headroom.demo.cluster import SimulatedCluster
from kube_headroom.demo.kubelet import RunningPod
from kube_headroom.demo.objects import timestamp
from kube_headroom.demo.workloads import stateful_pod
from kube_headroom.units.resources import MI

SLOW_LEAKS = "slow-leaks"  # their node
PAST_SECONDS = 12 * 3600


@dataclass
class SlowLeak:
    pod: RunningPod
    well: int
    began: int  # in seconds of the demo
    per_hour: int
    most: int  # it levels off there, since the demo has no kernel to kill it

    def at(self, clock: int) -> None:
        self.pod.working_set = min(self.most, self.well + max(0, clock - self.began) * self.per_hour // 3600)


def add_slow_leaks(cluster: SimulatedCluster) -> list[SlowLeak]:
    def running(name: str, limit: str, sidecar: str = "") -> RunningPod:
        pod = stateful_pod(name, SLOW_LEAKS, limit, sidecar)
        pod["status"]["startTime"] = timestamp(ago=2 * PAST_SECONDS)
        added = cluster.running(cluster.add_pod(pod))
        added.growing = len(added.containers) - 1
        return added

    return [
        SlowLeak(running("sessions", "16Gi"), 400 * MI, -10 * 3600, 420 * MI, 9000 * MI),
        SlowLeak(running("checkout", "512Mi", sidecar="proxy"), 100 * MI, -3000, 280 * MI, 520 * MI),
    ]
