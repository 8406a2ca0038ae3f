"""The checks that judge a kubelet's settings by themselves, and those on the state of a node."""

import pytest

from kube_headroom.model.resources import GI, MI
from kube_headroom.model.settings import ContainerGCSettings, KubeletFlags
from support.nodes import DEFAULT_HARD, EKS, GKE, assess, finding, kubelet, make_node, summary

PLAIN = make_node(held=("0", "100Mi", "10Gi"))
KUBEADM = make_node(held=("0", "100Mi", "10Gi"), kubeadm=True)


def severity(check, node, **facts):
    found = finding(assess(node, **facts), check)
    return found and found.severity


def disks(capacity=100 * GI, available=50 * GI, images=None):
    root = {"capacityBytes": capacity, "availableBytes": available, "inodes": 1000, "inodesFree": 900}
    return summary(fs=root, runtime={"imageFs": root | (images or {})})


@pytest.mark.parametrize(
    ("node", "running", "expected"),
    [
        (KUBEADM, None, "info"),
        (PLAIN, kubelet(), "info"),
        (make_node(held=("0", "100Mi", "10Gi"), **GKE), kubelet(), "warning"),
        (make_node(held=("0", "500Mi", "10Gi")), None, None),  # a reserve or a threshold: the Node does not say
        (PLAIN, kubelet(systemReserved={"memory": "1Gi"}), None),
        (PLAIN, kubelet(reservedSystemCPUs="0"), None),
    ],
)
def test_nothing_reserved(node, running, expected):
    assert severity("nothing_reserved", node, settings=running) == expected


def test_reserve_for_fewer_pods():
    """https://github.com/awslabs/amazon-eks-ami/issues/782"""

    def m5_large(pods, held):
        return make_node(("2", "7670Mi", "100Gi", pods), held=("70m", held, "11Gi"), type="m5.large", **EKS)

    found = finding(assess(m5_large("110", "674Mi")), "reserve_for_fewer_pods")
    assert found.severity == "info"
    assert all(figure in found.message for figure in ("574Mi", "29 pods", "110", "1465Mi"))
    assert not severity("reserve_for_fewer_pods", m5_large("29", "674Mi"))
    mended = kubelet(kubeReserved={"memory": "1465Mi"})
    assert not severity("reserve_for_fewer_pods", m5_large("110", "1565Mi"), settings=mended)


def test_a_partial_eviction_hard_leaves_the_disks_unguarded():
    """https://github.com/kubernetes/kubernetes/issues/112057"""
    for node in (PLAIN, KUBEADM):
        found = finding(assess(node, settings=kubelet(evictionHard={"memory.available": "500Mi"})), "unguarded_signal")
        assert found.severity == "warning"
        assert "nodefs.available: 10%, imagefs.available: 15%, nodefs.inodesFree: 5%" in found.fix
        assert "memory.available" not in found.message


def test_unguarded_signal_spares_a_platforms_own_choice():
    k3s = make_node(version="v1.34.1+k3s1")
    thin = kubelet(evictionHard={"nodefs.available": "5%", "imagefs.available": "5%"})
    assert severity("unguarded_signal", k3s, settings=thin) == "info"
    assert not severity("unguarded_signal", k3s)
    assert not severity("unguarded_signal", PLAIN, settings=kubelet())


def test_image_gc_off():
    """https://github.com/kubernetes/kubernetes/issues/79929"""
    off = {"imageGCHighThresholdPercent": 100, "evictionHard": {"nodefs.available": "0%", "imagefs.available": "0%"}}
    found = finding(assess(KUBEADM, settings=kubelet(**off)), "image_gc_off")
    assert (found.severity, "Disk eviction is off too" in found.message) == ("warning", True)
    assert severity("image_gc_off", make_node(provider="kind"), settings=kubelet(**off)) == "info"
    assert not severity("image_gc_off", make_node(provider="kind"))
    assert not severity("image_gc_off", KUBEADM, settings=kubelet(imageMaximumGCAge="24h", **off))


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
    assert (found.severity, "204.8Mi after" in found.message, "to 75" in found.fix) == ("info", True, True)
    assert not severity("image_gc_after_eviction", microk8s, stats=small)


