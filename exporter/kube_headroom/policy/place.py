"""Where in a policy something is written, for error messages."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from msgspec import Struct

from kube_headroom.errors import HeadroomError
from kube_headroom.text import printable, shorten
from kube_headroom.yaml_text import line_of

Written = TypeVar("Written")
Parsed = TypeVar("Parsed")

MAX_VALUES = 200_000


class Place(Struct, frozen=True, gc=False):
    file: str
    text: str
    document: int = 0
    path: tuple[str | int, ...] = ()

    def at(self, *steps: str | int) -> "Place":
        return Place(self.file, self.text, self.document, self.path + steps)

    def __str__(self) -> str:
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{shorten(step)}" for step in self.path)
        line = line_of(self.text, self.document, self.path)
        return f"{self.file}: line {line}" + (f", {path.removeprefix('.')}" if path else "")

    def error(self, problem: str) -> HeadroomError:
        return HeadroomError(printable(f"{self}: {problem}"))

    def parse(self, parser: Callable[[Written], Parsed], written: Written) -> Parsed:
        try:
            return parser(written)
        except HeadroomError as error:
            raise self.error(str(error)) from None

    def require_known(self, kind: str, name: str, valid: Iterable[str]) -> None:
        if name not in valid:
            raise self.error(not_known(kind, name, valid))


class Allowance:
    """Bounds the work on a whole policy, which aliases, parameters and `extends` can each multiply."""

    def __init__(self) -> None:
        self._left = MAX_VALUES

    def spend(self, place: Place, values: int = 1) -> None:
        self._left -= values
        if self._left < 0:
            raise place.error(f"written out in full, the policy is past the limit of {MAX_VALUES:,} values")


def not_known(kind: str, name: str, valid: Iterable[str]) -> str:
    import difflib

    names = {each.lower(): each for each in valid}
    problem = f"unknown {kind} {shorten(name)!r}"
    if nearest := difflib.get_close_matches(name[:100].lower(), [each for each in names if len(each) <= 100], n=1):
        return f"{problem}; did you mean {names[nearest[0]]!r}?"
    return f"{problem}; choose from {shorten(', '.join(sorted(names.values())), 400)}" if names else problem
