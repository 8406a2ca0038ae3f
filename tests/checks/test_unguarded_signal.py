import pytest

from support.checks import (
    KUBEADM,
    PLAIN,
    STOCK,
    eks_kubelet,
    severity,
)
from support.nodes import (
    DEFAULT_HARD,
    EKS,
    assess,
    finding,
    kubelet,
    make_node,
)


def test_a_stock_node_with_its_stock_kubelet_has_no_warning():
    result = assess(STOCK, settings=eks_kubelet())
    assert [(each.check, each.severity) for each in result.findings] == [("unguarded_signal", "info")]


def test_a_partial_eviction_hard_leaves_the_disks_unguarded():
    """https://github.com/kubernetes/kubernetes/issues/112057"""
    for node in (PLAIN, KUBEADM):
        found = finding(assess(node, settings=kubelet(evictionHard={"memory.available": "500Mi"})), "unguarded_signal")
        assert found.severity == "warning"
        assert [each.value for each in found.changes] == ["10%", "15%", "5%", "5%"]
        assert "memory.available" not in found.message


def test_unguarded_signal_spares_a_platforms_own_choice():
    k3s = make_node(version="v1.34.1+k3s1")
    thin = kubelet(evictionHard={"nodefs.available": "5%", "imagefs.available": "5%"})
    assert severity("unguarded_signal", k3s, settings=thin) == "info"
    assert not severity("unguarded_signal", k3s)
    assert not severity("unguarded_signal", PLAIN, settings=kubelet())


@pytest.mark.parametrize(
    ("traits", "hard", "expected"),
    [
        ({"provider": "bizflycloud"}, {"memory.available": "100Mi", "nodefs.available": "10%"}, "info"),
        ({"provider": "bizflycloud"}, {"memory.available": "100Mi"}, "warning"),
        ({"windows": True} | EKS, {}, "info"),
        ({"labels": {"doks.digitalocean.com/node-id": "1"}}, {"memory.available": "100Mi"}, "info"),
    ],
)
def test_a_threshold_that_the_platform_may_never_have_set_is_no_warning(traits, hard, expected):
    assert severity("unguarded_signal", make_node(**traits), settings=kubelet(evictionHard=hard)) == expected


@pytest.mark.parametrize(("grace", "unguarded"), [("0s", False), ("1m", True)])
def test_a_soft_threshold_guards_only_without_a_grace_period(grace, unguarded):
    running = kubelet(
        evictionHard=DEFAULT_HARD | {"memory.available": "0%"},
        evictionSoft={"memory.available": "200Mi"},
        evictionSoftGracePeriod={"memory.available": grace},
    )
    assert bool(finding(assess(make_node(), settings=running), "unguarded_signal")) == unguarded
