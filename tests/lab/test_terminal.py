"""The terminal commands against a real cluster, from a kubeconfig."""

import json
import os
import sys
from pathlib import Path

import pytest
import yaml

from lab.driver import eventually
from lab.node import MI
from support.program import PROGRAM

pytestmark = pytest.mark.lab

TERMINAL = {"TTY_COMPATIBLE": "1", "COLUMNS": "80", "NO_COLOR": "1"}  # in a pipe, tables keep every column


@pytest.fixture
def output(lab, node):
    """What a command prints in a terminal, which must exit 0 and fit 80 columns unless it is JSON."""
    lab.kubectl("delete", "--raw", "/api/v1/namespaces/default/events")  # they tell of earlier tests' incidents

    def run(*arguments):
        # An earlier test may have left the chart installed, with a policy of its own.
        alone = ["--exporter=off"] if arguments[0] in ("check", "explain", "snapshot") else []
        text = lab.run(*PROGRAM, *arguments, *alone, env=TERMINAL).stdout
        if "json" in arguments:
            return json.loads(text)
        assert max(map(len, text.splitlines())) <= 80 or arguments[0] == "snapshot", text  # it prints a path
        return text

    return run


def allocatable_of(node):
    said = node.status()["allocatable"]
    return {
        "cpu": int(said["cpu"].removesuffix("m")),
        "memory": int(said["memory"].removesuffix("Ki")) * 1024,
        "ephemeral-storage": int(said["ephemeral-storage"]),
        "pods": int(said["pods"]),
    }


def test_check_and_explain_account_for_allocatable(node, output):
    report = output("check", "--strict", "-o", "json")
    (checked,) = report["nodes"]
    assert checked["expected"]["config"] == allocatable_of(node)
    assert "node1" in output("check")
    explanation = output("explain", "node1", "--all")
    assert f"{allocatable_of(node)['memory']:,}" in explanation
    assert "eviction at 300Mi" in explanation


def test_the_kubectl_plugin_takes_a_context(lab, node):
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    outcome = lab.run("kubectl", "headroom", "explain", "node1", "--all", "--context=lab", "--exporter=off", env=path)
    assert "eviction at 300Mi" in outcome.stdout


def test_a_snapshot_checks_as_the_cluster_does(output, tmp_path):
    def settled(report):
        (checked,) = report["nodes"]
        return {key: checked[key] for key in ("capacity", "allocatable", "reserved", "drift", "requests", "findings")}

    output("snapshot", tmp_path / "saved")
    saved = output("check", tmp_path / "saved", "--strict", "-o", "json")
    assert settled(saved) == settled(output("check", "-o", "json"))
    assert saved["nodes"][0]["use"]["workingSet"] > 0


def test_an_adopted_policy_gives_the_kubelets_allocatable_in_check_and_calc(node, output, tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text(output("adopt"))
    (profile,) = yaml.safe_load(policy.read_text())["profile"]
    allocatable = allocatable_of(node)

    (checked,) = output("check", "--policy", policy, "-o", "json")["nodes"]
    assert checked["expected"]["profile"] | {"pods": 110} == allocatable

    capacity = node.status()["capacity"]
    machine = ("--cpu", capacity["cpu"], "--memory", capacity["memory"], "--disk", capacity["ephemeral-storage"])
    (worked_out,) = output("calc", "--policy", policy, "--profile", profile["name"], *machine, "-o", "json")["results"]
    assert worked_out["allocatable"] | {"pods": 110} == allocatable


def test_advise_covers_what_the_kubelet_and_the_runtime_use(lab, node, history, output):
    advise = ("advise", "--prometheus", history.url, "--window", "2m")
    eventually(lambda: "KubeletConfiguration" in lab.run(*PROGRAM, *advise, check=False).stdout)
    assert "kubeReserved:" in output(*advise)

    (pool,) = output(*advise, "-o", "json")["pools"]
    daemons = [each for each in node.summary()["node"]["systemContainers"] if each["name"] in ("kubelet", "runtime")]
    used = sum(each["memory"]["workingSetBytes"] for each in daemons)
    peak = pool["peak"]["kubeReserved"]["memory"]
    assert peak > used / 2 > 10 * MI  # they were sampled at other moments
    assert pool["advised"]["kubeReserved"]["memory"] >= 1.25 * peak
