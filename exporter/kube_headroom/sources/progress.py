"""How long work reports on itself."""

from collections.abc import Callable

# Told what is being read, how many are done, and how many there are if that is known.
Progress = Callable[[str, int, int | None], None]


def no_progress(what: str, done: int, total: int | None) -> None:
    pass
