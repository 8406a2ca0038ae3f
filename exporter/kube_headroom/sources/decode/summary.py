"""A kubelet's /stats/summary. Nearly every field is optional, and missing is not 0."""

from datetime import datetime

from msgspec import field

from kube_headroom.model.stats import Observation, Stats, Usage
from kube_headroom.model.threshold import ALLOCATABLE_MEMORY, MEMORY_AVAILABLE, PID_AVAILABLE
from kube_headroom.sources.decode.meta import Wire, epoch

_WINDOWS_COMMIT = "windows-global-commit-memory"


class Cpu(Wire):
    usage_nano_cores: int | None = None


class Memory(Wire):
    time: datetime | None = None
    available_bytes: int | None = None
    usage_bytes: int | None = None
    working_set_bytes: int | None = None
    rss_bytes: int | None = None


class Filesystem(Wire):
    available_bytes: int | None = None
    capacity_bytes: int | None = None
    used_bytes: int | None = None
    inodes_free: int | None = None
    inodes: int | None = None


class Runtime(Wire):
    image_fs: Filesystem | None = None
    container_fs: Filesystem | None = None


class ProcessLimit(Wire):
    maxpid: int | None = None
    curproc: int | None = None


class SystemContainer(Wire):
    name: str = ""
    start_time: str | None = None
    cpu: Cpu | None = None
    memory: Memory | None = None


class NodeSummary(Wire):
    node_name: str = ""
    system_containers: list[SystemContainer] | None = None
    cpu: Cpu | None = None
    memory: Memory | None = None
    fs: Filesystem | None = None
    runtime: Runtime | None = None
    rlimit: ProcessLimit | None = None


class PodReference(Wire):
    uid: str = ""


class PodMemory(Wire):
    working_set_bytes: int | None = None


class PodSummary(Wire):
    pod_ref: PodReference = field(default_factory=PodReference)
    memory: PodMemory | None = None


class Summary(Wire):
    node: NodeSummary
    pods: list[PodSummary] | None = None


def to_stats(summary: Summary, *, windows: bool = False, read_at: float | None = None) -> Stats:
    """`read_at` replaces the summary's own time, since a live node's clock can be wrong."""
    node = summary.node
    memory = node.memory or Memory()
    runtime = node.runtime or Runtime()
    system = {container.name: container for container in node.system_containers or ()}
    disks = {"nodefs": node.fs, "imagefs": runtime.image_fs, "containerfs": runtime.container_fs}

    readings = {MEMORY_AVAILABLE: _memory_reading(memory, memory.working_set_bytes)}
    if _WINDOWS_COMMIT in system:
        commit = system[_WINDOWS_COMMIT].memory or Memory()
        readings[MEMORY_AVAILABLE] = _memory_reading(commit, commit.usage_bytes)
    elif not windows and "pods" in system and (pods := system["pods"].memory):
        readings[ALLOCATABLE_MEMORY] = _memory_reading(pods, pods.working_set_bytes)
    for name, disk in disks.items():
        if disk:
            readings[f"{name}.available"] = (_signed(disk.available_bytes), _size(disk.capacity_bytes))
            readings[f"{name}.inodesFree"] = (_signed(disk.inodes_free), _size(disk.inodes))
    if node.rlimit and (most := _size(node.rlimit.maxpid)) and (running := _size(node.rlimit.curproc)) is not None:
        readings[PID_AVAILABLE] = (most - running, most)

    return Stats(
        time=read_at or epoch(memory.time),
        signals={
            signal: Observation(available, capacity)
            for signal, (available, capacity) in readings.items()
            if available is not None and capacity is not None and capacity > 0
        },
        empty_disks=tuple(name for name, disk in disks.items() if disk and disk.capacity_bytes == 0),
        node=_usage(node),
        memory_usage=_size(memory.usage_bytes),
        memory_rss=_size(memory.rss_bytes),
        components={name: _usage(system[name]) for name in ("pods", "kubelet", "runtime") if name in system},
        image_store=_size(runtime.image_fs.used_bytes) if runtime.image_fs else None,
        kubelet_started=(system["kubelet"].start_time or "") if "kubelet" in system else "",
        pod_working_sets={
            pod.pod_ref.uid: (_size(pod.memory.working_set_bytes) or 0) if pod.memory else 0
            for pod in summary.pods or ()
        },
    )


def _memory_reading(memory: Memory, used: int | None) -> tuple[int | None, int | None]:
    available, used = _signed(memory.available_bytes), _size(used)
    return (None, None) if available is None or used is None else (available, available + used)


def _usage(holder: NodeSummary | SystemContainer) -> Usage:
    return Usage(
        _size(holder.memory.working_set_bytes) if holder.memory else None,
        _size(holder.cpu.usage_nano_cores) if holder.cpu else None,
    )


def _signed(value: int | None) -> int | None:
    """The kubelet subtracts unsigned numbers, so less than nothing shows as nearly 2^64."""
    if value is None or not 0 <= value < 2**64:
        return None
    return value - 2**64 if value >= 2**63 else value


def _size(value: int | None) -> int | None:
    return value if value is not None and 0 <= value < 2**63 else None
