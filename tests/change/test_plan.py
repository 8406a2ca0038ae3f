"""`plan` on a real kubelet's replies. The lab restarts one, and compares."""

import json
import shutil
from pathlib import Path

import pytest

from kube_headroom.units.resources import MI
from support.captures import CAPTURES, read, varied
from support.checks import M5_LARGE
from support.command import command, hostile_capture, refusal, words
from support.nodes import node_object

CASE = Path(__file__).parent.parent / "cases" / "proposed-threshold"
# 598Mi are reserved. Its pods request 1186Mi of 1381Mi, and use 1107Mi.
BUSY = CAPTURES / "before-eviction"
HARD = read("before-eviction", "configz")["kubeletconfig"]["evictionHard"]


@pytest.fixture
def plan(tmp_path):
    def run(settings, *arguments):
        (file := tmp_path / "proposed.yaml").write_text(json.dumps(settings))
        return command("plan", file, *arguments)

    return run


@pytest.fixture
def planned(plan):
    """The exit code, and the first node with its costs by kind."""

    def run(settings, path=BUSY):
        outcome = plan(settings, path, "-o", "json")
        (pool,) = json.loads(outcome.stdout)["pools"]
        node = pool["nodes"][0]
        return outcome.code, node | {"costs": {each["kind"]: each for each in node["costs"] + pool["costs"]}}

    return run


def reserved(memory, **more):
    return {"kubeReserved": {"memory": memory}} | more


def test_a_threshold_that_is_met_at_once():
    """https://github.com/kubernetes/kubernetes/issues/83612"""
    outcome = command("plan", CASE / "proposed.yaml", CASE / "node")
    assert outcome.code == 1
    for expected in ("nodefs.inodesFree 200,000 -200,000", "400,000 free against a threshold of 600,000", "at once"):
        assert expected in words(outcome.stdout)
    checked = words(command("check", CASE / "node", "--policy", CASE / "proposed.yaml").stdout)
    assert checked.index("Fix: First free 371,000 inodes") < checked.index("is 5%; set it to 15%")


def test_a_harmless_change_moves_allocatable_and_the_pods_own_signal(planned):
    code, node = planned(reserved("530Mi"))
    before, after = node["before"], node["after"]
    assert (code, node["verdict"], node["costs"]) == (0, "harmless", {})
    assert node["changes"] == [{"setting": "kubeReserved.memory", "before": "498Mi", "after": "530Mi"}]
    assert after["allocatable"] == before["allocatable"] | {"memory": before["allocatable"]["memory"] - 32 * MI}
    signal = "allocatableMemory.available"
    assert after["headroom"] == before["headroom"] | {signal: {"hard": before["headroom"][signal]["hard"] - 32 * MI}}


@pytest.mark.parametrize(
    ("settings", "kinds"),
    [
        (reserved("660Mi"), {"near_eviction"}),
        (reserved("740Mi"), {"near_eviction", "not_admitted", "pool_too_small"}),
        (reserved("800Mi"), {"threshold_met", "not_admitted", "pool_too_small"}),
        (reserved("1100Mi"), {"cgroup_below_use", "threshold_met", "not_admitted", "pool_too_small"}),
        (reserved("2Gi"), {"kubelet_refuses"}),
        ({"containerLogMaxFiles": 1}, {"kubelet_refuses"}),
        ({"maxPods": 2}, {"not_admitted", "pool_too_small"}),
        ({"evictionHard": {"memory.available": "100Mi"}}, {"guard_lost"}),
        ({"enforceNodeAllocatable": ["none"]}, {"guard_lost"}),
        ({"imageGCHighThresholdPercent": 99}, {"new_warning"}),
        ({"imageGCHighThresholdPercent": 50}, {"kubelet_refuses"}),
        ({"evictionHard": {signal: HARD[signal] for signal in HARD if "imagefs" not in signal}}, set()),  # one disk
        (reserved("100Mi"), set()),
    ],
)
def test_what_a_change_costs(planned, settings, kinds):
    code, node = planned(settings)
    assert (code, set(node["costs"])) == (1 if kinds else 0, kinds)


