"""profile_drift, config_drift, pool_drift and settings_drift."""

import pytest

from kube_headroom.model.resources import MI
from support.nodes import (
    AKS,
    DEFAULT_HARD,
    EKS,
    assess,
    assess_all,
    drift,
    finding,
    kubelet,
    make_node,
    policy_of,
    warnings,
)

M5_LARGE = {"capacity": ("2", "7670Mi", "100Gi", "29"), "type": "m5.large"} | EKS
EKS_HARD = {"memory.available": "100Mi", "nodefs.available": "10%", "nodefs.inodesFree": "5%"}
EKS_RESERVED = {"cpu": "70m", "memory": "574Mi", "ephemeral-storage": "1Gi"}
STOCK = make_node(held=("70m", "674Mi", "11Gi"), **M5_LARGE)
OWN_EKS = "profile: [{name: mine, extends: eks}]\nrecommend: [{profile: mine}]"


def eks_kubelet(**changes):
    return kubelet(**{"kubeReserved": EKS_RESERVED, "evictionHard": EKS_HARD} | changes)


def test_a_stock_node_with_its_stock_kubelet_has_no_warning():
    result = assess(STOCK, settings=eks_kubelet())
    assert [(each.check, each.severity) for each in result.findings] == [("unguarded_signal", "info")]


@pytest.mark.parametrize(
    ("held", "built_in", "words"),
    [
        ("738Mi", "info", "64Mi more memory (738Mi against 674Mi) than profile"),
        ("610Mi", "warning", "64Mi less memory (610Mi against 674Mi) than profile"),
    ],
)
def test_profile_drift(tmp_path, held, built_in, words):
    node = make_node(held=("70m", held, "11Gi"), **M5_LARGE)
    found = finding(assess(node), "profile_drift")
    assert (found.severity, words in found.message) == (built_in, True)
    assert finding(assess(node, policy_of(tmp_path, OWN_EKS)), "profile_drift").severity == "warning"


def test_rounding_is_no_drift():
    assert not assess(make_node(held=("71m", "675Mi", "11Gi"), **M5_LARGE)).findings


def test_config_drift():
    stale = eks_kubelet(kubeReserved=EKS_RESERVED | {"memory": "1Gi"}, maxPods=110)
    found = finding(assess(STOCK, settings=stale), "config_drift")
    assert found.severity == "warning"
    assert "450Mi less memory (674Mi against 1124Mi) and accepts 29 pods instead of 110" in found.message


def test_pool_drift_gives_way_to_the_users_own_profile(tmp_path):
    nodes = [
        make_node(held=("70m", size, "11Gi"), name=name, **M5_LARGE)
        for name, size in zip("abc", ("674Mi", "1Gi", "1Gi"), strict=True)
    ]
    assert finding(assess_all(nodes)["a"], "pool_drift").severity == "warning"
    assert finding(assess_all(nodes, policy_of(tmp_path, OWN_EKS))["a"], "pool_drift").severity == "info"


@pytest.mark.parametrize(
    ("changes", "severity", "words"),
    [
        ({"evictionHard": EKS_HARD | {"memory.available": "50Mi"}}, "warning", "memory.available is 50Mi, not 100Mi"),
        ({"evictionHard": EKS_HARD | {"memory.available": "5%"}}, "info", "memory.available is 5%, not 100Mi"),
        ({"evictionSoft": {"memory.available": "1Gi"}}, "info", "evictionSoft memory.available is 1Gi, not off"),
        ({"imageGCLowThresholdPercent": 70}, "info", "imageGCLowThresholdPercent is 70, not 80"),
    ],
)
def test_settings_drift(tmp_path, changes, severity, words):
    found = finding(assess(STOCK, settings=eks_kubelet(**changes)), "settings_drift")
    assert (found.severity, words in found.message) == (severity, True)
    assert "settings_drift" in warnings(assess(STOCK, policy_of(tmp_path, OWN_EKS), settings=eks_kubelet(**changes)))


def test_settings_drift_ignores_spelling_and_what_the_profile_does_not_know():
    respelt = eks_kubelet(evictionHard=EKS_HARD | {"memory.available": "104857600", "nodefs.available": "10.0%"})
    assert not finding(assess(STOCK, settings=respelt), "settings_drift")
    bizfly = make_node(provider="bizflycloud")
    assert not finding(assess(bizfly, settings=kubelet(imageGCHighThresholdPercent=90)), "settings_drift")


def test_an_older_kubelet_has_one_default_fewer():
    older = kubelet(evictionHard={key: value for key, value in DEFAULT_HARD.items() if key != "imagefs.inodesFree"})
    result = assess(make_node(held=("0", "100Mi", "10Gi"), kubeadm=True, version="v1.28.4"), settings=older)
    assert [each.check for each in result.findings] == ["nothing_reserved"]


