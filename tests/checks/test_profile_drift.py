import pytest

from kube_headroom.units.resources import MI
from support.checks import (
    M5_LARGE,
    OWN_EKS,
)
from support.nodes import (
    AKS,
    assess,
    drift,
    finding,
    kubelet,
    make_node,
    policy_of,
    warnings,
)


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


def test_the_missing_45_percent_is_itemised():
    """https://github.com/Azure/AKS/issues/1216"""
    node = make_node(("2", "4017088Ki"), ("1900m", "2200512Ki"), version="v1.14.6", **AKS)
    assert assess(node).reserve.budgets["memory"].parts == {"kube": 1024 * MI, "eviction": 750 * MI}


def test_a_percentage_of_a_disk_matches_to_the_byte(tmp_path):
    """https://github.com/kubernetes/kubernetes/issues/72762"""
    text = "profile: [{name: a, kubeReserved: {ephemeral-storage: 3Gi}, systemReserved: {ephemeral-storage: 1Gi}}]"
    result = assess(make_node(("2", "8Gi", "31444004Ki")), policy_of(tmp_path, text, profile="a"))
    assert result.reserve.bases["profile"].expected["ephemeral-storage"] == 24683826743


def test_the_old_aks_rule_on_a_new_version_is_drift():
    """https://github.com/Azure/AKS/issues/4172"""
    node = make_node(("2", "7940Mi", "100Gi", "50"), held=("100m", "2593Mi", "10Gi"), version="v1.29.0", **AKS)
    assert "1443Mi more memory (2593Mi against 1150Mi)" in finding(assess(node), "profile_drift").message


def test_a_reserve_that_takes_nearly_all_memory_is_drift():
    """https://github.com/awslabs/amazon-eks-ami/issues/2580"""
    traits = M5_LARGE | {"capacity": ("2", "7670Mi", "100Gi", "110"), "image": "Amazon Linux 2023.9.20251208"}
    held = 11 * 434 + 255 + 100  # for the 434 pods that prefixes allow
    assert drift(assess(make_node(held=("70m", f"{held}Mi", "11Gi"), **traits)))["memory"] == 11 * (434 - 110) * MI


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
