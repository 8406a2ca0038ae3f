"""The drift dashboard: expected beside actual allocatable, findings, and changes over time."""

from grafana_foundation_sdk.models.dashboard import Dashboard, VariableOption

from grafana.collectors import node_tuning
from grafana.layout import ALL_NODES, assemble, variable
from grafana.panels import COUNT, WARN_ABOVE_ZERO, Panel, Series, graph
from grafana.promql import (
    CPU,
    NO_POOL,
    REAL,
    REAL_NODES,
    Scope,
    exporter,
    nodes,
    nodes_now,
    per_pool,
    pools,
    rename,
    tag,
    whole,
    with_pool,
)
from grafana.shared import BASES, BASIS, FINDING, MISSING_REASON, RESOURCES, comparison
from grafana.tables import NODE, NONE, POOL, Label, Value, listing, rows

LINES = 12


def _chosen(scope: Scope) -> str:
    """The info series of the nodes in the chosen pools."""
    named, unnamed = (scope("info", REAL, pool) for pool in ('pool=~"$pool"', 'pool=""'))
    # Choosing the name that stands for no pool empties this label, and only then does it match those nodes.
    switch = rename(tag("vector(1)", "pool", NO_POOL), "pool", "$pool", "")
    return f"({named} or {unnamed} and on (pool) {switch})"


_CHOSEN = _chosen(nodes)
_DRIFTED = f"group by (node, basis) ({nodes('reserve_drift')} != 0)"
_COMPARED = f"group by (node, basis) ({nodes('reserve_drift')})"
_HOLDING = f"group by (node, severity, check) ({nodes('finding')})"
_FINDINGS = with_pool(_HOLDING, _CHOSEN)


def build() -> Dashboard:
    pool = variable("pool", f"query_result(group by (pool) ({pools()}))").regex('/pool="([^"]+)"/')
    pool.multi(True).include_all(True).all_value(".+").current(VariableOption(text="All", value="$__all"))
    return assemble(
        "drift",
        "What nodes should hold back beside what they do, the findings of the checks, and changes over time.",
        {
            "Expected and actual allocatable": _comparisons(),
            "Findings": _findings(),
            "Changes over time": [*_counts(), *_held_back()],
            "Node tuning (OpenShift)": node_tuning(_CHOSEN),
        },
        pool,
        pace=ALL_NODES,
    )


def _comparisons() -> list[Panel]:
    def by_pool(series: str) -> str:
        return whole(f"sum by (pool, basis) {with_pool(series, _CHOSEN)}")

    def by_node(series: str) -> str:
        return f"({series}) and on (node) {with_pool(_DRIFTED, _CHOSEN)}"

    missing = with_pool(f"group by (node, resource, reason) ({nodes('expected_missing_info')})", _CHOSEN)
    return [
        listing(
            "By pool",
            f"Sums over the nodes that have an expected value, in which opposite drifts cancel. {BASES}",
            POOL,
            BASIS,
            Value("Compared", by_pool(_COMPARED)),
            Value("Drifted", by_pool(f"{_DRIFTED} or 0 * {_COMPARED}"), levels=WARN_ABOVE_ZERO),
            *comparison(nodes, by_pool),
            sort="-Drifted",
        ),
        listing(
            "Drifted nodes",
            f"Each node with a drift, on all its bases. The node dashboard has these figures for any node. {BASES}",
            rows(with_pool(f"{_COMPARED} and on (node) {_DRIFTED}", _CHOSEN)),
            NODE,
            POOL,
            BASIS,
            *comparison(nodes, by_node),
            empty=NONE,
            sort="Memory drift",
        ),
        listing(
            "Nodes whose profile gives no expected value",
            "They can still be compared with their own settings and with their peers.",
            POOL,
            Value("Nodes", whole(f"count by (pool, resource, reason) {missing}"), width=90),
            *MISSING_REASON,
            empty=NONE,
            sort="-Nodes",
            height=6,
        ),
    ]


def _findings() -> list[Panel]:
    explained = "`kube-headroom check` gives each one's figures and its fix."
    return [
        listing(
            "Findings by pool",
            f"The number of nodes on which each check holds. {explained}",
            POOL,
            *FINDING,
            Value("Nodes", whole(f"count by (pool, severity, check) {_FINDINGS}")),
            empty=NONE,
            sort="-Severity",
            width=12,
        ),
        listing(
            "Findings by node",
            f"Each check that holds on a node. {explained}",
            rows(_FINDINGS),
            NODE,
            *FINDING,
            empty=NONE,
            sort="-Severity",
            width=12,
        ),
        listing(
            "Findings on other objects",
            f"Tuned objects and stuck owners, whichever pools are chosen. {explained}",
            rows(f"group by (object, severity, check) ({exporter('cluster_finding')})"),
            Label("Object", "object"),
            *FINDING,
            empty=NONE,
            sort="-Severity",
            height=5,
        ),
    ]


def _counts() -> list[Panel]:
    # Each basis has its line at 0 from the CPU alone, which spares reading every resource twice.
    compared = f"group by (basis) ({nodes('reserve_drift', CPU)} and on (node) {_CHOSEN})"
    drifted = f"count by (basis) ({_DRIFTED} and on (node) {_CHOSEN}) or 0 * {compared}"
    findings = f"count by (check, severity) ({_HOLDING} and on (node) {_CHOSEN})"
    return [
        graph(
            "Drift",
            "The number of nodes with a drift, on each basis.",
            COUNT,
            Series("{{basis}}", whole(drifted)),
        ).decimals(0),
        graph(
            "Findings",
            "The number of nodes on which each check holds.",
            COUNT,
            Series("{{check}} ({{severity}})", whole(findings)),
        )
        .decimals(0)
        .no_value(NONE),
    ]


def _held_back() -> list[Panel]:
    """A new image replaces every node, so the lines follow kinds of machine and not nodes."""
    kind = "pool, instance_type"
    largest = f"topk({LINES}, count by ({kind}) ({pools('instance_type', of=_chosen(nodes_now))}))"
    panels: list[Panel] = []
    for name, resource, unit in RESOURCES:
        mean = per_pool("avg", f"{nodes('capacity', resource)} - {nodes('allocatable', resource)}", REAL_NODES, kind)
        panels.append(
            graph(
                f"{name} that a node holds back",
                f"Capacity minus allocatable, as the mean of a pool's instance type, for the {LINES} with the most "
                "nodes now. Choose pools to see others. A step or a slope is a new image or a new setting.",
                unit,
                Series("{{pool}} {{instance_type}}", whole(f"{mean} and on ({kind}) {largest}")),
                width=8,
            )
        )
    return panels
