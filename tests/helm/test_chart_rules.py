"""The PrometheusRule is the plain rule files, with the changes that values ask for."""

import pytest
import yaml

from support.chart import Refused, only, render
from support.rule_files import ALERTS, GROUPS, THRESHOLD, promtool_test

pytestmark = pytest.mark.programs

HIGH = "KubeHeadroomMemoryPressureHigh"


def groups(**config):
    return only(render({"prometheusRule": {"enabled": True, **config}}), "PrometheusRule")["spec"]["groups"]


def alerts(**config):
    return {rule["alert"]: rule for group in groups(**config) for rule in group["rules"] if "alert" in rule}


def test_default_is_the_plain_files():
    assert groups() == GROUPS


def test_one_alert_changes_and_the_rest_do_not():
    change = {"for": "0s", "severity": "critical", "labels": {"team": "nodes"}, "annotations": {"chat": "#nodes"}}
    annotations = ALERTS[HIGH]["annotations"] | {"chat": "#nodes"}
    changed = {"for": "0s", "labels": {"severity": "critical", "team": "nodes"}, "annotations": annotations}
    assert alerts(alerts={HIGH: change}) == ALERTS | {HIGH: ALERTS[HIGH] | changed}


# --set gives a fraction as text.
@pytest.mark.parametrize(("threshold", "written"), [(0.5, "0.5"), ("0.5", "0.5"), (0, "0"), (2**30, "1.073741824e+09")])
def test_every_threshold_can_be_changed(threshold, written):
    tunable = [name for name, alert in ALERTS.items() if THRESHOLD.search(alert["expr"])]
    changed = alerts(alerts={name: {"threshold": threshold} for name in tunable})
    for name in tunable:
        assert changed[name]["expr"] == THRESHOLD.sub(f"{written} # threshold", ALERTS[name]["expr"])


def test_a_changed_alert_fires_as_changed(tmp_path):
    rules = tmp_path / "rules.yaml"
    rules.write_text(yaml.safe_dump({"groups": groups(alerts={HIGH: {"threshold": 0.5, "for": "1m"}})}))
    names = ("headroom_node_info", "headroom_node_working_set_pressure_ratio")
    firing = f'count(ALERTS{{alertname="{HIGH}", alertstate="firing"}})'
    case = {
        "interval": "1m",
        "input_series": [{"series": f'{name}{{node="a"}}', "values": "0.6x3"} for name in names],
        "promql_expr_test": [{"expr": firing, "eval_time": "2m", "exp_samples": [{"labels": "{}", "value": 1}]}],
    }
    promtool_test({"rule_files": [str(rules)], "tests": [case]}, tmp_path)


def test_switching_alerts_off_keeps_recording_rules_and_leaves_no_empty_group():
    assert set(alerts(alerts={HIGH: {"enabled": False}})) == set(ALERTS) - {HIGH}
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


def test_own_rules_are_added_untouched():
    rule = {"alert": "Mine", "expr": "up == 0", "annotations": {"summary": "{{ $labels.job }}"}}
    assert groups(rules=[rule])[-1]["rules"] == [rule]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"MemoryPressureHigh": {"enabled": False}}, f"no such alert. There are: .*{HIGH}"),
        ({"KubeHeadroomReserveDrift": {"threshold": 1}}, "has no threshold"),
        ({HIGH: {"threshold": "90%"}}, "threshold"),
        ({HIGH: {"for": "soon"}}, f"{HIGH}.for"),
        ({HIGH: {"enable": False}}, "enable"),
    ],
)
def test_bad_changes_are_refused_by_name(changes, message):
    with pytest.raises(Refused, match=message):
        groups(alerts=changes)
