"""Benchmarks of `serve`."""

import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.probe import INTERVAL, mebibytes, probed, report, series_count
from bench.simulation import Shape, simulated
from support.program import eventually
from support.released import Released
from support.rule_files import REPOSITORY

LAB = Path(__file__).parents[1] / "lab"


async def small():
    """10 nodes, 300 pods"""
    async with simulated(Shape(10)) as simulation, probed(simulation.kubeconfig) as probe:
        await probe.all_polled()
        cores, _ = await probe.watch(2 * INTERVAL)
        report("CPU", cores * 100, "%", 1)
        report("gzip scrape", await probe.median(), "ms")
        report("page", await probe.median("/"), "ms")
        report("peak memory", mebibytes(probe.pid), "MiB", 100)


async def medium():
    """1,000 nodes, 30,000 pods"""
    async with simulated(Shape(1000)) as simulation, probed(simulation.kubeconfig) as probe:
        report("CPU until ready", probe.cpu_until_ready, "s", 2.2)
        await probe.all_polled()
        report("CPU", (await probe.watch(2 * INTERVAL))[0], "cores")
        report("series for each node", series_count(await probe.text()) / 1000)
        report("gzip scrape", await probe.median(), "ms", 50)
        report("plain scrape", await probe.median(encoding="identity"), "ms")
        report("page", await probe.median("/"), "ms")
        report("peak memory", mebibytes(probe.pid), "MiB", 190)


async def large(shape=None, *flags):
    """5,000 nodes, 150,000 pods, 100 pod changes a second"""
    async with simulated(shape or Shape(5000)) as simulation, probed(simulation.kubeconfig, *flags) as probe:
        report("CPU until ready", probe.cpu_until_ready, "s")
        await probe.all_polled()
        await probe.watch(4 * INTERVAL)  # until the leaks are forecast
        cores, oldest = await probe.watch(2 * INTERVAL)
        report("CPU", cores, "cores", 0.35)
        report("oldest data", oldest, "s", 45)
        report("nodes with a forecast", (await probe.text()).count(b"\nheadroom_node_outlook_time_left_seconds{"))
        await _serving_figures(simulation, probe)


async def _serving_figures(simulation, probe):
    report("resident memory", mebibytes(probe.pid, "VmRSS"), "MiB")
    times = await probe.times(count=100)
    report("gzip scrape, median", statistics.median(times), "ms")
    report("gzip scrape, p99", sorted(times)[98], "ms", 250)
    report("plain scrape", await probe.median(encoding="identity"), "ms")
    report("page", await probe.median("/"), "ms")
    report("a node's page", await probe.median("/node?name=ip-10-0-19-7.eu-west-1.compute.internal"), "ms")
    report("/incidents", await probe.median("/incidents"), "ms", 150)
    report("/workloads", await probe.median("/workloads"), "ms", 150)
    report("longest wait while the history is saved", await _longest_wait_until_saved(probe), "ms", 500)
    simulation.force_relist()
    _, oldest = await probe.watch(INTERVAL, every=3)

    async def relisted():
        return b'headroom_watch_lists_total{resource="pods"} 2' in await probe.text()

    await eventually(relisted)
    report("oldest data around a relist", oldest, "s", 45)
    report("peak memory, a relist included", mebibytes(probe.pid), "MiB", 400)
    stopping = time.monotonic()
    probe.exporter.process.terminate()
    assert await probe.exporter.process.wait() == 0
    report("from SIGTERM to the end", time.monotonic() - stopping, "s", 5)


async def _longest_wait_until_saved(probe):
    async def saved_at():
        return re.search(rb"\nheadroom_history_saved_timestamp_seconds (\S+)", (await probe.text())[-20_000:])[1]

    waits, before = [], await saved_at()
    for _ in range(100):
        waits += await probe.times("/healthz")
        if await saved_at() != before:
            return max(waits)
    raise AssertionError("the history was not saved")


async def everything():
    """5,000 nodes in pools of one, all collectors on, 50,000 ReplicaSets"""
    await large(Shape(5000, nodes_per_pool=1, extras=True), "--owners")


async def _costs(label, shape):
    async with simulated(shape) as simulation, probed(simulation.kubeconfig) as probe:
        await probe.all_polled()
        await probe.watch(INTERVAL)
        cores, _ = await probe.watch(INTERVAL)
        figures = f"ready {probe.cpu_until_ready:.1f} s CPU, {cores:.3f} cores, gzip {await probe.median():.0f} ms"
        print(f"  {label:<36}{figures}, {mebibytes(probe.pid):.0f} MiB", flush=True)


