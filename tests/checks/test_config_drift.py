from kube_headroom.units.resources import MI
from support.checks import (
    EKS_HARD,
    EKS_RESERVED,
    M5_LARGE,
    STOCK,
    eks_kubelet,
)
from support.nodes import assess, drift, finding, make_node


def test_config_drift():
    stale = eks_kubelet(kubeReserved=EKS_RESERVED | {"memory": "1Gi"}, maxPods=110)
    found = finding(assess(STOCK, settings=stale), "config_drift")
    assert found.severity == "warning"
    assert "450Mi less memory (674Mi against 1124Mi) and accepts 29 pods instead of 110" in found.message


def test_a_percentage_of_memory_is_resolved_to_bytes():
    """https://github.com/aws/karpenter-provider-aws/issues/8367"""
    node = make_node(held=("70m", "957.5Mi", "11Gi"), **M5_LARGE)
    result = assess(node, settings=eks_kubelet(evictionHard=EKS_HARD | {"memory.available": "5%"}))
    assert drift(result, "config")["memory"] == 0
    assert drift(result)["memory"] == 283.5 * MI
