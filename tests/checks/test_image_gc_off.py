from support.checks import KUBEADM, severity
from support.nodes import assess, finding, kubelet, make_node


def test_image_gc_off():
    """https://github.com/kubernetes/kubernetes/issues/79929"""
    off = {"imageGCHighThresholdPercent": 100, "evictionHard": {"nodefs.available": "0%", "imagefs.available": "0%"}}
    found = finding(assess(KUBEADM, settings=kubelet(**off)), "image_gc_off")
    assert (found.severity, "Disk eviction is off too" in found.message) == ("warning", True)
    assert severity("image_gc_off", make_node(provider="kind"), settings=kubelet(**off)) == "info"
    assert not severity("image_gc_off", make_node(provider="kind"))
    assert not severity("image_gc_off", KUBEADM, settings=kubelet(imageMaximumGCAge="24h", **off))
