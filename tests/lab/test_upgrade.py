"""From the chart of 0.2.0 to this one. The old chart runs today's image, so its flags have to work too."""

import json

import pytest
import yaml

from lab.driver import definition, eventually
from support.chart import CHART
from support.program import PROGRAM
from support.released import Released
from support.rule_files import ALERTS

pytestmark = pytest.mark.lab

DEFINITIONS = [definition(kind, "monitoring.coreos.com", "Namespaced") for kind in ("ServiceMonitor", "PrometheusRule")]
NAMES = [f"crd/{each['metadata']['name']}" for each in DEFINITIONS]


@pytest.fixture
def operator_kinds(lab, release):
    release.uninstall()
    lab.apply(*DEFINITIONS)
    lab.kubectl("wait", "--for=condition=Established", "--timeout=5m", *NAMES)
    yield
    release.uninstall()  # Helm cannot change a release whose kinds are gone
    lab.kubectl("delete", *NAMES)


def test_an_upgrade_keeps_the_values_the_policy_and_the_snapshots(lab, node, release, operator_kinds, tmp_path):
    old = Released(tmp_path)
    lab.run(*old.program, "snapshot", tmp_path / "snapshot")
    policy = lab.run(*old.program, "adopt", tmp_path / "snapshot").stdout
    release.upgrade(policy, chart=old.chart, values=old.documented_values())
    release.helm("upgrade", CHART, "--reuse-values")

    series = release.exporter().until(lambda series: series.value("memory_working_set_bytes", node="node1"))
    assert series.labels("info", "profile", node="node1") <= {
        each["name"] for each in yaml.safe_load(policy)["profile"]
    }
    assert series.value("reserve_drift", node="node1", basis="profile", resource="memory") == 0
    groups = json.loads(release.kubectl("get", "prometheusrule/kube-headroom", "--output=json"))["spec"]["groups"]
    alerts = {rule["alert"]: rule for group in groups for rule in group["rules"] if "alert" in rule}
    assert set(alerts) == set(ALERTS) - {"KubeHeadroomNoSpareNode"}
    assert ">= 0.85" in alerts["KubeHeadroomMemoryPressureHigh"]["expr"]

    def history():
        return json.loads(release.kubectl("get", "configmap/kube-headroom-history-0", "--output=json"))

    eventually(lambda: "binaryData" in history(), history)
    release.helm("upgrade", CHART, "--reuse-values", "--set=replicas=0")
    assert "binaryData" in history()

    checked = lab.run(*PROGRAM, "check", "-o", "json", tmp_path / "snapshot", check=False)
    saved = {each["name"]: each for each in json.loads(checked.stdout)["nodes"]}["node1"]
    assert f"{saved['allocatable']['memory'] // 1024}Ki" == node.status()["allocatable"]["memory"]
    assert saved["use"]["workingSet"] > 0
    assert saved["drift"]["config"]["memory"] == 0
