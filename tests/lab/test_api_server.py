"""The real API server fails, and the exporter stays right."""

import pytest

from lab.driver import rule, script

pytestmark = pytest.mark.lab


@pytest.fixture
def node_with_pod(lab):
    lab.add_bare_node("steady")
    container = {"name": "main", "image": "none", "resources": {"requests": {"cpu": "250m"}}}
    spec = {"nodeName": "steady", "containers": [container]}
    lab.apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "steady"}, "spec": spec})
    yield
    lab.kubectl("delete", "pod/steady", "node/steady", "node/latecomer", "--force", "--ignore-not-found")


def requested(series):
    return series.value("requests", node="steady", resource="cpu")


def test_a_right_taken_away_is_named_and_its_figures_go_until_it_is_given_back(lab, serve, node_with_pod):
    account = lab.account("demoted", rule("nodes pods"))
    # Long enough that a starved API server does not make the nodes go stale too.
    exporter = serve("--kubeconfig", account, "--kubelet-access", "off", "--interval", 5)
    exporter.until(lambda series: requested(series) == 0.25)

    def keeps_the_node(series):
        return series.value("capacity", node="steady", resource="cpu") == 2 and requested(series) in (0.25, None)

    lab.grant("demoted", rule("nodes"))
    series = exporter.until(lambda series: requested(series) is None, always=keeps_the_node)
    assert series.labels("watch_error_info", "reason", resource="pods") == {"forbidden"}
    assert series.value("watch_up", resource="pods") == 0
    assert exporter.status("/healthz") == 200

    lab.grant("demoted", rule("nodes pods"))
    exporter.until(
        lambda series: series.value("watch_up", resource="pods") and requested(series), always=keeps_the_node
    )
    assert exporter.read_log().count("cannot read pods (forbidden)") == 1


def test_a_restart_is_named_and_old_figures_go_until_the_server_is_back(lab, serve, node_with_pod):
    exporter = serve("--kubeconfig", lab.account("patient", rule("nodes pods")), "--kubelet-access", "off")
    exporter.until(lambda series: requested(series) == 0.25)

    script("stop", "apiserver")
    try:
        exporter.until(lambda series: series.value("watch_error_info", resource="nodes", reason="unreachable"))
        series = exporter.until(lambda series: not series.select("allocatable") and not series.select("requests"))
        assert series.value("watch_up", resource="nodes") == 0
        assert series.value("data_age_seconds", resource="nodes") > 3 * 2
        assert exporter.status("/healthz") == 200
    finally:
        script("start", "apiserver")
        lab.wait_until_ready()

    lab.add_bare_node("latecomer")
    exporter.until(
        lambda series: series.select("allocatable", node="latecomer") and requested(series),
        always=lambda series: requested(series) in (0.25, None),
    )
    exporter.until(lambda series: series.value("watch_up", resource="nodes"))
    assert "nodes can be read again" in exporter.read_log()
