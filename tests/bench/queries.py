"""The benchmark of what asks Prometheus for history."""

import random
import re
import tempfile
import time
from itertools import chain
from pathlib import Path

from bench.commands import PROGRAM, seconds
from bench.probe import cpu_seconds, probed, report
from bench.simulation import Shape, simulated
from support.dashboards import dashboard_queries, dashboards
from support.prometheus import Prometheus, backfill

DAY, BLOCK = 86400, 7200
NODE = "ip-10-0-0-7.eu-west-1.compute.internal"
ADVISED = re.compile(r'headroom_node_(info|memory_working_set|component_|requests.*"memory")')
CHANGING = re.compile(r"_use\"|cache|requests|limits|usage|working_set|_ratio|_available|_headroom|_left")


async def day():
    """Dashboards and advise over a day of 1,000 nodes, and dashboards over a day of 5,000"""
    async with simulated(Shape(1000)) as simulation, probed(simulation.kubeconfig) as probe:
        await probe.all_polled()
        lines = re.findall(r"(?m)^(headroom_.+) (\S+)$", (await probe.text()).decode())
    for copies, target in ((1, 2), (5, 10)):
        print(f"  {copies},000 nodes")
        with tempfile.TemporaryDirectory() as folder:
            end = store_a_day(Path(folder), multiplied(lines, copies), for_advise=copies == 1)
            with Prometheus(Path(folder)) as prometheus:
                _time_dashboards(prometheus, end, target)
                if copies == 1:
                    advise = (PROGRAM, "advise", "--prometheus", prometheus.url, "--window", "24h")
                    report("advise", seconds(*advise, "--kubeconfig", "/dev/null/none", runs=1), "s")


def multiplied(lines, copies):
    """Values by series. Each copy has nodes and pools of its own."""
    return {
        re.sub(r'\b(node|pool)="', rf'\1="{"copy-" * copy}', series): float(value)
        for copy in range(copies)
        for series, value in lines
    }


def store_a_day(folder, scrape, *, for_advise):
    """Stores a scrape every 30 s with figures that change, and gives the time of the last.

    All series of 5,000 nodes would be 1.6 billion samples. So a series has the whole day only if a query reads that
    far back, as a test of the dashboards ensures, and otherwise the last five minutes.
    """
    end, chance = int(time.time()), random.Random(1)
    long = [name for name in scrape if 'node="' not in name or f'node="{NODE}"' in name]
    advised = [name for name in scrape.keys() - long if for_advise and ADVISED.match(name)]
    changing = set(filter(CHANGING.search, scrape))

    def samples(names, moments):
        for name in names:
            value = scrape[name]
            for moment in moments:
                yield f"{name} {value * chance.uniform(0.9, 1) if name in changing else value} {moment}\n"

    # promtool reads its whole input again for each block, so each block gets a file of its own.
    for start in range((end - DAY) // BLOCK * BLOCK, end + 1, BLOCK):
        moments = [moment for moment in range(start + end % 30, start + BLOCK, 30) if moment <= end]
        recent = [moment for moment in moments if moment > end - 300]
        rest = scrape.keys() - {*long, *advised}
        usual = chain(samples(long, moments), samples(advised, moments[::2]), samples(rest, recent))
        backfill(folder, chain(usual, _incidents(moments)))
    return end


def _incidents(moments):
    """One a minute, each served for ten minutes."""
    for index, began in enumerate(moments[::2]):
        labels = f'incident="{began}",node="n{index}",kind="eviction",victim="a/{began}",cause="a/Job/{index % 9}"'
        for moment in moments[2 * index :][:20]:
            yield f'headroom_incident_timestamp_seconds{{{labels},certainty="cause"}} {began} {moment}\n'


def _time_dashboards(prometheus, end, target):
    times, cpu = {}, {}
    for query in dashboard_queries(node=NODE, seconds=DAY):
        started, used = time.perf_counter(), cpu_seconds(prometheus.process.pid)
        query.run(prometheus, end)
        times[query], cpu[query] = time.perf_counter() - started, cpu_seconds(prometheus.process.pid) - used
    for name in dashboards():
        own = {query: each for query, each in times.items() if query.dashboard == name}
        report(f"the {name} dashboard as it opens", sum(own[each] for each in own if not each.folded), "s", target)
        report("  Prometheus's CPU time for that", sum(cpu[each] for each in own if not each.folded), "s")
        report("  with every row unfolded", sum(own.values()), "s")
    for query in sorted(times, key=times.get, reverse=True)[:3]:
        report(str(query)[:50], times[query] * 1000, "ms")
