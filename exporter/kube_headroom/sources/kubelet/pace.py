"""When each kubelet is polled: once an interval, or more often for the most urgent few."""

import asyncio
import heapq
import random
from collections.abc import Callable

FIRST_POLLS_PER_SECOND = 200
# Polls start in so many groups. One after another they would take a quarter more CPU, since each finds the caches cold.
GROUPS_PER_INTERVAL = 60
HURRIED_POLLS_PER_INTERVAL = 3
HURRIED_AT_LEAST = 20
HURRIED_SHARE = 0.02
CHOICES_PER_INTERVAL = 30  # choosing looks at every urgent node, and each assessment can ask for it


class Pace:
    def __init__(self, interval: float, on_turn: Callable[[str], None]) -> None:
        self._interval = interval
        self._on_turn = on_turn
        self._groups: dict[str, int] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._rested_since: dict[str, float] = {}
        self._next_first_turn = 0.0
        self._urgencies: dict[str, float] = {}
        self._hurried: set[str] = set()
        self._choose_again = asyncio.Event()

    async def run(self) -> None:
        try:
            while True:
                await self._choose_again.wait()
                self._choose_again.clear()
                self._choose()
                await asyncio.sleep(self._interval / CHOICES_PER_INTERVAL)
        finally:
            for timer in self._timers.values():
                timer.cancel()

    def add(self, name: str) -> None:
        """Its first turn comes as soon as can be, also if it has had turns before."""
        self._groups.setdefault(name, random.randrange(GROUPS_PER_INTERVAL))
        self._rested_since.pop(name, None)
        self._next_first_turn = max(_now(), self._next_first_turn + 1 / FIRST_POLLS_PER_SECOND)
        self._set_timer(name, self._next_first_turn)

    def rest(self, name: str) -> None:
        """Its poll is over. Until this is said, it gets no further turn."""
        self._rested_since[name] = _now()
        self._plan_turn(name)

    def forget(self, name: str) -> None:
        self.hurry(name, None)
        self._groups.pop(name, None)
        self._rested_since.pop(name, None)
        if timer := self._timers.pop(name, None):
            timer.cancel()

    def hurry(self, name: str, urgency: float | None) -> None:
        if name not in self._groups or urgency == self._urgencies.get(name):
            return
        if urgency is None:
            del self._urgencies[name]
        else:
            self._urgencies[name] = urgency
        self._choose_again.set()

    def _choose(self) -> None:
        """A node that is hurried while it rests is polled at once if its shorter rest is over."""
        budget = max(HURRIED_AT_LEAST, int(HURRIED_SHARE * len(self._groups)))
        before = self._hurried
        self._hurried = set(heapq.nsmallest(budget, self._urgencies, key=self._urgencies.__getitem__))
        for name in before ^ self._hurried:
            if name in self._rested_since:
                self._plan_turn(name)

    def _plan_turn(self, name: str) -> None:
        since, phase = self._rested_since[name], self._groups[name] * self._interval / GROUPS_PER_INTERVAL
        period = self._interval / (HURRIED_POLLS_PER_INTERVAL if name in self._hurried else 1)
        self._set_timer(name, since + (phase - since) % period)

    def _set_timer(self, name: str, time: float) -> None:
        if name in self._timers:
            self._timers[name].cancel()
        self._timers[name] = asyncio.get_running_loop().call_at(time, self._give_turn, name)

    def _give_turn(self, name: str) -> None:
        del self._timers[name]
        self._rested_since.pop(name, None)
        self._on_turn(name)


def _now() -> float:
    return asyncio.get_running_loop().time()
