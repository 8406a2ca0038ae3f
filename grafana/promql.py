"""The PromQL that the dashboards share.

Each replica of the exporter serves a node's series again, so every query first reduces them to one for each node.
"""

from dataclasses import dataclass

from kube_headroom.sizing.peaks import summed

CPU, MEMORY, STORAGE = 'resource="cpu"', 'resource="memory"', 'resource="ephemeral_storage"'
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
this_node = Scope(f'{nodes.matchers}, node="$node"')
exporter = Scope(nodes.matchers, prefix="headroom_")
REAL_NODES = nodes("info", REAL)

# Has a series while every shard serves its nodes.
ALL_SHARDS = (
    f"group(count by (shards) (group by (shards, shard) ({exporter('shards')})) "
    f"== max by (shards) ({exporter('shards')}))"
)


def tag(series: str, label: str, value: str) -> str:
    return rename(series, label, ".*", value)


def rename(series: str, label: str, old: str, new: str) -> str:
    """`old` is a regular expression for the label's whole value."""
    return f'label_replace({series}, "{label}", "{new}", "{label}", "{old}")'


def copy_label(series: str, label: str, to: str) -> str:
    return f'label_join({series}, "{to}", "", "{label}")'


def best_source(scope: Scope, name: str, *matchers: str, by: str = "node", reduce: str = "max") -> str:
    """A metric that rests on a kubelet setting, with `source` reworded.

    A replica that has not read the settings yet assumes them. Where another has read them, only that one counts.
    """
    best = " or on (node) ".join(scope(name, *matchers, f'source{test}"kubelet"') for test in ("=", "!="))
    return reworded(f"{reduce} by ({by}, source) ({best})")


def reworded(series: str) -> str:
    """Settings that were read need no remark, so their source becomes empty."""
    return rename(rename(series, "source", "profile|default", "(assumed)"), "source", "kubelet|summary", "")


def with_certainty(series: str) -> str:
    """A suspect is called one in its `cause` label."""
    return rename(f'label_join({series}, "cause", ": ", "certainty", "cause")', "cause", "(?:cause)?: (.*)", "$1")


def in_chosen_pools(scope: Scope, name: str, *matchers: str) -> str:
    named, unnamed = (scope(name, *matchers, pool) for pool in ('pool=~"$pool"', 'pool=""'))
    return f"({named} or {unnamed} and on (pool) {_no_pool_is_chosen()})"


def in_no_other_pool() -> str:
    """To follow a series of nodes. It costs nothing while all pools are chosen, and keeps a node that is gone."""
    named, unnamed = nodes("info", 'pool!~"$pool|"'), nodes("info", 'pool=""')
    return f" unless on (node) ({named} or {unnamed} unless on (pool) {_no_pool_is_chosen()})"


def _no_pool_is_chosen() -> str:
    """Choosing the name that stands for no pool empties this label, and only then does it match those series."""
    return rename(named_pool("vector(1)"), "pool", "$pool", "")


def named_pool(series: str) -> str:
    return rename(series, "pool", "", NO_POOL)


def pools(*more_labels: str, of: str = REAL_NODES) -> str:
    """1 for each node, with its pool. topk keeps one series while replicas disagree about the labels."""
    return named_pool(f"topk by (node) (1, group by ({', '.join(('node', 'pool', *more_labels))}) ({of}))")


def with_pool(series: str, of: str) -> str:
    return f"(({series}) * on (node) group_left (pool) {pools(of=of)})"


def whole(total: str) -> str:
    """A figure of the whole cluster. While a shard is away there is none, since it would lack that shard's nodes."""
    return f"({total}) and on () {ALL_SHARDS}"


def highest(selector: str) -> str:
    """For a graph: the highest sample since the point before, so that no peak falls between two points."""
    return f"max_over_time({selector}[$__rate_interval])"


def amount(measure: str, resource: str) -> str:
    return exporter("shard_amount", f'measure="{measure}"', resource)


def total(measure: str, resource: str) -> str:
    return whole(summed(highest(amount(measure, resource))))


def urgency(scope: Scope) -> str:
    """For each node, with its nearest resource. A replica that has measured the node outranks one that has not."""
    measured = scope("urgency", 'resource!=""')
    return f"topk by (node) (1, max by (node, resource) ({measured} or on (node) {scope('urgency')}))"


def counted(counter: str, by: str) -> str:
    """What happened since the point before, in whole numbers, which `increase` would not give.

    Replicas count the same things from different starts. The youngest is followed, since it outlasts a rollout.
    """
    now, before = f"last_over_time({counter}[$__rate_interval])", f"last_over_time({counter}[5m] offset $__interval)"
    return f"sum(clamp_min(min by ({by}) ({now} and {before}) - min by ({by}) ({before} and {now}), 0))"
