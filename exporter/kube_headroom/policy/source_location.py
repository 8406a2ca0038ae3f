"""Where in a policy something is written, for error messages."""

import itertools
from collections.abc import Callable, Collection
from typing import TypeVar

from msgspec import Struct

from kube_headroom.errors import HeadroomError
from kube_headroom.text import printable, shorten
from kube_headroom.yaml_text import find

Written = TypeVar("Written")
Parsed = TypeVar("Parsed")

MAX_VALUES = 200_000

_NAMES_COMPARED = 1500


class SourceLocation(Struct, frozen=True, gc=False):
    file: str
    text: str
    document: int = 0
    path: tuple[str | int, ...] = ()
    is_yaml: bool = True

    def at(self, *steps: str | int) -> "SourceLocation":
        return SourceLocation(self.file, self.text, self.document, self.path + steps, self.is_yaml)

    @property
    def keys(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{shorten(step)}" for step in self.path)
        return "".join(steps).removeprefix(".")

    @property
    def line(self) -> int:
        if self.is_yaml:
            return find(self.text, self.document, self.path)[0]
        position = 0  # in other text, each key is sought after the one before
        for step in self.path:
            position = max(position, self.text.find(str(step), position))
        return self.text.count("\n", 0, position) + 1

    def __str__(self) -> str:
        return f"{self.file}: line {self.line}" + (f", {self.keys}" if self.path else "")

    def error(self, problem: str) -> HeadroomError:
        return HeadroomError(printable(f"{self}: {problem}"))

    def parse(self, parser: Callable[[Written], Parsed], written: Written) -> Parsed:
        try:
            return parser(written)
        except HeadroomError as error:
            raise self.error(str(error)) from None

    def require_known(self, kind: str, name: str, valid: Collection[str]) -> None:
        if name not in valid:
            raise self.error(not_known(kind, name, valid))


class Allowance:
    """Bounds the work on a whole policy, which aliases, parameters and `extends` can each multiply."""

    def __init__(self) -> None:
        self._left = MAX_VALUES

    def spend(self, location: SourceLocation, values: int = 1) -> None:
        self._left -= values
        if self._left < 0:
            raise location.error(f"written out in full, the policy is past the limit of {MAX_VALUES:,} values")


def not_known(kind: str, name: str, valid: Collection[str]) -> str:
    problem = f"unknown {kind} {shorten(name)!r}"
    if guess := nearest(name, valid):
        return f"{problem}; did you mean {guess!r}?"
    return f"{problem}; choose from {shorten(', '.join(sorted(valid)), 400)}" if valid else problem


def nearest(name: str, valid: Collection[str], likeness: float = 0.6) -> str | None:
    import difflib

    names = {each.lower(): each for each in itertools.islice(valid, _NAMES_COMPARED) if len(each) <= 100}
    return next(
        (names[each] for each in difflib.get_close_matches(name[:100].lower(), names, n=1, cutoff=likeness)), None
    )
