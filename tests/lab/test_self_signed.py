"""A kubelet that signs its own certificate, as on a default kubeadm cluster, beside one that does not."""

import pytest

from lab.node import booted

pytestmark = pytest.mark.lab


@pytest.fixture(scope="module")
def self_signed(lab, node):
    with booted(lab, 2, 1, 768, {}, LAB_SELF_SIGNED="1") as started:
        yield started


def reads(series, node):
    return series.value("memory_working_set_bytes", node=node)


def test_it_gives_its_reason_and_keeps_its_node_metrics(self_signed, serve, directly):
    def reason_is_given(series):
        return series.labels("kubelet_error_info", "kubelet_endpoint", node="node2", reason="tls_unverified")

    exporter = serve(*directly)
    series = exporter.until(lambda series: reason_is_given(series) and reads(series, "node1"))

    assert reason_is_given(series) == {"summary", "configz"}
    assert series.value("kubelet_up", node="node2", kubelet_endpoint="summary") == 0
    assert reads(series, "node2") is None
    memory = series.value("allocatable", node="node2", resource="memory")
    assert f"{memory / 1024:.0f}Ki" == self_signed.status()["allocatable"]["memory"]
    assert series.value("requests", node="node2", resource="pods") == 0
    assert "--kubelet-ca" in exporter.read_log()


def test_helm_test_fails_with_the_cause_and_passes_with_the_fix(self_signed, release):
    release.upgrade().until(lambda series: series.value("kubelet_error_info", node="node2", kubelet_endpoint="summary"))
    passed, output = release.test()
    assert not passed, output
    assert "Ready nodes cannot be read (tls_unverified)" in output
    assert "kubelet.skipVerify=true" in output

    release.upgrade(skipVerify=True).until(lambda series: reads(series, "node1") and reads(series, "node2"))
    passed, output = release.test()
    assert passed, output
    assert "Every exporter runs" in output


# skipVerify comes first, as the test above leaves it installed.
@pytest.mark.parametrize("option", ["skipVerify", "ca", "proxy"])
def test_each_option_of_the_chart_reads_it(lab, self_signed, release, option):
    values = {
        "ca": {"ca": self_signed.sh("cat /var/lib/kubelet/pki/kubelet.crt")},
        "skipVerify": {"skipVerify": True},
        "proxy": {"access": "proxy"},
    }
    exporter = release.upgrade(**values[option])
    exporter.until(lambda series: reads(series, "node1") and reads(series, "node2"))
    if lab.has_configz_right or option == "proxy":
        exporter.until(lambda series: series.value("kubelet_up", node="node2", kubelet_endpoint="configz"))
    else:
        exporter.until(lambda series: series.value("kubelet_error_info", node="node2", reason="needs_proxy"))


def test_its_series_go_when_the_node_is_deleted(lab, self_signed, serve):
    exporter = serve("--kubelet-access", "proxy")
    exporter.until(lambda series: reads(series, "node2"))

    self_signed.power_off()
    lab.kubectl("delete", "node", "node2")

    exporter.until(lambda series: not series.of_node("node2"), always=lambda series: series.of_node("node1"))
