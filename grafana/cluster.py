"""The cluster dashboard: which nodes will kill pods, what has happened, and what the cluster needs."""

from dataclasses import replace
from string import ascii_uppercase

from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana import outlook, troubles
from grafana.collectors import stuck_deletions
from grafana.layout import assemble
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
    nodes,
    rename,
    total,
    urgency,
    whole,
)
from grafana.reserves import budget
from grafana.tables import NODE, NONE, Value, cells, listing, rows
from kube_headroom.assessment.cluster import WEIGHT
from kube_headroom.assessment.state import State
from kube_headroom.history.incidents import HARM

LISTED = 100


def build() -> Dashboard:
    return assemble(
        "cluster",
        "Cluster",
        "Which nodes will kill pods next, how soon and why, what has happened, and how much the cluster needs.",
        span="24h",
        shown={
            "Now": [
                _states(),
                troubles.exporter_health(),
                _worst_nodes(),
                troubles.alerts(nodes, replace(NODE, width=0), width=9, height=7),
                _findings(),
                troubles.incidents(nodes, HARM, NODE, width=24, height=5),
            ],
            "Over the time range": [_nearest(), _losses(), _memory(), memory_need(), spare_nodes()],
        },
        folded={
            "Where capacity goes": [budget(nodes, whole).span(12).height(10), _cpu().height(10)],
            "Stuck deletions": stuck_deletions(),
        },
    )


def _states() -> Panel:
    # While a shard is away a count is too low, which is still worth showing. A zero would be a false comfort.
    counts = [
        Series(
            state.words,
            f"count(floor({urgency(nodes)}) == {WEIGHT[state]}) or 0 * {ALL_SHARDS}",
            outlook.STATE_COLOURS[state],
        )
        for state in State
    ]
    explained = "A node is in the first of these that holds. The table below names them."
    panel = figures("Nodes by state", explained, COUNT, *counts, width=20)
    return panel.override_by_query(ascii_uppercase[list(State).index(State.WARNINGS)], [link("drift")])


def _worst_nodes() -> Panel:
    worst = f"topk({LISTED}, {urgency(nodes)})"
    nearest = f" and on (node, resource) {worst}"
    # Where no resource is to blame for the state, the cause is a warning or the kubelet.
    warning = rename(nodes("finding", 'severity="warning"'), "check", "(.+)", "finding: $1")
    unread = rename(troubles.unread_kubelets(nodes, 'kubelet_endpoint="summary"'), "check", "(.+)", "kubelet: $1")
    other = copy_label(f"{unread} or on (node) {warning}", "check", "cause")
    calm = f"{worst} < {WEIGHT[State.RECENT_INCIDENT]}"
    struck = f"group by (node, cause) ({troubles.incident_times(nodes, HARM)}) and on (node) {worst}"
    causes = " or on (node) ".join((f"{other} and on (node) {calm}", nodes("outlook_info") + nearest, struck))
    state = [setting("mappings", outlook.STATE_WORDS), cells("color-background", mode="basic")]
    return listing(
        f"Nodes, worst first (up to {LISTED})",
        f"Each with the resource that is nearest to costing pods. {outlook.USED} "
        f"{outlook.FORECAST} Click a node for more; `kube-headroom explain NODE` gives the fix.",
        NODE,
        Value("State", worst, width=130, style=[*state, setting("custom.align", "left")]),
        outlook.RESOURCE,
        *outlook.nearness(nodes, nearest),
        rows(f"topk by (node) (1, group by (node, cause, victim) ({causes}))"),
        *outlook.NAMES,
        empty="No node is reported. Does this Prometheus scrape kube-headroom?",
        sort="-State",
        height=9,
    )


def _findings() -> Panel:
    found = troubles.findings(nodes("finding"), troubles.unread_kubelets(nodes), exporter("cluster_finding"))
    return listing(
        "Findings",
        "Click a finding to see where it holds. `kube-headroom check` gives its figures and its fix.",
        troubles.SEVERITY,
        troubles.CHECK,
        Value("Count", troubles.explained(f"count by (severity, check) ({found})"), width=70),
        troubles.MEANING,
        empty=NONE,
        sort=troubles.BY_SEVERITY,
        width=15,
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
