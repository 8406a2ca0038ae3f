"""The /metrics endpoint."""

import asyncio
import logging
import re

from aiohttp import web

from kube_headroom.server.exporter import Exporter

log = logging.getLogger(__name__)

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
MAX_SCRAPES = 64
# A scrape holds on to the series that it started with, so one that stops reading must be cut off.
SCRAPE_SECONDS = 30
_ACCEPTS_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))", re.IGNORECASE)


class Scrapes:
    def __init__(self, exporter: Exporter) -> None:
        self._exporter = exporter
        self._slots = asyncio.Semaphore(MAX_SCRAPES)

    async def handle(self, request: web.Request) -> web.StreamResponse:
        if self._slots.locked():
            return web.Response(status=503, text=f"more than {MAX_SCRAPES} scrapes at once\n")
        response = web.StreamResponse(headers={"Content-Type": CONTENT_TYPE, "Vary": "Accept-Encoding"})
        exposition = self._exporter.exposition
        if _ACCEPTS_GZIP.search(request.headers.get("Accept-Encoding", "")):
            response.headers["Content-Encoding"] = "gzip"
            exposition = self._exporter.gzipped_exposition
        try:
            async with self._slots, asyncio.timeout(SCRAPE_SECONDS):
                await response.prepare(request)
                for chunk in filter(None, exposition() if request.method == "GET" else ()):
                    await response.write(chunk)
                await response.write_eof()
        except (TimeoutError, ConnectionError) as error:
            self._exporter.scrapes_cut_off += 1
            log.warning(
                "cut off a scraper at %s that %s",
                request.remote,
                "stalled" if isinstance(error, TimeoutError) else "hung up",
            )
            if request.transport:
                request.transport.abort()  # a clean end would pass a part off as the whole
        return response
