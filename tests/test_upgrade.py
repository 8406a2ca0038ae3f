"""What an earlier release wrote, and what its manual shows, gives the same figures as it did there."""

import json
import shutil
import subprocess

import pytest
import yaml

from support.chart import CHART, render
from support.command import report
from support.released import COMMITS, Released
from support.rule_files import REPOSITORY, run

pytestmark = pytest.mark.programs

SNAPSHOT = REPOSITORY / "tests/sources/saved/snapshot-v1"
FIELDS = ("profile", "pool", "capacity", "allocatable", "reserved", "expected", "requests", "limits", "use")


@pytest.fixture(scope="module", params=COMMITS)
def released(request, tmp_path_factory):
    old = Released(tmp_path_factory.mktemp("released"), request.param)
    assert run(*old.program, "--version") == f"kube-headroom {old.version}\n"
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
            # 0.1.0 took the nearest, which could have the wrong sign.
            if reason == "between_variants" and released.version == "0.1.0":
                del expected["expected"]["profile"][resource]
        assert as_far_as(expected, now[node["name"]]) == expected


def as_far_as(old, new):
    """`new` without the keys that have been added since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(value, new.get(key)) for key, value in old.items()}
    return new


def test_its_snapshot_opens_whole(released):
    assert_same_figures(released, SNAPSHOT)


def test_the_policies_of_its_manual_open_whole(released, tmp_path):
    examples = released.examples("policy.md")[:4]
    assert examples
    for text in examples:
        (tmp_path / "policy.yaml").write_text(text)
        profile = yaml.safe_load(text)["profile"][0]["name"]
        assert_same_figures(released, SNAPSHOT, "--policy", tmp_path / "policy.yaml", "--profile", profile)


def test_a_policy_that_it_adopted_opens_whole(released, tmp_path):
    (tmp_path / "policy.yaml").write_text(run(*released.program, "adopt", SNAPSHOT))
    assert_same_figures(released, SNAPSHOT, "--policy", tmp_path / "policy.yaml")


def test_the_last_releases_defaults_and_documented_values_are_accepted(tmp_path):
    """`helm upgrade --reuse-values` renders the new templates with the old chart's defaults, and not the new ones."""
    old = Released(tmp_path)
    run("helm", "package", CHART, "--destination", tmp_path)
    run("tar", "-xf", *tmp_path.glob("*.tgz"), "-C", tmp_path)
    shutil.copy(old.chart / "values.yaml", tmp_path / "kube-headroom")
    assert render(old.documented_values(), chart=tmp_path / "kube-headroom") == render(old.documented_values())
