"""Checks what a profile's formulas and conditions say, and notes what they ask of a Node."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from kube_headroom.facts.node import KEPT_ANNOTATIONS
from kube_headroom.facts.other_settings import OtherSettings
from kube_headroom.facts.threshold import SIGNALS, parse_reclaims
from kube_headroom.facts.tuning.recommend import FIELDS, Match, version_in, walk
from kube_headroom.policy.document import UNKNOWN, Amount, Formula
from kube_headroom.policy.formula import ROUNDINGS, parameter_in, parse_share, tiers_of
from kube_headroom.policy.inputs import INPUTS, Number, Unit
from kube_headroom.policy.source_location import Allowance, SourceLocation
from kube_headroom.text import shorten
from kube_headroom.units import quantity
from kube_headroom.units.notation import parse_duration
from kube_headroom.units.resources import KI

MAX_NESTING = 24  # of formulas, counting those that parameters stand for


class LocatedAmount(NamedTuple):
    amount: Amount
    location: SourceLocation


class Validator:
    def __init__(self, allowance: Allowance) -> None:
        self.inputs: dict[str, None] = {}
        self.conditions: dict[Match, None] = {}
        self.parameters_used: set[str] = set()
        self._allowance = allowance

    def condition(self, condition: Match, location: SourceLocation) -> None:
        self._allowance.spend(location, sum(1 for _ in walk((condition,))))
        if condition not in self.conditions:
            for key, items in (("match", condition.match), ("unless", condition.unless)):
                check_matches(items, location.at(key), pods=False)
            self.conditions[condition] = None

    def amount(
        self,
        written: Amount,
        location: SourceLocation,
        unit: Unit,
        parameters: Mapping[str, LocatedAmount],
        trail: tuple[str, ...] = (),
    ) -> None:
        """`trail` has an entry for each level above: the parameter's name, or "" for a formula."""
        self._allowance.spend(location)
        if len(trail) > MAX_NESTING:
            raise location.error(f"formulas nest past the limit of {MAX_NESTING} levels")
        if isinstance(written, Formula):
            for part, part_location in self._parts(written, location, unit):
                self.amount(part, part_location, unit, parameters, (*trail, ""))
        elif (name := parameter_in(written)) is not None:
            if not name or name not in parameters:
                location.require_known("parameter", name, [each for each in parameters if each])
            if name in trail:
                raise location.error(f"parameters form a cycle: {' -> '.join(filter(None, (*trail, name)))}")
            self.parameters_used.add(name)
            self.amount(*parameters[name], unit, parameters, (*trail, name))
        elif written != UNKNOWN:
            size = _size(written, location)
            if unit == "bytes" and str(written).endswith("m") and 0 < size < KI:
                raise location.error(f"{written!r} counts thousandths of a byte; did you mean '{str(written)[:-1]}Mi'?")

    def _parts(self, formula: Formula, location: SourceLocation, unit: Unit) -> list[LocatedAmount]:
        """Checks the formula's own keys, and gives the amounts inside it."""
        if formula == Formula(of=formula.of):
            raise location.error("the formula gives no amount; add base, share, each, tiers, cases or add")
        if formula.of is not None:
            location.at("of").require_known("input", formula.of, INPUTS)
            self.inputs[formula.of] = None
        roundings = [field for field in ROUNDINGS if getattr(formula, field) is not None]
        if len(roundings) > 1 or any(_size(getattr(formula, field), location) == 0 for field in roundings):
            raise location.error("a formula takes one rounding, to a step above zero")
        single = {"base": formula.base, "atLeast": formula.at_least, "atMost": formula.at_most}
        return [
            *(LocatedAmount(part, location.at(key)) for key, part in single.items() if part is not None),
            *(LocatedAmount(part, location.at("add", index)) for index, part in enumerate(formula.add)),
            *self._cases(formula, location),
            *self._tiers(formula, location, unit),
        ]

    def _cases(self, formula: Formula, location: SourceLocation) -> list[LocatedAmount]:
        for index, case in enumerate(formula.cases):
            here = location.at("cases", index)
            for key, bound in (("from", case.start), ("upTo", case.up_to), ("below", case.below)):
                if bound is not None:
                    _size(bound, here.at(key))
                    if formula.of is None:
                        raise here.error(f"`{key}` needs an input: add `of` to the formula")
            if case.match:
                self.condition(Match(match=case.match), here)
        return [LocatedAmount(case.use, location.at("cases", index, "use")) for index, case in enumerate(formula.cases)]

    def _tiers(self, formula: Formula, location: SourceLocation, unit: Unit) -> list[LocatedAmount]:
        tiers = tiers_of(formula)
        if formula.tiers and tiers is not formula.tiers:
            raise location.error("give either `tiers` or one rate, `share` or `each`")
        rates = []
        start: Number | None = 0
        for index, tier in enumerate(tiers):
            self._allowance.spend(location)
            here = location.at("tiers", index) if formula.tiers else location
            if formula.of is None:
                raise location.error(f"a rate needs an input: add `of` with one of {', '.join(INPUTS)}")
            end = None if tier.up_to is None else _size(tier.up_to, here.at("upTo"))
            if start is None or (end is not None and end <= start):
                raise here.error("each tier's `upTo` must be above the one before, and only the last may have none")
            start, input_unit = end, INPUTS[formula.of].unit
            if tier.share is not None and tier.each is None:
                here.at("share").parse(parse_share, tier.share)
                if input_unit != unit:
                    raise here.error(f"a share of {formula.of} is not an amount in {unit}; use `each`")
            elif tier.each is not None and tier.share is None:
                if input_unit == "bytes":
                    raise here.error(f"`each` needs an input that counts; for {formula.of}, use `share`")
                rates.append(LocatedAmount(tier.each, here.at("each")))
            else:
                raise here.error("give one rate: either `share` or `each`")
        return rates