def test_the_victim_is_the_one_that_this_kubelet_ranked_first(planned):
    _, node = planned(reserved("800Mi"))
    assert node["costs"]["threshold_met"]["pods"] == read("before-eviction", "ranking")[:1]


def test_a_new_warning_comes_with_what_to_add_to_the_file(plan):
    text = words(plan({"evictionHard": HARD | {"imagefs.available": "25%"}}, BUSY).stdout)
    assert "The check image_gc_after_eviction would warn" in text
    assert "set `imageGCHighThresholdPercent` to 70" in text


def test_a_soft_threshold_waits_for_its_grace_period(planned):
    _, node = planned({"evictionSoft": {"memory.available": "1Gi"}})
    assert "after its grace period" in node["costs"]["threshold_met"]["message"]


@pytest.mark.parametrize(
    ("edits", "settings", "reason"),
    [
        ({"configz": None}, reserved("530Mi"), "settings were not read"),
        ({"summary": None}, reserved("530Mi"), "use was not measured"),
        ({"pods": None}, reserved("530Mi"), "requests are not known"),
        ({"pods": lambda pods: pods.update(items=pods["items"][:1])}, reserved("530Mi"), "requests are not known"),
        ({}, {"evictionMaxPodGracePeriod": "60s"}, "evictionMaxPodGracePeriod cannot be previewed"),
        ({}, {"profile": [{"name": "a", "maxPods": "${PODS}"}], "recommend": [{"profile": "a"}]}, "maxPods cannot be"),
        (
            {},
            {"kind": "NodeConfig", "spec": {"kubelet": {"maxPodsExpression": "2"}}},
            "maxPodsExpression: this is neither",
        ),
        ({}, {"kind": "KubeletConfig", "spec": {"autoSizingReserved": True}}, "automatic sizing cannot be"),
        ({}, {"kind": "EC2NodeClass", "spec": {"userData": "bootstrap.sh --max-pods=2"}}, "userData: this is a script"),
        ({}, {"cpuManagerPolicy": "static"}, "cpuManagerPolicy cannot be previewed"),
        (
            {"summary": lambda summary: summary["node"].pop("rlimit")},
            {"evictionHard": HARD | {"pid.available": "10%"}},
            "lacks pid.available",
        ),
    ],
)
def test_a_node_that_cannot_be_judged_is_named_and_is_not_harmless(plan, tmp_path, edits, settings, reason):
    outcome = plan(settings, varied(tmp_path, **edits))
    assert outcome.code == 2
    assert reason in words(outcome.stdout)
    assert "On node1" in outcome.stdout


def test_keys_that_do_not_bear_on_resources_leave_a_change_harmless(plan):
    assert plan(reserved("530Mi", clusterDNS=["10.0.0.10"], cgroupDriver="cgroupfs"), BUSY).code == 0


def test_a_change_that_only_loosens_needs_no_figures_of_use(plan, tmp_path):
    assert plan(reserved("400Mi"), varied(tmp_path, summary=None, pods=None)).code == 0


def test_a_profile_that_the_node_bears_out_can_show_harm_but_not_rule_it_out(planned, tmp_path):
    (node := tmp_path / "node.json").write_text(json.dumps(node_object(held=("70m", "674Mi", "11Gi"), **M5_LARGE)))
    code, larger = planned(reserved("1574Mi"), node)
    assert (code, larger["after"]["allocatable"]["memory"]) == (2, (7670 - 1674) * MI)
    code, smaller = planned(reserved("200Mi"), node)
    assert (code, "profile_drift" in smaller["costs"]["new_warning"]["message"]) == (1, True)


