"""Eviction signals and thresholds."""

import re
import struct
from collections.abc import Mapping

from msgspec import Struct

from kube_headroom.errors import HeadroomError
from kube_headroom.text import shorten
from kube_headroom.units import quantity
from kube_headroom.units.resources import MEMORY

MEMORY_AVAILABLE = "memory.available"
ALLOCATABLE_MEMORY = "allocatableMemory.available"
NODEFS_AVAILABLE = "nodefs.available"
IMAGEFS_AVAILABLE = "imagefs.available"
PID_AVAILABLE = "pid.available"
MEMORY_SIGNALS = (MEMORY_AVAILABLE, ALLOCATABLE_MEMORY)
SIGNALS = (
    *MEMORY_SIGNALS,
    *(f"{disk}.{what}" for disk in ("nodefs", "imagefs", "containerfs") for what in ("available", "inodesFree")),
    PID_AVAILABLE,
)
SETTABLE = [signal for signal in SIGNALS if not signal.startswith("containerfs")]

# An outlook is about memory or one of these. Each has a condition on the Node.
DISK, INODES, PIDS = "disk", "inodes", "pids"
CONDITION_OF = {MEMORY: "MemoryPressure", DISK: "DiskPressure", INODES: "DiskPressure", PIDS: "PIDPressure"}
RESOURCE_OF_CONDITION = {condition: name for name, condition in CONDITION_OF.items() if name != INODES}
RESOURCE_OF = {signal: INODES if signal.endswith("inodesFree") else DISK for signal in SIGNALS} | {
    MEMORY_AVAILABLE: MEMORY,
    ALLOCATABLE_MEMORY: MEMORY,
    PID_AVAILABLE: PIDS,
}

_PERCENTAGE = re.compile(r"\+?(\d{1,20}\.?\d{0,20}|\.\d{1,20})%", re.ASCII)


def counts_bytes(signal: str) -> bool:
    return RESOURCE_OF[signal] in (MEMORY, DISK)


class Threshold(Struct, frozen=True):
    text: str
    fixed: int | None = None
    share: float = 0.0

    def of(self, capacity: int) -> int:
        return int(capacity * self.share) if self.fixed is None else self.fixed


def parse_threshold(written: quantity.Written) -> Threshold | None:
    """None for the two spellings that switch a threshold off."""
    text = str(written).strip()
    if text in ("0%", "100%"):
        return None
    if not text.endswith("%"):
        fixed = quantity.round_up(quantity.parse(text))
        if fixed <= 0:
            raise HeadroomError(f"the threshold {text!r} must be above zero; write 0% to switch it off")
        return Threshold(text, fixed=fixed)
    match = _PERCENTAGE.fullmatch(text)
    if match is None or float(match[1]) > 100:
        raise HeadroomError(f"{shorten(text)!r} is not a percentage from 0% to 100%")
    # The kubelet holds the share as a float32, which moves the result by up to thousands of bytes.
    return Threshold(text, share=_float32(_float32(float(match[1])) / 100))


def parse_reclaims(written: Mapping[str, quantity.Written]) -> dict[str, Threshold]:
    """Unlike a threshold, a reclaim may be zero, as it is in the kubelet's own example."""
    return {
        signal: reclaim
        for signal, text in written.items()
        if signal in SIGNALS
        and (str(text).endswith("%") or quantity.parse(text))
        and (reclaim := parse_threshold(text))
    }


def _float32(value: float) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0])
