"""Long work on the event loop, cut into turns between which scrapes and polls go on."""

import asyncio
import time

TURN_SECONDS = 0.005


class Turns:
    def __init__(self) -> None:
        self.worked_seconds = 0.0
        self._began = time.monotonic()

    async def give_way(self) -> None:
        """Call it after each small step. It pauses only once the turn is used up."""
        if (seconds := time.monotonic() - self._began) > TURN_SECONDS:
            self.worked_seconds += seconds
            await asyncio.sleep(0)
            self._began = time.monotonic()
