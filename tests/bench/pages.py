"""Benchmarks of what people ask a large exporter after a bad week."""

import asyncio
import random
import statistics
import tempfile
import time
from pathlib import Path

from bench.probe import mebibytes, probed, report
from bench.simulation import LOW_ON_MEMORY, Shape, simulated
from kube_headroom.facts.demand import ContainerMemory
from kube_headroom.facts.workload import Workload
from kube_headroom.history.history import History
from kube_headroom.history.incidents import KEPT_SECONDS, MAX_INCIDENTS, Incident, Kind, NodeUsage, Victim
from kube_headroom.history.needs import Need
from kube_headroom.history.saved import pack
from kube_headroom.history.shortage import Cause, MemoryKind
from kube_headroom.units.resources import GI, MEMORY, MI

TROUBLED_WORKLOADS = 500


def bad_week(nodes):
    """A saved history with as many incidents as one can hold. Half are of the last day."""
    chance, now, history = random.Random(1), time.time(), History()
    for number in range(MAX_INCIDENTS):
        index, when = chance.randrange(nodes), now - chance.uniform(0, 86400 if number % 2 else KEPT_SECONDS)
        node = f"ip-10-0-{index // 250}-{index % 250}.eu-west-1.compute.internal"
        lost, grown = (f"workload-{chance.randrange(TROUBLED_WORKLOADS)}" for _ in range(2))
        kind = chance.choice((Kind.EVICTION, Kind.NODE_OOM, Kind.CONTAINER_OOM, Kind.CONTAINER_OOM))
        victim, cause = (
            Workload("default", "ReplicaSet", name) for name in (lost, lost if kind == Kind.CONTAINER_OOM else grown)
        )
        incident = Incident(
            id=f"{number:012x}",
            kind=kind,
            time=when,
            noticed=when,
            node=node,
            resource=MEMORY,
            victim=Victim(namespace="default", pod=f"{lost}-{number}", container="app", workload=victim, use=500 * MI),
            cause=Cause(workload=cause, pod=f"{cause.name}-0", container="app", sure=True, amount=GI, seconds=600),
            usage=NodeUsage(left=50 * MI, users=((str(cause), 2 * GI), (str(victim), 500 * MI))),
            message=LOW_ON_MEMORY if kind == Kind.EVICTION else "",
        )
        container = ContainerMemory("app", request=32 * MI, limit=None, is_init=False)
        need = Need(workload=cause, container=container, kind=MemoryKind.PROCESS, well=200 * MI, seen=now)
        history.needs[need.key] = need
        history.incidents.set(node, [incident, *history.incidents.by_node.get(node, ())])
    return b"".join(pack(history, now, 16 * MI))


async def longest_wait(probe, path):
    """Of requests that come while `path` is being answered, in milliseconds."""
    asking, waits = asyncio.create_task(probe.fetch(path)), []
    while not asking.done():
        waits.append((await probe.fetch("/healthz"))[0])
    await asking
    return max(waits)


async def pages():
    """5,000 nodes with a full week of incidents and hundreds of workloads in trouble"""
    with tempfile.TemporaryDirectory() as folder:
        (saved := Path(folder, "history.gz")).write_bytes(bad_week(5000))
        async with simulated(Shape(5000)) as simulation, probed(simulation.kubeconfig, "--state", saved) as probe:
            await probe.all_polled()
            for path in ("/incidents", "/incidents?since=7d", "/workloads", "/workloads?q=no-such-name"):
                report(path, statistics.median(await probe.times(path, count=9)), "ms", 150)
            before = mebibytes(probe.pid)
            for question in ("check?limit=0", "check", "nodes", "incidents?since=7d", "workloads"):
                waited = await longest_wait(probe, f"/api/{question}")
                report(f"longest wait during /api/{question}", waited, "ms", 500)
            report("peak memory rose meanwhile by", mebibytes(probe.pid) - before, "MiB")
