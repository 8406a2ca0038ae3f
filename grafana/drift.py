"""The drift dashboard: which nodes differ from what they should be, since when, and what the checks have found."""

from dataclasses import replace

from grafana_foundation_sdk.builders import common
from grafana_foundation_sdk.models.common import LegendDisplayMode, LegendPlacement
from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana import troubles
from grafana.collectors import tuned_profiles
from grafana.layout import assemble, filter_variable, pool_variable
from grafana.panels import BYTES, CORES, COUNT, PLAIN, Panel, Series, figures, graph
from grafana.promql import (
    CPU,
    MEMORY,
    NO_POOL,
    REAL,
    STORAGE,
    exporter,
    highest,
    in_chosen_pools,
    named_pool,
    nodes,
    pools,
    whole,
    with_pool,
)
from grafana.reserves import BASIS, DRIFT, MISSING_REASON, comparison
from grafana.tables import NODE, NONE, POOL, Label, Value, listing, rows
from kube_headroom.sizing.peaks import summed
from kube_headroom.wording.figures import BASES

LINES = 8


_CHOSEN = in_chosen_pools(nodes, "info", REAL)


def build() -> Dashboard:
    checks = troubles.findings(nodes("finding"), troubles.unread_kubelets(nodes), exporter("cluster_finding"))
    return assemble(
        "drift",
        "Drift and findings",
        "Which nodes hold back something other than they should, since when, and what the checks have found.",
        pool_variable(),
        filter_variable("check", checks).label("Finding"),
        span="24h",
        shown={
            "Now": [_counts(), troubles.exporter_health(), _findings(), _drifted_nodes()],
            "By pool": [_pools(), _drift_history(), _held_back("Memory", MEMORY, BYTES, 11)],
        },
        folded={
            "CPU and disk": [_held_back("CPU", CPU, CORES, 12), _held_back("Disk", STORAGE, BYTES, 12)],
            "Nodes that their platform gives no expected value for": [_not_expected()],
            "Node tuning (OpenShift)": [tuned_profiles(_CHOSEN)],
        },
    )


def _counts() -> Panel:
    warned = "group by (node) ({})".format(nodes("finding", 'severity="warning"'))

    def of_pools(name: str, *labels: str) -> str:
        return whole(f"sum({summed(in_chosen_pools(exporter, name), 'pool', *labels)})")

    return figures(
        "Nodes in the chosen pools",
        "A drifted node holds back something other than its platform, its policy, its peers or its settings say.",
        COUNT,
        Series("all", of_pools("pool_nodes", "instance_type")),
        Series("with a warning", whole(f"count({warned} and on (node) {_CHOSEN}) or vector(0)"), "light-yellow"),
        Series("drifted", of_pools("pool_drifted_nodes"), "light-yellow"),
        width=20,
    )


def _findings() -> Panel:
    chosen = 'check=~"$check"'
    on_nodes = troubles.findings(nodes("finding", chosen), troubles.unread_kubelets(nodes, 'reason=~"$check"'))
    elsewhere = troubles.findings(exporter("cluster_finding", chosen))
    return listing(
        "Findings",
        "`kube-headroom check` gives each one's figures and its fix. Those on objects show whichever pools are chosen.",
        rows(troubles.explained(f"{on_nodes} and on (node) {_CHOSEN} or {elsewhere}")),
        troubles.SEVERITY,
        troubles.CHECK,
        NODE,
        troubles.MEANING,
        Label("Object", "object", width=230),
        empty=NONE,
        sort=troubles.BY_SEVERITY,
        height=8,
    )


def _drifted_nodes() -> Panel:
    first_basis = " or on (node) ".join(nodes("reserve_drift", f'basis="{basis}"') + " != 0" for basis in BASES)
    drifted = f"group by (node, basis) ({first_basis})"
    return listing(
        "Drifted nodes",
        f"{DRIFT} Each node is compared with the first that it differs from of {', '.join(BASES.values())}.",
        rows(with_pool(drifted, _CHOSEN)),
        NODE,
        POOL,
        BASIS,
        *comparison(nodes, " != 0", f" and on (node) {_CHOSEN}"),
        empty=NONE,
        sort="Memory drift",
        height=7,
    )


def _by_pool(series: str, *labels: str) -> str:
    return named_pool(summed(series, "pool", *labels))


def _pools() -> Panel:
    compared = f"group by (node) ({nodes('reserve_drift', MEMORY)})"
    return listing(
        "Pools",
        "A node is compared if its platform's formula, its kubelet's settings or enough peers are known.",
        POOL,
        Value("Nodes", whole(f"count by (pool) ({pools(of=_CHOSEN)})"), width=70),
        Value("Compared", whole(f"count by (pool) {with_pool(compared, _CHOSEN)}"), blank="0", width=95),
        Value(
            "Drifted",
            whole(_by_pool(in_chosen_pools(exporter, "pool_drifted_nodes"))),
            levels=(*PLAIN, ("orange", 1)),
            width=80,
        ),
        sort="-Drifted",
        width=7,
        height=8,
    )


def _drift_history() -> Panel:
    drifted = _by_pool(highest(exporter("pool_drifted_nodes")))
    chosen = named_pool(in_chosen_pools(exporter, "pool_drifted_nodes"))
    return (
        graph(
            "Drifted nodes over time",
            "In the chosen pools together. A step or a slope is a new image or a new setting.",
            COUNT,
            Series("drifted nodes", whole(f"sum({drifted} and on (pool) {chosen})"), "orange", filled=True),
            width=6,
        )
        .decimals(0)
        .axis_soft_max(2)
    )


def _held_back(name: str, resource: str, unit: str, width: int) -> Panel:
    """A new image replaces every node, so the lines follow kinds of machine and not nodes."""
    held, count = (
        _by_pool(series, "instance_type") for series in (exporter("pool_held_back", resource), exporter("pool_nodes"))
    )
    now = in_chosen_pools(replace(exporter, modifier=" @ end()"), "pool_nodes")
    legend = common.VizLegendOptions().show_legend(True).display_mode(LegendDisplayMode.TABLE).calcs(["lastNotNull"])
    legend.placement(LegendPlacement.RIGHT)
    return graph(
        f"{name} that a node holds back",
        f"Capacity minus allocatable, as the mean of a pool's instance type, for the {LINES} with the most nodes now. "
        f"Choose pools to see others. {NO_POOL} stands for nodes without a pool.",
        unit,
        Series(
            "{{pool}} {{instance_type}}", whole(f"{held} / {count} and topk({LINES}, {_by_pool(now, 'instance_type')})")
        ),
        width=width,
    ).legend(legend)


def _not_expected() -> Panel:
    missing = with_pool(f"group by (node, resource, reason) ({nodes('expected_missing_info')})", _CHOSEN)
    return listing(
        "Why there is no expected value",
        "These nodes can still be compared with their own settings and with their peers.",
        POOL,
        Value("Nodes", whole(f"count by (pool, resource, reason) {missing}"), width=90),
        *MISSING_REASON,
        empty=NONE,
        sort="-Nodes",
    )
