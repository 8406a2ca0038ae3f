"""Findings and alerts, and whether the exporter is there to report them."""

from inspect import getdoc

from grafana_foundation_sdk.builders import common

from grafana.panels import COUNT, Panel, Series, figures, setting, wording
from grafana.promql import ALL_SHARDS, Scope, copy_label, exporter, tag
from grafana.tables import Label, Value, cells, listing
from kube_headroom.checks.registry import CHECKS
from kube_headroom.facts.kubelet_status import FIXES

_MEANINGS = {name: getdoc(check) or "" for name, check in CHECKS.items()}
_SEVERITY_COLOURS = {"critical": "red", "warning": "orange", "unreadable": "text", "info": "blue"}
_SEVERITY_WORDS = {severity: severity for severity in _SEVERITY_COLOURS} | {"unreadable": "kubelet not read"}

# From Z to A, the severities of findings are in the order of their weight.
BY_SEVERITY = "-Severity"
SEVERITY = Label(
    "Severity",
    "severity",
    width=125,
    style=[setting("mappings", wording(_SEVERITY_WORDS, _SEVERITY_COLOURS)), cells("color-text")],
)
CHECK = Label("Finding", "check", opens="drift", width=200)
MEANING = Label("What it means", "meaning", words=_MEANINGS | FIXES, style=[setting("custom.inspect", True)])


def exporter_health() -> Panel:
    words = {"2": "all nodes", "1": "nodes missing", "0": "not found"}
    panel = figures(
        "Exporter",
        "Nodes are missing while the exporter or one of its shards is away, is starting or cannot watch nodes. "
        "Counts are then too low, and totals are unknown.",
        COUNT,
        Series("", f"2 * {ALL_SHARDS} or group({exporter('build_info')}) or vector(0)"),
        width=4,
    )
    panel.text(common.VizTextDisplayOptions().title_size(14).value_size(18))
    return panel.mappings(wording(words, {"1": "dark-red", "0": "dark-red"}))


def unread_kubelets(scope: Scope, *matchers: str) -> str:
    """Where no replica can read a kubelet, in the shape of a finding whose check is the reason."""
    errors = f"{scope('kubelet_error_info', *matchers)} unless on (node, kubelet_endpoint) {scope('kubelet_up')} == 1"
    return tag(copy_label(errors, "reason", "check"), "severity", "unreadable")


def findings(*series: str) -> str:
    return f"group by (node, object, severity, check) ({' or '.join(series)})"


def explained(found: str) -> str:
    return copy_label(found, "check", "meaning")


def alerts(scope: Scope, *columns: Label, width: int, height: int, only: str = "") -> Panel:
    def firing(*matchers: str) -> str:
        return Scope(scope.matchers, prefix="")(
            "ALERTS", 'alertname=~"KubeHeadroom.+"', 'alertstate="firing"', *matchers
        )

    weighed = " or ".join((firing('severity="critical"') + " * 3", firing('severity="warning"') + " * 2", firing()))
    silent = tag('0 * group(cluster:headroom_rules:loaded{cluster="$cluster"})', "alert", "None is firing.")
    short = f'label_replace({weighed}, "alert", "$1", "alertname", "KubeHeadroom(.+)")'
    severities = {"3": "critical", "2": "warning", "1": "info"}
    words = wording(severities | {"0": "-"}, {weight: _SEVERITY_COLOURS[name] for weight, name in severities.items()})
    return listing(
        "Firing alerts",
        "Their full names start with KubeHeadroom. Silences in Alertmanager do not show here.",
        Label("Alert", "alert", width=195),
        Value(
            "Severity",
            f"max by (alert, node) ({short}{only}) or on () {silent}",
            width=85,
            style=[setting("mappings", words), cells("color-text")],
        ),
        *columns,
        empty="Unknown: kube-headroom's rules are not loaded.",
        sort="-Severity",
        width=width,
        height=height,
    )
