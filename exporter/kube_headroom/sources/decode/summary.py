"""A kubelet's /stats/summary. Nearly every field is optional, and missing is not 0."""

import sys
from array import array
from collections.abc import Sequence
from datetime import datetime
from itertools import chain

from msgspec import field

from kube_headroom.facts import pod_use
from kube_headroom.facts.disks import SIGNALS_OF, find_disks
from kube_headroom.facts.stats import Observation, Stats, Swap, Usage
from kube_headroom.facts.threshold import ALLOCATABLE_MEMORY, MEMORY_AVAILABLE, PID_AVAILABLE
from kube_headroom.sources.decode.meta import Wire, epoch
from kube_headroom.units.resources import MI

_WINDOWS_COMMIT = "windows-global-commit-memory"
_HOSTS_FILE_BYTES = 4096
_CLOCK_SLACK_SECONDS = 3
_OLDEST_SECONDS = 60
_LARGEST_POD_FIGURE = 2**56


class Cpu(Wire):
    usage_nano_cores: int | None = None


class Stall(Wire):
    total: int = 0
    avg60: float = 0


class Stalls(Wire):
    full: Stall | None = None


class Io(Wire):
    psi: Stalls | None = None


class SwapUse(Wire):
    swap_usage_bytes: int | None = None
    swap_available_bytes: int | None = None


class Memory(Wire):
    psi: Stalls | None = None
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
    time: datetime | None = None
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
    io: Io | None = None
    swap: SwapUse | None = None
    fs: Filesystem | None = None
    runtime: Runtime | None = None
    rlimit: ProcessLimit | None = None


class PodReference(Wire):
    uid: str = ""


class PodMemory(Wire):
    working_set_bytes: int | None = None
    time: datetime | None = None
    rss_bytes: int | None = None


class Files(Wire):
    used_bytes: int | None = None
    inodes_used: int | None = None


class ContainerSummary(Wire):
    rootfs: Files | None = None
    logs: Files | None = None
    name: str = ""
    memory: PodMemory | None = None


class VolumeSummary(Wire):
    name: str = ""
    used_bytes: int | None = None


class Processes(Wire):
    count: int | None = field(default=None, name="process_count")


class PodSummary(Wire):
    pod_ref: PodReference = field(default_factory=PodReference)
    memory: PodMemory | None = None
    containers: list[ContainerSummary] | None = None
    files: Files | None = field(default=None, name="ephemeral-storage")
    processes: Processes | None = field(default=None, name="process_stats")
    volume: list[VolumeSummary] | None = None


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
    pods_memory = system["pods"].memory if "pods" in system else None

    readings = {MEMORY_AVAILABLE: _memory_reading(memory, memory.working_set_bytes)}
    if _WINDOWS_COMMIT in system:
        commit = system[_WINDOWS_COMMIT].memory or Memory()
        readings[MEMORY_AVAILABLE] = _memory_reading(commit, commit.usage_bytes)
    elif not windows and pods_memory:
        readings[ALLOCATABLE_MEMORY] = _memory_reading(pods_memory, pods_memory.working_set_bytes)
    for name, disk in disks.items():
        if disk:
            space, inodes = SIGNALS_OF[name]
            readings[space] = (_signed(disk.available_bytes), _size(disk.capacity_bytes))
            readings[inodes] = (_signed(disk.inodes_free), _size(disk.inodes))
    if node.rlimit and (most := _size(node.rlimit.maxpid)) and (running := _size(node.rlimit.curproc)) is not None:
        readings[PID_AVAILABLE] = (most - running, most)

    made = node.rlimit.time if node.rlimit else None  # processes are counted anew for each summary
    ages = {
        MEMORY_AVAILABLE: _age(memory.time, made),
        ALLOCATABLE_MEMORY: _age(pods_memory.time if pods_memory else None, made),
    }
    signals = {
        signal: Observation(available, capacity, ages.get(signal, 0))
        for signal, (available, capacity) in readings.items()
        if available is not None and capacity is not None and capacity > 0
    }
    # On Windows, usageBytes is committed memory and rssBytes is always 0.
    windows = windows or _WINDOWS_COMMIT in system
    ahead = round((epoch(made) or read_at) - read_at) if read_at else 0
    return Stats(
        time=read_at or epoch(memory.time),
        signals=signals,
        disks=find_disks(signals),
        empty_disks=tuple(name for name, disk in disks.items() if disk and disk.capacity_bytes == 0),
        node=_usage(node),
        memory_usage=None if windows else _size(memory.usage_bytes),
        memory_rss=None if windows else _size(memory.rss_bytes),
        memory_committed=_size(memory.usage_bytes) if windows else None,
        stalls=_stalls(memory.psi, node.io.psi if node.io else None),
        swap=_swap(node.swap) if node.swap else None,
        components={name: _usage(system[name]) for name in ("pods", "kubelet", "runtime") if name in system},
        system_working_set=_usage(system["misc"]).working_set if "misc" in system else None,
        image_store=_size(runtime.image_fs.used_bytes) if runtime.image_fs else None,
        kubelet_started=(system["kubelet"].start_time or "") if "kubelet" in system else "",
        clock_ahead=ahead if abs(ahead) > _CLOCK_SLACK_SECONDS else 0,
        pods=_pod_use(summary.pods or [], made),
    )


