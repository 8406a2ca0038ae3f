"""What 0.1.0 wrote, and what its manual shows, gives the same figures as it did there."""

import json
import subprocess

import pytest
import yaml

from support.chart import removed_alerts, render
from support.command import report
from support.released import Released
from support.rule_files import REPOSITORY, run

pytestmark = pytest.mark.programs

SNAPSHOT = REPOSITORY / "tests/sources/saved/snapshot-v1"
FIELDS = ("profile", "pool", "capacity", "allocatable", "reserved", "expected", "requests", "limits", "use")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    old = Released(tmp_path_factory.mktemp("released"))
    assert run(*old.program, "--version") == "kube-headroom 0.1.0\n"
    return old


def assert_same_figures(released, *arguments):
    done = subprocess.run([*released.program, "check", "-o", "json", *arguments], capture_output=True, check=False)
    now = {node["name"]: node for node in report(*arguments)["nodes"]}
    then = json.loads(done.stdout)["nodes"]
    assert then
    assert set(now) == {node["name"] for node in then}
    for node in then:
        expected = {field: node[field] for field in FIELDS if field in node}
        for resource, reason in now[node["name"]].get("expectedMissing", {}).items():
            if reason == "between_variants":  # 0.1.0 took the nearest, which could have the wrong sign
                del expected["expected"]["profile"][resource]
        assert as_far_as(expected, now[node["name"]]) == expected


def as_far_as(old, new):
    """`new` without the keys that have been added since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(value, new.get(key)) for key, value in old.items()}
    return new


def test_its_snapshot_opens_whole(released):
    assert_same_figures(released, SNAPSHOT)


@pytest.mark.parametrize("example", range(4))
def test_the_policies_of_its_manual_open_whole(released, example, tmp_path):
    text = released.examples("policy.md")[example]
    (tmp_path / "policy.yaml").write_text(text)
    profile = yaml.safe_load(text)["profile"][0]["name"]
    assert_same_figures(released, SNAPSHOT, "--policy", tmp_path / "policy.yaml", "--profile", profile)


def test_a_policy_that_it_adopted_opens_whole(released, tmp_path):
    (tmp_path / "policy.yaml").write_text(run(*released.program, "adopt", SNAPSHOT))
    assert_same_figures(released, SNAPSHOT, "--policy", tmp_path / "policy.yaml")


def test_its_defaults_and_documented_values_are_accepted(released):
    """`helm upgrade --reuse-values` hands the old chart's defaults to the new one."""
    values = released.documented_values()
    changes = values["prometheusRule"]["alerts"]
    values["prometheusRule"]["alerts"] = {name: changes[name] for name in changes.keys() - removed_alerts()}
    tls = yaml.safe_load(released.examples("helm.md")[0])
    for each in (values, tls):
        assert render(each, f"--values={released.chart / 'values.yaml'}") == render(each)
