"""`serve` reads a real kubelet, and a real Prometheus scrapes it."""

import pytest

from lab.monitoring import scraping
from lab.node import MI

pytestmark = pytest.mark.lab


@pytest.fixture
def with_settings(lab, directly):
    """Flags that can read /configz on this version."""
    return directly if lab.has_configz_right else ("--kubelet-access", "proxy")


def test_the_narrow_rights_give_statistics_and_from_1_33_settings(lab, node, serve, directly, tmp_path):
    exporter = serve(*directly)
    with scraping(lab, tmp_path, exporter) as prometheus:
        prometheus.until('headroom_node_kubelet_up{node="node1", kubelet_endpoint="summary"} == 1')
        (capacity,) = prometheus.until('headroom_node_eviction_capacity{node="node1", signal="memory.available"}')
        assert f"{int(capacity['value'][1]) // 1024}Ki" == node.status()["capacity"]["memory"]

        if lab.has_configz_right:
            drift = prometheus.until('headroom_node_reserve_drift{node="node1", basis="config"}')
            assert {each["metric"]["resource"]: each["value"][1] for each in drift} == dict.fromkeys(
                ("cpu", "memory", "ephemeral_storage", "pods"), "0"
            )
        else:
            prometheus.until(
                'headroom_node_kubelet_error_info{node="node1", kubelet_endpoint="configz", reason="needs_proxy"}'
            )
            assert not prometheus.query('headroom_node_reserve_drift{basis="config"}')
            assert not prometheus.query("headroom_node_eviction_threshold or headroom_node_working_set_pressure_ratio")


def test_a_changed_reservation_shows_after_the_kubelet_restarts(node, serve, with_settings):
    def reserved(series, resource):
        return series.value("reserved", node="node1", resource=resource, component="kube", source="kubelet")

    def has_settled(series):
        drift = series.select("reserve_drift", node="node1", basis="config")
        return [each.value for each in drift] == [0, 0, 0, 0]

    exporter = serve(*with_settings)
    before = exporter.until(has_settled)
    assert (reserved(before, "cpu"), reserved(before, "memory")) == (0.1, 600 * MI)

    node.restart_kubelet(kubeReserved={"cpu": "250m", "memory": "664Mi"})

    after = exporter.until(lambda series: reserved(series, "memory") == 664 * MI and has_settled(series))
    assert reserved(after, "cpu") == 0.25
    assert after.value("allocatable", node="node1", resource="cpu") == 1.75
    memory = {"node": "node1", "resource": "memory"}
    assert before.value("allocatable", **memory) - after.value("allocatable", **memory) == 64 * MI
    assert not after.select("reserved", node="node1", component="unexplained")
