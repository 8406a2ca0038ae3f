"""When each kubelet is polled: once an interval, or more often for the most urgent few."""

import asyncio
import heapq
import random
import time

HURRIED_POLLS_PER_INTERVAL = 3
HURRIED_AT_LEAST = 20
HURRIED_SHARE = 0.02
CHOICES_PER_INTERVAL = 30  # choosing looks at every urgent node, and each assessment can ask for it


class Pace:
    def __init__(self, interval: float) -> None:
        self.hurried: set[str] = set()
        self._interval = interval
        self._phases: dict[str, float] = {}  # they spread the nodes over the interval
        self._urgencies: dict[str, float] = {}
        self._alarms: dict[str, asyncio.Future[None]] = {}
        self._choose_again = asyncio.Event()

    async def run(self) -> None:
        while True:
            await self._choose_again.wait()
            self._choose_again.clear()
            budget = max(HURRIED_AT_LEAST, int(HURRIED_SHARE * len(self._phases)))
            before = self.hurried
            self.hurried = set(heapq.nsmallest(budget, self._urgencies, key=self._urgencies.__getitem__))
            for name in (before ^ self.hurried) & self._alarms.keys():
                _ring(self._alarms[name])
            await asyncio.sleep(self._interval / CHOICES_PER_INTERVAL)

    def add(self, name: str) -> None:
        self._phases.setdefault(name, random.uniform(0, self._interval))

    def forget(self, name: str) -> None:
        self.hurry(name, None)
        self._phases.pop(name, None)
        self._alarms.pop(name, None)

    def hurry(self, name: str, urgency: float | None) -> None:
        if name not in self._phases or urgency == self._urgencies.get(name):
            return
        if urgency is None:
            del self._urgencies[name]
        else:
            self._urgencies[name] = urgency
        self._choose_again.set()

    async def next_turn(self, name: str) -> None:
        """A node that is hurried while it waits is polled at once if its shorter wait is over."""
        loop, since = asyncio.get_running_loop(), time.monotonic()
        while True:
            period = self._interval / (HURRIED_POLLS_PER_INTERVAL if name in self.hurried else 1)
            wait = since + (self._phases[name] - since) % period - time.monotonic()
            if wait <= 0:
                return
            alarm = self._alarms[name] = loop.create_future()  # far smaller than an Event and its waiter
            timer = loop.call_later(wait, _ring, alarm)
            try:
                await alarm
            finally:
                timer.cancel()


def _ring(alarm: asyncio.Future[None]) -> None:
    if not alarm.done():
        alarm.set_result(None)
