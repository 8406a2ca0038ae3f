"""What the rules cost a Prometheus."""

import asyncio
import re
import shutil
import signal
import tempfile
from collections import defaultdict
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import RawTestServer

from bench.probe import cpu_seconds, probed, report
from bench.simulation import Shape, simulated
from support.prometheus import Prometheus, job
from support.rule_files import RULE_FILES

NODES = 1000
SAMPLES = 8  # as many as a rule's 4 minutes hold at the chart's 30 s
ROUNDS = 8


async def rules():
    """All rules in a real Prometheus, which scrapes a saved reply of 1,000 nodes, and then five copies of it"""
    async with simulated(Shape(NODES)) as simulation, probed(simulation.kubeconfig) as probe:
        await probe.all_polled()
        scrape = (await probe.text()).decode()
    for copies, interval in ((1, 5), (5, 15)):
        await _measure(_multiplied(scrape, copies), copies, interval)


def _multiplied(scrape, copies):
    def repeat(line):
        return "\n".join(line[0].replace('{node="', f'{{node="{copy}-') for copy in range(copies))

    return re.sub(r"(?m)^headroom_node_.*", repeat, scrape).encode()


async def _measure(scrape, copies, interval):
    async def serve(_):
        return web.Response(body=scrape, content_type="text/plain")

    nodes = copies * NODES
    async with RawTestServer(serve) as server:
        jobs = [job("kube-headroom", server.port)]
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(shutil.copy(path, folder)) for path in RULE_FILES]
            with Prometheus(Path(folder), jobs, rule_files=files, interval=f"{interval}s") as prometheus:
                await asyncio.sleep((SAMPLES + 1) * interval)
                with_rules, times = await _rounds(prometheus, interval)
                served, recorded = (
                    int(prometheus.query(f'count({{__name__=~"{names}"}})')[0]["value"][1])
                    for names in ("headroom_.+", ".+:headroom_.+")
                )
                for path in files:
                    path.write_text("groups: []")
                prometheus.process.send_signal(signal.SIGHUP)
                await asyncio.sleep(3 * interval)  # it first marks the recorded series as stale
                scraping_alone, _ = await _rounds(prometheus, interval)
    report(f"{nodes:,} nodes: CPU for all rules, once", with_rules - scraping_alone, "s", round(0.4 * copies, 1))
    report("the sum of each rule's quickest time", sum(times.values()), "s")
    report("series a node, with recording rules", (served + recorded) / nodes, target=135)
    report("of those, from recording rules", recorded / nodes)
    for rule in sorted(times, key=times.get, reverse=True)[:5]:
        report(rule[-1][:50], times[rule] * 1000, "ms")


async def _rounds(prometheus, interval):
    """The CPU time of one round, which a busy machine changes little, and each rule's quickest time."""
    times, before = defaultdict(list), cpu_seconds(prometheus.process.pid)
    for _ in range(ROUNDS):
        await asyncio.sleep(interval)
        for group in prometheus.api("rules")["groups"]:
            for index, rule in enumerate(group["rules"]):
                assert rule["health"] == "ok", rule
                times[group["name"], index, rule["name"]].append(rule["evaluationTime"])
    used = cpu_seconds(prometheus.process.pid) - before
    return used / ROUNDS, {rule: min(each) for rule, each in times.items()}
