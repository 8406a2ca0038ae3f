import pytest

from kube_headroom.units.resources import GI
from support.checks import (
    KUBEADM,
    disks,
    severity,
)
from support.nodes import (
    DEFAULT_HARD,
    assess,
    finding,
    kubelet,
    make_node,
)


@pytest.mark.parametrize(
    ("high", "hard", "stats", "expected"),
    [
        (85, DEFAULT_HARD, disks(), None),
        (90, {"nodefs.available": "10%"}, disks(), None),  # https://github.com/kubernetes/kops/issues/2454
        (90, DEFAULT_HARD, disks(), "warning"),
        (90, DEFAULT_HARD, None, "warning"),
        (85, DEFAULT_HARD, None, None),
        (85, {"nodefs.available": "20Gi"}, disks(), "warning"),
        (85, {"nodefs.available": "20Gi"}, disks(images={"capacityBytes": 90 * GI}), None),
    ],
)
def test_image_gc_after_eviction(high, hard, stats, expected):
    running = kubelet(imageGCHighThresholdPercent=high, evictionHard=hard)
    assert severity("image_gc_after_eviction", KUBEADM, settings=running, stats=stats) == expected


def test_late_image_gc_is_info_on_stock_settings_and_silent_on_assumed_ones():
    microk8s, small = make_node(labels={"microk8s.io/cluster": "true"}), disks(5 * GI, 3 * GI)
    stock = kubelet(evictionHard={"memory.available": "100Mi", "nodefs.available": "1Gi", "imagefs.available": "1Gi"})
    found = finding(assess(microk8s, settings=stock, stats=small), "image_gc_after_eviction")
    assert (found.severity, "204.8Mi after" in found.message) == ("info", True)
    assert [(each.now, each.value) for each in found.changes] == [("85", "75"), ("80", "70")]
    assert not severity("image_gc_after_eviction", microk8s, stats=small)


def test_a_due_image_gc_shows_what_it_must_free():
    """https://github.com/k3s-io/k3s/issues/796"""
    result = assess(KUBEADM, settings=kubelet(), stats=disks(109744832500, 16461724875, {"usedBytes": GI}))
    assert (result.pressure.image_gc.to_free, result.pressure.stats.image_store) == (5487241625, GI)


@pytest.mark.parametrize("stats", [disks(), None])
@pytest.mark.parametrize("hard", [{}, DEFAULT_HARD])
def test_a_soft_threshold_with_no_grace_period_is_a_hard_one(hard, stats):
    soft = {"evictionSoft": {"imagefs.available": "25%"}, "evictionSoftGracePeriod": {"imagefs.available": "0s"}}
    result = assess(KUBEADM, settings=kubelet(evictionHard=hard, **soft), stats=stats)
    found = finding(result, "image_gc_after_eviction")
    assert found.message.endswith("imagefs.available below 25%.")
    assert found.changes[0].value == "70"
