import pytest

from kube_headroom.units.resources import GI, MI
from support.checks import KUBEADM
from support.nodes import assess, fix, kubelet, summary

USE = {"pods": GI, "kubelet": 100 * MI, "runtime": 300 * MI, "misc": 200 * MI}


@pytest.mark.parametrize(
    ("enforced", "kube", "system", "words"),
    [
        ("kube-reserved", "440Mi", "200Mi", "`kubeReserved.memory` is 440Mi; set it to 500Mi."),
        ("system-reserved", "400Mi", "210Mi", "`systemReserved.memory` is 210Mi; set it to 250Mi."),
        ("kube-reserved", "450Mi", "200Mi", None),
        ("pods", "400Mi", "200Mi", None),
    ],
)
def test_only_an_enforced_reserve_is_a_limit(enforced, kube, system, words):
    parts = [{"name": name, "memory": {"workingSetBytes": size}} for name, size in USE.items()]
    stats = summary(memory={"workingSetBytes": 2 * GI}, systemContainers=parts)
    settings = kubelet(
        enforceNodeAllocatable=[enforced], kubeReserved={"memory": kube}, systemReserved={"memory": system}
    )
    text = fix(assess(KUBEADM, settings=settings, stats=stats), "reserve_nearly_used")
    assert words in text if words else text is None


def test_no_reserve_is_raised_to_hold_a_leak():
    stats = summary(
        memory={"workingSetBytes": 9 * GI},
        systemContainers=[
            {"name": "pods", "memory": {"workingSetBytes": GI}},
            {"name": "kubelet", "memory": {"workingSetBytes": 7 * GI}},
        ],
    )
    settings = kubelet(enforceNodeAllocatable=["kube-reserved"], kubeReserved={"memory": "7Gi"})
    text = fix(assess(KUBEADM, settings=settings, stats=stats), "reserve_nearly_used")
    assert "no reserve holds a leak" in text
    assert "set it to" not in text
