"""Benchmarks of the command line."""

import asyncio
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.probe import cpu_seconds, probed, report
from bench.simulation import Population, Shape, simulated
from kube_headroom.demo.cluster import SimulatedCluster
from support.captures import CAPTURES

PROGRAM = Path(sys.executable).with_name("kube-headroom")
RUNS = 5


def seconds(*command, runs=RUNS):
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        times.append(time.perf_counter() - started)
        assert result.returncode in (0, 1) and b"Traceback" not in result.stderr, result.stderr
    return statistics.median(times)


def write_list(path, shape):
    random.seed(1)
    population = Population(shape, SimulatedCluster())
    names = [population.add_node() for _ in range(shape.nodes)]
    items = [item for resource in ("nodes", "pods") for item in population.cluster.tables[resource].objects.values()]
    path.write_bytes(b'{"apiVersion":"v1","items":[%b],"kind":"List"}' % b",".join(items))
    return names[0]


async def commands():
    """The command line"""
    bare, capture = seconds(sys.executable, "-c", "import asyncio", runs=15), CAPTURES / "before-eviction"
    report("python -c 'import asyncio'", bare * 1000, "ms")
    for label, arguments, target in (
        ("--help", ["--help"], 10),
        ("check, one saved node", ["check", capture], 10),
        ("explain, one saved node", ["explain", "node1", capture], None),
        ("calc, all platforms", ["calc", "--cpu", "8", "--memory", "32Gi"], None),
    ):
        report(label, seconds(PROGRAM, *arguments, runs=9) / bare, "times", target)

    with tempfile.TemporaryDirectory() as folder:
        node = write_list(saved := Path(folder, "list.json"), Shape(1000))
        loading = seconds(sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1]))", saved, runs=3)
        report(f"json.load of 1,000 nodes and 30,000 pods, {saved.stat().st_size // 10**6} MB", loading, "s")
        report("check on that file", seconds(PROGRAM, "check", saved, runs=3) / loading, "times", 1)
        report("explain on that file", seconds(PROGRAM, "explain", node, saved, runs=1) / loading, "times")
        report("adopt on that file", seconds(PROGRAM, "adopt", saved, runs=1) / loading, "times")
        async with simulated(Shape(1000)) as simulation:
            live, snapshot = ("--kubeconfig", simulation.kubeconfig), Path(folder, "snapshot")
            report("check, 1,000 live nodes", seconds(PROGRAM, "check", *live, runs=3), "s", 2.5)
            report("explain, one of them", seconds(PROGRAM, "explain", node, *live, runs=1), "s")
            report("snapshot of them", seconds(PROGRAM, "snapshot", snapshot, *live, runs=1), "s")
            report("check on that snapshot", checking := seconds(PROGRAM, "check", snapshot, runs=3), "s")
            for label, memory in (("a larger reserve", "1Gi"), ("a reserve that ends pods everywhere", "13Gi")):
                (proposed := Path(folder, "proposed.yaml")).write_text(f"kubeReserved: {{memory: {memory}}}")
                planning = seconds(PROGRAM, "plan", proposed, snapshot, runs=3)
                report(f"plan against check, {label}", planning / checking, "times", 2)


async def asking():
    """The commands through an exporter of 1,000 nodes"""
    async with simulated(Shape(1000)) as simulation, probed(simulation.kubeconfig) as probe:
        await probe.all_polled()
        node = "ip-10-0-0-7.eu-west-1.compute.internal"
        checks = ["check"], ["check", "--limit", "20"], ["check", "-o", "json"]
        for command in (*checks, ["explain", node], ["incidents"], ["workloads"]):
            before = cpu_seconds(os.getpid()), cpu_seconds(probe.pid)
            taken = await asyncio.to_thread(seconds, PROGRAM, *command, "--exporter", probe.exporter.url)
            report(" ".join(command), taken, "s", 1)
            report("  CPU of the command", (cpu_seconds(os.getpid()) - before[0]) / RUNS, "s")
            report("  CPU of the exporter, with its polls meanwhile", (cpu_seconds(probe.pid) - before[1]) / RUNS, "s")
