"""The chart's alerts in a real Alertmanager that is set up as kube-prometheus-stack sets it up."""

import pytest

from support.alertmanager import outcome
from support.chart import only, render

pytestmark = pytest.mark.programs


def mutes(source, target, *equal):
    return {"source_matchers": [source], "target_matchers": [target], "equal": list(equal)}


# `alertmanager.config` in the stack's values. The first route is the one that the operator makes of an
# AlertmanagerConfig in the namespace `monitoring`.
STACK = {
    "inhibit_rules": [
        mutes("severity = critical", "severity =~ warning|info", "namespace", "alertname"),
        mutes("severity = warning", "severity = info", "namespace", "alertname"),
        mutes("alertname = InfoInhibitor", "severity = info", "namespace"),
        {"target_matchers": ["alertname = InfoInhibitor"]},
    ],
    "route": {
        "group_by": ["namespace"],
        "receiver": "null",
        "routes": [
            {"receiver": "team", "matchers": ['namespace = "monitoring"'], "continue": True},
            {"receiver": "null", "matchers": ['alertname = "Watchdog"']},
        ],
    },
    "receivers": [{"name": "null"}, {"name": "team"}],
}


def test_every_page_and_ticket_reaches_an_alertmanagerconfig_and_none_mutes_another(tmp_path):
    groups = only(render({"prometheusRule": {"enabled": True}}), "PrometheusRule")["spec"]["groups"]
    rules = {rule["alert"]: rule["labels"] for group in groups for rule in group["rules"] if "alert" in rule}
    # It goes to the team that owns the workload.
    assert rules.pop("KubeHeadroomOwnerDeletionStuck")["namespace"] == "{{ $labels.namespace }}"
    # A severity that varied would let one node's page mute another node's ticket.
    assert {labels["severity"] for labels in rules.values()} == {"critical", "warning", "info"}
    ours = [{"alertname": name, "node": node, **labels} for name, labels in rules.items() for node in ("a", "b")]
    inhibitor = {"alertname": "InfoInhibitor", "namespace": "monitoring", "severity": "none"}
    no_namespace = {"alertname": "Other", "severity": "critical"}
    info = sum(labels["severity"] == "info" for labels in ours)

    *receivers, _, unmatched = outcome(STACK, [*ours, inhibitor, no_namespace], info + 1, tmp_path)

    assert receivers == [set() if labels["severity"] == "info" else {"team"} for labels in ours]
    assert unmatched == {"null"}