def test_a_due_image_gc_shows_what_it_must_free():
    """https://github.com/k3s-io/k3s/issues/796"""
    result = assess(KUBEADM, settings=kubelet(), stats=disks(109744832500, 16461724875, {"usedBytes": GI}))
    assert (result.pressure.image_gc.to_free, result.pressure.stats.image_store) == (5487241625, GI)


@pytest.mark.parametrize(
    ("per_container", "per_node", "expected"), [(-1, -1, "warning"), (1, -1, None), (-1, 50, None)]
)
def test_dead_containers_unlimited(per_container, per_node, expected):
    flags = KubeletFlags(ContainerGCSettings(per_container, per_node))
    assert severity("dead_containers_unlimited", PLAIN, flags=flags) == expected


def test_container_gc_keys_in_the_configuration_count_for_nothing():
    """https://github.com/kubernetes/kubernetes/issues/127157"""
    result = assess(PLAIN, settings=kubelet(maxPerPodContainerCount=-1, maxContainerCount=-1, minimumGCAge="5m"))
    assert result.reserve.container_gc == (ContainerGCSettings(1, -1, 0), "default")
    assert not finding(result, "dead_containers_unlimited")


@pytest.mark.parametrize(
    ("traits", "running", "expected"),
    [
        ({}, kubelet(), "warning"),
        ({}, None, "info"),
        ({"kubeadm": True}, kubelet(), "info"),
        ({}, kubelet(evictionHard={"memory.available": "4200Mi"}), None),
        ({"version": "v1.37.0"}, kubelet(), None),
        ({"version": "v1.37.0"}, kubelet(featureGates={"HugepageAwareEviction": False}), "warning"),
    ],
)
def test_hugepages_counted_free(traits, running, expected):
    """https://github.com/kubernetes/kubernetes/issues/137984"""
    node = make_node(hugepages={"hugepages-1Gi": "3Gi", "hugepages-2Mi": "1Gi"}, **traits)
    found = finding(assess(node, settings=running), "hugepages_counted_free")
    assert (found and found.severity) == expected
    assert not found or "counts 4Gi of hugepages" in found.message


def test_eviction_threshold_met():
    def left(available):
        return summary(memory={"availableBytes": available, "workingSetBytes": 16 * GI - available})

    found = finding(assess(KUBEADM, settings=kubelet(), stats=left(90 * MI)), "eviction_threshold_met")
    assert (found.severity, "is 90Mi, below its hard threshold of 100Mi" in found.message) == ("warning", True)
    assert not severity("eviction_threshold_met", KUBEADM, settings=kubelet(), stats=left(100 * MI))
    assert not severity("eviction_threshold_met", KUBEADM, stats=left(90 * MI))  # the threshold is only assumed
    soft = kubelet(evictionSoft={"memory.available": "1Gi"})
    assert severity("eviction_threshold_met", KUBEADM, settings=soft, stats=left(GI - 1)) == "warning"


def test_empty_disk():
    """https://github.com/containerd/stargz-snapshotter/pull/2158"""
    result = assess(KUBEADM, settings=kubelet(), stats=disks(images={"capacityBytes": 0, "availableBytes": 0}))
    assert result.pressure.image_gc is None
    assert "capacity of 0 for imagefs" in finding(result, "empty_disk").message
    assert not finding(result, "eviction_threshold_met")


def test_unreadable_field():
    result = assess(make_node(("4", "16GB"), kubeadm=True))
    assert "status.capacity.memory: '16GB' is not a quantity" in finding(result, "unreadable_field").message
    assert result.reserve.profile.missing["memory"] == "not_reported"
