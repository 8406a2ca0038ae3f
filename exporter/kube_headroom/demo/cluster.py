"""The state of a simulated cluster: API objects with their history, and kubelets."""

import asyncio
from collections import deque
from dataclasses import dataclass, field

import msgspec

from kube_headroom.demo.kubelet import Kubelet, RunningPod
from kube_headroom.demo.machines import EKS, Machine
from kube_headroom.demo.objects import Object, node_object, pod_object
from kube_headroom.units.resources import MI

_BUILT_IN = ("nodes", "pods", "events", "deployments", "replicasets", "statefulsets", "daemonsets", "jobs", "cronjobs")
HISTORY = 10_000


@dataclass
class ObjectTable:
    """The objects of one resource, encoded, by NAMESPACE/NAME."""

    objects: dict[str, bytes] = field(default_factory=dict)
    history: deque[tuple[int, bytes]] = field(default_factory=deque)  # watch lines, by resource version
    compacted: int = 0  # a watch cannot start before this version
    watchers: list[asyncio.Queue[bytes]] = field(default_factory=list)


class SimulatedCluster:
    def __init__(self) -> None:
        self.tables = {resource: ObjectTable() for resource in _BUILT_IN}  # an API with no table is not installed
        self.kubelets: dict[str, Kubelet] = {}
        self.version = 1

    def add_node(self, name: str, machine: Machine = EKS, *, pool: str = "general", pods: int = 0) -> Kubelet:
        self.kubelets[name] = kubelet = Kubelet(name, machine)
        self.put("nodes", node_object(name, machine, pool))
        for slot in range(pods):
            pod = pod_object(f"app{slot}-{name}", name, memory=f"{(64, 128, 200)[slot % 3]}Mi")
            self.add_pod(pod, working_set=(100 + slot * 37 % 200) * MI)
        return kubelet

    def add_pod(self, pod: Object, *, working_set: int = 100 * MI) -> Object:
        """Stores the pod, and runs it on its node's kubelet."""
        meta, spec = pod["metadata"], pod["spec"]
        if spec["nodeName"] in self.kubelets and pod["status"]["phase"] == "Running":
            running = RunningPod(meta["name"], working_set, tuple(each["name"] for each in spec["containers"]))
            self.kubelets[spec["nodeName"]].pods[meta["uid"]] = running
        self.put("pods", pod)
        return pod

    def running(self, pod: Object) -> RunningPod:
        return self.kubelets[pod["spec"]["nodeName"]].pods[pod["metadata"]["uid"]]

    def evict(self, pod: Object, message: str) -> None:
        self._stop(pod)
        pod["status"] |= {"phase": "Failed", "reason": "Evicted", "message": message}
        self.put("pods", pod)

    def get(self, resource: str, name: str, namespace: str = "") -> Object:
        return msgspec.json.decode(self.tables[resource].objects[f"{namespace}/{name}"], type=Object)

    def put(self, resource: str, item: Object) -> None:
        """Creates or replaces an object. The first one of a resource installs its API."""
        table = self.tables.setdefault(resource, ObjectTable())
        table.objects[_key(item)] = self._record(table, b"MODIFIED" if _key(item) in table.objects else b"ADDED", item)

    def delete(self, resource: str, item: Object) -> None:
        if resource == "pods":
            self._stop(item)
        del self.tables[resource].objects[_key(item)]
        self._record(self.tables[resource], b"DELETED", item)

    def _stop(self, pod: Object) -> None:
        if kubelet := self.kubelets.get(pod["spec"]["nodeName"]):
            kubelet.pods.pop(pod["metadata"]["uid"], None)

    def _record(self, table: ObjectTable, change: bytes, item: Object) -> bytes:
        self.version += 1
        item["metadata"]["resourceVersion"] = str(self.version)
        encoded = msgspec.json.encode(item)
        line = b'{"type":"%b","object":%b}\n' % (change, encoded)
        table.history.append((self.version, line))
        if len(table.history) > HISTORY:
            table.compacted = max(table.compacted, table.history.popleft()[0])
        for watcher in table.watchers:
            watcher.put_nowait(line)
        return encoded


def _key(item: Object) -> str:
    return f"{item['metadata'].get('namespace', '')}/{item['metadata']['name']}"
