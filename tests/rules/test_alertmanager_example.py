"""The example's routes and template through amtool, and its inhibition in a real Alertmanager."""

import re

import pytest
import yaml

from support.alertmanager import FOLDER, notification, outcome
from support.rule_files import ALERTS, run

pytestmark = pytest.mark.programs

CONFIG = FOLDER / "alertmanager.yaml"


def labels(short_name, **more):
    name = f"KubeHeadroom{short_name}"
    return {"alertname": name, "severity": ALERTS[name]["labels"]["severity"], **more}


def test_configuration_is_valid():
    assert "1 templates" in run("amtool", "check-config", CONFIG)


def test_inhibit_rules_name_real_alerts():
    for pattern in re.findall(r'alertname =~? "(.*?)"', CONFIG.read_text()):
        prefix, _, choices = pattern.removesuffix(")").partition("(")
        for choice in choices.split("|"):
            assert any(re.fullmatch(prefix + choice, name) for name in ALERTS), pattern


@pytest.mark.parametrize(
    ("name", "more", "receivers"),
    [
        ("EvictionImminent", {}, "pager,chat"),
        ("EvictionImminent", {"workload": "a/Job/b"}, "pager,chat"),
        ("NodeOOMKill", {"workload": "a/Job/b"}, "pager,nobody"),
        ("PodsEvicted", {"workload": "a/Job/b"}, "chat-once"),
        ("MemoryPressureHigh", {}, "chat"),
        ("WorkloadOOMKilled", {"workload": "a/Job/b"}, "chat"),
        ("ReserveDrift", {}, "chat"),
        ("NoSpareNode", {}, "nobody"),
    ],
)
def test_each_alert_reaches_its_receivers(name, more, receivers):
    pairs = [f"{label}={value}" for label, value in labels(name, **more).items()]
    assert run("amtool", "config", "routes", "test", f"--config.file={CONFIG}", *pairs).strip() == receivers


def test_a_notification_leads_with_its_newest_alert_and_gives_no_text_of_resolved_ones(tmp_path):
    assert notification(["a", "b"], ["c", "d"], tmp_path) == [
        "[east] It fills b (2 nodes)",
        "Look at b.",
        "- It fills a",
        "Resolved: c, d",
        "Runbook: full.md",
    ]
    assert notification(["a"], [], tmp_path) == ["[east] It fills a", "Look at a.", "Runbook: full.md"]
    assert notification([], ["a"], tmp_path) == ["Resolved: [east] Full for shop/Job/cart", "Resolved: a"]


def test_a_page_does_not_read_like_the_ticket_before_it(tmp_path):
    titles = [notification(["a"], [], tmp_path, severity=each)[0] for each in ("warning", "critical")]
    assert titles == ["[east] It fills a", "[east] Page: It fills a"]


def test_a_notification_stays_short_for_500_nodes(tmp_path):
    lines = notification([f"n{index}" for index in range(500)], [], tmp_path)
    assert lines[10:] == ["- It fills n8", "These are 9 of 499 others.", "Runbook: full.md"]


def test_a_notification_leaves_out_the_kills_that_an_earlier_one_told(tmp_path):
    lines = notification(["told", "new", "newest"], ["old"], tmp_path, incident="1")
    assert lines == [
        "[east] It fills newest (3 recent kills)",
        "Look at newest.",
        "- It fills new",
        "Runbook: full.md",
    ]


def test_an_alert_mutes_only_its_own_cause_node_or_pool(tmp_path):
    cart = {"cluster": "east", "resource": "memory", "workload": "shop/Job/cart"}
    heard = [
        labels("EvictionImminent", **cart, node="a"),
        labels("PodsEvicted", **cart, node="a"),
        labels("MemoryPressureHigh", **cart | {"workload": "shop/Job/other"}, node="a"),
        labels("MemoryPressureHigh", **cart | {"cluster": "west"}, node="a"),
        labels("MemoryPressureHigh", cluster="east", resource="memory", node="b"),
        labels("DiskHeadroomLow", cluster="east", resource="disk", node="a"),
        labels("MemoryPressureHigh", **cart | {"workload": "shop/Job/late"}, node="d"),
        labels("PidHeadroomLow", resource="pids", node="d", system_part="processes"),
        labels("ImageGCIneffective", cluster="east", node="c"),
        labels("NodeOOMKill", **cart, node="killed"),
        labels("EvictionImminent", **cart | {"workload": "shop/Job/third"}, node="killed"),
        labels("ReserveDrift", cluster="east", pool="web"),
        labels("ReserveChanged", cluster="east", pool="db"),
        labels("ExporterRestarting", cluster="east"),
        labels("ExporterNotReady", cluster="west"),
    ]
    muted = [
        labels("MemoryPressureHigh", cluster="east", resource="memory", node="d"),
        labels("PidHeadroomLow", resource="pids", node="d"),
        labels("MemoryPressureHigh", **cart, node="e"),
        labels("MemoryPressureHigh", cluster="east", resource="memory", node="a"),
        labels("EvictionImminent", **cart, node="killed"),
        labels("ImageGCIneffective", cluster="east", node="a"),
        labels("ReserveChanged", cluster="east", pool="web"),
        labels("ExporterNotReady", cluster="east"),
    ]
    receivers = outcome(yaml.safe_load(CONFIG.read_text()), heard + muted, len(muted), tmp_path)
    assert [each for each, names in zip(heard + muted, receivers, strict=True) if names] == heard
