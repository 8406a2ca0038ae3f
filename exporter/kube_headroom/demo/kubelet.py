"""A simulated kubelet: its settings, and a summary as large as a real one."""

import random
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import msgspec

from kube_headroom.demo.machines import Machine
from kube_headroom.demo.objects import Object, timestamp
from kube_headroom.units.resources import MEMORY, MI, STORAGE, amount

_DEFAULTS = {
    "evictionHard": {
        "memory.available": "100Mi",
        "nodefs.available": "10%",
        "nodefs.inodesFree": "5%",
        "imagefs.available": "15%",
        "imagefs.inodesFree": "5%",
    },
    "enforceNodeAllocatable": ["pods"],
    "imageGCHighThresholdPercent": 85,
    "imageGCLowThresholdPercent": 80,
    "imageMaximumGCAge": "0s",
    "maxPods": 110,
}
_MEMORY_BULK = (
    b'"usageBytes":125829120,"pageFaults":17261,"majorPageFaults":1,"psi":{'
    b'"full":{"total":5985737,"avg10":0.05,"avg60":0.08,"avg300":0.06},'
    b'"some":{"total":5985737,"avg10":0.05,"avg60":0.08,"avg300":0.06}}}'
)
_FLAGZ = """
kubelet flags
Warning: This endpoint is not meant to be machine parseable.

experimental-allocatable-ignore-eviction: false
maximum-dead-containers: -1
maximum-dead-containers-per-container: 1
minimum-container-ttl-duration: 0s
"""


