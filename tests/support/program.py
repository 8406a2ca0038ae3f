"""Runs the real program as a child process."""

import asyncio
import re
import sys
import time
from dataclasses import dataclass

import aiohttp

from support.forked import fork
from support.series import Series

PROGRAM = (sys.executable, "-m", "kube_headroom")
PATIENCE = 60  # seconds; only a failing test waits this long


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str


async def run_program(*arguments, stdin=b"", env=None):
    """Does not block the event loop, which may be serving the simulated cluster."""
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        *PROGRAM, *map(str, arguments), stdin=pipe, stdout=pipe, stderr=pipe, env=env
    )
    try:
        stdout, stderr = await asyncio.wait_for(child.communicate(stdin), PATIENCE)
    finally:
        if child.returncode is None:
            child.kill()
            await child.wait()
    return Outcome(child.returncode, stdout.decode(), stderr.decode())


async def eventually(condition, describe=lambda: "", patience=PATIENCE):
    """Waits until a function, plain or async, gives something true, and returns that."""
    deadline = time.monotonic() + patience
    while True:
        result = condition()
        if result := await result if asyncio.iscoroutine(result) else result:
            return result
        assert time.monotonic() < deadline, f"waited in vain\n{describe()}"
        await asyncio.sleep(0.1)


class RunningExporter:
    """`serve` or `demo` on a free loopback port, for use in `async with`.

    It is started as `program`, or else forked after `patch` has run.
    """

    def __init__(self, *arguments, program=PROGRAM, patch="", tls=True):
        self._arguments = [*map(str, arguments), "--listen", "127.0.0.1:0"]
        self._program, self._patch = program, patch
        self.tls = tls
        self.log = ""

    async def __aenter__(self):
        if self._program:
            pipe = asyncio.subprocess.PIPE
            self.process = await asyncio.create_subprocess_exec(*self._program, *self._arguments, stderr=pipe)
        else:
            self.process = await fork(self._arguments, self._patch)
        self._reading = asyncio.create_task(self._read_log())
        self.session = aiohttp.ClientSession()
        try:
            await eventually(lambda: "/metrics and" in self.log or self._reading.done(), lambda: self.log)
            match = re.search(r"serving metrics at (\S+:(\d+))/metrics", self.log)
            assert match, self.log
        except BaseException:
            await self.__aexit__()
            raise
        self.url, self.port = match[1], int(match[2])
        return self

    async def __aexit__(self, *_):
        await self.session.close()
        if self.process.returncode is None:
            self.process.kill()
        await self.process.wait()
        await self._reading

    async def get(self, path):
        async with self.session.get(self.url + path, ssl=self.tls) as response:
            return response.status, await response.text()

    async def scrape(self):
        code, text = await self.get("/metrics")
        assert code == 200, text
        return Series(text)

    async def until(self, condition, *, always=lambda series: True):
        """The first scrape that meets `condition`. Every scrape up to it must meet `always`."""

        async def look():
            self._last = series = await self.scrape()
            assert always(series), self._state()
            return series if condition(series) else None

        return await eventually(look, self._state)

    async def polled(self):
        """The first scrape in which every real node's kubelet has been tried, with no timeout, which load can cause."""

        def done(series):
            real = series.labels("info", "node") - series.labels("info", "node", profile="virtual")
            return (
                series.value("headroom_ready")
                and series.labels("kubelet_up", "node", kubelet_endpoint="configz") >= real
                and not series.select("kubelet_error_info", reason="timeout")
            )

        return await self.until(done)

    def _state(self):
        lines = [line for line in self._last.text.splitlines() if re.match(r"headroom_(?!node_)|.*_error_info{", line)]
        return "\n".join([*lines[:80], self.log])

    async def _read_log(self):
        while chunk := await self.process.stderr.read(65536):
            self.log += chunk.decode(errors="replace")
