"""Text from a cluster or a file, made safe and fit to show."""

import textwrap
from collections.abc import Iterable, Sequence


def printable(text: str) -> str:
    """Spell out control characters, so that text can neither drive a terminal nor forge a log line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shorten(text: str, limit: int = 60) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def some(items: Sequence[str], most: int = 3) -> str:
    """Such as "a, b, c and 4 more". A single further item is named, since counting it would take as long."""
    more = len(items) - most
    return listed([*items[:most], f"{more:,} more"] if more > 1 else items)


def yaml_comments(notes: Iterable[str], width: int = 80) -> str:
    """Each note starts a line. The width counts the comment's mark. Names are never broken, so they can be copied."""
    wrapper = textwrap.TextWrapper(width - len("# "), break_long_words=False, break_on_hyphens=False)
    return "".join(f"# {line}\n" for note in notes for line in wrapper.wrap(note))
