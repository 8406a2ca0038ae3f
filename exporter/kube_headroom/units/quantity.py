"""Kubernetes quantities, parsed exactly."""

import math
import re
from fractions import Fraction
from functools import lru_cache

from kube_headroom.errors import HeadroomError
from kube_headroom.text import shorten

MAX_LENGTH = 64
MAX_EXPONENT = 100
LARGEST = 2**63 - 1

# YAML writes a plain number without quotes, and Kubernetes accepts that.
Written = str | int | float

_BINARY = {f"{prefix}i": 1024**power for power, prefix in enumerate("KMGTPE", start=1)}
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_WHOLE = _BINARY | {suffix: 10**power for suffix, power in _DECIMAL.items() if power >= 0}
_QUANTITY = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))(?:[eE]([+-]?\d+)|([KMGTPE]i|[numkMGTPE]?))", re.ASCII)
_NANO = 10**9


@lru_cache(maxsize=4096)
def parse(written: Written) -> Fraction:
    text = str(written).strip()
    match = _QUANTITY.fullmatch(text) if len(text) <= MAX_LENGTH else None
    if match is None:
        raise HeadroomError(f"{shorten(text)!r} is not a quantity; write it like 500m, 2, 512Mi or 1G")
    number, exponent, suffix = match.groups()
    if number.isdigit() and (scale := _WHOLE.get(suffix)) and int(number) * scale <= LARGEST:
        return Fraction(int(number) * scale)  # the usual case, ten times quicker
    if suffix in _BINARY:
        value = max(-LARGEST, min(Fraction(number) * _BINARY[suffix], Fraction(LARGEST)))
    else:
        power = _DECIMAL[suffix] if exponent is None else int(exponent)
        if abs(power) > MAX_EXPONENT:
            raise HeadroomError(f"the exponent of {text!r} is past the limit of {MAX_EXPONENT}")
        value = Fraction(number) * Fraction(10) ** power
    return Fraction(round_up(value * _NANO), _NANO)


def round_up(value: Fraction | int) -> int:
    """Round away from zero, as Kubernetes does when it needs whole bytes or millicores."""
    return math.ceil(value) if value >= 0 else math.floor(value)