def check_other_settings(other: OtherSettings, location: SourceLocation) -> None:
    """They are kept as text, but a kubelet does not start with a value that it cannot parse."""
    for setting, text in other.items():
        key, _, signal = setting.partition(".")
        here = location.at(key, signal) if signal else location.at(key)
        if key in ("evictionSoftGracePeriod", "evictionMinimumReclaim"):
            here.require_known("signal", signal, SIGNALS)
        if key == "evictionMinimumReclaim":
            here.parse(parse_reclaims, {signal: text})
        elif key in ("evictionSoftGracePeriod", "evictionPressureTransitionPeriod", "imageMinimumGCAge"):
            here.parse(parse_duration, text)
        elif key == "containerLogMaxSize":
            _size(text, here)


def check_matches(items: tuple[Match, ...] | None, location: SourceLocation, *, pods: bool) -> None:
    for index, item in enumerate(items or ()):
        here = location.at(index)
        _check_match(item, here, pods)
        check_matches(item.match, here.at("match"), pods=pods)
        check_matches(item.unless, here.at("unless"), pods=pods)


def _check_match(item: Match, location: SourceLocation, pods: bool) -> None:
    subjects = [each for each in (item.label, item.label_prefix, item.annotation, item.field) if each is not None]
    tests_text = any(
        each is not None for each in (item.value, item.starts_with, item.contains, item.since, item.before)
    )
    if len(subjects) > 1 or "" in subjects or (not subjects and (tests_text or not (item.match or item.unless))):
        raise location.error("a match item tests one of `label`, `labelPrefix`, `annotation` and `field`")
    if item.label and re.search(r"[=:\s]", item.label):
        raise location.at("label").error(f"{shorten(item.label)!r} is no label key; a value goes under `value`")
    if item.label_prefix and tests_text:
        raise location.error("`labelPrefix` tests only that such a label exists")
    location.at("type").require_known("type", item.type, ("node", "pod"))
    if item.type == "pod" and not (pods and item.label):
        raise location.at("type").error("`type: pod` works only with `label`, and only under `recommend`")
    if item.field is not None:
        location.at("field").require_known("field", item.field, FIELDS)
        if not tests_text:
            raise location.error("`field` needs one of `value`, `startsWith`, `contains`, `since` and `before`")
    if item.annotation is not None:
        location.at("annotation").require_known("annotation", item.annotation, KEPT_ANNOTATIONS)
    for key, version in (("since", item.since), ("before", item.before)):
        if version is not None and (version_in(version) is None or version.count(".") > 1):
            raise location.at(key).error(f"{shorten(version)!r} is not a major and minor version; write it like 1.29")


def _size(written: quantity.Written, location: SourceLocation) -> Number:
    value = location.parse(quantity.parse, written)
    if not 0 <= value <= quantity.LARGEST:
        raise location.error(f"{written!r} is negative or out of range")
    return value
