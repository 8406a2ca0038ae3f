"""Nodes as they are now, put together from the exporter's series, so that advice can be tried on them."""

from collections import defaultdict
from collections.abc import Callable

from kube_headroom.facts.cluster import Load, NodeFacts
from kube_headroom.facts.node import Node
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.stats import Observation, Stats
from kube_headroom.facts.threshold import (
    ALLOCATABLE_MEMORY,
    MEMORY_AVAILABLE,
    MEMORY_SIGNALS,
    SETTABLE,
    Threshold,
    counts_bytes,
    parse_threshold,
)
from kube_headroom.sizing.prometheus import Samples
from kube_headroom.units.resources import CPU, MEMORY, MI, STORAGE, Amounts, exact_quantity

SCALE = {CPU: 1000, MEMORY: 1}

_NODE_SIGNALS = [signal for signal in SETTABLE if signal != ALLOCATABLE_MEMORY]


def node_queries(series: Callable[..., str]) -> dict[str, str]:
    """Each answer has one figure for a node and a `resource` or `signal`."""
    hard, own = 'mode="hard"', 'source="kubelet"'
    by_resource = ("capacity", "allocatable", "requests", "system_reserve")
    kube, system = (series("reserved", f'component="{each}"', own) for each in ("kube", "system"))
    return {
        **{f"node_{name}": f"max by (node, resource) ({series(name)})" for name in by_resource},
        "node_available": f"min by (node, signal) ({series('eviction_available')})",
        "node_sizes": f"max by (node, signal) ({series('eviction_capacity')})",
        "node_thresholds": f"max by (node, signal) ({series('eviction_threshold', hard)})",
        "node_own_thresholds": f"group by (node) ({series('eviction_threshold', own)})",
        "node_kube": f"max by (node, resource) ({kube})",
        "node_system": f"max by (node, resource) ({system})",
    }


class PresentNode:
    def __init__(self, name: str, figures: defaultdict[str, Amounts], info: dict[str, str]) -> None:
        self.name = name
        self.platform = info.get("profile", "").partition("+")[0]  # a policy's file follows the profile's name
        self.os_image = info.get("os_image", "")
        self.capacity = figures["node_capacity"]
        self.reserved = figures["node_system_reserve"]  # both reserves together, where known
        self.settings_were_read = bool(figures["node_own_thresholds"])
        self.threshold = figures["node_thresholds"].get(MEMORY_AVAILABLE, 0 if self.settings_were_read else None)
        self._figures = figures

    def settings(self, main: str = "") -> KubeletSettings:
        """Where only the sum of the two reserves is known, it is taken to be in the `main` one."""
        figures = self._figures
        kube, system = figures["node_kube"], figures["node_system"]
        both, other = self.reserved, kube if main == "systemReserved" else system
        rest = {name: both[name] - other.get(name, 0) for name in both.keys() & SCALE}
        return KubeletSettings(
            kube_reserved=dict(kube if main == "systemReserved" else kube | rest),
            system_reserved=dict(system | rest if main == "systemReserved" else system),
            eviction_hard={
                signal: _as_written(signal, size, figures["node_sizes"].get(signal, 0))
                for signal in _NODE_SIGNALS
                if (size := figures["node_thresholds"].get(signal))
            },
            enforces_pods=ALLOCATABLE_MEMORY in figures["node_thresholds"],
        )

    def facts(self, main: str) -> NodeFacts | None:
        """None unless it is known what the node holds back, and why."""
        figures, allocatable = self._figures, self._figures["node_allocatable"]
        if (
            self.threshold is None
            or not SCALE.keys() <= self.reserved.keys() & self.capacity.keys() & allocatable.keys()
        ):
            return None
        hugepages = self.capacity[MEMORY] - allocatable[MEMORY] - self.reserved[MEMORY] - self.threshold
        signals = {
            signal: Observation(figures["node_available"][signal], figures["node_sizes"][signal])
            for signal in MEMORY_SIGNALS
            if signal in figures["node_available"].keys() & figures["node_sizes"].keys()
        }
        return NodeFacts(
            Node(name=self.name, capacity=self.capacity, allocatable=allocatable, hugepages=max(0, hugepages)),
            described_load=Load(figures["node_requests"], {}),
            stats=Stats(signals=signals),
            settings=self.settings(main),
        )


def present_nodes(answers: dict[str, Samples]) -> dict[str, PresentNode]:
    info = {labels.get("node", ""): labels for labels, _ in answers["present"]}
    figures: dict[str, defaultdict[str, Amounts]] = {name: defaultdict(dict) for name in info}
    for query in (query for query in answers if query.startswith("node_")):
        for labels, value in answers[query]:
            key = labels.get("resource", "").replace("_", "-") or labels.get("signal", "")
            wanted = labels.get("resource", CPU) in SCALE or (key == STORAGE and query in ("node_kube", "node_system"))
            if (node := labels.get("node", "")) in figures and wanted:
                figures[node][query][key] = round(value * SCALE.get(key, 1))
    return {name: PresentNode(name, each, info[name]) for name, each in figures.items()}


def _as_written(signal: str, size: int, capacity: int) -> Threshold:
    """The series has percentages resolved. One that gives this very figure is taken to be what was set."""
    share = parse_threshold(f"{100 * size / capacity:.4g}%") if size < capacity else None
    if share and share.of(capacity) == size and not (signal == MEMORY_AVAILABLE and size % MI == 0):
        return share
    return Threshold(exact_quantity(MEMORY, size) if counts_bytes(signal) else str(size), fixed=size)
