"""A kubelet's /flagz, read only for the settings that /configz never shows."""

import re
from functools import lru_cache

from kube_headroom.errors import HeadroomError
from kube_headroom.facts.settings import ContainerGCSettings, KubeletFlags
from kube_headroom.text import shorten
from kube_headroom.units.notation import parse_duration

_PER_CONTAINER = "maximum-dead-containers-per-container"
_PER_NODE = "maximum-dead-containers"
_MIN_AGE = "minimum-container-ttl-duration"
_IGNORE_EVICTION = "experimental-allocatable-ignore-eviction"

# The kubelet draws the separator anew for each reply, to discourage parsing.
_FLAG = re.compile(rf"({_PER_CONTAINER}|{_PER_NODE}|{_MIN_AGE}|{_IGNORE_EVICTION})(?:: ?|=| )(\S+)")


def used_flags(text: str) -> dict[str, str]:
    matches = (_FLAG.fullmatch(line.strip()) for line in text.splitlines())
    return {match[1]: match[2] for match in matches if match}


@lru_cache(maxsize=64)  # most kubelets have the same
def to_flags(text: str) -> KubeletFlags:
    flags = used_flags(text)
    if not flags:
        raise HeadroomError("it lists none of a kubelet's flags")
    container_gc = None
    if flags.keys() >= {_PER_CONTAINER, _PER_NODE, _MIN_AGE}:
        container_gc = ContainerGCSettings(
            _limit(flags, _PER_CONTAINER), _limit(flags, _PER_NODE), parse_duration(flags[_MIN_AGE])
        )
    return KubeletFlags(container_gc, _switch(flags, _IGNORE_EVICTION))


def _switch(flags: dict[str, str], name: str) -> bool:
    """A kubelet prints only these two words, however the flag was written."""
    value = flags.get(name, "false")
    if value not in ("true", "false"):
        raise HeadroomError(f"{name} is {shorten(value)!r}, which is neither true nor false")
    return value == "true"


def _limit(flags: dict[str, str], name: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,10}", flags[name]):
        raise HeadroomError(f"{name} is {shorten(flags[name])!r}, which is not a whole number")
    return max(-1, int(flags[name]))
