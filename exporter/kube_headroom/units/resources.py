"""The resources that a Node offers to pods, and how their amounts are counted and written."""

import math
from fractions import Fraction
from functools import lru_cache

from kube_headroom.units import quantity

CPU = "cpu"
MEMORY = "memory"
STORAGE = "ephemeral-storage"
PODS = "pods"
RESERVABLE = (CPU, MEMORY, STORAGE)
RESOURCES = (*RESERVABLE, PODS)

KI = 1024
MI = 1024**2
GI = 1024**3

# By resource: millicores, bytes or pods. A resource that is unknown has no key.
Amounts = dict[str, int]

# Smaller differences are rounding, not drift.
NOISE: Amounts = {CPU: 2, MEMORY: 2 * MI, STORAGE: 2 * MI, PODS: 1}


@lru_cache(maxsize=4096)
def exact_amount(resource: str, written: quantity.Written) -> Fraction | int:
    """Whole amounts, which nearly all are, become ints: fractions add thirty times slower."""
    value = quantity.parse(written) * 1000 if resource == CPU else quantity.parse(written)
    return value.numerator if value.denominator == 1 else value


@lru_cache(maxsize=4096)
def amount(resource: str, written: quantity.Written) -> int:
    return quantity.round_up(exact_amount(resource, written))


def format_bytes(size: int) -> str:
    """A size for people: exact in whole MiB up to 10 GiB, since reserves are set that way, and rounded otherwise."""
    if size and size % MI == 0 and size % GI and abs(size) < 10 * GI:
        return f"{size // MI}Mi"
    for suffix, unit in (("Ti", 1024 * GI), ("Gi", GI), ("Mi", MI), ("Ki", KI)):
        if abs(size) >= unit:
            decimals = 2 if abs(size) < 100 * unit else 1
            return f"{size / unit:.{decimals}f}".rstrip("0").rstrip(".") + suffix
    return str(size)


def format_amount(resource: str, value: int) -> str:
    if resource == CPU:
        return f"{value}m" if value % 1000 else str(value // 1000)
    return str(value) if resource == PODS else format_bytes(value)


def exact_quantity(resource: str, value: Fraction | int) -> str:
    """For a file, in the largest unit that loses no whole byte or millicore."""
    whole = math.floor(value)
    if not whole:
        return "0"
    if resource == CPU:
        return f"{whole}m"
    units = (("Gi", GI), ("Mi", MI), ("G", 10**9), ("M", 10**6), ("Ki", KI))
    return next((f"{whole // unit}{suffix}" for suffix, unit in units if whole % unit == 0), str(whole))
