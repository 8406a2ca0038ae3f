"""The PromQL that the dashboards share.

Each replica of the exporter serves a node's series again, so every query first reduces them to one for each node.
"""

from dataclasses import dataclass

CPU, MEMORY, STORAGE = 'resource="cpu"', 'resource="memory"', 'resource="ephemeral_storage"'
PODS = 'component="pods"'
REAL = 'profile!="virtual"'
NO_POOL = "(none)"  # no Kubernetes label value has brackets


@dataclass(frozen=True)
class Scope:
    """Makes selectors. Where there is no `cluster` label its variable is empty, and cluster="" matches."""

    matchers: str
    prefix: str = "headroom_node_"
    modifier: str = ""

    def __call__(self, name: str, *matchers: str) -> str:
        return f"{self.prefix}{name}{{{', '.join((self.matchers, *matchers))}}}{self.modifier}"


nodes = Scope('cluster="$cluster"')
nodes_now = Scope(nodes.matchers, modifier=" @ end()")
this_node = Scope(f'{nodes.matchers}, node="$node"')
exporter = Scope(nodes.matchers, prefix="headroom_")
REAL_NODES = nodes("info", REAL)


def tag(series: str, label: str, value: str) -> str:
    return f'label_replace({series}, "{label}", "{value}", "", "")'


def rename(series: str, label: str, old: str, new: str) -> str:
    """`old` is a regular expression for the label's whole value."""
    return f'label_replace({series}, "{label}", "{new}", "{label}", "{old}")'


def copy_label(series: str, label: str, to: str) -> str:
    return f'label_join({series}, "{to}", "", "{label}")'


def best_source(scope: Scope, name: str, *matchers: str, by: str = "node", reduce: str = "max") -> str:
    """A metric that rests on a kubelet setting, with `source` reworded to kubelet or assumed.

    A replica that has not read the settings yet assumes them. Where another has read them, only that one counts.
    """
    best = " or on (node) ".join(scope(name, *matchers, f'source{test}"kubelet"') for test in ("=", "!="))
    return reworded(f"{reduce} by ({by}, source) ({best})")


def reworded(series: str) -> str:
    return rename(series, "source", "profile|default", "assumed")


def named_pool(series: str) -> str:
    return rename(series, "pool", "", NO_POOL)


def pools(*more_labels: str, of: str = REAL_NODES) -> str:
    """1 for each node, with its pool. topk keeps one series while replicas disagree about the labels."""
    return named_pool(f"topk by (node) (1, group by ({', '.join(('node', 'pool', *more_labels))}) ({of}))")


def with_pool(series: str, of: str = REAL_NODES) -> str:
    return f"(({series}) * on (node) group_left (pool) {pools(of=of)})"


def per_pool(reduce: str, series: str, of: str, labels: str = "pool") -> str:
    """Reduces one value of each node. Over many points this is far cheaper than `with_pool`."""
    joined = f"max by (node) ({series}) * on (node) group_right () group by (node, {labels}) ({of})"
    return named_pool(f"{reduce} by ({labels}) ({joined})")


def all_shards() -> str:
    """Has a series while every shard serves its nodes. count_values lets a count be compared with a label."""
    watching = exporter("watch_up", 'resource="nodes"')
    working = f"{exporter('ready')} == 1 and ignoring (resource) {watching} == 1"
    serving = f"group by (shard, shards) ({exporter('shard_info')} and ignoring (shard, shards) ({working}))"
    counted = f'count_values by (shards) ("serving", count by (shards) ({serving}))'
    return f"({counted} and on (shards, serving) {copy_label(serving, 'shards', 'serving')})"


def whole(total: str) -> str:
    """A figure of the whole cluster. While a shard is away there is none, since it would lack that shard's nodes."""
    return f"({total}) and on () {all_shards()}"


def peak(total: str) -> str:
    """The highest value in the time range. A subquery's last point can be a whole step old, so the present is added."""
    return f"max without (at) (max_over_time(({total})[$__range:$__interval]) or {tag(total, 'at', 'now')})"


def measured(scope: Scope = nodes) -> str:
    """The nodes whose use and requests are both known."""
    return f"({scope('component_working_set_bytes', PODS)} and on (node) {scope('requests', MEMORY)})"


def reclaimable_cache(scope: Scope) -> str:
    return f"clamp_min({scope('memory_usage_bytes')} - {scope('memory_working_set_bytes')}, 0)"


def unreadable_kubelets(scope: Scope) -> str:
    """1 for each endpoint that no replica can read, with the reason."""
    errors = f"{scope('kubelet_error_info')} unless on (node, kubelet_endpoint) {scope('kubelet_up')} == 1"
    return f"group by (node, kubelet_endpoint, reason) ({errors})"


def evicting(scope: Scope) -> str:
    """1 or 0 for each node and cause. Counters start anew with each exporter, so only a rise is the same in all."""
    return f"max by (node, cause) (increase({scope('evicted_pods_total')}[$__rate_interval])) > bool 0"
