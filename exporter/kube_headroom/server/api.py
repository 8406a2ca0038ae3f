"""JSON at /api/NAME, for the commands and for scripts. It shows nothing that the page does not."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress

import msgspec
from aiohttp import web

from kube_headroom import __version__
from kube_headroom.server.exporter import Exporter
from kube_headroom.server.questions import QUESTIONS, Question
from kube_headroom.server.turns import Turns
from kube_headroom.sources.exporter_reply import Reply

AT_ONCE, ANSWER_SECONDS = 2, 30  # for each path, since an answer can take tens of megabytes
_HEADERS = {"Content-Type": "application/json", "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
_WRITE_BYTES = 2**17  # aiohttp hands each write to a thread to be compressed
_PLACEHOLDER = b"\0"  # JSON never holds this byte


def routes(exporter: Exporter) -> list[web.RouteDef]:
    return [_route(exporter, question) for question in QUESTIONS]


def _route(exporter: Exporter, question: Question) -> web.RouteDef:
    turns = asyncio.Semaphore(AT_ONCE)

    async def answer(request: web.Request) -> web.StreamResponse:
        if not exporter.ready:
            return web.Response(status=503, text="the first lists of nodes and pods are not in\n")
        response, shard = web.StreamResponse(headers=_HEADERS), exporter.shard
        response.enable_compression()
        await response.prepare(request)  # a command that hears nothing soon looks for itself
        with suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(ANSWER_SECONDS), turns:
                data = question(exporter.audit, request.query)
                await _send(response, _in_pieces(Reply(__version__, shard.index, shard.count, exporter.faults, data)))
                return response
        if request.transport:
            request.transport.abort()
        return response

    return web.get(f"/api/{question.__name__}", answer, allow_head=False)


async def _send(response: web.StreamResponse, pieces: Iterator[bytes]) -> None:
    unsent, turns = bytearray(), Turns()
    for piece in pieces:
        unsent += piece
        if len(unsent) > _WRITE_BYTES:
            await response.write(unsent)
            unsent = bytearray()
        await turns.give_way()
    await response.write_eof(bytes(unsent))


def _in_pieces(reply: object) -> Iterator[bytes]:
    """JSON, in which each iterator becomes a list. Its items are worked out as they are sent, and never all held."""
    iterators: list[Iterator[object]] = []

    def set_aside(iterator: Iterator[object]) -> msgspec.Raw:
        iterators.append(iterator)
        return msgspec.Raw(_PLACEHOLDER)

    *openings, end = msgspec.json.encode(reply, enc_hook=set_aside).split(_PLACEHOLDER)
    for opening, items in zip(openings, iterators, strict=True):
        yield opening + b"["
        for index, item in enumerate(items):
            yield (b"," if index else b"") + msgspec.json.encode(item)
        yield b"]"
    yield end
