"""Measures a running exporter from outside."""

import asyncio
import os
import re
import statistics
import time
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
from isal import igzip

from support.program import PROGRAM, RunningExporter, eventually

INTERVAL = 30


def report(label, value, unit="", target=None):
    figure = f"{value:,.0f}" if value >= 100 or isinstance(value, int) else f"{value:.3g}"
    verdict = "" if target is None else f"  target {target:,}: {'met' if value <= target else 'MISSED'}"
    print(f"  {label:<52}{figure:>9} {unit:<6}{verdict}".rstrip(), flush=True)


def cpu_seconds(pid):
    """With that of finished children, such as one that runs a credential plugin."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def mebibytes(pid, field="VmHWM"):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


class Probe:
    def __init__(self, exporter, session):
        self.exporter, self.pid, self._session = exporter, exporter.process.pid, session

    async def fetch(self, path="/metrics", encoding="gzip"):
        """Milliseconds until the last byte, and the body as sent."""
        started = time.perf_counter()
        async with self._session.get(self.exporter.url + path, headers={"Accept-Encoding": encoding}) as response:
            chunks = [chunk async for chunk in response.content.iter_any()]
            elapsed = (time.perf_counter() - started) * 1000
        assert response.status == 200
        return elapsed, b"".join(chunks)

    async def times(self, path="/metrics", encoding="gzip", count=20):
        times = []
        for _ in range(count):
            times.append((await self.fetch(path, encoding))[0])
            await asyncio.sleep(0.2)
        return times

    async def median(self, path="/metrics", encoding="gzip"):
        return statistics.median(await self.times(path, encoding))

    async def text(self):
        return igzip.decompress((await self.fetch())[1])

    async def all_polled(self):
        async def done():
            await asyncio.sleep(3)
            text = await self.text()
            return (
                text.count(b"\nheadroom_node_working_set_pressure_ratio{") >= text.count(b"\nheadroom_node_info{") - 2
            )

        await eventually(done, lambda: self.exporter.log, patience=600)

    async def watch(self, seconds, every=15):
        """Scrapes as Prometheus would. Gives the share of a core used, and the oldest data seen."""
        started, used, oldest = time.monotonic(), cpu_seconds(self.pid), 0
        while time.monotonic() - started < seconds:
            await asyncio.sleep(every)
            tail = (await self.text())[-20_000:]
            oldest = max(oldest, *map(float, re.findall(rb"\nheadroom_data_age_seconds\S+ (\S+)", tail)))
        return (cpu_seconds(self.pid) - used) / (time.monotonic() - started), oldest


def series_count(text):
    return text.count(b"\n") - text.count(b"\n#") - 1


@asynccontextmanager
async def probed(kubeconfig, *flags, released=None):
    """An exporter that has just become ready: this one, which saves its history, or an earlier release."""
    started = time.monotonic()
    async with (
        AsyncExitStack() as stack,
        aiohttp.ClientSession(auto_decompress=False, read_bufsize=2**20) as session,
    ):
        state = () if released else ("--state", Path(stack.enter_context(TemporaryDirectory()), "history.gz"))
        arguments = ("serve", "--kubeconfig", kubeconfig, "--kubelet-access", "direct", *state, *flags)
        program = released.program if released else PROGRAM
        exporter = await stack.enter_async_context(RunningExporter(*arguments, program=program))
        await eventually(lambda: "ready, with" in exporter.log, lambda: exporter.log, patience=600)
        probe = Probe(exporter, session)
        probe.cpu_until_ready, probe.seconds_until_ready = cpu_seconds(probe.pid), time.monotonic() - started
        yield probe
