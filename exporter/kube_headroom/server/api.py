"""JSON at /api/NAME, for the commands and for scripts. It shows nothing that the page does not."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

import msgspec
from aiohttp import web

from kube_headroom import __version__
from kube_headroom.audit import Audit
from kube_headroom.server.exporter import Exporter
from kube_headroom.sources.exporter_reply import Reply

# It gives anything that msgspec can encode. It takes a bad query as none, and lets scrapes in between long steps.
Question = Callable[[Audit, Mapping[str, str]], Awaitable[object]]

AT_ONCE, ANSWER_SECONDS = 2, 30  # for each path, since an answer can take tens of megabytes
_HEADERS = {"Content-Type": "application/json", "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}


def route(exporter: Exporter, name: str, question: Question) -> web.RouteDef:
    turns = asyncio.Semaphore(AT_ONCE)

    async def answer(request: web.Request) -> web.StreamResponse:
        if not exporter.ready:
            return web.Response(status=503, text="the first lists of nodes and pods are not in\n")
        response, shard = web.StreamResponse(headers=_HEADERS), exporter.shard
        response.enable_compression()
        await response.prepare(request)  # a command that hears nothing soon looks for itself
        with suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(ANSWER_SECONDS), turns:
                data = await question(exporter.audit, request.query)
                reply = Reply(__version__, shard.index, shard.count, exporter.faults, data)
                await response.write_eof(msgspec.json.encode(reply))
                return response
        if request.transport:
            request.transport.abort()
        return response

    return web.get(f"/api/{name}", answer, allow_head=False)