# Cases from public reports.


def test_the_missing_45_percent_is_itemised():
    """https://github.com/Azure/AKS/issues/1216"""
    node = make_node(("2", "4017088Ki"), ("1900m", "2200512Ki"), version="v1.14.6", **AKS)
    assert assess(node).reserve.budgets["memory"].parts == {"kube": 1024 * MI, "eviction": 750 * MI}


def test_a_percentage_of_a_disk_matches_to_the_byte(tmp_path):
    """https://github.com/kubernetes/kubernetes/issues/72762"""
    text = "profile: [{name: a, kubeReserved: {ephemeral-storage: 3Gi}, systemReserved: {ephemeral-storage: 1Gi}}]"
    result = assess(make_node(("2", "8Gi", "31444004Ki")), policy_of(tmp_path, text, profile="a"))
    assert result.reserve.bases["profile"].expected["ephemeral-storage"] == 24683826743


def test_a_new_image_that_cuts_allocatable_is_named():
    """https://github.com/awslabs/amazon-eks-ami/issues/387"""

    def t3_xlarge(name, allocatable, version):
        traits = {"type": "t3.xlarge", "image": "Amazon Linux 2", "provider": "aws", "version": version}
        return make_node(("4", "16235220Ki", "20Gi", "58"), ("4", allocatable), name=name, **traits)

    old = [t3_xlarge(name, "16132820Ki", "v1.14.7-eks-1861c5") for name in "ab"]
    results = assess_all([*old, t3_xlarge("new", "13461148Ki", "v1.14.8-eks-b8860f")])
    assert drift(results["new"], "pool")["memory"] == (16132820 - 13461148) * 1024
    assert not finding(results["a"], "pool_drift")
    assert finding(results["new"], "pool_drift").message.endswith(
        "Majority: 2 nodes on Amazon Linux 2 with kubelet v1.14.7-eks-1861c5. "
        "Differing: 1 node on Amazon Linux 2 with kubelet v1.14.8-eks-b8860f."
    )


def test_the_old_aks_rule_on_a_new_version_is_drift():
    """https://github.com/Azure/AKS/issues/4172"""
    node = make_node(("2", "7940Mi", "100Gi", "50"), held=("100m", "2593Mi", "10Gi"), version="v1.29.0", **AKS)
    assert "1443Mi more memory (2593Mi against 1150Mi)" in finding(assess(node), "profile_drift").message


def test_a_reserve_that_takes_nearly_all_memory_is_drift():
    """https://github.com/awslabs/amazon-eks-ami/issues/2580"""
    traits = M5_LARGE | {"capacity": ("2", "7670Mi", "100Gi", "110"), "image": "Amazon Linux 2023.9.20251208"}
    held = 11 * 434 + 255 + 100  # for the 434 pods that prefixes allow
    assert drift(assess(make_node(held=("70m", f"{held}Mi", "11Gi"), **traits)))["memory"] == 11 * (434 - 110) * MI


def test_a_percentage_of_memory_is_resolved_to_bytes():
    """https://github.com/aws/karpenter-provider-aws/issues/8367"""
    node = make_node(held=("70m", "957.5Mi", "11Gi"), **M5_LARGE)
    result = assess(node, settings=eks_kubelet(evictionHard=EKS_HARD | {"memory.available": "5%"}))
    assert drift(result, "config")["memory"] == 0
    assert drift(result)["memory"] == 283.5 * MI


def test_a_resized_node_with_its_old_reserve_drifts():
    """https://github.com/kubernetes/kubernetes/issues/54281"""
    for memory, expected in (("4Gi", set()), ("8Gi", {"profile_drift"})):
        node = make_node(("2", memory, "100Gi"), held=("70m", "1124Mi", "10Gi"), provider="bizflycloud")
        assert warnings(assess(node)) == expected


def test_a_reserved_cpu_set_that_did_not_take_effect_is_drift(tmp_path):
    """https://github.com/kubernetes/kubernetes/issues/92585"""
    policy = policy_of(tmp_path, "profile: [{name: a, reservedSystemCPUs: '0,1', kubeReserved: {cpu: 1}}]", profile="a")
    ignored = assess(make_node(held=("0", "100Mi", "10Gi")), policy, settings=kubelet())
    assert (drift(ignored)["cpu"], drift(ignored, "config")["cpu"]) == (-2000, 0)
    working = assess(make_node(held=("2", "100Mi", "10Gi")), policy, settings=kubelet(reservedSystemCPUs="0,1"))
    assert not working.findings
