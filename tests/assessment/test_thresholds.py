import json

import pytest

from kube_headroom.units.resources import GI, MI
from support.captures import CAPTURES, series_of, varied
from support.checks import KUBEADM, disks
from support.command import command, report, words
from support.nodes import assess, kubelet

CASES = CAPTURES.parent / "cases"


def test_inside_a_minimum_reclaim_the_node_is_still_evicting():
    text = words(command("explain", "worker-1", CASES / "minimum-reclaim").stdout)
    assert "until 15Gi is free on nodefs.available, so 6Gi more must go" in text


@pytest.mark.parametrize(("free", "left"), [(12 * GI, 2 * GI), (9 * GI, -6 * GI)])
def test_without_the_condition_a_reclaim_counts_only_below_the_threshold(free, left):
    reclaims = {"nodefs.available": "5Gi", "memory.available": "0Mi"}
    settings = kubelet(evictionHard={"nodefs.available": "10Gi"}, evictionMinimumReclaim=reclaims)
    assert assess(KUBEADM, settings=settings, stats=disks(available=free)).outlooks["disk"].left == left


def test_a_soft_threshold_without_grace_is_a_hard_one_on_the_pods_cgroup_too(tmp_path):
    case = json.loads((CASES / "soft-without-grace/configz.json").read_text())
    series = series_of(varied(tmp_path, configz=lambda configz: configz.update(case)))
    thresholds = {
        (each.labels["signal"], each.labels["mode"]): each.value for each in series.select("eviction_threshold")
    }
    assert thresholds == {("memory.available", "hard"): GI, ("allocatableMemory.available", "hard"): GI}
    assert series.value("reserved", resource="memory", component="eviction") == 100 * MI


def test_windows_reports_committed_memory_and_no_rss():
    use = report(CASES / "windows-commit")["nodes"][0]["use"]
    assert (use["committed"], use["rss"], use["withPageCache"]) == (2222043136, None, None)
    assert "committed 2.07Gi" in words(command("explain", "worker-1", CASES / "windows-commit").stdout)
