"""Benchmarks of what asks Prometheus."""

import asyncio
import re
import statistics
import tempfile
import time
from pathlib import Path

from bench.commands import PROGRAM, seconds
from bench.probe import probed, report
from bench.simulation import Shape, simulated
from support.dashboards import dashboard_queries, dashboards
from support.prometheus import Prometheus, backfill, job
from support.rule_files import RULE_FILES

HISTORY_SECONDS = 240
DAY, BLOCK = 86400, 7200


async def queries():
    """Rules, dashboards and advise, in a real Prometheus that scrapes 1,000 nodes"""
    async with simulated(Shape(1000)) as simulation, probed(simulation.kubeconfig) as probe:
        await probe.all_polled()
        jobs = [job("kube-headroom", probe.exporter.port)]
        with (
            tempfile.TemporaryDirectory() as folder,
            Prometheus(Path(folder), jobs, rule_files=RULE_FILES, interval="15s") as prometheus,
        ):
            await asyncio.sleep(HISTORY_SECONDS - 45)
            rounds = []
            for _ in range(3):
                await asyncio.sleep(15)
                groups = prometheus.api("rules")["groups"]
                assert all(rule["health"] == "ok" for group in groups for rule in group["rules"])
                rounds.append(sum(group["evaluationTime"] for group in groups))
            report("all rules, evaluated once", statistics.median(rounds), "s", 1)
            _time_questions(prometheus, HISTORY_SECONDS)


async def day():
    """Dashboards and advise, over a day of 1,000 nodes"""
    async with simulated(Shape(1000)) as simulation, probed(simulation.kubeconfig) as probe:
        await probe.all_polled()
        scrape = await probe.text()
    with tempfile.TemporaryDirectory() as folder:
        _store_a_day(Path(folder), scrape)
        with Prometheus(Path(folder)) as prometheus:
            _time_questions(prometheus, DAY)


def _store_a_day(folder, scrape):
    """Repeats a scrape each minute, from a day ago until after the benchmark's end."""
    samples = re.sub(r"(?m)^#.*\n", "", scrape.decode())
    now = int(time.time())
    # promtool reads its whole input again for each block, so each block gets a file of its own.
    for start in range((now - DAY) // BLOCK * BLOCK, now + 3600, BLOCK):
        backfill(folder, (samples.replace("\n", f" {moment}\n") for moment in range(start, start + BLOCK, 60)))


def _time_questions(prometheus, history):
    times = []
    for query in dashboard_queries(node="ip-10-0-0-7.eu-west-1.compute.internal", seconds=history):
        started = time.perf_counter()
        query.run(prometheus, time.time())
        times.append(((time.perf_counter() - started) * 1000, str(query)))
    report(f"median of {len(times)} dashboard queries", statistics.median(each for each, _ in times), "ms")
    for dashboard in dashboards():
        total = sum(elapsed for elapsed, name in times if name.startswith(dashboard))
        report(f"all queries of the {dashboard} dashboard", total, "ms")
    for elapsed, name in sorted(times, reverse=True)[:3]:
        report(name[:50], elapsed, "ms")
    window = f"{history // 60}m"
    report("advise", seconds(PROGRAM, "advise", "--prometheus", prometheus.url, "--window", window, runs=1), "s")
