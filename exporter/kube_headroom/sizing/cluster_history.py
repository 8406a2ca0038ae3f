"""What Prometheus remembers of a cluster. Replicas repeat series, so each query first reduces them by node."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from kube_headroom.errors import HeadroomError
from kube_headroom.sizing.peaks import peak
from kube_headroom.sizing.prometheus import Prometheus, Samples
from kube_headroom.sources.progress import Progress
from kube_headroom.units.resources import CPU, MEMORY, MI, Amounts

MOST_STEPS = 2016  # a week in steps of five minutes
# A query holds all its steps in memory. A week of 5,000 nodes is past Prometheus's default limit of 50 million samples.
STEPS_IN_A_QUERY = 288

# A leak: all through the window's last quarter, use is this far above the peak of its first.
_LEAK_FACTOR, _LEAK_BYTES = 1.5, 128 * MI

_SCALE = {CPU: 1000, MEMORY: 1}
_SYSTEM = 'component!="pods"'
_REAL = 'profile!="virtual"'
_OF_MEMORY = 'resource="memory"'
_COUNTS = ("covered", "steps", "steps_without_use", "steps_without_requests")
_OF_PODS = 'component="pods"'


@dataclass
class NodeHistory:
    name: str
    pool: str
    steps: int = 0  # in which it existed
    steps_without_use: int = 0
    steps_without_requests: int = 0
    measured_now: bool = False
    peaks: dict[str, Amounts] = field(default_factory=dict)  # by component
    growth: int | None = None  # the most that its working set rose within a minute
    leaks: bool = False  # memory outside pods grew over the whole window
    # The rest is of now, where known.
    present: bool = False
    capacity: Amounts = field(default_factory=dict)
    requested: Amounts = field(default_factory=dict)
    reserved: Amounts = field(default_factory=dict)  # both reserves together
    threshold: int | None = None  # the hard one on memory


@dataclass
class ClusterHistory:
    window: int
    step: int
    covered: dict[str, int]  # seconds of the window that have figures, by pool
    nodes: list[NodeHistory]
    memory: dict[str, int]  # the cluster's, where known: allocatable and capacity now, and the peaks
    warnings: list[str]


async def read_history(
    prometheus: Prometheus, window: int, matchers: list[str], now: float, progress: Progress
) -> ClusterHistory:
    step = max(min(300, window // 12), 60, window // MOST_STEPS)
    span = STEPS_IN_A_QUERY * step
    past = {now - ago: _past_queries(min(span, window - ago), step, matchers) for ago in range(0, window, span)}
    present = _present_queries(window, matchers)
    total = len(past[now]) + len(present)
    answers: dict[str, Samples] = {}
    for name in past[now]:
        progress("history", len(answers), total)
        samples: Samples = []
        for end, queries in past.items():
            samples += await prometheus.query(queries[name], end)
        answers[name] = _merged(samples, sum if name in _COUNTS else max)
        if name == "nodes":
            _check_one_cluster(answers[name], selected=bool(matchers))
    for name, expression in present.items():
        progress("history", len(answers), total)
        answers[name] = await prometheus.query(expression, now)
    return ClusterHistory(
        window=window,
        step=step,
        covered={labels.get("pool", ""): min(window, int(steps) * step) for labels, steps in answers["covered"]},
        nodes=_nodes(answers),
        memory={
            name: round(value)
            for name in ("allocatable", "capacity", "pods", "requests", "whole")
            for _, value in answers[name]
        },
        warnings=list(prometheus.warnings),
    )


def _series(matchers: list[str], name: str, *more: str) -> str:
    return f"headroom_node_{name}{{{','.join([*matchers, *more])}}}"


def _past_queries(seconds: int, step: int, matchers: list[str]) -> dict[str, str]:
    def peak_of_sum(measure: str, selected: str) -> str:
        """By the exporter's own sums. Where they lack, each node counts with its highest value in a step."""
        by_node = f"sum(max by (node) (max_over_time({selected}[{step}s])))"
        if any(re.match(r"node\b", each) for each in matchers):
            return f"max_over_time({by_node}{steps})"
        sums = "headroom_shard_amount{{{}}}".format(",".join([*matchers, _OF_MEMORY, f'measure="{measure}"']))
        lacking = f"max_over_time(({by_node} unless on () last_over_time({sums}[{step}s])){steps})"
        return f'max({peak(sums, f"{seconds}s")} or label_replace({lacking}, "from", "nodes", "", ""))'

    def nodes_with(selected: str) -> str:
        return f"group by (node) (last_over_time({selected}[{step}s]))"

    def steps_without(selected: str) -> str:
        return f"count_over_time(({nodes_with(info)} unless {nodes_with(selected)}){steps})"

    series, steps = partial(_series, matchers), f"[{seconds}s:{step}s]"
    info = series("info", _REAL)
    used = series("memory_working_set_bytes")
    measured = f"last_over_time({used}[{step}s])"
    pools = f"group by (pool) (last_over_time({info}[{step}s]) and on (node) {measured})"
    highest = f"max_over_time({series('component_working_set_bytes', _SYSTEM)}[{seconds}s])"
    cpu = f"avg_over_time({series('component_cpu_usage_cores', _SYSTEM)}[{step}s])"
    return {
        "nodes": f"group by (cluster, node, pool) (last_over_time({info}[{seconds}s]))",
        "covered": f"count_over_time({pools}{steps})",
        "steps": f"count_over_time({nodes_with(info)}{steps})",
        "steps_without_use": steps_without(series("component_working_set_bytes", _OF_PODS)),
        "steps_without_requests": steps_without(series("requests", _OF_MEMORY)),
        MEMORY: f"max by (node, component) ({highest})",
        CPU: f"max_over_time(max by (node, component) ({cpu}){steps})",
        "growth": f"max_over_time(max by (node) ({used} - {used} offset 1m)[{seconds}s:{max(60, step // 5)}s])",
        "pods": peak_of_sum("pods_use", series("component_working_set_bytes", _OF_PODS)),
        "requests": peak_of_sum("requests", series("requests", _OF_MEMORY)),
        "whole": peak_of_sum("node_use", used),
    }


