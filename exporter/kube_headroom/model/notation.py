"""Go durations and CPU sets, as kubelet settings write them."""

import re

from kube_headroom.errors import HeadroomError
from kube_headroom.text import shorten

MAX_CPUS = 65536

_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_TERM = r"([0-9]{1,20}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})(ns|us|µs|μs|ms|s|m|h)"
_CPU_RANGE = re.compile(r"\s*(\d{1,5})(?:-(\d{1,5}))?\s*", re.ASCII)


def parse_duration(text: str) -> float:
    """Seconds in a duration such as 2m0s."""
    if text != "0" and not re.fullmatch(f"(?:{_TERM}){{1,8}}", text):
        raise HeadroomError(f"{shorten(text)!r} is not a duration; write it like 90s or 1h30m")
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_TERM, text))


def count_cpus(cpu_set: str) -> int:
    """The number of CPUs in a set such as 0-1,4."""
    chosen = 0
    for part in cpu_set.split(",", MAX_CPUS) if cpu_set else ():
        match = _CPU_RANGE.fullmatch(part)
        if match is None or not int(match[1]) <= (last := int(match[2] or match[1])) < MAX_CPUS:
            raise HeadroomError(f"{shorten(cpu_set)!r} is not a CPU set; write it like 0-1,4")
        chosen |= (2 << last) - (1 << int(match[1]))
    return chosen.bit_count()
