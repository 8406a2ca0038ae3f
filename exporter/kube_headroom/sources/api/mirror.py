"""Keeps a copy of all objects of one kind: list, then watch, for ever."""

import asyncio
import logging
import math
import random
import time
from collections import Counter
from collections.abc import Callable
from contextlib import aclosing, suppress
from itertools import chain
from typing import Any

from msgspec import Raw

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.api.client import Api, Event, Versioned
from kube_headroom.sources.decode.meta import Wire
from kube_headroom.sources.http import OUTAGE_REASONS
from kube_headroom.sources.kinds import Identity, ObjectKind, Outline
from kube_headroom.sources.replies import ReadError, decode

log = logging.getLogger(__name__)

STALE_AFTER_INTERVALS = 3
FIRST_PAUSE_SECONDS = 0.8
MAX_PAUSE_SECONDS = 30
PROBE_SECONDS = 1
SERVER_START_SECONDS = 30  # a server that is starting answers before it has loaded its roles, and so refuses
# The copy cannot be trusted again after these without a new list.
_RELIST_AFTER = ("expired", "forbidden", "not_found", "too_large", "bad_reply")
# At the start these mean a wrong set-up. Later they are faults to wait out.
_SET_UP_FAULTS = {
    "forbidden": "Grant list and watch on nodes and pods.",
    "unauthorized": "Check the credentials.",
    "tls_unverified": "Check the cluster's certificate authority.",
}


class _Identified(Wire):
    metadata: Identity


