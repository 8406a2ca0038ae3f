"""Which of a node's filesystems are one disk, and what the kubelet counts against each signal."""

from kube_headroom.facts.pod_use import LAYER_INODES, LAYERS, LOGS, MEMORY_USE, OTHER_INODES, PROCESSES, VOLUMES
from kube_headroom.facts.sharing import shared
from kube_headroom.facts.stats import Observation
from kube_headroom.facts.threshold import MEMORY_SIGNALS, PID_AVAILABLE

NODEFS, IMAGEFS, CONTAINERFS = DISKS = ("nodefs", "imagefs", "containerfs")
SIGNALS_OF = {disk: (f"{disk}.available", f"{disk}.inodesFree") for disk in DISKS}
_PLACE_OF = {signal: (disk, position) for disk in DISKS for position, signal in enumerate(SIGNALS_OF[disk])}

# One disk is measured once for each of its names, a moment apart.
_SAME_WITHIN = 0.01


def find_disks(signals: dict[str, Observation]) -> dict[str, str]:
    """For each filesystem that is reported, the first of DISKS that is the same disk.

    The summary names no device, so two are one if they agree in size and in what is free, of bytes and of inodes.
    """
    first_of: dict[str, str] = {}
    for disk, (space, _) in SIGNALS_OF.items():
        if space in signals:
            first_of[disk] = next((first_of[other] for other in first_of if _same(signals, disk, other)), disk)
    return shared(first_of)


def first_name(signal: str, disks: dict[str, str]) -> str:
    """The signal under which its disk is first reported."""
    if signal not in _PLACE_OF:
        return signal
    disk, position = _PLACE_OF[signal]
    return SIGNALS_OF[disks.get(disk, disk)][position]


def measures_of(signal: str, disks: dict[str, str]) -> tuple[str, ...]:
    """The columns of PodUse that the kubelet ranks pods by when this signal is short."""
    if signal in MEMORY_SIGNALS:
        return (MEMORY_USE,)
    if signal == PID_AVAILABLE:
        return (PROCESSES,)
    name, _, what = signal.partition(".")
    layers, rest = ((LAYERS,), (LOGS, VOLUMES)) if what == "available" else ((LAYER_INODES,), (OTHER_INODES,))
    root = disks.get(NODEFS, NODEFS)
    of_layers = disks.get(CONTAINERFS) or disks.get(IMAGEFS) or root
    disk = disks.get(name, name)
    return layers * (disk == of_layers) + rest * (disk == root)


def _same(signals: dict[str, Observation], one: str, other: str) -> bool:
    for first, second in zip(map(signals.get, SIGNALS_OF[one]), map(signals.get, SIGNALS_OF[other]), strict=True):
        if first is None or second is None:
            if first is not second:
                return False
        elif (
            first.capacity != second.capacity or abs(first.available - second.available) > first.capacity * _SAME_WITHIN
        ):
            return False
    return True
