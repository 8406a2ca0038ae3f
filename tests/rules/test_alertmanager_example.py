"""The example's routes and template through amtool, and its inhibition in a real Alertmanager."""

import json
import re

import pytest
import yaml

from support.alertmanager import outcome
from support.rule_files import ALERTS, REPOSITORY, run

pytestmark = pytest.mark.programs

FOLDER = REPOSITORY / "rules/alertmanager"
CONFIG = FOLDER / "alertmanager.yaml"


def labels(short_name, **more):
    name = f"KubeHeadroom{short_name}"
    return {"alertname": name, **ALERTS[name]["labels"], **more}


def test_configuration_is_valid():
    assert "1 templates" in run("amtool", "check-config", CONFIG)


def test_inhibit_rules_name_real_alerts():
    for pattern in re.findall(r'alertname =~? "(.*?)"', CONFIG.read_text()):
        prefix, _, choices = pattern.removesuffix(")").partition("(")
        for choice in choices.split("|"):
            assert any(re.fullmatch(prefix + choice, name) for name in ALERTS), pattern


@pytest.mark.parametrize(
    ("name", "receiver"), [("EvictionImminent", "pager"), ("ReserveDrift", "chat"), ("NoSpareNode", "nobody")]
)
def test_severity_picks_the_receiver(name, receiver):
    pairs = [f"{label}={value}" for label, value in labels(name).items()]
    assert run("amtool", "config", "routes", "test", f"--config.file={CONFIG}", *pairs).strip() == receiver


def notification(tmp_path, firing, resolved):
    alerts = [
        {"status": status, "labels": {"node": node}, "annotations": {"description": f"{node} is full."}}
        for status, nodes in (("firing", firing), ("resolved", resolved))
        for node in nodes
    ]
    data = tmp_path / "data.json"
    common = {
        "commonLabels": {"severity": "warning", "cluster": "east"},
        "commonAnnotations": {"summary": "A node is full.", "runbook_url": "full.md"},
    }
    data.write_text(json.dumps({"alerts": alerts, **common}))
    text = '{{ template "kube_headroom.title" . }}\n{{ template "kube_headroom.text" . }}'
    options = [f"--template.glob={FOLDER}/*.tmpl", f"--template.data={data}", f"--template.text={text}"]
    return run("amtool", "template", "render", *options).splitlines()


def test_notification_lists_what_fires_and_what_resolved(tmp_path):
    assert notification(tmp_path, ["a", "b"], ["c", "d"]) == [
        "[WARNING] east: A node is full. (2 alerts)",
        "- a is full.",
        "- b is full.",
        "Resolved: c, d",
        "Runbook: full.md",
    ]
    assert notification(tmp_path, [], ["a"]) == ["[RESOLVED] east: A node is full.", "Resolved: a", "Runbook: full.md"]


def test_notification_stays_short_for_500_nodes(tmp_path):
    lines = notification(tmp_path, [f"node-{index}" for index in range(500)], [])
    assert lines[10:] == ["- node-9 is full.", "These are 10 of 500.", "Runbook: full.md"]


def test_an_alert_mutes_only_its_own_node_or_pool(tmp_path):
    heard = [
        labels("EvictionImminent", cluster="east", node="a"),
        labels("MemoryPressureHigh", cluster="east", node="b"),
        labels("MemoryPressureHigh", cluster="west", node="a"),
        labels("DiskHeadroomLow", cluster="east", node="b"),
        labels("ImageGCIneffective", cluster="east", node="c"),
        labels("NodeOOMKill", cluster="east", node="killed"),
        labels("EvictionImminent", cluster="east", node="killed", resource="disk"),
        labels("ReserveDrift", cluster="east", pool="web"),
        labels("ReserveChanged", cluster="east", pool="db"),
        labels("ExporterRestarting", cluster="east"),
        labels("ExporterNotReady", cluster="west"),
    ]
    muted = [
        labels("MemoryPressureHigh", cluster="east", node="a"),
        labels("PodsEvicted", cluster="east", node="b"),
        labels("EvictionImminent", cluster="east", node="killed", resource="memory"),
        labels("ImageGCIneffective", cluster="east", node="b"),
        labels("ReserveChanged", cluster="east", pool="web"),
        labels("ExporterNotReady", cluster="east"),
    ]
    receivers = outcome(yaml.safe_load(CONFIG.read_text()), heard + muted, len(muted), tmp_path)
    assert [each for each, names in zip(heard + muted, receivers, strict=True) if names] == heard
