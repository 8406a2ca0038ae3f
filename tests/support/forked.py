"""The real program in a process of its own, forked from one that has imported it. That saves most of each start."""

import asyncio
import multiprocessing
import os
import signal
import sys

from kube_headroom.cli.main import main
from kube_headroom.server import exporter, reloading

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["kube_headroom.cli.main", "kube_headroom.server.serving"])


class Forked:
    """Stands in for asyncio's Process."""

    def __init__(self, process, stderr):
        self._process, self.stderr = process, stderr

    @property
    def returncode(self):
        return self._process.exitcode

    def send_signal(self, number):
        os.kill(self._process.pid, number)

    def kill(self):
        self._process.kill()

    async def wait(self):
        while self.returncode is None:
            await asyncio.sleep(0.01)
        return self.returncode


async def fork(arguments, patch=""):
    """`patch` is code that first plants a fault in the program, or shortens a wait."""
    ours, theirs = _CONTEXT.Pipe(duplex=False)
    process = _CONTEXT.Process(target=_run, args=(arguments, patch, dict(os.environ), theirs), daemon=True)
    with theirs:
        process.start()
    stderr = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(stderr), ours)
    return Forked(process, stderr)


def _run(arguments, patch, environment, stderr):
    with stderr:
        os.dup2(stderr.fileno(), 2)
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell has its background jobs ignore it
    exporter.TICK_SECONDS, reloading.LOOK_EVERY_SECONDS = 0.1, 0.25
    exec(patch, {})
    sys.argv = ["kube-headroom", *arguments]
    main()
