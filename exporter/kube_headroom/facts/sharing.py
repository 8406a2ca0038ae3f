"""Nodes of one kind have the same capacities, reserves and thresholds. A copy for each would add up to kilobytes."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Protocol, TypeVar, cast

Value = TypeVar("Value", bound=Hashable)
Frozen = TypeVar("Frozen", bound=Hashable)


class Sharer(Protocol):
    def __call__(self, value: Frozen, /) -> Frozen: ...


def sharer(most: int) -> Sharer:
    """A function that gives back the first of equal values, among the `most` that it saw last."""
    return cast(Sharer, lru_cache(maxsize=most)(lambda value: value))


def shared(mapping: dict[str, Value]) -> dict[str, Value]:
    """An equal dict that others hold too, so it must never be changed."""
    return _dict_of(tuple(mapping.items()))


@lru_cache(maxsize=2048)
def _dict_of(items: tuple[tuple[str, Value], ...]) -> dict[str, Value]:
    return dict(items)
