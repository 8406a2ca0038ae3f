"""One node as the exporter follows it, on a clock that the test moves."""

from datetime import UTC, datetime

import msgspec

from kube_headroom.audit import Audit
from kube_headroom.facts.cluster import ClusterFacts, NodeFacts
from kube_headroom.facts.terminations import NodeEvent
from kube_headroom.history.history import History
from kube_headroom.sources.decode.pod import PodObject, to_pod
from kube_headroom.sources.decode.summary import Summary, to_stats
from kube_headroom.units.resources import GI, MI
from support.nodes import BUILT_IN, kubelet, make_node

START = 1_800_000_000
LOW_ON_MEMORY = "The node was low on resource: memory. "


class Watched:
    """It has 16Gi of memory, all of which its pods may use but for the threshold of 100Mi."""

    def __init__(self, *, events=True):
        self.facts = NodeFacts(make_node(held=("0", "100Mi", "10Gi")), pods={}, settings=kubelet())
        self.facts.endpoints["summary"] = None
        self.cluster = ClusterFacts({"node": self.facts}, events={} if events else None, now=START)
        self.news = []
        self.audit = Audit(self.cluster, BUILT_IN, history=History(), on_incident=self.news.append)
        self.after(0)
        self.after(60)

    def after(self, seconds):
        self.cluster.now += seconds
        self.assessment = self.audit.update("node")
        return self.assessment.incidents

    def poll(self, seconds=30, **gib):
        """A summary with each named pod's memory."""
        for name in gib.keys() - self.facts.pods.keys():
            self.put(name)
        pods = [{"podRef": {"uid": name}, "memory": {"workingSetBytes": int(gib[name] * GI)}} for name in gib]
        used = int(sum(gib.values()) * GI)
        summary = {"node": {"memory": {"availableBytes": 16 * GI - used, "workingSetBytes": used}}, "pods": pods}
        self.facts.stats = to_stats(msgspec.convert(summary, Summary), read_at=self.cluster.now + seconds)
        return self.after(seconds)

    def put(self, name, *, limit=None, owner=None, spec=None, **status):
        container = {"name": "main", "resources": {"limits": {"memory": limit * MI}} if limit else {}}
        meta = {"name": name, "uid": name, "ownerReferences": [{"kind": "Job", "name": owner or name}]}
        wire = {"metadata": meta, "spec": {"containers": [container], **(spec or {})}, "status": status}
        pod = self.facts.pods[name] = to_pod(msgspec.convert(wire, PodObject))
        self.facts.new_terminations += [(pod, each) for each in pod.terminations]

    def evict(self, name, message=LOW_ON_MEMORY, **traits):
        self.put(name, phase="Failed", reason="Evicted", message=message, **traits)

    def kill(self, name, **traits):
        ending = {"reason": "OOMKilled", "finishedAt": datetime.fromtimestamp(self.cluster.now, UTC).isoformat()}
        self.put(name, containerStatuses=[{"name": "main", "lastState": {"terminated": ending}}], **traits)

    def event(self, reason, message="", *, uid=None, count=1):
        new = NodeEvent(
            uid=uid or reason, node="node", reason=reason, message=message, count=count, time=self.cluster.now
        )
        others = [each for each in self.cluster.events.get("node", ()) if each.uid != new.uid]
        self.cluster.events = {"node": [*others, new]}
