"""Workloads on several nodes, with memory by container, as the exporter follows them on a clock that the test moves."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

import msgspec

from kube_headroom.audit import Audit
from kube_headroom.facts.cluster import ClusterFacts, NodeFacts
from kube_headroom.history.history import History
from kube_headroom.sources.decode.pod import PodObject, to_pod
from kube_headroom.sources.decode.summary import Summary, to_stats
from kube_headroom.units.resources import MI
from support.nodes import BUILT_IN, kubelet, make_node

START, POLL = 1_800_000_000, 15
CAPACITY, RESERVED, SYSTEM = 4096, 500, 300  # in Mi, like all amounts here. The threshold is 100Mi.


def growing(level, per_minute, after=600):
    return lambda time: level + max(0, time - after) * per_minute / 60


@dataclass
class Replica:
    """Its container `main` has `rss`, `cache` and `volume`, each a number or a function of the time."""

    name: str
    node: str = "a"
    owner: tuple[str, str] | None = ("Deployment", "shop")
    rss: object = 0
    cache: object = 0
    volume: object = None
    request: int | None = 64
    limit: int | None = None
    sidecar: bool = False
    starts: float = 0
    init_seconds: float = 0
    meta: dict = field(default_factory=dict)

    def pod(self):
        amounts = {"requests": self.request, "limits": self.limit}
        main = {"name": "main", "resources": {key: {"memory": f"{size}Mi"} for key, size in amounts.items() if size}}
        spec = {"initContainers": [main | {"restartPolicy": "Always"}]} if self.sidecar else {"containers": [main]}
        if self.init_seconds:
            spec["initContainers"] = [{"name": "init"}]
        if self.volume is not None:
            spec["volumes"] = [{"name": "shm", "emptyDir": {"medium": "Memory"}}]
        owners = [{"kind": self.owner[0], "name": self.owner[1]}] if self.owner else []
        meta = {"name": self.name, "uid": self.name, "ownerReferences": owners} | self.meta
        status = {"startTime": datetime.fromtimestamp(START + self.starts, UTC).isoformat()}
        return to_pod(
            msgspec.convert({"metadata": meta, "spec": spec | {"nodeName": self.node}, "status": status}, PodObject)
        )

    def summary(self, time):
        def size(amount, at=time):
            return int((amount(at) if callable(amount) else amount or 0) * MI)

        memory = {"rssBytes": size(self.rss), "workingSetBytes": size(self.rss) + size(self.cache) + size(self.volume)}
        volumes = [{"name": "shm", "usedBytes": size(self.volume, time - time % 120)}]  # measured that seldom
        containers = [{"name": "init" if time < self.starts + self.init_seconds else "main", "memory": memory}]
        return {"podRef": {"uid": self.name}, "memory": memory, "containers": containers, "volume": volumes}


class Replicas:
    def __init__(self, *replicas, outside=lambda time: 0, **options):
        self.replicas, self.outside, self.time = list(replicas), outside, 0
        size, held = ("4", f"{CAPACITY}Mi", "100Gi", "110"), ("0", f"{RESERVED + 100}Mi", "10Gi")
        settings = kubelet(kubeReserved={"memory": f"{RESERVED}Mi"})
        nodes = {
            each.node: NodeFacts(make_node(size, held=held, name=each.node), settings=settings) for each in replicas
        }
        self.audit = Audit(ClusterFacts(nodes, now=START), BUILT_IN, history=History(), **options)

    def poll(self):
        self.time += POLL
        self.audit.cluster.now = START + self.time
        for name, facts in self.audit.cluster.nodes.items():
            here = [each for each in self.replicas if each.node == name and each.starts <= self.time]
            facts.pods = {each.name: each.pod() for each in here}
            pods = [each.summary(self.time) for each in here]
            used = sum(each["memory"]["workingSetBytes"] for each in pods)
            node = {
                "memory": _memory(used + int((SYSTEM + self.outside(self.time)) * MI), CAPACITY),
                "systemContainers": [{"name": "pods", "memory": _memory(used, CAPACITY - RESERVED)}],
            }
            summary = msgspec.convert({"node": node, "pods": pods}, Summary)
            facts.stats = to_stats(summary, read_at=self.audit.cluster.now)
            self.audit.update(name)

    def cause(self, node="a"):
        return self.audit.assessments[node].outlooks["memory"].cause

    def until_a_cause(self, node="a"):
        """The first that is sure."""
        while not (self.time and (cause := self.cause(node)) and cause.sure):
            assert self.time < 7200
            self.poll()
        return cause

    def fix(self):
        return self.audit.fix_for(self.until_a_cause())


def _memory(used, capacity):
    return {"availableBytes": max(0, capacity * MI - used), "workingSetBytes": used}