class Mirror:
    def __init__(
        self,
        api: Api,
        kind: ObjectKind,
        *,
        interval: float,
        on_change: Callable[[Any, Any], None],
        keep: Callable[[Any], bool] = lambda item: True,
        required: bool = False,
    ) -> None:
        """`on_change` gets the old and the new object, one of which may be None."""
        self.kind = kind
        self.items: dict[str, Any] = {}
        self.unreadable: set[str] = set()  # keys
        self.fault: ReadError | None = None
        self.errors: Counter[str] = Counter()
        self.lists = 0
        self.first_list = asyncio.Event()
        self._api = api
        self._interval = interval
        self._on_change = on_change
        self._keep = keep
        self._required = required
        self._watched = False  # a watch has been granted at least once
        self._version = ""
        self._heard_at = -math.inf
        self._outage_at = -math.inf
        self._first_refusal = math.inf

    @property
    def age(self) -> float:
        """Seconds since the server last showed that the copy is current."""
        return time.monotonic() - self._heard_at

    @property
    def fresh(self) -> bool:
        return self.age <= STALE_AFTER_INTERVALS * self._watch_seconds

    @property
    def refused(self) -> bool:
        return self.fault is not None and self.fault.reason in ("not_found", "forbidden")

    @property
    def problem(self) -> str | None:
        """Why the copy is not to be used. A short outage is no reason."""
        if self.fresh and not self.refused:
            return None
        return self.fault.reason if self.fault else "timeout"

    @property
    def _watch_seconds(self) -> int:
        # Bookmarks are not guaranteed, so short watches serve as the heartbeat: each one that ends on time is proof.
        return math.ceil(self._interval)

    async def run(self) -> None:
        """Starts with a list, so cancelling and running it again makes a new one."""
        self._version = ""
        pause = FIRST_PAUSE_SECONDS
        while True:
            started = time.monotonic()
            try:
                if not self._version:
                    await self._list()
                await self._watch()
            except ReadError as error:
                await self._stop_if_set_up_wrongly(error)
                self._fail(error)
                await asyncio.sleep(max(error.retry_after, pause * random.uniform(0.5, 1)))
                pause = min(2 * pause, MAX_PAUSE_SECONDS, max(self._interval, FIRST_PAUSE_SECONDS))
            else:
                pause = FIRST_PAUSE_SECONDS
                await asyncio.sleep(started + FIRST_PAUSE_SECONDS - time.monotonic())  # in case watches end at once

    async def _list(self) -> None:
        # Changes are set aside and applied in one step, so a scrape never sees half a list.
        changed, gone, version = {}, dict.fromkeys(self.items), ""  # a set would take twice the room
        unreadable: set[str] = set()
        async with aclosing(self._api.pages(self.kind)) as pages:
            async for page in pages:
                version = page.metadata.resource_version
                salvaged = dict(self._salvage(*each) for each in page.unreadable)
                unreadable.update(salvaged)
                for item in chain(map(self.kind.convert, page.items), filter(None, salvaged.values())):
                    if self._keep(item):
                        key = self.kind.key(item)
                        gone.pop(key, None)
                        if self.items.get(key) != item:
                            changed[key] = item
                page.items.clear()  # or they would be held while the next page is read
        self.unreadable = unreadable
        for key in gone:
            self._store(key, None)
        for key, item in changed.items():
            self._store(key, item)
        self._version = version
        self.lists += 1
        self.first_list.set()
        self._heard_at = time.monotonic()

    async def _watch(self) -> None:
        seconds = self._watch_seconds if self._watched and not self.fault else PROBE_SECONDS
        started = time.monotonic()
        async with aclosing(self._api.watch(self.kind, self._version, seconds)) as events:
            async for event in events:
                self._apply(event)
                self._heard()
        if self._heard_at < started and time.monotonic() - started < PROBE_SECONDS / 2:
            raise ReadError("unreachable", "the watch ended at once, with nothing in it")
        self._heard()

    def _apply(self, event: Event) -> None:
        if event.type != "BOOKMARK":
            try:
                item = self.kind.convert(decode(event.object, self.kind.wire))
            except ReadError as error:
                key, item = self._salvage(event.object, error)
                self.unreadable.add(key)
            else:
                key = self.kind.key(item)
                self.unreadable.discard(key)
            self._store(key, item if item and self._keep(item) else None)  # a deleted object's last state can be news
            if event.type == "DELETED":
                self.unreadable.discard(key)
                self._store(key, None)
        self._version = decode(event.object, Versioned).metadata.resource_version

    def _salvage(self, raw: Raw, error: ReadError) -> tuple[str, Any]:
        """The key of an object that cannot be read, and what stands for it. With no key, the whole reply is bad."""
        identity = decode(raw, _Identified).metadata
        key = self.kind.key(identity)
        if not self.errors["bad_object"]:
            log.warning("cannot read the %s %s: %s", self.kind.name, identity.name, error)
        self.errors["bad_object"] += 1
        if self.kind.stand_in:
            with suppress(ReadError):
                return key, self.kind.stand_in(decode(raw, Outline))
        return key, self.items.get(key)

    def _store(self, key: str, item: Any) -> None:
        old = self.items.get(key)
        if old == item:
            return
        if item is None:
            del self.items[key]
        else:
            self.items[key] = item
        self._on_change(old, item)

    def _heard(self) -> None:
        self._heard_at = time.monotonic()
        self._watched = True
        if self.fault:
            log.info("%s can be read again", self.kind.resource)
            self.fault = None

    async def _stop_if_set_up_wrongly(self, error: ReadError) -> None:
        now = time.monotonic()
        if error.reason in OUTAGE_REASONS:
            self._outage_at = now
        if not self._required or self._watched or error.reason not in _SET_UP_FAULTS:
            return
        self._first_refusal = min(self._first_refusal, now)
        if now - self._outage_at < SERVER_START_SECONDS:
            return
        # A pod's own token is no setting that could be wrong, and a ready server shows /readyz to every user.
        if now - self._first_refusal < SERVER_START_SECONDS and (
            self._api.credentials.login.in_cluster or (error.reason == "forbidden" and await self._api.unready())
        ):
            return
        raise HeadroomError(f"cannot read {self.kind.resource}: {error}. {_SET_UP_FAULTS[error.reason]}")

    def _fail(self, error: ReadError) -> None:
        if error.reason in _RELIST_AFTER or not self.fresh:
            self._version = ""
        absent = error.reason == "not_found" and not self.lists  # an API that is not installed is no error
        if not absent:
            self.errors[error.reason] += 1
        if self.fault is None or self.fault.reason != error.reason:
            level = logging.INFO if absent or error.reason == "expired" else logging.WARNING
            log.log(level, "cannot read %s (%s): %s", self.kind.resource, error.reason, error)
        self.fault = ReadError(error.reason, str(error))  # the original's traceback holds a whole list
