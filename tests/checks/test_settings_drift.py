import pytest

from support.checks import (
    EKS_HARD,
    OWN_EKS,
    STOCK,
    eks_kubelet,
)
from support.nodes import (
    DEFAULT_HARD,
    assess,
    finding,
    kubelet,
    make_node,
    policy_of,
    warnings,
)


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
