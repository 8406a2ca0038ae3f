"""Runs the cases in rules/tests as written, and again for each way in which the exporter can be deployed."""

import copy
import re
import zlib

import pytest
import yaml

from support.rule_files import ALERTS, CASE_FILES, RULE_FILES, minutes, promtool_test, run, with_labels

pytestmark = pytest.mark.programs


def served_by(pod, series, values, *, honour_labels=True):
    """A series as Prometheus stores it, with the target labels that the operator gives a ServiceMonitor's job."""
    target = {"namespace": "monitoring", "pod": pod, "container": "exporter", "service": "kube-headroom"}
    target["endpoint"] = "metrics"
    if not honour_labels:
        series = re.sub(rf"\b({'|'.join(target)})=", r"exported_\1=", series)
    return {"series": with_labels(series, job="kube-headroom", instance=pod, **target), "values": values}


def samples(notation):
    """Spells out promtool's `1+2x3` and `_x3`."""
    for term in notation.split():
        if repeat := re.fullmatch(r"_x(\d+)", term):
            yield from ["_"] * int(repeat[1])
        elif ramp := re.fullmatch(r"(-?[\d.]+)([+-][\d.]+)?x(\d+)", term):
            yield from (str(float(ramp[1]) + step * float(ramp[2] or 0)) for step in range(int(ramp[3]) + 1))
        else:
            yield term


def two_replicas(case):
    case["input_series"] = [served_by(pod, **each) for each in case["input_series"] for pod in ("one", "two")]
    return case


def three_shards(case):
    def owners(series):
        if node := re.search(r'node="(.*?)"', series):
            return [zlib.crc32(node[1].encode()) % 3]
        return [0] if re.match(r"headroom_(cluster|owner|shard)_", series) else range(3)

    case["input_series"] = [
        served_by(f"shard-{index}", **each) for each in case["input_series"] for index in owners(each["series"])
    ]
    return case


def two_clusters(case):
    clusters = ("east", "west")
    case["input_series"] = [
        {**each, "series": with_labels(each["series"], cluster=name)}
        for each in case["input_series"]
        for name in clusters
    ]
    for check in case.get("alert_rule_test", []):
        check["exp_alerts"] = [
            {**alert, "exp_labels": {**alert["exp_labels"], "cluster": name}}
            for alert in check.get("exp_alerts", [])
            for name in clusters
        ]
    case["promql_expr_test"] = [
        check | {"expr": check["expr"].replace("ALERTS{", f'ALERTS{{cluster="{name}", ')}
        for check in case.get("promql_expr_test", [])
        for name in clusters
    ]
    return case


def restart_while_pending(case):
    """One pod stops, nothing is scraped for up to three minutes, and another starts as the alert is due."""
    due = next((check for check in case.get("alert_rule_test", []) if check.get("exp_alerts")), None)
    if not due or "for" not in ALERTS[due["alertname"]]:
        return None
    start = minutes(due["eval_time"])
    stop = start - min(3, minutes(ALERTS[due["alertname"]]["for"]) - 1)
    split = []
    for each in case["input_series"]:
        values = list(samples(each["values"]))
        split.append(served_by("old", each["series"], " ".join([*values[:stop], "stale"])))
        split.append(served_by("new", each["series"], " ".join([f"_x{start}", *values[start:]])))
    return {**case, "input_series": split, "alert_rule_test": [due]}


def fixes_its_own_deployment(case):
    return not case["input_series"] or re.search(r'\b(instance|cluster)="', str(case["input_series"]))


def test_rule_files_pass_promtool_lint():
    assert run("promtool", "check", "rules", "--lint-fatal", *RULE_FILES).count("SUCCESS") == len(RULE_FILES)


@pytest.mark.parametrize("path", CASE_FILES, ids=lambda path: path.stem)
def test_cases_as_written(path):
    assert "SUCCESS" in run("promtool", "test", "rules", path)


def run_changed(path, change, folder):
    """Runs a file's cases as `change` returns them. It returns None for one that it does not apply to."""
    suite = yaml.safe_load(path.read_text())
    suite["rule_files"] = [str(path.parent / name) for name in suite["rule_files"]]
    suite["tests"] = list(filter(None, (change(copy.deepcopy(case)) for case in suite["tests"])))
    assert suite["tests"]
    promtool_test(suite, folder)


@pytest.mark.parametrize("honour_labels", [True, False], ids=["honoured", "not-honoured"])
@pytest.mark.parametrize("path", CASE_FILES, ids=lambda path: path.stem)
def test_alerts_are_the_same_under_the_operator_with_labels(honour_labels, path, tmp_path):
    def scraped(case):
        series = [served_by("exporter-0", **each, honour_labels=honour_labels) for each in case["input_series"]]
        return case | {"input_series": series}

    run_changed(path, scraped, tmp_path)


def has_a_wait(path):
    return any("for" in ALERTS[name] for name in re.findall(r"alertname: (\w+)", path.read_text()))


DEPLOYMENTS = [(deploy, path) for path in CASE_FILES for deploy in (two_replicas, three_shards, two_clusters)]
DEPLOYMENTS += [(restart_while_pending, path) for path in CASE_FILES if has_a_wait(path)]


@pytest.mark.parametrize(("deploy", "path"), DEPLOYMENTS, ids=lambda value: getattr(value, "stem", None))
def test_alerts_are_the_same_with(deploy, path, tmp_path):
    run_changed(path, lambda case: None if fixes_its_own_deployment(case) else deploy(case), tmp_path)
