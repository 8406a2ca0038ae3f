from msgspec.structs import replace

from kube_headroom.units.resources import GI, MI
from support.captures import CAPTURES
from support.checks import KUBEADM, PLAIN, disks
from support.command import command, words
from support.nodes import assess, finding, kubelet, summary


def memory(available, **more):
    return summary(memory={"availableBytes": available, "workingSetBytes": 16 * GI - available, **more})


def test_a_full_disk_that_no_threshold_guards():
    outcome = command("check", CAPTURES.parent / "cases/full-disk-unguarded")
    assert outcome.code == 1
    assert "100Mi of disk space is left, with no eviction threshold" in words(outcome.stdout)


def test_40_mi_from_a_soft_or_a_disk_threshold():
    soft = assess(KUBEADM, settings=kubelet(evictionSoft={"memory.available": "4Gi"}), stats=memory(4 * GI + 40 * MI))
    assert "40Mi of memory is left until memory.available reaches its soft" in finding(soft, "near_eviction").message
    disk = assess(KUBEADM, settings=kubelet(), stats=disks(available=15 * GI + 40 * MI, images={"usedBytes": 30 * GI}))
    assert soft.state == disk.state == "near_eviction"


def test_an_assumed_threshold_warns_and_says_so():
    for available in (90 * MI, 200 * MI):
        assert "the assumed hard threshold" in finding(assess(PLAIN, stats=memory(available)), "near_eviction").message


def test_one_of_two_disks_of_equal_size():
    stats = disks(available=11 * GI, images={"availableBytes": 17 * GI, "usedBytes": 30 * GI})
    outlook = assess(KUBEADM, settings=kubelet(), stats=stats).outlooks["disk"]
    assert (outlook.signal, outlook.near, outlook.reclaimable) == ("nodefs.available", True, 0)


def test_stalling_for_memory_counts_at_any_level():
    def stalled(percent):
        return assess(KUBEADM, settings=kubelet(), stats=memory(8 * GI, psi={"full": {"total": 1, "avg60": percent}}))

    assert (stalled(9).nearest.near, stalled(10).state) == (False, "near_eviction")


def test_an_assumed_threshold_is_met_only_if_the_node_agrees():
    def past_it(*pressures):
        node = assess(replace(PLAIN, ready=True, pressures=pressures), stats=disks(available=13 * GI))
        return node.state, node.nearest.time_left, finding(node, "near_eviction").severity

    assert past_it() == ("near_eviction", None, "warning")
    assert past_it("DiskPressure") == ("evicting", 0, "warning")
