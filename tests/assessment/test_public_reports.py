"""Situations that people reported in public, with the figures that should have explained them."""

import pytest

from kube_headroom.units.resources import GI, MI
from support.captures import CAPTURES, read, series_of, varied


def node_with(folder, *, capacity, reserved, threshold, pods, system, cache=0):
    """A capture with its memory figures replaced."""

    def node(item):
        item["status"]["capacity"]["memory"] = str(capacity)
        item["status"]["allocatable"]["memory"] = str(capacity - reserved - threshold)

    def configz(item):
        hard = {"memory.available": str(threshold)} if threshold else {}
        item["kubeletconfig"] |= {"kubeReserved": {"memory": str(reserved)}, "evictionHard": hard, "evictionSoft": {}}

    def summary(item):
        used = pods + system
        item["node"]["memory"] |= {"workingSetBytes": used, "availableBytes": capacity - used}
        item["node"]["memory"] |= {"usageBytes": used + cache, "rssBytes": used // 4}
        cgroup = next(each for each in item["node"]["systemContainers"] if each["name"] == "pods")
        cgroup["memory"] |= {"workingSetBytes": pods, "availableBytes": capacity - reserved - pods}

    return series_of(varied(folder, node=node, configz=configz, summary=summary))


def test_use_outside_pods_stands_beside_the_reserve():
    """https://github.com/dotdc/grafana-dashboards-kubernetes/issues/101"""
    series = series_of(CAPTURES / "before-eviction")
    assert series.value("component_working_set_bytes", component="kubelet") == 48070656
    assert series.value("component_working_set_bytes", component="runtime") == 129925120
    assert series.value("component_cpu_usage_cores", component="runtime") == 0.386590448
    assert series.value("reserved", resource="memory", component="kube") == 498 * MI


def test_a_thin_margin_shows_early_and_a_silent_kubelet_is_unknown(tmp_path):
    """https://github.com/awslabs/amazon-eks-ami/issues/1145"""
    thin = node_with(
        tmp_path / "thin", capacity=7680 * MI, reserved=574 * MI, threshold=100 * MI, pods=6400 * MI, system=900 * MI
    )
    assert thin.value("eviction_headroom", signal="memory.available") == 280 * MI
    assert thin.value("working_set_pressure_ratio") == pytest.approx(7300 / 7580)
    silent = series_of(varied(tmp_path / "silent", summary=None))
    assert silent.value("allocatable", resource="memory") == 1414640 * 1024
    assert not silent.select("working_set_pressure_ratio") and not silent.select("memory_working_set_bytes")


def test_each_threshold_is_a_metric_with_its_value_and_headroom():
    """https://github.com/kubernetes/kubernetes/issues/90464"""
    series = series_of(CAPTURES / "before-eviction")
    config = read("before-eviction", "configz")["kubeletconfig"]
    assert series.labels("eviction_threshold", "signal", mode="hard") == {
        *config["evictionHard"],
        "allocatableMemory.available",
    }
    assert series.labels("eviction_threshold", "signal", mode="soft") == {"memory.available"}
    assert series.value("eviction_headroom", signal="memory.available", mode="hard") == 741130240 - 100 * MI
    assert series.value("eviction_headroom", signal="memory.available", mode="soft") == 741130240 - 200 * MI
    assert series.value("eviction_threshold", signal="nodefs.inodesFree", unit="integer") == 9830  # 5% of 196608


def test_the_kubelets_signal_counts_active_cache_that_free_calls_available(tmp_path):
    """https://github.com/kubernetes/kubernetes/issues/112927 and https://github.com/kubernetes/kubernetes/issues/43916"""
    series = node_with(tmp_path, capacity=125 * GI, reserved=GI, threshold=GI, pods=123 * GI, system=GI, cache=GI // 2)
    assert series.value("working_set_pressure_ratio") == 1
    assert series.value("memory_rss_bytes") == 31 * GI
    assert series.value("memory_working_set_bytes") == 124 * GI
    assert series.value("memory_usage_bytes") == 124.5 * GI


def test_a_node_that_kubectl_top_calls_full_is_at_80_and_75_percent(tmp_path):
    """https://github.com/kubernetes/kubernetes/issues/78621"""
    series = node_with(tmp_path, capacity=10 * 10**9, reserved=2 * 10**9, threshold=0, pods=6 * 10**9, system=2 * 10**9)
    assert series.value("working_set_pressure_ratio") == 0.8
    pods = series.value("component_working_set_bytes", component="pods")
    assert pods / series.value("allocatable", resource="memory") == 0.75


def test_what_pods_do_not_use_is_split_into_kubelet_runtime_and_the_rest(tmp_path):
    """https://github.com/Azure/AKS/issues/3715"""
    series = node_with(tmp_path, capacity=4 * GI, reserved=GI, threshold=750 * MI, pods=570 * MI, system=1594 * MI)
    assert series.value("component_working_set_bytes", component="other") == 1594 * MI - 48070656 - 129925120
    assert sum(each.value for each in series.select("component_working_set_bytes")) == 2164 * MI


def test_parts_sampled_at_other_moments_never_make_the_rest_negative():
    assert series_of(CAPTURES / "before-eviction").value("component_working_set_bytes", component="other") == 0


@pytest.mark.parametrize(("system", "pressure"), [(1, 27 / 28.5), (4, 31 / 31.5)])
def test_both_memory_headrooms_show_and_the_nearer_sets_the_pressure(tmp_path, system, pressure):
    """https://github.com/kubernetes/website/issues/41918"""
    series = node_with(tmp_path, capacity=32 * GI, reserved=3 * GI, threshold=GI // 2, pods=27 * GI, system=system * GI)
    assert series.value("eviction_headroom", signal="memory.available") == (31.5 - 27 - system) * GI
    assert series.value("eviction_headroom", signal="allocatableMemory.available") == 1.5 * GI
    assert series.value("working_set_pressure_ratio") == pytest.approx(pressure)
