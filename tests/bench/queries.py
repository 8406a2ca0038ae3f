"""Benchmarks of what asks Prometheus."""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from bench.commands import PROGRAM, seconds
from bench.probe import probed, report
from bench.simulation import Shape, simulated
from support.dashboards import dashboard_queries, dashboards
from support.prometheus import Prometheus, job

RULES = Path(__file__).parents[2] / "rules"
HISTORY_SECONDS = 240


async def queries():
    """Rules, dashboards and advise, in a real Prometheus that scrapes 1,000 nodes"""
    async with simulated(Shape(1000)) as simulation, probed(simulation.kubeconfig) as probe:
        await probe.all_polled()
        jobs, rules = [job("kube-headroom", probe.exporter.port)], sorted(RULES.glob("*.yaml"))
        with (
            tempfile.TemporaryDirectory() as folder,
            Prometheus(Path(folder), jobs, rule_files=rules, interval="15s") as prometheus,
        ):
            await asyncio.sleep(HISTORY_SECONDS - 45)
            rounds = []
            for _ in range(3):
                await asyncio.sleep(15)
                groups = prometheus.api("rules")["groups"]
                assert all(rule["health"] == "ok" for group in groups for rule in group["rules"])
                rounds.append(sum(group["evaluationTime"] for group in groups))
            report("all rules, evaluated once", statistics.median(rounds), "s", 1)
            times = []
            for query in dashboard_queries(node="ip-10-0-0-7.eu-west-1.compute.internal", seconds=HISTORY_SECONDS):
                started = time.perf_counter()
                query.run(prometheus, time.time())
                times.append(((time.perf_counter() - started) * 1000, str(query)))
            report(f"median of {len(times)} dashboard queries", statistics.median(each for each, _ in times), "ms")
            for dashboard in dashboards():
                total = sum(elapsed for elapsed, name in times if name.startswith(dashboard))
                report(f"all queries of the {dashboard} dashboard", total, "ms")
            for elapsed, name in sorted(times, reverse=True)[:3]:
                report(name[:50], elapsed, "ms")
            report("advise", seconds(PROGRAM, "advise", "--prometheus", prometheus.url, "--window", "4m", runs=1), "s")
