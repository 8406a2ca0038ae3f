"""A node, an API server and exporters on a fake clock. They get only what a watch or a list would give them."""

from datetime import UTC, datetime
from itertools import count

import msgspec
from msgspec.structs import replace

from kube_headroom.audit import Audit
from kube_headroom.facts.cluster import ClusterFacts, NodeFacts
from kube_headroom.history.history import History
from kube_headroom.history.saved import merge, pack
from kube_headroom.metrics.incidents import render_incidents
from kube_headroom.sources.decode.event import EventObject, to_event
from kube_headroom.sources.decode.pod import PodObject, to_pod
from kube_headroom.sources.decode.summary import Summary, to_stats
from kube_headroom.units.resources import GI, MI
from support.nodes import BUILT_IN, kubelet, make_node
from support.watched import LOW_ON_MEMORY, START

TICK, POLL = 5, 30


class Replica:
    def __init__(self, night, saved=None):
        self.night, self.told, self.series = night, [], set()
        self.cluster = ClusterFacts()
        self.audit = Audit(self.cluster, BUILT_IN, history=History(), on_incident=self.told.append)
        self._pods, self._poll_at = None, night.now + TICK
        if saved:
            self.load(saved)

    @property
    def incidents(self):
        return self.audit.incidents.all()

    @property
    def assessment(self):
        return self.audit.assessments["node"]

    def saved(self):
        return b"".join(pack(self.audit.history, self.night.now, MI))

    def load(self, saved):
        list(merge(self.audit.history, saved, self.night.now, wanted=lambda name: False))

    def step(self):
        night, cluster = self.night, self.cluster
        cluster.now, cluster.current = night.now, night.api_up
        if night.api_up:
            self._watch()
        if facts := cluster.nodes.get("node"):
            facts.pods = self._pods if night.api_up else None
            if night.now >= self._poll_at:
                facts.stats, facts.endpoints["summary"], self._poll_at = night.summary(), None, night.now + POLL
        if self._pods is not None:
            self.audit.update("node")
            lines = render_incidents(self.audit.incidents, night.now).decode().splitlines()
            self.series |= {line for line in lines if not line.startswith("#")}

    def _watch(self):
        night, nodes, before = self.night, self.cluster.nodes, self._pods
        if "node" in nodes and nodes["node"].node is not night.node:
            del nodes["node"]
        if night.node and "node" not in nodes:
            nodes["node"] = NodeFacts(night.node, settings=kubelet())
        self._pods = self.cluster.pods["node"] = dict(night.pods)
        for pod in night.pods.values() if before is not None and nodes else ():
            known = {each.identity for each in before[pod.uid].terminations} if pod.uid in before else ()
            nodes["node"].new_terminations += [(pod, each) for each in pod.terminations if each.identity not in known]
        self.cluster.events = {"node": list(night.events.values())}


class Night:
    """The node has 16Gi. Use and limits are in Mi."""

    def __init__(self, *, clock_ahead=0, replicas=1):
        self.now, self.clock_ahead, self.api_up = START, clock_ahead, True
        self.pods, self.events, self.use, self.outside_pods = {}, {}, {}, 0
        self._wires, self._numbers, self._kernel_log = {}, count(1), []
        self._kubelet_started = self.stamp(ago=86400)
        self.node = replace(make_node(held=("0", "100Mi", "10Gi")), uid="first", created=START - 10 * 86400)
        self.replicas = [Replica(self) for _ in range(replicas)]

    @property
    def exporter(self):
        return self.replicas[0]

    def wait(self, seconds):
        for _ in range(seconds // TICK):
            self.now += TICK
            for each in self.replicas:
                each.step()
        return self.exporter.incidents

    def stamp(self, ago=0):
        return datetime.fromtimestamp(self.now + self.clock_ahead - ago, UTC).isoformat()

    def summary(self):
        used = (sum(self.use.values()) + self.outside_pods) * MI
        memory = {uid: {"workingSetBytes": use * MI} for uid, use in self.use.items()}
        pods = [
            {"podRef": {"uid": uid}, "memory": each, "containers": [{"name": "main", "memory": each}]}
            for uid, each in memory.items()
        ]
        parts = [
            {"name": "kubelet", "startTime": self._kubelet_started, "memory": {"workingSetBytes": 0}},
            {"name": "pods", "memory": {"workingSetBytes": sum(self.use.values()) * MI}},
        ]
        whole = {"availableBytes": 16 * GI - used, "workingSetBytes": used}
        node = {"memory": whole, "rlimit": {"time": self.stamp()}, "systemContainers": parts}
        return to_stats(msgspec.convert({"node": node, "pods": pods}, Summary), read_at=self.now)

    def run(self, name, use=100, *, limit=None, request=0, static=False):
        uid = f"{name}-{next(self._numbers)}"
        resources = {"requests": {"memory": request * MI}, "limits": {"memory": limit * MI} if limit else {}}
        meta = {"name": name, "uid": uid, "ownerReferences": [{"kind": "StatefulSet", "name": name}]}
        if static:
            meta |= {"annotations": {"kubernetes.io/config.mirror": name}, "ownerReferences": []}
        spec = {"nodeName": "node", "containers": [{"name": "main", "resources": resources}]}
        self._wires[uid], self.use[uid] = {"metadata": meta, "spec": spec}, use
        self.set_status(uid, phase="Running")
        return uid

    def set_status(self, uid, **status):
        self.pods[uid] = to_pod(msgspec.convert(self._wires[uid] | {"status": status}, PodObject))

    def delete(self, uid):
        del self.pods[uid]
        self.use.pop(uid, None)

    def evict(self, uid, message=LOW_ON_MEMORY):
        told = {"type": "DisruptionTarget", "reason": "TerminationByKubelet", "lastTransitionTime": self.stamp()}
        self.set_status(
            uid, phase="Failed", reason="Evicted", message=message, conditions=[told | {"message": message}]
        )
        self.event(
            "Evicted", message, about={"kind": "Pod", "namespace": "default", "name": self.pods[uid].name, "uid": uid}
        )
        del self.use[uid]

    def kill(self, uid, *, system_oom=False, ago=0):
        ending = {"reason": "OOMKilled", "finishedAt": self.stamp(ago)}
        self.set_status(uid, phase="Running", containerStatuses=[{"name": "main", "lastState": {"terminated": ending}}])
        self.use[uid] = 1
        if system_oom:
            self.kill_process()

    def kill_process(self, *, sent=True):
        self._kernel_log.append(f"System OOM encountered, victim process: java, pid: {next(self._numbers)}")
        if sent:
            self.event("SystemOOM", self._kernel_log[-1])

    def event(self, reason, message="", *, about=None, times=1):
        wire = {
            "metadata": {"uid": f"event-{next(self._numbers)}"},
            "involvedObject": about or {"kind": "Node", "name": "node"},
            "source": {"host": "node"},
            "lastTimestamp": self.stamp(),
        } | {"type": "Warning", "reason": reason, "message": message, "count": times}
        event = to_event(msgspec.convert(wire, EventObject))
        self.events[event.uid] = event

    def restart_kubelet(self):
        self._kubelet_started = self.stamp()
        for message in self._kernel_log:
            self.event("SystemOOM", message)

    def replace_node(self):
        self.node, self._kernel_log = replace(self.node, uid=f"node-{next(self._numbers)}", created=self.now), []

    def restart_exporter(self, which=0):
        old = self.replicas[which]
        self.replicas[which] = new = Replica(self, old.saved())
        new.told += old.told
        new.series |= old.series