@dataclass(slots=True)
class RunningPod:
    name: str
    working_set: int
    containers: tuple[str, ...]  # their names
    volume: int = 0  # bytes on disk
    growing: int = 0  # the position of the container that holds all that the others do not
    resting: int = 0  # in each of the others, if that is not just a little

    def working_sets(self) -> list[int]:
        sizes = [self.resting or min(20 * MI, self.working_set // len(self.containers))] * len(self.containers)
        sizes[self.growing] += self.working_set - sum(sizes)
        return sizes


@dataclass
class Kubelet:
    name: str
    machine: Machine
    pods: dict[str, RunningPod] = field(default_factory=dict)  # by UID
    disk_used: float = 0.45  # without what the pods keep there
    images: float = 0.125  # their share of the disk, which is part of the above
    started: str = field(default_factory=timestamp)
    down: bool = False

    @property
    def pods_limit(self) -> int:
        """The memory limit of the pods' cgroup: capacity less both reservations."""
        reserved = [self.machine.kubelet.get(kind, {}).get(MEMORY, 0) for kind in ("kubeReserved", "systemReserved")]
        return amount(MEMORY, self.machine.capacity[MEMORY]) - sum(amount(MEMORY, each) for each in reserved)

    @property
    def pods_working_set(self) -> int:
        return sum(pod.working_set for pod in self.pods.values())

    def reply(self, path: str) -> bytes | None:
        if path == "/stats/summary":
            now = timestamp().encode()
            pods = b",".join(_pod_summary(uid, pod, now) for uid, pod in self.pods.items())
            return b'{"node":%b,"pods":[%b]}' % (msgspec.json.encode(self.node_summary()), pods)
        if path == "/configz":
            return msgspec.json.encode({"kubeletconfig": _DEFAULTS | self.machine.kubelet})
        return _FLAGZ.encode() if path == "/flagz" else None

    def node_summary(self) -> Object:
        pods, kubelet, runtime, other = self.pods_working_set, _about(70 * MI), _about(130 * MI), _about(260 * MI)
        size = amount(STORAGE, self.machine.capacity[STORAGE])
        volumes = sum(pod.volume for pod in self.pods.values())
        used = min(size, int(size * self.disk_used) + volumes + random.randrange(MI))
        disk = {"availableBytes": size - used, "capacityBytes": size, "usedBytes": used}
        disk |= {"inodesFree": 41_000_000 - random.randrange(1000), "inodes": 41_942_000}
        images = disk | {"usedBytes": int(size * self.images)}
        busy = _about(30 * len(self.pods))
        return {
            "nodeName": self.name,
            "systemContainers": [
                {"name": "pods"} | _cgroup(pods, busy, limit=self.pods_limit),
                {"name": "kubelet", "startTime": self.started} | _cgroup(kubelet, _about(25)),
                {"name": "runtime"} | _cgroup(runtime, _about(15)),
            ],
            "fs": disk,
            "runtime": {"imageFs": images, "containerFs": images},
            "rlimit": {"time": timestamp(), "maxpid": 4194304, "curproc": _about(900)},
        } | _cgroup(pods + kubelet + runtime + other, busy + 60, limit=amount(MEMORY, self.machine.capacity[MEMORY]))


def _about(value: int) -> int:
    return int(value * random.uniform(0.98, 1.02))


def _cgroup(working_set: int, millicores: int, *, limit: int | None = None) -> Object:
    stall = {"total": 5985737, "avg10": 0.05, "avg60": 0.08, "avg300": 0.06}
    common: dict[str, Any] = {"time": timestamp(), "psi": {"full": stall, "some": stall}}
    cache_bytes = working_set // 5 if limit is None else max(0, min(working_set // 5, limit - working_set))
    memory = {
        "usageBytes": working_set + cache_bytes,
        "workingSetBytes": working_set,
        "rssBytes": working_set * 9 // 10,
    }
    if limit is not None:
        memory["availableBytes"] = max(0, limit - working_set)
    return {
        "cpu": common | {"usageNanoCores": millicores * 10**6, "usageCoreNanoSeconds": 13611120000},
        "memory": common | memory | {"pageFaults": 17261, "majorPageFaults": 1},
        "io": common,
        "swap": {"time": common["time"], "swapAvailableBytes": 0, "swapUsageBytes": 0},
    }


def _pod_summary(uid: str, pod: RunningPod, now: bytes) -> bytes:
    reference = msgspec.json.encode({"name": pod.name, "uid": uid})
    bulk, of_container = _pod_bulk(len(pod.containers), pod.volume)
    containers = b",".join(
        b'{"name":%b,"memory":%b,%b' % (msgspec.json.encode(name), _memory(size, now), of_container)
        for name, size in zip(pod.containers, pod.working_sets(), strict=True)
    )
    memory = _memory(pod.working_set, now)
    return b'{"podRef":%b,"memory":%b,"containers":[%b],%b' % (reference, memory, containers, bulk)


def _memory(working_set: int, now: bytes) -> bytes:
    size = working_set + random.randrange(4096)
    return b'{"time":"%b","workingSetBytes":%d,"rssBytes":%d,%b' % (now, size, size, _MEMORY_BULK)


@lru_cache(maxsize=64)
def _pod_bulk(containers: int, volume: int) -> tuple[bytes, bytes]:
    """The rest of a pod's entry and of a container's, each after its opening brace."""
    disk = {"time": timestamp(), "availableBytes": 2737528832, "capacityBytes": 3094126592, "usedBytes": 8192}
    disk |= {"inodesFree": 195601, "inodes": 196608, "inodesUsed": 5}
    cgroup = {key: value for key, value in _cgroup(100 * MI, 10).items() if key != "memory"}
    interface = {"name": "eth0", "rxBytes": 428047, "rxErrors": 0, "txBytes": 197374, "txErrors": 0}
    in_all = {"usedBytes": 16384 * containers + volume + 4096, "inodesUsed": 10 * containers + 1}
    bulk = cgroup | {
        "network": interface | {"interfaces": [interface]},
        "volume": [disk | {"name": f"volume-{n}"} for n in range(13)],
        "ephemeral-storage": disk | in_all,
        "process_stats": {"process_count": containers},
    }
    return msgspec.json.encode(bulk)[1:], msgspec.json.encode({"rootfs": disk, "logs": disk} | cgroup)[1:]
