"""What every alert has: a severity, a runbook, a row in the manual and its four promtool cases."""

import re
import runpy

import pytest
import yaml

from support.rule_files import ALERTS, CASE_FILES, REPOSITORY, RULES, THRESHOLD, minutes

DOCS = REPOSITORY / "docs"
CASES = [case for path in CASE_FILES for case in yaml.safe_load(path.read_text())["tests"]]
each_alert = pytest.mark.parametrize("name", ALERTS)


def test_names_are_unique():
    # The chart changes alerts by name, and kube-prometheus-stack mutes a warning under any critical of its name.
    assert len(ALERTS) == sum("alert" in rule for rule in RULES)


@each_alert
def test_alert_has_a_severity_a_summary_and_a_description(name):
    alert = ALERTS[name]
    assert re.fullmatch(r"KubeHeadroom[A-Za-z]+", name)
    assert alert["labels"]["severity"] in {"info", "warning", "critical"}
    assert set(alert["annotations"]) == {"summary", "description", "runbook_url"}
    assert alert["expr"].count("# threshold") == len(THRESHOLD.findall(alert["expr"])) <= 1
    assert not re.search(r"# threshold(?! (in|as) \w)", alert["expr"]), "a threshold names its unit"
    # Managed Prometheus services lack the first, and both would give a rule a memory of its own.
    assert "keep_firing_for" not in alert
    assert "ALERTS" not in alert["expr"]


@each_alert
def test_runbook_says_what_it_means_and_ends_in_what_to_do(name):
    link = ALERTS[name]["annotations"]["runbook_url"]
    assert link == f"docs/runbooks/{name}.md"
    text = (REPOSITORY / link).read_text()
    assert re.findall(r"^#+ (.+)", text, re.M) == [name, "What to do"]
    meaning, steps = text.removeprefix(f"# {name}").split("## What to do")
    assert meaning.strip()
    assert steps.strip()


def test_no_runbook_outlives_its_alert():
    assert {path.stem for path in (DOCS / "runbooks").iterdir()} == set(ALERTS)


def test_the_table_of_alerts_is_current():
    script = runpy.run_path(str(REPOSITORY / "scripts/alerts_doc.py"))
    page = script["PAGE"].read_text()
    assert page == script["page"](), "run `make generate`"
    assert set(re.findall(r"^\| \[\w+\]\(runbooks/(\w+)\.md\)", page, re.M)) == set(ALERTS)


@each_alert
def test_cases_show_the_alert_waiting_firing_resolving_and_ignoring_a_near_miss(name):
    own = [case for case in CASES if case["name"].startswith(f"{name}:")]
    checks = own[0]["alert_rule_test"]
    assert [bool(check.get("exp_alerts")) for check in (checks[0], checks[1], checks[-1])] == [False, True, False]
    assert minutes(checks[1]["eval_time"]) - minutes(checks[0]["eval_time"]) == 1
    assert "near-miss" in str(own)


def test_every_grouping_match_and_lookup_keeps_clusters_apart():
    for rule in RULES:
        for labels in re.findall(r"\b(?:by|on) \(([^)]*)\)", rule["expr"]):
            assert labels.startswith("cluster"), rule
        text = " ".join(rule.get("annotations", {}).values())
        for selector in re.findall(r"headroom_[\w:]+(\{.{10})?", text):
            assert selector == "{cluster=%q" or (selector.startswith("{%s") and 'printf "cluster=%q,' in text), rule
