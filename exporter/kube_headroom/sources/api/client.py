"""Requests to the API server."""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, Generic, NamedTuple, TypeVar

import aiohttp
import msgspec
from yarl import URL

from kube_headroom.sources.api.credentials import Credentials
from kube_headroom.sources.api.login import Login
from kube_headroom.sources.decode.meta import Wire
from kube_headroom.sources.http import network_errors, read_body, reason_for
from kube_headroom.sources.kinds import ObjectKind
from kube_headroom.sources.replies import ReadError, decode
from kube_headroom.text import shorten
from kube_headroom.units.resources import MI

Item = TypeVar("Item")

PAGE_SIZE = 250  # two pages are in memory at once
PAGE_RETRIES = 5
PAGE_BYTES = 16 * MI  # pages are sized to half of this
MAX_PAGE_BYTES = 64 * MI  # of a page of one object, since some gateways ignore the size that is asked for
LIST_HEAD_BYTES = 4096
MAX_EVENT_BYTES = 16 * MI
MAX_RETRY_AFTER_SECONDS = 300
REQUEST_SECONDS = 70  # just above the server's own limit
CONNECT_SECONDS = 10
READINESS_SECONDS = 5
READINESS_KEPT_SECONDS = 1


class RefusalError(ReadError):
    """The server answered, but with an error."""


class ListMetadata(Wire):
    resource_version: str = ""
    next_page: str = msgspec.field(default="", name="continue")
    remaining_item_count: int | None = None


class Versioned(Wire):
    metadata: ListMetadata


class _List(Versioned, Generic[Item]):
    items: list[Item] | None


class Unreadable(NamedTuple):
    raw: msgspec.Raw
    error: ReadError


class Page(NamedTuple):
    metadata: ListMetadata
    items: list[Any]  # of the kind's wire struct
    unreadable: list[Unreadable]  # left out of `items`
    size: int  # in bytes


class Event(Wire):
    type: str
    object: msgspec.Raw


class Status(Wire):
    code: int = 0
    message: str = ""


