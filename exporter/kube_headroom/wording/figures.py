"""Numbers and names as people read them."""

from datetime import UTC, datetime

from kube_headroom.facts.threshold import DISK, INODES, PIDS
from kube_headroom.units.age import format_age
from kube_headroom.units.resources import CPU, MEMORY, PODS, STORAGE, format_amount, format_bytes

UNKNOWN = "-"
RESOURCE_NAMES = {MEMORY: "Memory", CPU: "CPU", STORAGE: "Ephemeral storage", PODS: "Pods"}
RESOURCE_WORDS = {MEMORY: "memory", DISK: "disk space", INODES: "inodes", PIDS: "process IDs"}
RESOURCE_LABELS = {MEMORY: "memory", DISK: "disk", INODES: "inodes", PIDS: "PIDs"}  # for a narrow column
COMPONENTS = {
    "kube": "kubeReserved",
    "system": "systemReserved",
    "eviction": "eviction threshold",
    "hugepages": "hugepages",
    "unexplained": "unexplained",
    "allocatable": "allocatable",
}
BASES = {"profile": "its profile", "pool": "most of its pool", "config": "its kubelet"}  # what drift is measured by


def figure(resource: str, amount: float) -> str:
    return format_bytes(round(amount)) if resource in (MEMORY, DISK) else f"{round(amount):,}"


def amount_text(resource: str, value: int | None) -> str:
    return UNKNOWN if value is None else format_amount(resource, value)


def signed(resource: str, value: int) -> str:
    return ("+" if value > 0 else "") + format_amount(resource, value)


def percent(ratio: float | None) -> str:
    """Rounded down as by kubectl, so that the figures agree and 100% means that it is reached."""
    return UNKNOWN if ratio is None else f"{int(ratio * 100)}%"


def share(part: int | None, whole: int | None) -> str:
    return percent(part / whole if part is not None and whole else None)


def paragraph(*sentences: str) -> str:
    """Those that are empty are left out."""
    return " ".join(filter(None, sentences))


def pool_name(pool: str) -> str:
    return f"pool {pool}" if pool else "no pool"


def pool_title(pool: str) -> str:
    return f"Pool {pool}" if pool else "Nodes in no pool"


def ago(time: float, now: float) -> str:
    """Files that do not say when they were saved have 0 as their `now`."""
    return f"at {moment(time)}" if now == 0 < time else f"{format_age(max(0, now - time))} ago"


def moment(epoch: float) -> str:
    try:
        return datetime.fromtimestamp(epoch, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
    except (ValueError, OverflowError, OSError):
        return "a time out of range"
