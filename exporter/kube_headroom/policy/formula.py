"""Works out an amount for one machine, in cores or bytes, and on request shows the steps."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from msgspec import Struct

from kube_headroom.assessment.reserve.expectation import Step
from kube_headroom.errors import HeadroomError
from kube_headroom.facts.tuning.recommend import Match
from kube_headroom.policy.document import UNKNOWN, Amount, Formula, FormulaCase, Tier
from kube_headroom.policy.inputs import INPUTS, Number, Reading, Unit
from kube_headroom.text import shorten
from kube_headroom.units import quantity
from kube_headroom.units.resources import CPU, format_amount, format_bytes

_HALF = Fraction(1, 2)

# By the formula's field: how a step reads, and the rounding.
ROUNDINGS: dict[str, tuple[str, Callable[[Fraction], int]]] = {
    "round_down": ("rounded down to", math.floor),
    "round_up": ("rounded up to", math.ceil),
    "round_half_up": ("rounded to the nearest", lambda value: math.floor(value + _HALF)),
    "round_half_down": ("rounded to the nearest", lambda value: math.ceil(value - _HALF)),
}


class NodeInputs(Struct, frozen=True):
    """All that a profile asks of a Node. Nodes that answer alike share their result."""

    readings: dict[str, Reading | str]
    outcomes: dict[Match, bool | None]
    windows: bool


class NoValueError(Exception):
    """Its argument is a key of MISSING."""


@lru_cache(maxsize=256)
def parse_share(text: str) -> Fraction:
    if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]{1,9})?%", text) or Fraction(text[:-1]) > 100:
        raise HeadroomError(f"{shorten(text)!r} is not a percentage from 0% to 100%")
    return Fraction(text[:-1]) / 100


def parameter_in(amount: Amount | None) -> str | None:
    return amount[1:] if isinstance(amount, str) and amount.startswith("$") else None


def tiers_of(formula: Formula) -> tuple[Tier, ...]:
    if formula.share is None and formula.each is None:
        return formula.tiers
    return (Tier(share=formula.share, each=formula.each),)


class Worksheet:
    """Evaluates checked formulas for one resource, with each input at the low or the high end of its range."""

    def __init__(
        self, resource: str, parameter: Callable[[str], Amount], inputs: NodeInputs, *, high: bool = False
    ) -> None:
        self._resource = resource
        self._parameter = parameter
        self._inputs = inputs
        self._high = high
        self._scale = 1000 if resource == CPU else 1
        self._steps: list[Step] | None = None

    def amount(self, written: Amount) -> Number:
        """In millicores or bytes."""
        value = min(self._value(written, 0) * self._scale, quantity.LARGEST)
        return value.numerator if value.denominator == 1 else value

    def steps(self, title: str, written: Amount) -> list[Step]:
        steps = self._steps = []
        self._titled(title, written, 0)
        self._steps = None
        return steps

    def _value(self, written: Amount, depth: int) -> Number:
        if isinstance(written, Formula):
            return self._formula(written, depth)
        if name := parameter_in(written):
            return self._value(self._parameter(name), depth)
        if written == UNKNOWN:
            raise NoValueError("no_formula")
        return quantity.parse(written)

    def _formula(self, formula: Formula, depth: int) -> Number:
        size = self._input(formula.of, depth) if formula.of else 0
        total = 0 if formula.base is None else self._term("base", formula.base, depth)
        if case := next((case for case in formula.cases if self._holds(case, size)), None):
            total += self._term("fixed", case.use, depth)
        total += self._tiers(formula, size, depth)
        total += sum(self._term("fixed", each, depth) for each in formula.add)
        for field, (words, rounding) in ROUNDINGS.items():
            if (unit := getattr(formula, field)) is not None:
                rounded = rounding(total / quantity.parse(unit)) * quantity.parse(unit)
                total = self._moved(total, rounded, depth, f"{words} {unit}")
        for words, limit, pick in (("raised to", formula.at_least, max), ("capped at", formula.at_most, min)):
            if limit is not None:
                bound = self._unrecorded(limit)
                named = f"{words} {self._shown(bound)}, {_in_words(limit)}" if self._steps is not None else ""
                total = self._moved(total, pick(total, bound), depth, named.removesuffix(", "))
        return total

    def _tiers(self, formula: Formula, size: Number, depth: int) -> Number:
        total: Number = 0
        start: Number = 0
        for tier in tiers_of(formula):
            end = size if tier.up_to is None else min(size, quantity.parse(tier.up_to))
            if end <= start:
                break
            rate = self._unrecorded(tier.each or 0) if tier.share is None else parse_share(tier.share)
            part = rate * (end - start)
            if self._steps is not None:
                span = _span(start, end, size, INPUTS[formula.of or ""].unit)
                each = "for" if end - start == 1 else "for each of"
                self._record(
                    f"{tier.share} of {span}" if tier.share else f"{self._shown(rate)} {each} {span}", part, depth
                )
            total, start = total + part, end
        return total

    def _holds(self, case: FormulaCase, size: Number) -> bool:
        outcome = self._inputs.outcomes[Match(match=case.match)] if case.match else True
        if outcome is None:
            raise NoValueError("unknown_version")
        return (
            outcome
            and (case.start is None or size >= quantity.parse(case.start))
            and (case.up_to is None or size <= quantity.parse(case.up_to))
            and (case.below is None or size < quantity.parse(case.below))
        )

    def _input(self, name: str, depth: int) -> Number:
        reading = self._inputs.readings[name]
        if isinstance(reading, str):
            raise NoValueError(reading)
        if self._steps is not None:
            ends = dict.fromkeys(_figure(end, INPUTS[name].unit) for end in (reading.low, reading.high))
            text = f"{INPUTS[name].title}: {' to '.join(ends)}" + (f", {reading.origin}" if reading.origin else "")
            if all(step.text != text for step in self._steps):
                self._steps.append(Step(text, None, depth))
        return reading.high if self._high else reading.low

    def _term(self, title: str, written: Amount, depth: int) -> Number:
        if self._steps is None or isinstance(written, Formula):
            return self._value(written, depth)
        return self._titled(_in_words(written) or title, written, depth)

    def _titled(self, title: str, written: Amount, depth: int) -> Number:
        """Records a total ahead of its parts, or nothing if it is zero, unless it is a reserve that rounds to that."""
        steps = self._steps if self._steps is not None else []
        first = len(steps)
        value = self._value(written, depth + 1)
        parts = _without_repeated_total(steps[first:], depth + 1)
        amount = round(value * self._scale)
        shown = amount or (not depth and any(step.amount for step in parts))
        steps[first:] = [Step(title, amount, depth), *parts] if shown else []
        return value

    def _unrecorded(self, written: Amount) -> Number:
        steps, self._steps = self._steps, None
        value = self._value(written, 0)
        self._steps = steps
        return value

    def _moved(self, before: Number, after: Number, depth: int, text: str) -> Number:
        self._record(text, after - before, depth)
        return after

    def _record(self, text: str, value: Number, depth: int) -> None:
        if self._steps is not None and (amount := round(value * self._scale)):
            self._steps.append(Step(text, amount, depth))

    def _shown(self, value: Number) -> str:
        scaled = value * self._scale
        if self._resource == CPU and scaled.denominator != 1:
            return f"{float(scaled):g}m"
        return format_amount(self._resource, round(scaled))


def _without_repeated_total(parts: list[Step], depth: int) -> list[Step]:
    """A sole part says nothing that its total does not, unless it has a name and no parts of its own."""
    direct = [step for step in parts if step.depth == depth and step.amount is not None]
    if len(direct) != 1 or (direct[0].text not in ("base", "fixed") and all(step.depth == depth for step in parts)):
        return parts
    return [Step(step.text, step.amount, max(depth, step.depth - 1)) for step in parts if step is not direct[0]]


def _figure(value: Number, unit: Unit) -> str:
    return format_bytes(round(value)) if unit == "bytes" else f"{float(value):g}"


def _span(start: Number, end: Number, size: Number, unit: Unit) -> str:
    which = "" if end - start == size else "the next " if start else "the first "
    if unit == "bytes":
        return which + _figure(end - start, unit)
    return f"{which or '1 '}{unit[:-1]}" if end - start == 1 else f"{which}{_figure(end - start, unit)} {unit}"


def _in_words(written: Amount) -> str:
    """A parameter's name labels its step: $imageStreaming reads "image streaming"."""
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", parameter_in(written) or "").lower()