def _present_queries(window: int, matchers: list[str]) -> dict[str, str]:
    series = partial(_series, matchers)
    quarter = f"{series('component_working_set_bytes', _SYSTEM)}[{window // 4}s]"
    lately = f"min by (node, component) (min_over_time({quarter}))"
    at_first = f"max by (node, component) (max_over_time({quarter} offset {window * 3 // 4}s))"
    hard = series("eviction_threshold", 'signal="memory.available"', 'mode="hard"')
    of_kubelet = series("eviction_threshold", 'source="kubelet"')  # one that was read, and lacks it, has it off
    return {
        "leaks": f"group by (node) ({lately} > {_LEAK_FACTOR} * {at_first} + {_LEAK_BYTES})",
        "present": f"group by (node, pool) ({series('info', _REAL)})",
        "measured_now": f"group by (node) ({series('component_working_set_bytes', _OF_PODS)})",
        "node_capacity": f"max by (node, resource) ({series('capacity')})",
        "requested": f"max by (node, resource) ({series('requests')})",
        "reserved": f"max by (node, resource) ({series('system_reserve')})",
        "threshold": f"max by (node) ({hard}) or 0 * group by (node) ({of_kubelet})",
        "allocatable": f"sum(max by (node) ({series('allocatable', _OF_MEMORY)}))",
        "capacity": f"sum(max by (node) ({series('capacity', _OF_MEMORY)}))",
    }


def _merged(samples: Samples, combine: Callable[[list[float]], float]) -> Samples:
    values: defaultdict[frozenset[tuple[str, str]], list[float]] = defaultdict(list)
    for labels, value in samples:
        values[frozenset(labels.items())].append(value)
    return [(dict(labels), combine(each)) for labels, each in values.items()]


def _check_one_cluster(nodes: Samples, *, selected: bool) -> None:
    if not nodes:
        cause = "check --selector" if selected else "does it scrape the exporter?"
        raise HeadroomError(f"Prometheus has no history of headroom_node_info in this window; {cause}")
    clusters = sorted({labels.get("cluster", "") for labels, _ in nodes})
    if len(clusters) > 1:
        example = f"--selector 'cluster=\"{clusters[-1]}\"'"
        raise HeadroomError(f"Prometheus holds {len(clusters)} clusters; choose one, as in {example}")


def _nodes(answers: dict[str, Samples]) -> list[NodeHistory]:
    def about(query: str) -> Iterator[tuple[NodeHistory, dict[str, str], float]]:
        return (
            (nodes[labels["node"]], labels, value) for labels, value in answers[query] if labels.get("node") in nodes
        )

    # The pool that a node is in now comes last, and wins.
    pools = {labels.get("node", ""): labels.get("pool", "") for labels, _ in answers["nodes"] + answers["present"]}
    nodes = {name: NodeHistory(name, pool) for name, pool in pools.items()}
    for resource, scale in _SCALE.items():
        for node, labels, value in about(resource):
            node.peaks.setdefault(labels.get("component", ""), {})[resource] = round(value * scale)
    for query, name in (("node_capacity", "capacity"), ("requested", "requested"), ("reserved", "reserved")):
        for node, labels, value in about(query):
            if (resource := labels.get("resource", "")) in _SCALE:
                getattr(node, name)[resource] = round(value * _SCALE[resource])
    for name in ("steps", "steps_without_use", "steps_without_requests", "growth", "threshold"):
        for node, _, value in about(name):
            setattr(node, name, max(0, round(value)))
    for name in ("present", "measured_now", "leaks"):
        for node, _, _ in about(name):
            setattr(node, name, True)
    return list(nodes.values())
