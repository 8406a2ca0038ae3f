"""What nodes hold back, and how that compares with what they should."""

from collections.abc import Callable

from grafana.panels import BYTES, CORES, COUNT, RED_BELOW_ZERO, Levels, Panel
from grafana.promql import CPU, MEMORY, STORAGE, Scope, best_source, tag
from grafana.tables import Label, Value, listing
from kube_headroom.assessment.reserve.expectation import MISSING
from kube_headroom.wording.figures import BASES, COMPONENTS

RESOURCES = (("Memory", MEMORY, BYTES), ("CPU", CPU, CORES), ("Disk", STORAGE, BYTES))
DRIFT = "Drift is expected minus actual allocatable. If it is negative, the node holds back too little."
BASIS = Label("Compared with", "basis", words=BASES, width=170)
MISSING_REASON = (Label("Resource", "resource", width=160), Label("Why", "reason", words=MISSING))

_DRIFT_LEVELS: Levels = (*RED_BELOW_ZERO, ("orange", 0.0005))  # CPU drift starts at 0.002


def budget(scope: Scope, total: Callable[[str], str] = str) -> Panel:
    """`total` may put a condition on each sum."""
    columns = []
    for name, resource, unit in RESOURCES:
        known = best_source(scope, "reserved", resource, 'source!=""', by="node, component")
        parts = f"{known} or on (node) max by (node, component) ({scope('reserved', resource)})"
        ends = (
            tag(f"sum(max by (node) ({scope(each, resource)}))", "component", each)
            for each in ("capacity", "allocatable")
        )
        lines = " or ".join((*ends, f"sum by (component, source) ({parts})"))
        remarked = f'label_join({lines}, "part", " ", "component", "source")'
        columns.append(Value(name, total(f"sum by (part) ({remarked})"), unit, blank="-"))
    words = {
        f"{part} {remark}": f"{word} {remark}" for part, word in COMPONENTS.items() for remark in ("", "(assumed)")
    }
    return listing(
        "From capacity to allocatable",
        "Capacity is allocatable plus the rows below it. A part is assumed from the platform where the kubelet's "
        "settings cannot be read.",
        Label("Part", "part", words=words, width=260),
        *columns,
        sort="-Memory",
    )


def comparison(scope: Scope, only: str = "", among: str = "") -> list[Value]:
    """A row for each node and basis. `only` is a test of the drift, and `among` is PromQL that picks the nodes."""

    def column(series: str) -> str:
        return f"max by (node, basis) ({series}){among}"

    def drift(resource: str) -> str:
        return f"({scope('reserve_drift', resource)}{only})"

    expected = scope("allocatable_expected", MEMORY)
    allocatable = f"max by (node) ({scope('allocatable', MEMORY)})"
    actual = f"0 * max by (node, basis) {drift(MEMORY)} + on (node) group_left () {allocatable}"
    return [
        Value("Allocatable memory", actual + among, BYTES, blank="-", width=155),
        Value("Expected", column(f"{expected} and {drift(MEMORY)}"), BYTES, blank="-"),
        *(
            Value(f"{name} drift", column(drift(resource)), unit, blank="-", levels=_DRIFT_LEVELS)
            for name, resource, unit in (*RESOURCES, ("Pod limit", 'resource="pods"', COUNT))
        ),
    ]
