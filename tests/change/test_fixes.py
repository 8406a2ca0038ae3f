"""What fixes say, on the demo's nodes and on groups."""

import pytest

from kube_headroom.audit import Audit, audit_once
from kube_headroom.change import fixes
from kube_headroom.change.fixes import ALL_TRIED, shared_fix_text
from kube_headroom.demo.machines import EKS, EKS_DRIFTED
from kube_headroom.facts.cluster import ClusterFacts, NodeFacts
from kube_headroom.history.history import History
from kube_headroom.metrics.exposition import render_audit
from kube_headroom.units.resources import GI
from support.checks import KUBEADM, disks
from support.nodes import (
    AKS,
    BUILT_IN,
    DEFAULT_HARD,
    GKE,
    assess,
    assess_all,
    finding,
    fix,
    kubelet,
    make_node,
    policy_of,
)
from support.pods import running_pod

UNGUARDED = kubelet(evictionHard={signal: each for signal, each in DEFAULT_HARD.items() if "available" not in signal})


def demo_node(machine, **facts):
    traits = {"type": "m5.xlarge", "version": machine.version, "image": machine.os_image, "provider": "aws"}
    return assess(make_node(tuple(machine.capacity.values()), tuple(machine.allocatable.values()), **traits), **facts)


def test_drift_names_the_setting_with_both_values():
    text = fix(demo_node(EKS_DRIFTED, settings=kubelet(**EKS_DRIFTED.kubelet)), "profile_drift")
    assert "`kubeReserved.memory` is 293Mi; set it to 893Mi." in text
    assert "systemReserved" not in text


def test_without_the_kubelets_settings_it_gives_the_total():
    text = fix(demo_node(EKS_DRIFTED), "profile_drift")
    assert text.startswith("First drain the node, since its pods' requests are not known.")
    assert "add up to 393Mi; make that 993Mi." in text


def test_the_demos_filling_disk_gets_a_guard_that_evicts_nothing_and_is_no_drift():
    stats = disks(100 * GI, 11 * GI)
    text = fix(demo_node(EKS, settings=kubelet(**EKS.kubelet), stats=stats), "unguarded_signal")
    assert text.startswith("`evictionHard.imagefs.available` is not set; set it to 10%.")
    guarded = EKS.kubelet["evictionHard"] | {"imagefs.available": "10%", "imagefs.inodesFree": "5%"}
    after = demo_node(EKS, settings=kubelet(**EKS.kubelet | {"evictionHard": guarded}), stats=stats)
    assert [each.check for each in after.findings] == ["near_eviction"]  # as it was before


def test_a_value_that_would_stop_the_kubelet_is_not_advised():
    node = make_node(("4", "16Gi"), ("4", "36Mi"), hugepages={"hugepages-2Mi": "15Gi"})
    text = fix(assess(node, settings=kubelet(kubeReserved={"memory": "888Mi"})), "hugepages_counted_free")
    assert "but do not set that" in text


@pytest.mark.parametrize("size", [3, 5 * ALL_TRIED])
def test_a_fix_for_many_nodes_speaks_of_the_one_that_it_would_harm(size):
    pods = {"app": running_pod("app")}
    nodes = [
        NodeFacts(
            make_node(name=f"n{number}"),
            pods,
            stats=disks(available=(12 if number == 2 else 50) * GI),
            settings=UNGUARDED,
        )
        for number in range(size)
    ]
    group = list(assess_all(nodes).values())
    assert "of disk space on n2" in shared_fix_text(group, finding(group[0], "unguarded_signal"))


@pytest.mark.parametrize(
    ("traits", "policy", "expected"),
    [
        ({}, "podPidsLimit: 300", "set it to 300."),
        (AKS, "podPidsLimit: 300", "set it to 300. On AKS, that is `podMaxPids`"),
        (GKE, "podPidsLimit: 300", "`kubeletConfig.podPidsLimit` at 300, since it must be at least"),
        (GKE, "maxPods: 58", "It takes `--max-pods-per-node` for a new node pool."),
        (AKS, "evictionHard: {imagefs.available: 20%}", "AKS does not take a hard threshold on imagefs.available"),
    ],
)
def test_a_fix_is_one_that_the_platform_takes(tmp_path, traits, policy, expected):
    node = assess(make_node(**traits), policy_of(tmp_path, policy), settings=kubelet(podPidsLimit=-1, maxPods=110))
    assert expected in fix(node, "settings_drift")


def test_metrics_try_no_fix(monkeypatch):
    monkeypatch.setattr(fixes, "preview", lambda *arguments: pytest.fail("a fix was tried"))
    audit = audit_once(ClusterFacts({"node": NodeFacts(KUBEADM, settings=UNGUARDED)}), BUILT_IN)
    assert b'check="unguarded_signal"' in render_audit(audit)


@pytest.mark.parametrize(("free", "must_free"), [(50, False), (5, True)])
def test_an_exporter_gives_the_fix_that_one_look_gives(free, must_free):
    unguarded = kubelet(evictionHard={"memory.available": "100Mi"})
    once = demo_node(EKS, settings=unguarded, stats=disks(100 * GI, free * GI))
    audit = Audit(ClusterFacts({once.node.name: once.facts}), BUILT_IN, history=History())
    text = fix(audit.update(once.node.name), "unguarded_signal")
    assert text == fix(once, "unguarded_signal")
    assert ("First free" in text) == must_free


def test_no_fix_changes_the_reserve_under_a_static_memory_manager():
    text = fix(assess(KUBEADM, settings=kubelet(memoryManagerPolicy="Static")), "nothing_reserved")
    assert "do not set that. The kubelet would not start: with the Static memoryManagerPolicy" in text
