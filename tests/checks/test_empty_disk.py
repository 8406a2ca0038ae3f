from support.checks import KUBEADM, disks
from support.nodes import assess, finding, kubelet


def test_empty_disk():
    """https://github.com/containerd/stargz-snapshotter/pull/2158"""
    result = assess(KUBEADM, settings=kubelet(), stats=disks(images={"capacityBytes": 0, "availableBytes": 0}))
    assert result.pressure.image_gc is None
    assert "capacity of 0 for imagefs" in finding(result, "empty_disk").message
    assert not finding(result, "eviction_threshold_met")
