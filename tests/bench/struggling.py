"""Benchmarks of `serve` in a cluster that is struggling."""

import re
import time

from bench.probe import INTERVAL, mebibytes, probed, report
from bench.simulation import Shape, simulated
from support.program import eventually


async def _slow_kubelets(route, delay, *, together=False):
    shape = Shape(1000, delay=delay, together=together)
    async with simulated(shape) as simulation, probed(simulation.kubeconfig, "--kubelet-access", route) as probe:
        label, started = f"{route}, {delay} s{', all together' if together else ''}", time.monotonic()
        await probe.all_polled()
        report(f"{label}: every node read after", time.monotonic() - started, "s", 45 if delay <= 5 else None)
        await probe.watch(INTERVAL)
        report(f"{label}: peak memory", mebibytes(probe.pid), "MiB", 190)
        errors = re.findall(rb"\nheadroom_kubelet_errors_total\S+ (\d+)", await probe.text())
        report(f"{label}: failed reads", sum(map(int, errors)))


async def slow_proxy():
    """1,000 nodes behind an API server whose proxy answers late"""
    await _slow_kubelets("proxy", 5)
    await _slow_kubelets("proxy", 9, together=True)


async def slow_kubelets():
    """1,000 kubelets that answer late"""
    await _slow_kubelets("direct", 5)
    await _slow_kubelets("direct", 9, together=True)


async def large_pods():
    """1,500 pods with 128 KB of env each"""
    async with simulated(Shape(50, env_bytes=128_000)) as simulation, probed(simulation.kubeconfig) as probe:
        await probe.all_polled()
        report("peak memory", mebibytes(probe.pid), "MiB", 190)


async def evicted():
    """One node evicts 40,000 pods in a burst, and then they are listed again"""
    async with simulated(Shape(10, evicted=40_000)) as simulation, probed(simulation.kubeconfig) as probe:
        waits = []

        async def shows(pattern):
            node = "/node?name=ip-10-0-0-0.eu-west-1.compute.internal"
            waits.extend([(await probe.fetch(path))[0] for path in ("/healthz", "/metrics", "/", node)])
            return re.search(pattern, await probe.text())

        await eventually(lambda: shows(rb"\nheadroom_node_evicted_pods_total\S+ 40000"), patience=300)
        report("longest wait for a request", max(waits), "ms", 1000)
        waits.clear()
        simulation.force_relist()
        await eventually(lambda: shows(rb'lists_total{resource="pods"} [2-9]'), patience=300)
        report("the same, during a relist", max(waits), "ms", 1000)
        report("peak memory", mebibytes(probe.pid), "MiB")


async def events():
    """10,000 events of evictions arrive at once, at 1,000 nodes"""
    async with simulated(Shape(1000, events=10_000)) as simulation, probed(simulation.kubeconfig) as probe:
        waits = []

        async def all_counted():
            waits.extend(await probe.times(count=5))
            counts = re.findall(rb"\nheadroom_node_evicted_pods_total\S+ (\d+)", await probe.text())
            return sum(map(int, counts)) >= 10_000

        await eventually(all_counted, patience=300)
        report("longest wait for a scrape", max(waits + await probe.times(count=50)), "ms", 500)
        report("peak memory", mebibytes(probe.pid), "MiB")


ALL = (slow_proxy, slow_kubelets, large_pods, evicted, events)