async def scaling():
    """Growth with the cluster"""
    for nodes in (500, 1000, 2500, 5000):
        await _costs(f"{nodes:,} nodes", Shape(nodes))


async def shapes():
    """Other shapes"""
    await _costs("600 nodes of 250 pods", Shape(600, pods_per_node=250))
    await _costs("500 nodes, 20 containers a pod", Shape(500, containers=20))
    await _costs("1,000 nodes, no two pods alike", Shape(1000, workloads=10**6))


async def baseline():
    """Against the official client's models and a stock collector, at 200 nodes and 6,000 pods"""
    async with simulated(Shape(200)) as simulation:
        async with probed(simulation.kubeconfig) as probe:
            await probe.all_polled()
            ours = {"cpu": probe.cpu_until_ready, "scrape": await probe.median(), "memory": mebibytes(probe.pid)}
            per_node = series_count(await probe.text()) // 200
        command = (sys.executable, "-m", "bench.baseline", simulation.kubeconfig, str(per_node))
        theirs = json.loads(await asyncio.to_thread(subprocess.check_output, command))
    assert theirs["pods"] == 6002  # with the two that leak
    for key, label in (("cpu", "CPU until ready, s"), ("scrape", "gzip scrape, ms"), ("memory", "peak memory, MiB")):
        report(f"{label}: {ours[key]:.1f} against {theirs[key]:.1f}", theirs[key] / ours[key], "times")


async def churn():
    """5,000 nodes for an hour, in which 30 nodes are replaced each minute"""
    shape = Shape(5000, nodes_replaced_per_minute=30)
    async with simulated(shape) as simulation, probed(simulation.kubeconfig) as probe:
        for minutes in range(5, 61, 5):
            cores, _ = await probe.watch(300)
            report(f"after {minutes} minutes, at {cores:.3f} cores", mebibytes(probe.pid, "VmRSS"), "MiB", 400)
        await _serving_figures(simulation, probe)


async def week():
    """1,000 nodes with as much history as a week can bring: every pod swings, and incidents are at their limit"""
    shape = Shape(1000, nodes_replaced_per_minute=6, restless_every=1, kills_per_node_hour=40)
    async with simulated(shape) as simulation, probed(simulation.kubeconfig, "--interval", 5) as probe:
        for minutes in range(3, 16, 3):  # a series is full after four minutes, and the list of incidents after eight
            await probe.watch(180)
            report(f"resident after {minutes} minutes", mebibytes(probe.pid, "VmRSS"), "MiB")
        for path in ("/", "/incidents", "/workloads"):
            await probe.fetch(path)
        report("peak memory, with the pages open", mebibytes(probe.pid), "MiB", 256)


async def lab():
    """Start-up against a real API server with 1,000 nodes and 30,000 pods (needs root and the lab)"""
    subprocess.run([LAB / "lab", "up", "--api-only"], check=True)
    try:
        subprocess.run([LAB / "lab", "run", sys.executable, LAB / "populate", "1000", "30"], check=True)
        subprocess.run([LAB / "lab", "run", sys.executable, "-m", "bench.serving"], check=True)
    finally:
        subprocess.run([LAB / "lab", "down"], check=True)


async def _start_up_in_lab():
    """In turns, so that a busy moment falls on each release alike."""
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        releases = {"0.1.0": Released(Path(first), "0.1.0"), "0.2.0": Released(Path(second), "0.2.0"), "this": None}
        subprocess.run([sys.executable, "-m", "compileall", "-q", first, second, REPOSITORY / "exporter"], check=True)
        runs, raw = {name: [] for name in releases}, []
        for _ in range(3):
            started = time.monotonic()
            subprocess.run(["kubectl", "get", "--raw", "/api/v1/pods"], stdout=subprocess.DEVNULL, check=True)
            raw.append(time.monotonic() - started)
            for name, released in releases.items():
                async with probed(os.environ["KUBECONFIG"], "--kubelet-access", "off", released=released) as probe:
                    scrape = await probe.median()
                    runs[name].append((probe.seconds_until_ready, probe.cpu_until_ready, mebibytes(probe.pid), scrape))
    report("a raw list of the pods", statistics.median(raw), "s")
    for name, figures in runs.items():
        ready, cpu, memory, scrape = map(statistics.median, zip(*figures, strict=True))
        print(f"  {name}: ready after {ready:.1f} s and {cpu:.1f} s of CPU, {memory:.0f} MiB, gzip {scrape:.0f} ms")


if __name__ == "__main__":
    asyncio.run(_start_up_in_lab())
