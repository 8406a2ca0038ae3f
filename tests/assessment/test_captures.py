"""Our figures against what real kubelets reported and then did."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kube_headroom.assessment.outlook.victims import eviction_order
from kube_headroom.facts.settings import ImageGCSettings, KubeletSettings
from kube_headroom.facts.stats import Observation, Stats
from kube_headroom.kubelet.image_gc import image_gc
from kube_headroom.kubelet.messages import starved_resource
from kube_headroom.units.quantity import parse
from kube_headroom.units.resources import GI
from support.captures import CAPTURES, NAMES, read, series_of, varied
from support.saved_objects import read_paths

RESOURCES = {"cpu": "cpu", "memory": "memory", "ephemeral-storage": "ephemeral_storage", "pods": "pods"}


@pytest.mark.parametrize("capture", NAMES)
def test_allocatable_follows_from_the_config_to_the_byte(capture):
    series, status = series_of(CAPTURES / capture), read(capture, "node")["status"]
    for name, label in RESOURCES.items():
        actual = parse(status["allocatable"][name])
        assert series.value("allocatable_expected", basis="config", resource=label) == float(actual)
        assert series.value("reserve_drift", basis="config", resource=label) == 0
        if name != "pods":
            itemised = sum(each.value for each in series.select("reserved", resource=label))
            assert itemised == float(parse(status["capacity"][name]) - actual)
    assert not series.select("reserved", component="unexplained")


@pytest.mark.parametrize("capture", NAMES)
def test_requests_and_limits_are_those_of_kubectl(capture, tmp_path):
    series = series_of(varied(tmp_path, capture))
    totals = (CAPTURES / capture / "describe.txt").read_text().partition("Allocated resources:")[2]
    rows = re.findall(r"^  (cpu|memory|ephemeral-storage) +(\S+) \(\d+%\) +(\S+) ", totals, re.MULTILINE)
    assert len(rows) == 3
    for name, requests, limits in rows:
        assert series.value("requests", resource=RESOURCES[name]) == float(parse(requests))
        assert series.value("limits", resource=RESOURCES[name]) == float(parse(limits))


def test_pods_are_ranked_as_the_kubelet_ranked_them():
    facts = read_paths([CAPTURES / "before-eviction"]).nodes["node1"]
    ranking = [f"{each.pod.namespace}/{each.pod.name}" for each in eviction_order(facts, "allocatableMemory.available")]
    assert ranking == read("before-eviction", "ranking")


def test_the_next_victim_is_the_pod_that_was_then_evicted():
    (evicted,) = (pod for pod in read("after-eviction", "pods")["items"] if pod["status"].get("reason") == "Evicted")
    assert series_of(CAPTURES / "before-eviction").labels("next_eviction_info", "pod") == {evicted["metadata"]["name"]}
    assert starved_resource(evicted["status"]["message"]) == "memory"
    assert not series_of(CAPTURES / "odd-config").select("next_eviction_info")


def test_image_gc_wants_the_bytes_that_the_kubelet_wanted():
    events = " ".join(event["message"] for event in read("image-gc", "events")["items"])
    series = series_of(CAPTURES / "image-gc")
    assert series.value("image_gc_to_free_bytes") == int(re.search(r"Attempted to free (\d+) bytes", events)[1])
    assert series.value("image_gc_headroom_bytes") < 0
    assert series_of(CAPTURES / "before-eviction").value("image_gc_to_free_bytes") == 0


@given(st.integers(1, 2**44), st.floats(0, 1), st.integers(1, 99))
def test_image_gc_headroom_turns_negative_exactly_when_usage_reaches_the_threshold(capacity, free, high):
    settings = KubeletSettings(image_gc=ImageGCSettings(high, high - 1))

    def headroom(available):
        return image_gc(Stats(signals={"imagefs.available": Observation(available, capacity)}), settings).headroom

    available = int(capacity * free)
    edge = available - headroom(available)
    for each in (available, edge, edge - 1):
        assert (headroom(each) < 0) == (100 - each * 100 // capacity >= high)


def test_container_gc_says_where_its_values_come_from():
    read_from_flags, assumed = series_of(CAPTURES / "before-eviction"), series_of(CAPTURES / "odd-config")
    assert read_from_flags.value("container_gc_max_dead", scope="container", source="kubelet") == 2
    assert read_from_flags.value("container_gc_max_dead", scope="node", source="kubelet") == 100
    assert read_from_flags.value("container_gc_min_age_seconds", source="kubelet") == 60
    assert assumed.value("container_gc_max_dead", scope="node", source="default") == -1


@pytest.mark.parametrize("capture", ["before-eviction", "after-eviction", "image-gc", "odd-config"])
def test_without_settings_the_summary_gives_the_hard_memory_threshold_and_no_other(capture, tmp_path):
    known, series = series_of(CAPTURES / capture), series_of(varied(tmp_path, capture, configz=None))
    hard = {"signal": "memory.available", "mode": "hard"}
    assert abs(series.value("eviction_threshold", **hard) - known.value("eviction_threshold", **hard)) <= 4096
    assert series.labels("eviction_threshold", "signal") == {"memory.available", "allocatableMemory.available"}
    pressure = series.value("working_set_pressure_ratio", source="summary")
    assert pressure == pytest.approx(known.value("working_set_pressure_ratio"), abs=0.02)
    assert not series.select("image_gc_headroom_bytes") + series.select("reserve_drift")


def test_a_profile_stands_in_for_settings_and_says_so(tmp_path):
    series = series_of(varied(tmp_path, configz=None), profile="bizfly")
    of_disk = series.labels("eviction_threshold", "source", signal="nodefs.available")
    assert of_disk == series.labels("reserved", "source") == {"profile"}


def test_a_fractional_reservation_leaves_nothing_unexplained(tmp_path):
    def reserve(configz):
        configz["kubeletconfig"]["kubeReserved"]["memory"] = "1.1Gi"

    def report(node):  # 2026992Ki - 1.1Gi - 100Mi, as a kubelet writes it
        node["status"]["allocatable"]["memory"] = "789666201600m"

    series = series_of(varied(tmp_path, configz=reserve, node=report))
    assert series.value("allocatable_expected", basis="config", resource="memory") == 789666202
    assert not series.select("reserved", component="unexplained")


def test_a_rewritten_node_status_is_config_drift(tmp_path):
    series = series_of(varied(tmp_path, node=lambda node: node["status"]["allocatable"].update(memory="1500000Ki")))
    assert series.value("reserve_drift", basis="config", resource="memory") == (1414640 - 1500000) * 1024
    assert series.value("reserved", component="unexplained") == (1414640 - 1500000) * 1024


def test_a_separate_image_disk_is_not_guarded_by_nodefs(tmp_path):
    def split(summary):
        disk = {"capacityBytes": 100 * GI, "availableBytes": 50 * GI, "inodes": 1000, "inodesFree": 900}
        summary["node"]["runtime"] = {"imageFs": disk, "containerFs": disk}

    def thresholds(configz):
        configz["kubeletconfig"]["evictionHard"] = {"nodefs.available": "30%", "imagefs.available": "15%"}

    series = series_of(varied(tmp_path, summary=split, configz=thresholds))
    assert series.value("image_gc_eviction_margin_bytes") == 16 * GI - 16106128000
    assert not series.select("eviction_available", signal="containerfs.available")


def test_on_a_shared_disk_nodefs_can_evict_before_image_gc(tmp_path):
    series = series_of(
        varied(tmp_path, configz=lambda c: c["kubeletconfig"]["evictionHard"].update({"nodefs.available": "1Gi"}))
    )
    assert series.value("image_gc_eviction_margin_bytes") == 495060255 - GI  # 16% of 3094126592, rounded up
