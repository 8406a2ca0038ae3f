"""From history to the reserve that each pool needs, and the memory that the cluster needs."""

import math
from collections import defaultdict
from fractions import Fraction

from msgspec import Struct

from kube_headroom.errors import HeadroomError
from kube_headroom.kubelet.change import MOST_RESERVED
from kube_headroom.sizing.cluster_history import ClusterHistory, NodeHistory
from kube_headroom.units.age import format_age
from kube_headroom.units.resources import CPU, MEMORY, MI, Amounts

LEAST_COVERAGE = 0.5  # of the window
MOST_UNMEASURED = 0.1  # of the time that nodes existed; past it, a peak says too little to be shown
STEPS_TO_COME_AND_GO = 2  # a node has no figures while it starts and stops
LARGEST_SHARE = {CPU: 0.75, MEMORY: MOST_RESERVED}  # of a node; more would hold a leak, or leave pods next to nothing

# No threshold stops a pod that takes gigabytes at once, and every node pays for it in allocatable.
MOST_THRESHOLD_SHARE = 0.05
MOST_THRESHOLD_OF_SMALL_NODES = 500 * MI

_LEAST_THRESHOLD = 100 * MI  # the kubelet's default
_ROUNDED_UP_TO = {CPU: 10, MEMORY: MI}
_SETTINGS = {"kubeReserved": ("kubelet", "runtime"), "systemReserved": ("other",)}


class PoolAdvice(Struct, rename="camel"):
    pool: str
    nodes: int  # those that exist now
    history_seconds: int
    unmeasured: list[str] = []  # nodes whose use is missing now, or was for a time; peaks are then lower bounds
    peak: dict[str, Amounts] = {}  # by kubelet setting; like those below, empty with too little history
    advised: dict[str, Amounts] = {}
    too_large_for: Amounts = {}  # the smallest node's capacity, where the need is too much of it to be advised
    leaking: list[str] = []  # nodes whose memory outside pods keeps growing; the pool then gets no advice on memory
    reserved_now: dict[str, tuple[int, int]] = {}  # the least and the most on a node, by resource
    allocatable_change: Amounts = {}  # of the whole pool, where every node's reserve is known
    fastest_growth: int | None = None  # the most that a node's working set rose within a minute
    threshold_now: tuple[int, int] | None = None  # the least and the most hard memory threshold
    memory_threshold: int | None = None  # set only where today's is too low


class Advice(Struct, rename="camel"):
    window_seconds: int
    step_seconds: int
    margin_percent: int
    pools: list[PoolAdvice]
    memory: dict[str, int]
    warnings: list[str]
    complete: bool  # if not, peaks and all that follows from them are lower bounds
    without_requests: list[str]  # nodes whose requests were unknown for a time


def advise_on(history: ClusterHistory, margin: int) -> Advice:
    longest = max(history.covered.values(), default=0)
    if not longest:
        raise HeadroomError("too little history: Prometheus has no figures of use. Can the exporter read kubelets?")
    if longest < LEAST_COVERAGE * history.window:
        held = f"Prometheus holds {format_age(longest)} of the {format_age(history.window)} asked for"
        raise HeadroomError(f"too little history: {held}, and half is needed. Wait, or pass a shorter --window")
    pools: defaultdict[str, list[NodeHistory]] = defaultdict(list)
    for node in history.nodes:
        pools[node.pool].append(node)
    memory = dict(history.memory)
    if _too_little_measured(history.nodes):
        memory = {name: size for name, size in memory.items() if name not in ("pods", "whole")}
    for peak in ("pods", "whole"):
        if peak in memory:
            memory[f"{peak}WithMargin"] = _with_margin(MEMORY, memory[peak], margin)
    advice = [_advise_pool(name, pools[name], history, margin) for name in sorted(pools)]
    without_requests = sorted(node.name for node in history.nodes if _is_a_gap(node.steps_without_requests, node))
    complete = not without_requests and not any(pool.unmeasured for pool in advice)
    return Advice(history.window, history.step, margin, advice, memory, history.warnings, complete, without_requests)


