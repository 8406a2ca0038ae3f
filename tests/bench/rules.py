"""What the rules cost a Prometheus."""

import asyncio
import random
import re
import tempfile
import time
from collections import defaultdict
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import RawTestServer

from bench.probe import cpu_seconds, probed, report
from bench.queries import CHANGING, DAY, multiplied
from bench.simulation import Shape, simulated
from support.prometheus import Prometheus, backfill, job
from support.rule_files import RULE_FILES, RULES

NODES = 1000
STEP = 30  # the chart's scrape interval
HOUR = 3600
BLOCK = 6 * HOUR
SCRAPED = 1500  # a query decodes whole chunks, and with the early samples this fills a little over half of one
AHEAD = 540  # Prometheus takes samples up to ten minutes early
# A chunk otherwise ends at every even hour. The early samples would then put the present into one that is on disk.
ONE_CHUNK = "--storage.tsdb.min-block-duration=100d"
WARM_UP, ROUNDS = 4, 20  # enough for Go's heap to stop growing, and then for several garbage collections
EXPRESSIONS = "".join(rule["expr"] for rule in RULES)
READ = set(re.findall(r"[\w:]+", EXPRESSIONS))
RECORDED = '{__name__=~".+:headroom_.+"}'


async def rules():
    """All rules in a real Prometheus that holds a reply of 1,000 nodes, or five copies of it, and their history"""
    async with simulated(Shape(NODES)) as simulation, probed(simulation.kubeconfig) as probe:
        await probe.all_polled()
        served = re.findall(r"(?m)^(headroom_.+) (\S+)$", (await probe.text()).decode())
    # A level takes minutes to appear. Most real nodes have one for memory.
    served += [(f'headroom_node_held_used_ratio{{{node},resource="memory"}}', "0.7") for node in _nodes(served)]
    recorded = await _recorded(served)
    for copies, interval in ((1, 2), (5, 7)):
        async with _filled(multiplied(served, copies), multiplied(recorded, copies), interval) as prometheus:
            await asyncio.sleep(WARM_UP * interval)
            cpu, times = await _rounds(prometheus, interval)
            derived = int(prometheus.query(f"count({RECORDED})")[0]["value"][1]) / copies
        report(f"{copies * NODES:,} nodes: CPU for all rules, once", cpu, "s", round(0.2 * copies, 1))
        report("the sum of each rule's quickest time", sum(times.values()), "s")
        report("series a node, with recording rules", (len(served) + derived) / NODES, target=135)
        report("of those, from recording rules", derived / NODES)
        for rule in sorted(times, key=times.get, reverse=True)[:5]:
            report(rule[-1][:50], times[rule] * 1000, "ms")


def _nodes(served):
    return [re.search(r'node="[^"]*"', series)[0] for series, _ in served if _name(series) == "headroom_node_info"]


@asynccontextmanager
async def _scraped_from(reply):
    """A folder, and the jobs of a Prometheus that scrapes what `reply` returns."""

    async def serve(_):
        return web.Response(body=reply(), content_type="text/plain")

    async with RawTestServer(serve) as server:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder), [job("kube-headroom", server.port)]


async def _recorded(served):
    """The series that the rules record, with their values."""
    text = "".join(f"{series} {value}\n" for series, value in served).encode()
    async with _scraped_from(lambda: text) as (folder, jobs):
        with Prometheus(folder, jobs, rule_files=RULE_FILES, interval="3s") as prometheus:
            await asyncio.to_thread(prometheus.until, "node_resource:headroom_node_held_back:max")
            await asyncio.sleep(3)
            return [(_series(**each["metric"]), each["value"][1]) for each in prometheus.query(RECORDED)]


def _series(__name__, **labels):
    return __name__ + "{" + ",".join(f'{name}="{value}"' for name, value in labels.items()) + "}"


@asynccontextmanager
async def _filled(served, recorded, interval):
    """A Prometheus that does nothing but evaluate the rules, so that all its CPU time is theirs.

    It first scrapes quickly, with timestamps that reach far enough ahead to last through the measurement.
    """
    template = "".join(
        f"{series} {value:.4f}{'<noise>' * bool(CHANGING.search(series))} <time>000\n"
        for series, value in served.items()
    ).encode()
    start = int(time.time()) - SCRAPED
    moments, chance, done = iter(range(start, start + SCRAPED + AHEAD, STEP)), random.Random(1), asyncio.Event()

    def reply():
        if moment := next(moments, None):
            return template.replace(b"<time>", b"%d" % moment).replace(b"<noise>", b"%d" % chance.randrange(100))
        done.set()
        return b""

    async with _scraped_from(reply) as (folder, jobs):
        _store_history(folder, served, recorded, jobs[0], start)
        with Prometheus(folder, jobs, interval=f"{min(2, interval // 2)}s", flags=[ONE_CHUNK]) as prometheus:
            await done.wait()
            prometheus.reconfigure(rule_files=RULE_FILES, interval=f"{interval}s")
            yield prometheus
            assert prometheus.query("headroom_ready[1m]"), "the samples ran out before the measurement ended"
            assert prometheus.query("count_over_time(headroom_ready[20m]) > 35"), "too many scrapes timed out"
            assert prometheus.query(f"count({RECORDED} offset 1d)")


def _store_history(folder, served, recorded, scrape_job, end):
    """A day in blocks of six hours. A query looks its series up in each, but reads samples only where it points.

    So every series is in every block, and has all its samples only around this time yesterday, if it is a recorded one.
    """
    target = f'{{job="{scrape_job["job_name"]}",instance="{scrape_job["static_configs"][0]["targets"][0]}",'
    scraped = {series.replace("{", target): value for series, value in served.items() if _name(series) in READ}
    now = end + SCRAPED
    yesterday = range(now - DAY - HOUR, now - DAY + SCRAPED, STEP)
    for first in range(yesterday[0] // BLOCK * BLOCK, end, BLOCK):
        block = range(first, min(first + BLOCK, end))
        then = [moment for moment in yesterday if moment in block]
        backfill(
            folder,
            (
                f"{series} {value} {moment}\n"
                for series, value in (scraped | recorded).items()
                for moment in (then if series in recorded else []) or [first]
            ),
            block="6h",
        )


def _name(series):
    return series.partition("{")[0]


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
