"""The PrometheusRule is the plain rule files, with the changes that values ask for."""

import copy
import re

import pytest
import yaml

from support import rule_files
from support.chart import Refused, container_of, only, removed_alerts, render
from support.released import COMMITS, Released
from support.rule_files import REPOSITORY, THRESHOLD, promtool_test

pytestmark = pytest.mark.programs

TUNABLE = "KubeHeadroomDataStale"
GROUPS = copy.deepcopy(rule_files.GROUPS)
ALERTS = {rule["alert"]: rule for group in GROUPS for rule in group["rules"] if "alert" in rule}
for alert in ALERTS.values():
    alert["labels"].setdefault("namespace", "monitoring")


def groups(**config):
    return only(render({"prometheusRule": {"enabled": True, **config}}), "PrometheusRule")["spec"]["groups"]


def alerts(**config):
    return {rule["alert"]: rule for group in groups(**config) for rule in group["rules"] if "alert" in rule}


def test_default_is_the_plain_files_with_a_namespace():
    assert groups() == GROUPS


def test_one_alert_changes_and_the_rest_do_not():
    change = {"for": "0s", "severity": "critical", "labels": {"team": "nodes"}, "annotations": {"chat": "#nodes"}}
    annotations = ALERTS[TUNABLE]["annotations"] | {"chat": "#nodes"}
    labels = {"severity": "critical", "team": "nodes", "namespace": "monitoring"}
    changed = {"for": "0s", "labels": labels, "annotations": annotations}
    assert alerts(alerts={TUNABLE: change}) == ALERTS | {TUNABLE: ALERTS[TUNABLE] | changed}


# --set gives a fraction as text.
@pytest.mark.parametrize(("threshold", "written"), [(0.5, "0.5"), ("0.5", "0.5"), (0, "0"), (2**30, "1.073741824e+09")])
def test_every_threshold_can_be_changed(threshold, written):
    tunable = [name for name, alert in ALERTS.items() if THRESHOLD.search(alert["expr"])]
    changed = alerts(alerts={name: {"threshold": threshold} for name in tunable})
    for name in tunable:
        expected = THRESHOLD.sub(f"{written} # threshold", ALERTS[name]["expr"])
        assert changed[name]["expr"] == expected.replace("300 # as in", f"{written} # as in")


def test_every_oom_kill_pages_if_no_shortage_does():
    changed = alerts(alerts={"KubeHeadroomEvictionImminent": {"enabled": False}})
    assert "<= -1 # as in KubeHeadroomEvictionImminent" in changed["KubeHeadroomNodeOOMKill"]["expr"]


@pytest.mark.parametrize(
    ("value", "of_node", "of_cluster"),
    [
        ("statusPageUrl", "/node?name=NODE", "/"),
        (
            "grafanaUrl",
            "/d/kube-headroom-node?var-node=NODE&var-cluster=CLUSTER",
            "/d/kube-headroom-cluster?var-cluster=CLUSTER",
        ),
    ],
)
def test_an_alert_links_to_its_node_or_else_to_the_cluster(value, of_node, of_cluster):
    def link(name):
        text = alerts(**{value: "https://ops.example/sub/"})[name]["annotations"]["dashboard_url"]
        return re.sub(r"{{ urlquery \$labels.(\w+) }}", lambda found: found[1].upper(), text)

    assert link("KubeHeadroomEvictionImminent") == f"https://ops.example/sub{of_node}"
    assert link(TUNABLE) == f"https://ops.example/sub{of_cluster}"


def test_the_team_label_reaches_the_exporter():
    assert "--team-label=example.com/team" in container_of(render({"teamLabel": "example.com/team"}))["args"]


def test_a_changed_alert_fires_as_changed(tmp_path):
    rules = tmp_path / "rules.yaml"
    rules.write_text(yaml.safe_dump({"groups": groups(alerts={TUNABLE: {"threshold": 0.5, "for": "1m"}})}))
    firing = f'count(ALERTS{{alertname="{TUNABLE}", alertstate="firing", namespace="monitoring"}})'
    case = {
        "interval": "1m",
        "input_series": [{"series": 'headroom_data_age_seconds{resource="pods"}', "values": "0.6x3"}],
        "promql_expr_test": [{"expr": firing, "eval_time": "2m", "exp_samples": [{"labels": "{}", "value": 1}]}],
    }
    promtool_test({"rule_files": [str(rules)], "tests": [case]}, tmp_path)


def test_switching_alerts_off_keeps_recording_rules_and_leaves_no_empty_group():
    assert set(alerts(alerts={TUNABLE: {"enabled": False}})) == set(ALERTS) - {TUNABLE}
    left = groups(alerts={name: {"enabled": False} for name in ALERTS})
    assert all(group["rules"] for group in left)
    assert [rule for group in left for rule in group["rules"]] == [
        rule for group in GROUPS for rule in group["rules"] if "record" in rule
    ]


def test_runbook_base_and_labels_reach_every_alert():
    changed = alerts(runbookBase="https://wiki.example/books/", alertLabels={"team": "nodes"})
    for name, alert in ALERTS.items():
        assert changed[name]["annotations"]["runbook_url"] == f"https://wiki.example/books/{name}.md"
        assert changed[name]["labels"] == alert["labels"] | {"team": "nodes"}


@pytest.mark.parametrize("config", [{"namespace": "ops"}, {"alertLabels": {"namespace": "ops"}}])
def test_the_namespace_label_follows_the_rule_or_is_chosen(config):
    assert alerts(**config)[TUNABLE]["labels"]["namespace"] == "ops"


def test_each_released_alert_is_still_there_or_refused_with_its_upgrade_step(tmp_path):
    steps = removed_alerts()
    assert set(steps) == {name for each in COMMITS for name in Released(tmp_path, each).alerts} - set(ALERTS)
    for name, step in steps.items():
        assert set(re.findall(r"KubeHeadroom\w+", step)) <= set(ALERTS)
        assert name.removeprefix("KubeHeadroom") in (REPOSITORY / "CHANGELOG.md").read_text()
        with pytest.raises(Refused, match=re.escape(f"{name}: this alert was removed. {step}")):
            groups(alerts={name: {"enabled": False}})


def test_own_rules_are_added_untouched():
    rule = {"alert": "Mine", "expr": "up == 0", "annotations": {"summary": "{{ $labels.job }}"}}
    assert groups(rules=[rule])[-1]["rules"] == [rule]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"DataStale": {"enabled": False}}, f"no such alert. There are: .*{TUNABLE}"),
        ({"KubeHeadroomReserveDrift": {"threshold": 1}}, "has no threshold"),
        ({TUNABLE: {"threshold": "90%"}}, "threshold"),
        ({TUNABLE: {"for": "soon"}}, f"{TUNABLE}.for"),
        ({TUNABLE: {"enable": False}}, "enable"),
    ],
)
def test_bad_changes_are_refused_by_name(changes, message):
    with pytest.raises(Refused, match=message):
        groups(alerts=changes)
