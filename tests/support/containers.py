"""Plays containers' memory on one node through the real assessment, with the kernel's kills at their limits."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

import msgspec

from kube_headroom.audit import Audit
from kube_headroom.facts.cluster import ClusterFacts, NodeFacts
from kube_headroom.history.history import History
from kube_headroom.sources.decode import summary as wire
from kube_headroom.sources.decode.pod import PodObject, to_pod
from support.nodes import BUILT_IN
from support.replay import EPOCH, LIMITS, MEMORY, NODE, POLL, RESERVED, SETTINGS, SYSTEM

USABLE = LIMITS["memory"]


@dataclass
class Container:
    """Amounts are shares of what the node's pods can use. `rss` is by the seconds since its last kill."""

    rss: Callable[[float], float | None]  # None while the pod does not exist
    limit: float | None = None
    request: float = 0
    cache: Callable[[float], float] = lambda time: 0
    kills: list[float] = field(default_factory=list)


def _pod(name, containers, started):
    """Of the Deployment whose name comes before any #."""
    specs, statuses = [], []
    for each, container in containers.items():
        limits = {"memory": int(container.limit * USABLE)} if container.limit else {}
        requests = {"memory": int(container.request * USABLE)}
        specs.append({"name": each, "resources": {"requests": requests, "limits": limits}})
        for time in container.kills[-1:]:
            ending = {"reason": "OOMKilled", "exitCode": 137, "finishedAt": _stamp(time)}
            statuses.append({"name": each, "restartCount": len(container.kills), "lastState": {"terminated": ending}})
    owner = {"kind": "Deployment", "name": name.partition("#")[0], "controller": True}
    pod = {
        "metadata": {"name": name, "namespace": "shop", "uid": name, "ownerReferences": [owner]},
        "spec": {"nodeName": NODE.name, "containers": specs},
        "status": {"phase": "Running", "startTime": _stamp(started), "containerStatuses": statuses},
    }
    return to_pod(msgspec.convert(pod, PodObject))


def _stamp(time):
    return datetime.fromtimestamp(int(EPOCH + time), UTC).isoformat()


def _summary(pods, time):
    summaries = []
    for name, containers in pods.items():
        listed = []
        for each, container in containers.items():
            if (rss := container.rss(time - max(container.kills, default=0))) is None:
                break
            if container.limit and rss >= container.limit:
                container.kills.append(time)
                continue
            working_set = min(rss + container.cache(time), container.limit or 2)
            memory = wire.PodMemory(int(working_set * USABLE), rss_bytes=int(rss * USABLE))
            listed.append(wire.ContainerSummary(name=each, memory=memory))
        else:
            total = sum(each.memory.working_set_bytes for each in listed)
            summaries.append(wire.PodSummary(wire.PodReference(name), wire.PodMemory(total, rss_bytes=1), listed))

    def memory(used, limit):
        return wire.Memory(available_bytes=max(0, limit - used), working_set_bytes=used)

    used = sum(pod.memory.working_set_bytes for pod in summaries)
    of_pods = wire.SystemContainer("pods", memory=memory(used, MEMORY - RESERVED))
    return wire.Summary(wire.NodeSummary(system_containers=[of_pods], memory=memory(used + SYSTEM, MEMORY)), summaries)


def new_audit(history=None):
    cluster = ClusterFacts({NODE.name: NodeFacts(NODE, pods={}, settings=SETTINGS)}, events={})
    return Audit(cluster, BUILT_IN, history=history or History(), deletions=False)


def play(pods, seconds, *, poll=POLL, audit=None, start=0):
    """`pods` has each pod's containers by name. Gives the time of each poll and the assessment that follows it."""
    audit, kills = audit or new_audit(), {}
    facts = audit.cluster.nodes[NODE.name]
    for time in range(start, int(seconds), poll):
        summary, running = _summary(pods, time), {}
        for name in [each.pod_ref.uid for each in summary.pods]:
            pod, count = facts.pods.get(name), sum(len(each.kills) for each in pods[name].values())
            if pod is None or count != kills.get(name):
                started = pod.started - EPOCH if pod else time if time > start else -1e6
                pod, kills[name] = _pod(name, pods[name], started), count
                facts.new_terminations += [(pod, each) for each in pod.terminations]
            running[name] = pod
        facts.pods, facts.stats = running, wire.to_stats(summary, read_at=EPOCH + time)
        audit.cluster.now = EPOCH + time
        yield time, audit.update(NODE.name)
