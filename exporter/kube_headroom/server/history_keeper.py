"""Reads the saved history at the start, and saves it from then on."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from kube_headroom.history.history import History
from kube_headroom.history.saved import HistoryError, merge, pack
from kube_headroom.server.history_stores import HistoryStore
from kube_headroom.server.turns import Turns
from kube_headroom.sources.replies import ReadError

log = logging.getLogger(__name__)
Step = TypeVar("Step")

SAVE_SECONDS = 180
PROMPT_SECONDS = 5  # after a new incident or shortage
RETRY_SECONDS = 30
CPU_SHARE = 0.02  # so that a bad night in a large cluster is not spent on saving
TRIES = 3  # when replicas write at once


class Problem(NamedTuple):
    reason: str
    message: str


class HistoryKeeper:
    def __init__(self, history: History, store: HistoryStore, wanted: Callable[[str], bool]) -> None:
        self.problem: Problem | None = None
        self.saved_at: float | None = None
        self._history = history
        self._store = store
        self._wanted = wanted
        self._merged = b""  # the digest of what is stored, where all of it is known
        self._work_seconds = 0.0

    async def load(self) -> None:
        try:
            await self._take_in_stored()
        except (HistoryError, ReadError, OSError) as error:
            self._note("read", error)

    async def save(self) -> None:
        """What is stored is read first, so nothing that another replica or a newer release wrote is lost."""
        for tries_left in reversed(range(TRIES)):
            doing = "read"
            try:
                await self._take_in_stored()
                doing, now = "save", time.time()
                packed = b"".join(await self._in_turns(pack(self._history, now, self._store.max_bytes)))
                await self._store.write(packed)
            except (HistoryError, ReadError, OSError) as error:
                if not (tries_left and isinstance(error, ReadError) and error.reason == "conflict"):
                    self._note(doing, error)
                    return
            else:
                if self.problem or self.saved_at is None:
                    log.info("saving the history in %s", self._store.title)
                self._merged, self.saved_at, self.problem = _digest(packed), now, None
                return

    async def keep_saving(self) -> None:
        while True:
            changes, self._work_seconds = self._history.changes, 0
            await self.save()
            due = time.monotonic() + (RETRY_SECONDS if self.problem else SAVE_SECONDS)
            await asyncio.sleep(min(max(PROMPT_SECONDS, self._work_seconds / CPU_SHARE), SAVE_SECONDS))
            while time.monotonic() < due and (self.problem or changes == self._history.changes):
                await asyncio.sleep(1)

    async def _take_in_stored(self) -> None:
        packed = await self._store.read()
        if packed and _digest(packed) != self._merged:
            await self._in_turns(merge(self._history, packed, time.time(), self._wanted))
            self._merged = _digest(packed)

    async def _in_turns(self, steps: Iterator[Step]) -> list[Step]:
        done, turns = [], Turns()
        for step in steps:
            done.append(step)
            await turns.give_way()
        self._work_seconds += turns.worked_seconds
        return done

    def _note(self, doing: str, error: HistoryError | ReadError | OSError) -> None:
        reason, why = ("file_error", error.strerror) if isinstance(error, OSError) else (error.reason, str(error))
        message = f"Cannot {doing} the history in {self._store.title}: {why}."
        if isinstance(error, HistoryError):
            message += f" It is left as it is. To start afresh, {self._store.how_to_empty}."
        problem = Problem(reason, f"{message} As long as this lasts, a restart forgets peaks and incidents.")
        if problem != self.problem:
            log.warning("%s", problem.message)
        self.problem = problem


def _digest(packed: bytes) -> bytes:
    return hashlib.sha256(packed).digest()
