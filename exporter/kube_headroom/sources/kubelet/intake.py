"""Bounds the bytes of kubelets' replies that are in memory at once, however many arrive together."""

import asyncio
from contextlib import ExitStack

import aiohttp

from kube_headroom.sources.http import read_up_to, too_large
from kube_headroom.units.resources import MI

READ_BUFFER_BYTES = 1024  # a connection stops reading its socket when it holds twice this, until more is asked for
MAX_REPLY_BYTES = 16 * MI  # 250 pods of 20 containers take 7 MiB
# How many replies may grow to each size at once. The others wait in their sockets. The first bytes need no turn, so
# a kubelet that hangs after its headers holds nobody up.
FREE_BYTES = 1023
TURNS = {MI: 24, MAX_REPLY_BYTES: 2}
TURNS_AFTER_FAILURE = {MI: 8, MAX_REPLY_BYTES: 1}


class Intake:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._failed: set[str] = set()  # these take turns among themselves, so those that stall cannot starve the rest
        self._turns = {size: asyncio.Semaphore(count) for size, count in TURNS.items()}
        self._turns_after_failure = {size: asyncio.Semaphore(count) for size, count in TURNS_AFTER_FAILURE.items()}

    async def read(self, name: str, response: aiohttp.ClientResponse) -> bytearray:
        turns = self._turns_after_failure if name in self._failed else self._turns
        body = bytearray()
        self._failed.add(name)
        with ExitStack() as held:
            async with asyncio.timeout(self._seconds) as limit:
                for size in (FREE_BYTES, *turns):
                    if size in turns:
                        await _take(turns[size], limit)
                        held.callback(turns[size].release)
                    if await read_up_to(response, body, size):
                        self._failed.discard(name)
                        return body
        raise too_large(response, MAX_REPLY_BYTES)

    def forget(self, name: str) -> None:
        self._failed.discard(name)


async def _take(turn: asyncio.Semaphore, limit: asyncio.Timeout) -> None:
    """Waiting for a turn does not count against the kubelet's time."""
    if not turn.locked():
        await turn.acquire()
        return
    clock = asyncio.get_running_loop().time
    left = (limit.when() or 0) - clock()
    limit.reschedule(None)
    await turn.acquire()
    limit.reschedule(clock() + left)
