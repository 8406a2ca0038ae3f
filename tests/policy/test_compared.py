"""What a node is held to: a policy's further keys, and variants that disagree."""

import json
from pathlib import Path

import pytest

from support.captures import read
from support.command import command, report
from support.nodes import AKS, OPENSHIFT, assess, drift, finding, kubelet, make_node, policy_of, warnings

CASE = Path(__file__).parents[1] / "cases/performance-profile"
REAL = read("before-eviction", "configz")["kubeletconfig"]
LARGE = ("48", "16Gi", "100Gi", "250")


def settings_drift(folder, stated, running):
    policy = policy_of(folder, json.dumps({"profile": [{"name": "a"} | stated]}), profile="a")
    return finding(assess(make_node(), policy, settings=running), "settings_drift")


def real_kubelet():
    return kubelet(
        **{key: value for key, value in REAL.items() if not key.startswith(("imageGC", "evictionHard", "evictionSoft"))}
    )


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"maxPods": 250}, "maxPods is 110, not 250"),
        ({"podsPerCore": 10}, "podsPerCore is 0, not 10"),
        (
            {"evictionMinimumReclaim": {"imagefs.available": "2Gi"}},
            "evictionMinimumReclaim imagefs.available is 0, not 2Gi",
        ),
        ({"evictionPressureTransitionPeriod": "7m"}, "not 7m"),
        ({"podPidsLimit": 4096}, "podPidsLimit is -1, not 4096"),
        ({"systemReserved": {"pid": 1000}}, "systemReserved pid is 0, not 1000"),
        ({"enforceNodeAllocatable": ["none"]}, "enforceNodeAllocatable is pods, not none"),
        ({"failSwapOn": not REAL["failSwapOn"]}, "failSwapOn is"),
        ({"memorySwap": {"swapBehavior": "LimitedSwap"}}, "is NoSwap, not LimitedSwap"),
    ],
)
def test_further_keys_are_compared_with_the_kubelets(tmp_path, stated, message):
    found = settings_drift(tmp_path, stated, real_kubelet())
    assert (found.severity, message in found.message) == ("warning", True), found.message


def test_another_spelling_is_no_difference(tmp_path):
    stated = {
        "containerLogMaxSize": "10240Ki",
        "evictionMinimumReclaim": {"memory.available": "0Mi"},
        "cpuCFSQuota": True,
    }
    assert not settings_drift(tmp_path, stated | {"maxPods": "110"}, real_kubelet())


def test_the_pod_limit_is_compared_without_a_kubelet(tmp_path):
    assert "maxPods is 110, not 250" in settings_drift(tmp_path, {"maxPods": 250}, None).message
    assert not settings_drift(tmp_path, {"maxPods": 110}, None)


def test_a_key_that_an_old_snapshot_lacks_is_named(tmp_path):
    found = settings_drift(tmp_path, {"kubeReservedCgroup": "/runtime"}, kubelet())
    assert (found.severity, found.message.endswith("lacks them: kubeReservedCgroup.")) == ("info", True)


def test_no_sign_is_claimed_between_two_variants():
    """48 cores reserve 500m if static, and 620m if sized automatically."""
    result = assess(make_node(LARGE, held=("600m", "1124Mi", "11Gi"), version="v1.33.5", **OPENSHIFT))
    found = finding(result, "profile_drift")
    assert found.severity == "info"
    assert "holds back 600m of cpu, where they hold back from 500m to 620m" in found.message
    assert "cpu" not in drift(result)
    assert result.reserve.profile.missing == {"cpu": "between_variants"}


def test_less_than_every_variant_is_a_warning():
    result = assess(make_node(LARGE, held=("100m", "1124Mi", "11Gi"), version="v1.33.5", **OPENSHIFT))
    assert (warnings(result), drift(result)["cpu"]) == ({"profile_drift"}, -400)


def test_a_threshold_between_two_variants_is_not_called_too_low():
    """Karpenter's nodes on AKS have 750Mi by the old rule, and 100Mi by the new."""
    node = make_node(
        ("4", "16000Mi", "100Gi", "30"), held=("140m", "3162Mi", "10Gi"), also={"karpenter.sh/nodepool": "a"}, **AKS
    )
    result = assess(node, settings=kubelet(evictionHard={"memory.available": "500Mi", "nodefs.available": "10%"}))
    found = finding(result, "settings_drift")
    assert ("500Mi, not 750Mi" in found.message, found.severity) == (True, "info")


def test_between_two_of_the_users_variants_is_a_warning(tmp_path):
    text = "profile: [{name: a, variants: [{kubeReserved: {cpu: 100m}}, {kubeReserved: {cpu: 300m}}]}]"
    result = assess(make_node(held=("200m", "100Mi", "10Gi")), policy_of(tmp_path, text, profile="a"))
    assert warnings(result) == {"profile_drift"}


@pytest.mark.parametrize("path", [CASE, CASE / "node.json"])
def test_a_performance_profile_is_no_drift(path):
    assert command("check", path).code == 0
    assert not [each for each in report(path)["nodes"][0]["findings"] if each["check"].endswith("drift")]


@pytest.mark.parametrize(("cpu", "running"), [("100m", None), ("0", None), ("4", kubelet())])
def test_a_performance_profile_does_not_excuse_a_node_without_reserved_cpus(cpu, running):
    node = make_node(LARGE, held=(cpu, "1100Mi", "11Gi"), version="v1.33.5", **OPENSHIFT)
    assert "profile_drift" in warnings(assess(node, settings=running))
