"""The example's routes and template through amtool, and its inhibition in a real Alertmanager."""

import json
import re
import socket
import subprocess
import time
from contextlib import suppress
from urllib.request import ProxyHandler, Request, build_opener

import pytest
import yaml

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
    ("name", "receiver"), [("MemoryPressureCritical", "pager"), ("ReserveDrift", "chat"), ("NoSpareNode", "nobody")]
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


@pytest.fixture
def alerts_api(tmp_path):
    """Calls an Alertmanager that has the example's rules, and receivers that send nothing."""
    config = yaml.safe_load(CONFIG.read_text())
    config["receivers"] = [{"name": receiver["name"]} for receiver in config["receivers"]]
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"

    def call(body=None):
        request = Request(f"http://{address}/api/v2/alerts", body, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request, timeout=10) as reply:
            return reply.read()

    options = [f"--config.file={tmp_path}/config.yaml", f"--storage.path={tmp_path}", "--cluster.listen-address="]
    with subprocess.Popen(["prometheus-alertmanager", *options, f"--web.listen-address={address}"]) as process:
        try:
            for _ in range(300):
                with suppress(OSError):
                    call()
                    break
                time.sleep(0.1)
            yield call
        finally:
            process.terminate()


def test_an_alert_mutes_only_its_own_node_or_pool(alerts_api):
    heard = [
        labels("MemoryPressureCritical", cluster="east", node="a"),
        labels("MemoryPressureHigh", cluster="east", node="b"),
        labels("MemoryPressureHigh", cluster="west", node="a"),
        labels("DiskHeadroomLow", cluster="east", node="b"),
        labels("ImageGCIneffective", cluster="east", node="c"),
        labels("ReserveDrift", cluster="east", pool="web"),
        labels("ReserveChanged", cluster="east", pool="db"),
    ]
    muted = [
        labels("MemoryPressureHigh", cluster="east", node="a"),
        labels("MemoryEvictionPredicted", cluster="east", node="b"),
        labels("ImageGCIneffective", cluster="east", node="b"),
        labels("ReserveChanged", cluster="east", pool="web"),
    ]
    alerts_api(json.dumps([{"labels": each} for each in heard + muted]).encode())
    for _ in range(100):
        active = [alert["labels"] for alert in json.loads(alerts_api()) if not alert["status"]["inhibitedBy"]]
        if len(active) <= len(heard):
            break
        time.sleep(0.1)
    assert {frozenset(each.items()) for each in active} == {frozenset(each.items()) for each in heard}
