"""The cluster dashboard: which nodes will kill pods, what has happened, and what the cluster needs."""

from dataclasses import replace
from string import ascii_uppercase

from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana import incidents, outlook, troubles
from grafana.collectors import stuck_deletions
from grafana.layout import assemble, pool_variable
from grafana.needs import memory_need, spare_nodes
from grafana.panels import BYTES, CORES, COUNT, GREY, Panel, Series, figures, graph, link, setting
from grafana.promql import (
    ALL_SHARDS,
    CPU,
    MEMORY,
    copy_label,
    counted,
    exporter,
    highest,
    in_no_other_pool,
    nodes,
    rename,
    total,
    urgency,
    whole,
    with_certainty,
)
from grafana.reserves import budget
from grafana.tables import CAUSE, NODE, NONE, Value, cells, listing, rows
from kube_headroom.assessment.cluster import WEIGHT
from kube_headroom.assessment.state import State
from kube_headroom.history.incidents import HARM, Kind

LISTED = 100
_CHOSEN = in_no_other_pool()
_URGENCY = f"({urgency(nodes)}{_CHOSEN})"


def build() -> Dashboard:
    return assemble(
        "cluster",
        "Cluster",
        "Which nodes will kill pods next, how soon and why, what has happened, and how much the cluster needs.",
        pool_variable(),
        span="24h",
        annotations=[incidents.annotation(nodes, _CHOSEN)],
        shown={
            "Now": [_states(), _killed(), troubles.exporter_health().span(3), _worst_nodes()],
            "What was killed in the time range": [
                incidents.by_cause(nodes, _CHOSEN),
                incidents.each_incident(nodes, replace(NODE, width=180), only=_CHOSEN, height=9),
            ],
            "Alerts and findings": [
                troubles.alerts(nodes, replace(NODE, width=0), width=10, height=7, only=_CHOSEN),
                _findings(),
            ],
            "All pools over the time range": [_nearest(), _losses(), _memory()],
        },
        folded={
            "What the cluster needs": [memory_need(), spare_nodes()],
            "Where capacity goes, in all pools": [budget(nodes, whole).span(12).height(10), _cpu().height(10)],
            "Stuck deletions": stuck_deletions(),
        },
    )


def _states() -> Panel:
    # While a shard is away a count is too low, which is still worth showing. A zero would be a false comfort.
    counts = [
        Series(
            state.words,
            f"count(floor({_URGENCY}) == {WEIGHT[state]}) or 0 * {ALL_SHARDS}",
            outlook.STATE_COLOURS[state],
        )
        for state in State
    ]
    explained = "A node is in the first of these that holds. The table below names them."
    panel = figures("Nodes by state", explained, COUNT, *counts, width=18)
    return panel.override_by_query(ascii_uppercase[list(State).index(State.WARNINGS)], [link("drift")])


def _killed() -> Panel:
    """It stands beside the states, so that a bad night never looks green in the morning."""
    count = f"count({incidents.in_range(nodes, Kind, _CHOSEN)}) or 0 * {ALL_SHARDS}"
    explained = "Evictions, OOM kills, frozen nodes and refused pods in the time range. The tables below name them."
    return figures("Incidents", explained, COUNT, Series("in the range", count, "light-orange"), width=3)


def _worst_nodes() -> Panel:
    worst = f"topk({LISTED}, {_URGENCY})"
    nearest = f" and on (node, resource) {worst}"
    # Where no resource is to blame for the state, the cause is a warning or the kubelet.
    warning = rename(nodes("finding", 'severity="warning"'), "check", "(.+)", "finding: $1")
    unread = rename(troubles.unread_kubelets(nodes, 'kubelet_endpoint="summary"'), "check", "(.+)", "kubelet: $1")
    other = copy_label(f"{unread} or on (node) {warning}", "check", "cause")
    struck = f"topk by (node) (1, {incidents.incident_times(nodes, HARM, '1h')})"
    reasons = (
        copy_label(exporter("shortage_opened_timestamp_seconds", 'workload!=""'), "workload", "cause"),
        f"{struck} and on (node) floor({worst}) == {WEIGHT[State.RECENT_INCIDENT]}",
        f"{other} and on (node) {worst} < {WEIGHT[State.RECENT_INCIDENT]}",
        with_certainty(nodes("outlook_info") + nearest),
        copy_label(unread, "check", "cause"),
    )
    causes = f"({' or on (node) '.join(reasons)}) and on (node) {worst}"
    state = [setting("mappings", outlook.STATE_WORDS), cells("color-background", mode="basic")]
    return listing(
        f"Nodes, worst first (up to {LISTED})",
        f"Each with the resource that is nearest to costing pods. {outlook.USED} "
        f"{outlook.FORECAST} Click a node for who goes first; `kube-headroom explain NODE` gives the fix.",
        NODE,
        Value("State", worst, width=125, style=[*state, setting("custom.align", "left")]),
        outlook.RESOURCE,
        *outlook.nearness(nodes, nearest),
        rows(f"topk by (node) (1, group by (node, cause) ({causes}))"),
        CAUSE,
        empty="No node is reported. Does this Prometheus scrape kube-headroom?",
        sort="-State,Node",
        height=9,
    )


def _findings() -> Panel:
    found = troubles.findings(nodes("finding"), troubles.unread_kubelets(nodes), exporter("cluster_finding")) + _CHOSEN
    return listing(
        "Findings",
        "Click a finding to see where it holds. `kube-headroom check` gives its figures and its fix.",
        troubles.SEVERITY,
        troubles.CHECK,
        Value("Count", troubles.explained(f"count by (severity, check) ({found})"), width=70),
        troubles.MEANING,
        empty=NONE,
        sort=troubles.BY_SEVERITY,
        width=14,
        height=7,
    )


def _nearest() -> Panel:
    return outlook.nearness_graph(
        "The node nearest to eviction",
        lambda resource: f"max({highest(exporter('shard_highest_used_ratio', resource))})",
    )


def _losses() -> Panel:
    def count(*matchers: str) -> str:
        return counted(exporter("shard_incidents_total", *matchers), "shard, cause")

    killed = 'kind="oom_kill"'
    return outlook.losses_graph(
        count('kind="eviction"'), count(killed, 'cause="node"'), count(killed, 'cause="container"')
    )


def _memory() -> Panel:
    return graph(
        "Memory of all nodes",
        "The kubelet evicts by the working set, which leaves out the cache that the kernel can reclaim. The scheduler "
        "goes by requests. A container without a limit adds nothing to limits, so they are no ceiling. "
        "Use lacks nodes that are not measured.",
        BYTES,
        *_use_and_promises(MEMORY),
        Series("cache", total("cache", MEMORY), "green"),
        Series("limits", total("limits", MEMORY), "purple"),
    )


def _cpu() -> Panel:
    return graph(
        "CPU of all nodes",
        "A shortage of CPU slows pods down but evicts none. Use lacks nodes that are not measured.",
        CORES,
        *_use_and_promises(CPU),
        width=12,
    )


def _use_and_promises(resource: str) -> list[Series]:
    return [
        Series("pods", total("pods_use", resource), "blue", filled=True),
        Series("pods and system", total("node_use", resource), "orange"),
        Series("requests", total("requests", resource), "dark-yellow"),
        Series("allocatable", total("allocatable", resource), GREY),
    ]
