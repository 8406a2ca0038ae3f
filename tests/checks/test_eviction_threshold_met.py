from kube_headroom.units.resources import GI, MI
from support.checks import (
    KUBEADM,
    severity,
)
from support.nodes import assess, finding, kubelet, summary


def test_eviction_threshold_met():
    def left(available):
        return summary(memory={"availableBytes": available, "workingSetBytes": 16 * GI - available})

    found = finding(assess(KUBEADM, settings=kubelet(), stats=left(90 * MI)), "eviction_threshold_met")
    assert (found.severity, "is 90Mi, below its hard threshold of 100Mi" in found.message) == ("warning", True)
    assert not severity("eviction_threshold_met", KUBEADM, settings=kubelet(), stats=left(100 * MI))
    assert not severity("eviction_threshold_met", KUBEADM, stats=left(90 * MI))  # the threshold is only assumed
    soft = kubelet(evictionSoft={"memory.available": "1Gi"})
    assert severity("eviction_threshold_met", KUBEADM, settings=soft, stats=left(GI - 1)) == "warning"
