"""Notices changed files, also where Kubernetes swaps a symlink above them."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from pathlib import Path

from kube_headroom.errors import HeadroomError

LOOK_EVERY_SECONDS = 1


class FileWatch:
    """Make it before the first read, so that no change falls between the two."""

    def __init__(self, files: Callable[[], Iterable[Path]]) -> None:
        self._files = files
        self._known = self._look()

    async def changes(self) -> AsyncIterator[None]:
        last = self._known
        while True:
            await asyncio.sleep(LOOK_EVERY_SECONDS)
            now = self._look()
            if now == last and now != self._known:  # the same twice, so not half written
                self._known = now
                yield
            last = now

    def _look(self) -> object:
        try:
            stats = [(path, path.stat()) for path in self._files()]
        except (OSError, HeadroomError) as error:
            return str(error)
        return [(path, stat.st_ino, stat.st_size, stat.st_ctime_ns) for path, stat in stats]
