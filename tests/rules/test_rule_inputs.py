"""Every metric, label, check, reason and command that the rules and runbooks name is one that the exporter has."""

import json
import re

import pytest
import typer

from kube_headroom.checks import registry
from kube_headroom.cli.main import build_app
from kube_headroom.facts.kubelet_status import FIXES
from kube_headroom.history.incidents import Kind
from kube_headroom.metrics.catalog import CLUSTER_FINDING, NODE_GROUPS
from kube_headroom.metrics.deletions import OWNERS
from kube_headroom.metrics.health import HEALTH
from kube_headroom.metrics.incidents import INCIDENT
from kube_headroom.metrics.totals import TOTALS
from kube_headroom.metrics.workloads import WORKLOADS
from support.dashboards import dashboards
from support.rule_files import REPOSITORY, RULES

LABELS = {metric.name: {"node", *metric.labels} for group in NODE_GROUPS for metric in group.metrics}
LABELS |= {metric.name: set(metric.labels) for metric in (*HEALTH, *TOTALS, *OWNERS, CLUSTER_FINDING, INCIDENT)}
LABELS |= {metric.name: {"shard", *metric.labels} for metric in WORKLOADS}
RECORDS = {rule["record"] for rule in RULES if "record" in rule}
RULE_TEXT = "\n".join(rule["expr"] + " ".join(rule.get("annotations", {}).values()) for rule in RULES)
RUNBOOK_TEXT = "".join(page.read_text() for page in REPOSITORY.glob("docs/runbooks/*.md"))
SELECTORS = re.findall(r"(?<![\w:])(headroom_\w+)(?:\{([^}]*)\})?", RULE_TEXT)


def values_of(label, text=RULE_TEXT):
    return {value for values in re.findall(rf"\b{label}[=!]~?=?[\"'](.*?)[\"']", text) for value in values.split("|")}


def test_selectors_use_declared_metrics_and_labels():
    assert SELECTORS
    for name, matchers in SELECTORS:
        assert set(re.findall(r"(\w+)[=!]", matchers)) <= LABELS[name] | {"cluster", "exported_node"}, name


def test_recording_rules_are_all_defined_and_all_used():
    assert set(re.findall(r"\w+:headroom_\w+:\w+", RULE_TEXT + json.dumps(dashboards()))) == RECORDS


def test_every_check_has_an_alert_or_a_reason_to_have_none():
    always_info = {"empty_disk", "unreadable_field", "own_limit_kill"}
    alerted_by_level = {"eviction_threshold_met", "near_eviction", "node_pressure", "overdue_pods", "recent_incident"}
    alerted_by_level.add("slow_leak")  # for its workload
    alerted_by_level.add("slow_leak")  # by its workload's time left
    assert values_of("check") == registry.NAMES - always_info - alerted_by_level


@pytest.mark.parametrize(("label", "known"), [("reason", FIXES), ("kind", Kind)])
def test_label_values_exist(label, known):
    assert set() < values_of(label) <= set(known)


def test_runbooks_name_declared_metrics():
    assert set() < set(re.findall(r"\bheadroom_\w+", RUNBOOK_TEXT)) <= set(LABELS)


def test_advice_names_real_commands_and_options():
    commands = typer.main.get_command(build_app("kube-headroom")).commands
    advised = re.findall(r"`kube-headroom\s+(\w+)([^`]*)`", RULE_TEXT + RUNBOOK_TEXT)
    assert advised
    for name, rest in advised:
        options = {option for parameter in commands[name].params for option in parameter.opts}
        assert set(re.findall(r"--[\w-]+", rest)) <= options