def test_a_file_that_names_other_nodes_is_no_pass(tmp_path):
    (file := tmp_path / "policy.yaml").write_text(
        "profile: [{name: a, maxPods: 5}]\nrecommend: [{profile: a, match: [{label: gpu}]}]"
    )
    assert "applies to none of these nodes" in refusal("plan", file, BUSY)


def test_the_table_fits_80_columns_and_names_stay_text(plan, tmp_path):
    text = plan(reserved("1100Mi", evictionHard={"memory.available": "200Mi"}), BUSY).stdout
    assert max(map(len, text.splitlines())) <= 80
    assert "Harmful on 1 of 1 node, where it could end 4 pods." in text
    hostile = plan(reserved("1100Mi"), hostile_capture(tmp_path))
    assert (hostile.code, "\x1b" in hostile.stdout) == (1, False)


def test_taking_the_last_room_from_a_node_that_is_near_already(planned):
    """126Mi are left on this one, above a threshold of 100Mi."""
    hard = read("after-incidents", "configz")["kubeletconfig"]["evictionHard"]
    code, node = planned({"evictionHard": hard | {"memory.available": "220Mi"}}, CAPTURES / "after-incidents")
    assert (code, list(node["costs"])) == (1, ["near_eviction"])
    assert planned({"evictionHard": hard | {"memory.available": "101Mi"}}, CAPTURES / "after-incidents")[0] == 0


def test_a_hard_threshold_under_a_soft_one_that_is_met_already(planned, tmp_path):
    """400,000 inodes are free."""
    folder = shutil.copytree(CASE / "node", tmp_path / "node")
    config = json.loads((folder / "configz.json").read_text())
    settings = config["kubeletconfig"]
    settings["evictionSoft"] = {"nodefs.inodesFree": "20%"}
    settings["evictionSoftGracePeriod"] = {"nodefs.inodesFree": "1h"}
    (folder / "configz.json").write_text(json.dumps(config))
    code, node = planned({"evictionHard": settings["evictionHard"] | {"nodefs.inodesFree": "15%"}}, folder)
    assert (code, list(node["costs"])) == (1, ["threshold_met"])


def test_an_unread_node_that_holds_nothing_back_leaves_the_others_their_verdict(plan, tmp_path):
    (bare := tmp_path / "bare" / "node.json").parent.mkdir()
    bare.write_text(json.dumps(node_object(name="bare")))
    pools = json.loads(plan(reserved("800Mi"), BUSY, bare, "-o", "json").stdout)["pools"]
    verdicts = {node["name"]: node["verdict"] for pool in pools for node in pool["nodes"]}
    assert verdicts == {"bare": "unknown", "node1": "harmful"}


def busy_with_processes(folder, limit):
    def summary(summary):
        summary["pods"][0]["process_stats"] = {"process_count": 500}

    return varied(folder, summary=summary, configz=lambda configz: configz["kubeletconfig"].update(podPidsLimit=limit))


@pytest.mark.parametrize(
    ("now", "proposed", "verdict"),
    [
        (-1, 300, "harmful"),
        (4096, 300, "harmful"),
        (-1, 1000, "unknown"),  # its threads may be more
        (1000, 4096, "harmless"),
        (1000, -1, "harmless"),
    ],
)
def test_a_limit_of_processes_is_held_against_each_pod(planned, tmp_path, now, proposed, verdict):
    _, node = planned({"podPidsLimit": proposed}, busy_with_processes(tmp_path, now))
    assert node["verdict"] == verdict
    assert set(node["costs"]) == ({"pid_limit_below_use"} if verdict == "harmful" else set())


def test_a_fix_that_sets_a_limit_of_processes_names_the_pods_above_it(tmp_path):
    (policy := tmp_path / "policy.yaml").write_text("podPidsLimit: 300")
    text = words(command("check", busy_with_processes(tmp_path, -1), "--policy", policy).stdout)
    pod = read("before-eviction", "summary")["pods"][0]["podRef"]
    assert f"as many processes as now: {pod['namespace']}/{pod['name']} (500)." in text
    assert "drain" not in text
