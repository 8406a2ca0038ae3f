"""Panels and columns that more than one dashboard shows."""

from collections.abc import Callable

from grafana.panels import BYTES, CORES, RED_BELOW_ZERO, Levels, Panel, Series, bars
from grafana.promql import CPU, MEMORY, STORAGE, Scope, best_source, copy_label, tag
from grafana.tables import Label, Value, listing, rows
from kube_headroom.model.expectation import MISSING
from kube_headroom.model.kubelet_status import FIXES

RESOURCES = (("Memory", MEMORY, BYTES), ("CPU", CPU, CORES), ("Storage", STORAGE, BYTES))
DRIFT: Levels = (*RED_BELOW_ZERO, ("orange", 0.0005))  # CPU drift starts at 0.002
BASES = (
    "The basis is the platform's formula or your policy (profile), the kubelet's own settings (config), or most of "
    "the node's peers (pool). Drift is expected minus actual allocatable. Negative means that too little is held back."
)
BASIS = Label("Basis", "basis", width=90)
FINDING = (Label("Severity", "severity", width=110), Label("Check", "check"))
TUNED_PROFILES = (Label("Expected", "expected"), Label("Applied", "applied"))
MISSING_REASON = (Label("Resource", "resource", width=160), Label("Why", "reason", words=MISSING))


def budget(scope: Scope, total: Callable[[str], str] = str) -> list[Panel]:
    """Capacity, itemised. `total` may put a condition on each sum."""
    panels: list[Panel] = []
    for name, resource, unit in RESOURCES:
        known = best_source(scope, "reserved", resource, 'source!=""', by="node, component")
        unknown = tag(f"max by (node, component) ({scope('reserved', resource)})", "source", "unknown")
        parts = f"{known} or on (node) {unknown}"
        capacity, allocatable = (
            f"sum(max by (node) ({scope(each, resource)}))" for each in ("capacity", "allocatable")
        )
        panels.append(
            bars(
                f"{name}: from capacity to allocatable",
                "Capacity is allocatable plus the parts below it: the kube and system reserves, the hard eviction "
                "threshold, hugepages, and what no setting explains. The brackets say where the settings come from.",
                unit,
                Series("capacity", total(capacity)),
                Series("allocatable", total(allocatable)),
                Series("{{component}} ({{source}})", total(f"sum by (component, source) ({parts})")),
            )
        )
    return panels


def comparison(scope: Scope, keys: Callable[[str], str]) -> list[Value]:
    """Expected, actual and drift of each resource. `keys` turns series by node and basis into the table's rows."""
    columns = []
    for name, resource, unit in RESOURCES:
        expected = f"max by (node, basis) ({scope('allocatable_expected', resource)})"
        actual = f"0 * {expected} + on (node) group_left () max by (node) ({scope('allocatable', resource)})"
        columns += [
            Value(f"{name} expected", keys(expected), unit, width=145),
            Value(f"{name} actual", keys(actual), unit),
            Value(f"{name} drift", keys(drift_of(scope, resource)), unit, levels=DRIFT),
        ]
    return [*columns, Value("Pods drift", keys(drift_of(scope, 'resource="pods"')), blank="-", levels=DRIFT)]


def drift_of(scope: Scope, resource: str) -> str:
    return f"max by (node, basis) ({scope('reserve_drift', resource)})"


def kubelet_problems(title: str, errors: str, *columns: Label | Value, height: int) -> Panel:
    return listing(
        title,
        "Without summary there are no figures of use, disks or eviction. Without configz, settings are assumed from "
        "the profile. In the Helm chart, --kubelet-access is kubelet.access and --kubelet-ca is kubelet.ca.",
        rows(copy_label(errors, "reason", "fix")),
        Label("Endpoint", "kubelet_endpoint", width=110),
        Label("Reason", "reason", width=140),
        *columns,
        Label("Fix", "fix", words=FIXES),
        empty="No failed read is reported.",
        height=height,
    )
