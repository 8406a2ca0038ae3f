"""The lock file, the workflows, and `make publish` up to where it would leave the machine."""

import os
import re
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from kube_headroom import __version__
from support.chart import CHART, container_of, only, render
from support.rule_files import REPOSITORY, run

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
LOCK = (REPOSITORY / "requirements.lock").read_text()
WORKFLOWS = sorted(REPOSITORY.glob(".github/workflows/*.yaml"))
IMAGE, SOURCE = "registry.example/team/headroom", "https://git.example/Team/headroom"


def applies(requirement):
    return not requirement.marker or requirement.marker.evaluate({"extra": ""})


def test_the_lock_holds_only_exact_versions():
    assert all(re.fullmatch(r"[\w.-]+==[\w.!]+( ; [^:/@]+)?", line) for line in LOCK.splitlines())


def test_all_that_the_program_needs_is_locked_and_is_what_these_tests_run_on():
    """pip installs whatever a file of constraints leaves out, without a word. Run `make lock` if this fails."""
    locked = {each.name: each.specifier for each in map(Requirement, LOCK.splitlines()) if applies(each)}
    needed = list(PROJECT["dependencies"])
    for text in needed:  # grows by what each needs in turn
        if applies(requirement := Requirement(text)):
            name = canonicalize_name(requirement.name)
            assert metadata.version(name) in locked[name] & requirement.specifier, name
            needed += set(metadata.requires(name) or ()) - set(needed)


def test_the_chart_and_the_changelog_have_the_programs_version():
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    latest = re.search(r"(?m)^## (.*)", (REPOSITORY / "CHANGELOG.md").read_text())[1]
    assert chart["version"] == chart["appVersion"] == latest == __version__


def test_no_workflow_pastes_text_into_a_shell():
    jobs = [job for path in WORKFLOWS for job in yaml.safe_load(path.read_text())["jobs"].values()]
    scripts = [step["run"] for job in jobs for step in job.get("steps", []) if "run" in step]
    assert scripts
    assert not [script for script in scripts if "${{" in script]


@pytest.mark.programs
def test_actionlint_accepts_the_workflows():
    assert WORKFLOWS
    run("actionlint", *WORKFLOWS)


@pytest.fixture
def publish(tmp_path):
    """Runs `make publish` with programs that only note what they were told to send."""
    log = tmp_path / "sent"
    log.touch()
    for name in ("docker", "gh", "helm"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@" >>{log}\n')
        (tmp_path / name).chmod(0o755)
    settings = [f"{name.upper()}={tmp_path / name}" for name in ("docker", "gh", "helm")]
    settings += [f"DIST={tmp_path}/dist", f"BIN={Path(sys.executable).parent}", "--old-file=.venv/.dev"]

    def make(**names):
        env = os.environ | {"IMAGE": IMAGE, "SOURCE": SOURCE, "TAG": f"v{__version__}", "MAKEFLAGS": ""} | names
        command = ["make", "-C", REPOSITORY, "publish", *settings]
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        return done, log.read_text().splitlines()

    return make


@pytest.mark.programs
def test_the_published_chart_points_at_the_published_image_and_runbooks(publish, tmp_path):
    done, (image, chart, release) = publish()
    assert done.returncode == 0, done.stderr
    archive, wheel = (next(tmp_path.glob(f"dist/*.{kind}")) for kind in ("tgz", "whl"))
    assert f"--platform linux/amd64,linux/arm64 --tag {IMAGE}:{__version__} " in image
    assert chart == f"helm push {archive} oci://{IMAGE}/charts"
    assert release.startswith(f"gh release create v{__version__} {wheel} ")

    objects = render({"prometheusRule": {"enabled": True}}, chart=archive)
    assert container_of(objects)["image"] == f"{IMAGE}:{__version__}"
    rules = [rule for group in only(objects, "PrometheusRule")["spec"]["groups"] for rule in group["rules"]]
    links = [rule["annotations"]["runbook_url"] for rule in rules if "alert" in rule]
    assert links
    for link in links:
        start, _, path = link.partition(f"/blob/v{__version__}/")
        assert start == SOURCE
        assert (REPOSITORY / path).is_file()


@pytest.mark.programs
@pytest.mark.parametrize("tag", ["v0.0.1", "v$(shell touch {0})`touch {0}`"])
def test_a_tag_that_is_not_the_version_publishes_nothing_and_stays_text(publish, tag, tmp_path):
    done, sent = publish(TAG=tag.format(tmp_path / "ran"))
    assert done.returncode != 0
    assert f"TAG must be v{__version__}" in done.stderr
    assert sent == []
    assert not (tmp_path / "ran").exists()