def _is_a_gap(steps: int, node: NodeHistory) -> bool:
    return steps > STEPS_TO_COME_AND_GO or (node.present and 0 < steps == node.steps)


def _is_unmeasured(node: NodeHistory) -> bool:
    return _is_a_gap(node.steps_without_use, node) or (node.present and not node.measured_now)


def _too_little_measured(nodes: list[NodeHistory]) -> bool:
    missing = sum(node.steps_without_use for node in nodes if _is_unmeasured(node))
    return missing > MOST_UNMEASURED * sum(node.steps for node in nodes)


def _advise_pool(pool: str, nodes: list[NodeHistory], history: ClusterHistory, margin: int) -> PoolAdvice:
    present = [node for node in nodes if node.present]
    advice = PoolAdvice(pool, len(present), history.covered.get(pool, 0))
    advice.unmeasured = sorted(node.name for node in nodes if _is_unmeasured(node))
    if advice.history_seconds < LEAST_COVERAGE * history.window or _too_little_measured(nodes):
        return advice
    advice.leaking = sorted(node.name for node in nodes if node.leaks)
    for resource in (CPU, MEMORY):
        if not any(resource in node.peaks.get("other", {}) for node in nodes):
            continue
        needs = {}
        for setting, components in _SETTINGS.items():
            # A kubelet that does not report itself or its runtime has them in `other`.
            peak = max(sum(node.peaks.get(name, {}).get(resource, 0) for name in components) for node in nodes)
            advice.peak.setdefault(setting, {})[resource] = peak
            needs[setting] = _with_margin(resource, peak, margin)
        smallest = min((node.capacity[resource] for node in present if resource in node.capacity), default=None)
        if resource == MEMORY and advice.leaking:
            continue
        if smallest is not None and sum(needs.values()) > LARGEST_SHARE[resource] * smallest:
            advice.too_large_for[resource] = smallest
            continue
        for setting, need in needs.items():
            advice.advised.setdefault(setting, {})[resource] = need
        now = [node.reserved[resource] for node in present if resource in node.reserved]
        if now and len(now) == len(present):
            advice.reserved_now[resource] = (min(now), max(now))
            advice.allocatable_change[resource] = sum(now) - sum(needs.values()) * len(now)
        if resource == MEMORY and smallest:
            _advise_threshold(advice, nodes, margin, smallest, smallest * 3 // 4 - sum(needs.values()))
    return advice


def _advise_threshold(advice: PoolAdvice, nodes: list[NodeHistory], margin: int, smallest: int, room: int) -> None:
    """The kubelet needs up to a minute to see a shortage, pick a pod and get its memory back."""
    advice.fastest_growth = max((node.growth for node in nodes if node.growth is not None), default=None)
    thresholds = [node.threshold for node in nodes if node.present]
    known = [each for each in thresholds if each is not None]
    if len(known) == len(thresholds):
        advice.threshold_now = (min(known), max(known))
    most = min(room, max(int(MOST_THRESHOLD_SHARE * smallest), MOST_THRESHOLD_OF_SMALL_NODES)) // MI * MI
    need = min(most, max(_LEAST_THRESHOLD, _with_margin(MEMORY, advice.fastest_growth or 0, margin)))
    if advice.fastest_growth is None or need <= min(known, default=_LEAST_THRESHOLD):
        return
    advice.memory_threshold = threshold = max([need, *known])  # none is ever lowered
    if advice.threshold_now and MEMORY in advice.allocatable_change:
        advice.allocatable_change[MEMORY] += sum(known) - threshold * len(known)
    else:
        advice.allocatable_change.pop(MEMORY, None)


def _with_margin(resource: str, peak: int, margin: int) -> int:
    unit = _ROUNDED_UP_TO[resource]
    return math.ceil(Fraction(peak * (100 + margin), 100 * unit)) * unit
