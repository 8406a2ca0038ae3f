"""The facts in a kubelet's messages about evictions, refusals and garbage collection."""

import re
from contextlib import suppress

from kube_headroom.errors import HeadroomError
from kube_headroom.facts.threshold import DISK, INODES, PIDS, RESOURCE_OF_CONDITION
from kube_headroom.kubelet.kernel_messages import kernel_kill
from kube_headroom.units.resources import MEMORY, STORAGE, amount

LOW_ON_RESOURCE = "low on resource: "
HAD_CONDITION = "The node had condition"

_RESOURCES = {"memory": MEMORY, STORAGE: DISK, "inodes": INODES, "pids": PIDS}
_STARVED = re.compile(rf"(?:{LOW_ON_RESOURCE}|Attempting to reclaim |resource: )([a-z-]+)")
_OWN_LIMIT = re.compile(
    r"(?:ephemeral local storage usage exceeds the total limit of containers|exceeded its local ephemeral storage limit"
    r'|Usage of EmptyDir volume "[^"]*" exceeds the limit) "?(\w+(?:\.\d+\w*)?)'
)
_USE = re.compile(r"Container (\S+) was using ([\w.]+), (?:request is|which exceeds its request of) (\w+(?:\.\d+\w*)?)")
_LEVELS = re.compile(r"Threshold quantity: ([\w.]+), available: (\w+)")
_PROCESS = re.compile(r"victim process: (.+), pid: (\d{1,9})")
_SHORTAGE = re.compile(r"resource: (\S+), requested: (\d{1,19}), used: (\d{1,19}), capacity: (\d{1,19})")
_WANTED = re.compile(r"to free (\d{1,19}) bytes")
_FREED = re.compile(r"(?:freed|only found) (\d{1,19}) bytes")


def starved_resource(message: str) -> str:
    """One of the four resources of an outlook, or empty."""
    if found := _STARVED.search(message):
        return _RESOURCES.get(found[1], "")
    return next((resource for condition, resource in RESOURCE_OF_CONDITION.items() if condition in message), "")


def broke_own_limit(message: str) -> bool:
    return _OWN_LIMIT.search(message) is not None


def own_storage_limit(message: str) -> int | None:
    found = _OWN_LIMIT.search(message)
    return _bytes(found[1]) if found else None


def containers_use(message: str) -> dict[str, tuple[int, int]]:
    """The use and the request of an evicted pod's containers that were above their requests."""
    return {name: (_bytes(use) or 0, _bytes(request) or 0) for name, use, request in _USE.findall(message)}


def eviction_levels(message: str) -> tuple[int, int] | None:
    """The threshold, and what was available when a pod was evicted."""
    threshold, available = map(_bytes, found.groups()) if (found := _LEVELS.search(message)) else (None, None)
    return (threshold, available) if threshold and available is not None else None


def killed_process(message: str) -> tuple[str, int] | None:
    """Its name and its ID, from the kubelet's event or the kernel's line."""
    if logged := kernel_kill(message):
        return logged.process, logged.pid
    return (found[1], int(found[2])) if (found := _PROCESS.search(message)) else None


def shortage(message: str) -> tuple[str, int, int] | None:
    """For a pod that did not fit: the resource, what it requested, and what was free. CPU is in millicores."""
    found = _SHORTAGE.search(message)
    return (found[1], int(found[2]), int(found[4]) - int(found[3])) if found else None


def gc_yield(message: str) -> tuple[int | None, int | None]:
    """The bytes that image GC wanted and those that it freed. From 1.35 the first is not given."""
    wanted, freed = _WANTED.search(message), _FREED.search(message)
    return int(wanted[1]) if wanted else None, int(freed[1]) if freed else None


def _bytes(written: str) -> int | None:
    with suppress(HeadroomError):
        return amount(MEMORY, written)
    return None
