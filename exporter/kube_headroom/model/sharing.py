"""Nodes of one kind have the same capacities, reserves and thresholds. A copy for each would add up to kilobytes."""

from functools import lru_cache
from typing import TypeVar

Value = TypeVar("Value", int, str)


def shared(mapping: dict[str, Value]) -> dict[str, Value]:
    """An equal dict that others hold too, so it must never be changed."""
    return _dict_of(tuple(mapping.items()))


@lru_cache(maxsize=2048)
def _dict_of(items: tuple[tuple[str, Value], ...]) -> dict[str, Value]:
    return dict(items)