def _pod_use(pods: list[PodSummary], made: datetime | None) -> pod_use.PodUse:
    """As in the kubelet's ranking, a figure that one pod lacks is 0."""
    if not pods:
        return pod_use.PodUse()
    measures: tuple[str, ...] = (pod_use.MEMORY_USE,)
    figures = [pod.memory.working_set_bytes or 0 if pod.memory else 0 for pod in pods]
    if any(pod.processes for pod in pods):
        measures += (pod_use.PROCESSES,)
        figures += [pod.processes.count or 0 if pod.processes else 0 for pod in pods]
    if any(pod.files or pod.containers for pod in pods):
        measures += _ON_DISK
        figures += chain(*zip(*map(_on_disk, pods), strict=True))
    return pod_use.PodUse(
        tuple([pod.pod_ref.uid for pod in pods]),
        measures,
        _packed(figures),
        _container_use(pods, made),
        tuple(
            [
                (pod.pod_ref.uid, each.name, each.used_bytes)
                for pod in pods
                for each in pod.volume or ()
                if each.used_bytes and MI <= each.used_bytes <= _LARGEST_POD_FIGURE
            ]
        ),
        any(pod.volume for pod in pods),
    )


def _container_use(pods: list[PodSummary], made: datetime | None) -> pod_use.ContainerUse:
    rows: list[tuple[str, str, int, int, int]] = []
    for pod in pods:
        measured = [(each.name, each.memory) for each in pod.containers or () if each.memory]
        for name, memory in measured or [("", pod.memory or PodMemory())]:
            working_set, rss = memory.working_set_bytes or 0, memory.rss_bytes
            other = working_set - rss if rss is not None and rss < working_set else 0
            rows.append((pod.pod_ref.uid, sys.intern(name), working_set, other, _age(memory.time, made)))
    uids, names, working_sets, others, ages = zip(*rows, strict=True)
    has_rss = any(pod.memory and pod.memory.rss_bytes for pod in pods)  # Windows always gives 0
    return pod_use.ContainerUse(uids, names, _packed(working_sets), _packed(others), has_rss, bytes(ages))


def _age(measured: datetime | None, made: datetime | None) -> int:
    if measured is None or made is None or measured.tzinfo is not made.tzinfo or measured > made:
        return 0
    seconds = (made - measured).seconds
    return seconds if seconds < _OLDEST_SECONDS else _OLDEST_SECONDS


_ON_DISK = (pod_use.LAYERS, pod_use.LOGS, pod_use.VOLUMES, pod_use.LAYER_INODES, pod_use.OTHER_INODES)


def _on_disk(pod: PodSummary) -> tuple[int, int, int, int, int]:
    """Volumes are what remains of the pod's total, since the summary does not say which of them lie on the disk."""
    layers = logs = layer_inodes = log_inodes = 0
    for container in pod.containers or ():
        if (layer := container.rootfs) is not None:
            layers += layer.used_bytes or 0
            layer_inodes += layer.inodes_used or 0
        if (log := container.logs) is not None:
            logs += log.used_bytes or 0
            log_inodes += log.inodes_used or 0
    if pod.files is None:
        return layers, logs, 0, layer_inodes, log_inodes
    hosts_file = 1 if pod.containers else 0  # it is in the total, but the kubelet does not rank by it
    volumes = (pod.files.used_bytes or 0) - layers - logs - hosts_file * _HOSTS_FILE_BYTES
    other_inodes = (pod.files.inodes_used or 0) - layer_inodes - hosts_file
    other_inodes = other_inodes if other_inodes > log_inodes else log_inodes
    return layers, logs, volumes if volumes > 0 else 0, layer_inodes, other_inodes


def _packed(figures: Sequence[int]) -> "array[int]":
    try:
        return array("I", figures)  # half the room, where no pod uses 4Gi of anything
    except OverflowError:
        return array("q", [each if 0 <= each <= _LARGEST_POD_FIGURE else 0 for each in figures])


def _stalls(memory: Stalls | None, io: Stalls | None) -> dict[str, float]:
    """Before 1.36 a kernel without PSI gives zeros. One with it has waited for a disk at least once."""
    full = {name: each.full for name, each in (("memory", memory), ("io", io)) if each and each.full}
    if not any(each.total for each in full.values()):
        return {}
    return {name: round(each.avg60 / 100, 4) for name, each in full.items() if 0 <= each.avg60 <= 100}


def _swap(swap: SwapUse) -> Swap | None:
    used, free = _size(swap.swap_usage_bytes), _size(swap.swap_available_bytes)
    return Swap(used, used + free) if used is not None and free is not None and used + free else None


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