class Api:
    def __init__(
        self, session: aiohttp.ClientSession, credentials: Credentials, writing: aiohttp.ClientSession | None = None
    ) -> None:
        """`writing` is for requests with a body, which lean connections cannot send."""
        self._reading = session
        self._writing = writing or session
        self.credentials = credentials
        self._asking_readiness = asyncio.Lock()
        self._readiness_known_at = -math.inf
        self._unready: str | None = None

    async def unready(self) -> str | None:
        """Why the server does not say that it is ready. Callers that come together share one request."""
        asked_at = time.monotonic()
        async with self._asking_readiness:
            if asked_at - self._readiness_known_at > READINESS_KEPT_SECONDS:
                try:
                    async with self.request("/readyz", accept="*/*", seconds=READINESS_SECONDS):
                        reason = None
                except ReadError as error:
                    reason = None if error.reason == "not_found" else error.reason  # a gateway may hide the path
                self._readiness_known_at, self._unready = time.monotonic(), reason
        return self._unready

    async def pages(self, kind: ObjectKind, *, field_selector: str = "") -> AsyncGenerator[Page, None]:
        """One consistent list. The server prepares each page while the one before it is decoded and used."""
        selector = field_selector or kind.field_selector
        reading = asyncio.create_task(self._read_page(kind, selector, PAGE_SIZE, ""))
        try:
            while True:
                body, limit = await reading
                if token := _next_page_token(body):
                    limit = min(limit * PAGE_BYTES // 2 // len(body) or limit, PAGE_SIZE)
                    reading = asyncio.create_task(self._read_page(kind, selector, limit, token))
                    await asyncio.sleep(0)  # sends the request, which decoding would hold up
                page = _page(body, kind)
                del body  # or it would be held while the next one is read
                yield page
                if not token:
                    return
        finally:
            reading.cancel()

    async def _read_page(self, kind: ObjectKind, selector: str, limit: int, token: str) -> tuple[bytearray, int]:
        """The reply, and the limit under which it was small enough."""
        throttled = 0
        while True:
            query = {"limit": str(limit), "continue": token, "fieldSelector": selector}
            try:
                async with self.request(kind.path, query=query, accept=_accept(kind, "List")) as response:
                    return await read_body(response, PAGE_BYTES if limit > 1 else MAX_PAGE_BYTES), limit
            except ReadError as error:
                if error.reason == "too_large" and limit > 1:
                    limit = max(1, limit // 8)
                elif error.reason == "throttled" and token and throttled < PAGE_RETRIES:
                    throttled += 1  # starting over would ask a busy server for every page again
                    await asyncio.sleep(max(1, error.retry_after))
                else:
                    raise

    async def watch(self, kind: ObjectKind, version: str, seconds: int) -> AsyncGenerator[Event, None]:
        """Events until the server ends the watch. One that it does not end on time has gone silent."""
        query = {
            "watch": "1",
            "resourceVersion": version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(seconds),
            "fieldSelector": kind.field_selector,
        }
        deadline = seconds + min(10, 2 + seconds)
        async with self.request(kind.path, query=query, accept=_accept(kind, ""), seconds=deadline) as response:
            pending = bytearray()
            async for chunk in response.content.iter_any():
                pending += chunk
                if b"\n" in chunk:
                    *lines, pending = pending.split(b"\n")
                    for line in filter(None, lines):
                        event = decode(line, Event)
                        if event.type == "ERROR":
                            status = decode(event.object, Status)
                            raise _refusal(status.code, status.message)
                        yield event
                if len(pending) > MAX_EVENT_BYTES:
                    raise ReadError("too_large", f"a watch event is larger than {MAX_EVENT_BYTES // MI}Mi")
            if pending.strip():
                raise ReadError("bad_reply", "the watch ended in the middle of an event")

    @asynccontextmanager
    async def request(
        self,
        path: str,
        *,
        query: Mapping[str, str] | None = None,
        post: Any = None,
        patch: bytes | None = None,
        accept: str = "application/json",
        seconds: float = REQUEST_SECONDS,
        timed_body: bool = True,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """A successful response, or else a ReadError. `path` is already percent-encoded.

        Without `timed_body`, the time limit ends with the headers, and the caller has to set one for the body.
        """

        async def send(login: Login) -> aiohttp.ClientResponse:
            url = URL(login.server.rstrip("/") + path, encoded=True)
            method = "PATCH" if patch else "GET" if post is None else "POST"
            sending = (self._reading if method == "GET" else self._writing).request(
                method,
                url.with_query({name: value for name, value in query.items() if value}) if query else url,
                json=post,
                data=aiohttp.BytesPayload(patch, content_type="application/merge-patch+json") if patch else None,
                headers=[("Accept", accept), *login.headers],
                ssl=self.credentials.tls,
                server_hostname=login.server_name if url.scheme == "https" else None,
                proxy=login.proxy,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=seconds if timed_body else None, sock_connect=CONNECT_SECONDS),
            )
            async with asyncio.timeout(seconds):
                return await sending

        login = await self.credentials.current()
        with network_errors():
            response = await send(login)
            try:
                if response.status == 401 and await self.credentials.renew(login):
                    response.release()
                    response = await send(self.credentials.login)
                if response.status >= 300:
                    async with asyncio.timeout(seconds):
                        raise await _read_refusal(response)
                yield response
            finally:
                response.release()


def _next_page_token(body: bytearray) -> str:
    """Lists of built-in kinds have their metadata before their items. Those of custom resources have it last."""
    with suppress(ReadError):
        return decode(body[:LIST_HEAD_BYTES].partition(b',"items"')[0] + b"}", Versioned).metadata.next_page
    return decode(body, Versioned).metadata.next_page


def _page(body: bytearray, kind: ObjectKind) -> Page:
    with suppress(ReadError):
        whole = decode(body, _List[kind.wire])  # type: ignore[name-defined]
        return Page(whole.metadata, whole.items or [], [], len(body))
    # One object that cannot be read must not hold up the others.
    outline = decode(body, _List[msgspec.Raw])
    page = Page(outline.metadata, [], [], len(body))
    for raw in outline.items or ():
        try:
            page.items.append(decode(raw, kind.wire))
        except ReadError as error:
            page.unreadable.append(Unreadable(raw.copy(), error))
    return page


def _accept(kind: ObjectKind, suffix: str) -> str:
    partial = f"application/json;as=PartialObjectMetadata{suffix};g=meta.k8s.io;v=v1,"
    return (partial if kind.metadata_only else "") + "application/json"


async def _read_refusal(response: aiohttp.ClientResponse) -> ReadError:
    try:
        message = decode(await read_body(response, MI), Status).message
    except ReadError:  # a load balancer's own page
        message = ""
    error = _refusal(response.status, message)
    wait = response.headers.get("Retry-After", "")
    if wait.isdecimal():
        error.retry_after = min(float(wait), MAX_RETRY_AFTER_SECONDS)
    return error


def _refusal(status: int, message: str) -> ReadError:
    reason = reason_for(status)
    if "Too large resource version" in message:  # the server is behind us, as after a restore
        reason = "expired"
    elif "error trying to reach service" in message:  # the node proxy speaks for a kubelet
        reason = "tls_unverified" if "x509" in message else "unreachable"
    return RefusalError(reason, f"the API server answered {status}" + (f": {shorten(message, 300)}" if message else ""))
