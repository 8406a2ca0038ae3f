"""What the rules cost a Prometheus."""

import asyncio
import re
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import RawTestServer

from bench.probe import probed, report
from bench.simulation import Shape, simulated
from support.prometheus import Prometheus, job
from support.rule_files import RULE_FILES

NODES = 1000
SAMPLES = 8  # as many as a rule's 4 minutes hold at the chart's 30 s
ROUNDS = 5


async def rules():
    """All rules in a real Prometheus, which scrapes a saved reply of 1,000 nodes, and then five copies of it"""
    async with simulated(Shape(NODES)) as simulation, probed(simulation.kubeconfig) as probe:
        await probe.all_polled()
        scrape = (await probe.text()).decode()
    for copies, interval in ((1, 5), (5, 20)):
        await _measure(_multiplied(scrape, copies), copies, interval)


def _multiplied(scrape, copies):
    def repeat(line):
        return "\n".join(line[0].replace('{node="', f'{{node="{copy}-') for copy in range(copies))

    return re.sub(r"(?m)^headroom_node_.*", repeat, scrape).encode()


async def _measure(scrape, copies, interval):
    async def serve(_):
        return web.Response(body=scrape, content_type="text/plain")

    nodes, times = copies * NODES, defaultdict(list)
    async with RawTestServer(serve) as server:
        jobs = [job("kube-headroom", server.port)]
        with (
            tempfile.TemporaryDirectory() as folder,
            Prometheus(Path(folder), jobs, rule_files=RULE_FILES, interval=f"{interval}s") as prometheus,
        ):
            await asyncio.sleep((SAMPLES + 1) * interval)
            for _ in range(ROUNDS):
                await asyncio.sleep(interval)
                for group in prometheus.api("rules")["groups"]:
                    for index, rule in enumerate(group["rules"]):
                        assert rule["health"] == "ok", rule
                        times[group["name"], index, rule["name"]].append(rule["evaluationTime"])
            served, recorded = (
                int(prometheus.query(f'count({{__name__=~"{names}"}})')[0]["value"][1])
                for names in ("headroom_.+", ".+:headroom_.+")
            )
    medians = {rule: statistics.median(each) for rule, each in times.items()}
    report(f"{nodes:,} nodes: all rules, evaluated once", sum(medians.values()), "s", 0.4 * copies)
    report("the same, with each rule at its quickest", sum(map(min, times.values())), "s")
    report("series a node, with recording rules", (served + recorded) / nodes, target=135)
    report("of those, from recording rules", recorded / nodes)
    for rule in sorted(medians, key=medians.get, reverse=True)[:5]:
        report(rule[-1][:50], medians[rule] * 1000, "ms")
