"""Reads durations and CPU sets."""

import re

from kube_headroom.errors import HeadroomError
from kube_headroom.text import shorten

MAX_CPUS = 65536

_GO_UNITS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_SECONDS = _GO_UNITS | {"d": 86400, "w": 7 * 86400, "y": 365 * 86400}  # kubectl and Prometheus have these too
_NUMBER = r"[0-9]{1,20}(?:\.[0-9]{0,20})?|\.[0-9]{1,20}"
_GO_DURATION = re.compile(f"0|(?:(?:{_NUMBER})(?:{'|'.join(_GO_UNITS)})){{1,8}}")
_TERM = re.compile(f"({_NUMBER})({'|'.join(_SECONDS)})")
_CPU_RANGE = re.compile(r"\s*(\d{1,5})(?:-(\d{1,5}))?\s*", re.ASCII)


def parse_duration(text: str) -> float:
    """Seconds in a Go duration such as 2m0s, as kubelet settings write them."""
    if not _GO_DURATION.fullmatch(text):
        raise HeadroomError(f"{shorten(text)!r} is not a duration; write it like 90s or 1h30m")
    return seconds_in(text)


def seconds_in(duration: str) -> float:
    """Adds up terms such as 1d12h. The caller has checked the form, since each notation allows other units."""
    return sum(float(number) * _SECONDS[unit] for number, unit in _TERM.findall(duration))


def count_cpus(cpu_set: str) -> int:
    """The number of CPUs in a set such as 0-1,4."""
    chosen = 0
    for part in cpu_set.split(",", MAX_CPUS) if cpu_set else ():
        match = _CPU_RANGE.fullmatch(part)
        if match is None or not int(match[1]) <= (last := int(match[2] or match[1])) < MAX_CPUS:
            raise HeadroomError(f"{shorten(cpu_set)!r} is not a CPU set; write it like 0-1,4")
        chosen |= (2 << last) - (1 << int(match[1]))
    return chosen.bit_count()
