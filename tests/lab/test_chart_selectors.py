"""The chart asks the real API server whether a Prometheus would take its monitor and rules."""

import pytest

from lab.driver import definition
from support.chart import CHART

pytestmark = pytest.mark.lab

GROUP = "monitoring.coreos.com"
DEFINITIONS = [definition(kind, GROUP, "Namespaced") for kind in ("ServiceMonitor", "PrometheusRule", "Prometheus")]
NAMES = [f"crd/{each['metadata']['name']}" for each in DEFINITIONS]


@pytest.fixture
def operator_kinds(lab):
    lab.apply(*DEFINITIONS)
    lab.kubectl("wait", "--for=condition=Established", "--timeout=5m", *NAMES)
    yield
    lab.kubectl("delete", *NAMES)


def test_a_release_label_that_no_prometheus_selects_is_refused_with_the_right_one(lab, operator_kinds):
    def add_prometheus(name, selector):
        spec = {"serviceMonitorSelector": selector, "ruleSelector": selector}
        lab.apply({"apiVersion": f"{GROUP}/v1", "kind": "Prometheus", "metadata": {"name": name}, "spec": spec})

    def install(*options):
        stack = f"--values={CHART}/values-kube-prometheus-stack.yaml"
        return lab.run("helm", "install", "trial", CHART, "--dry-run=server", stack, *options, check=False)

    assert install().returncode == 0

    add_prometheus("stack", {"matchLabels": {"release": "kps"}})
    assert "prometheusRule.additionalLabels.release to kps" in install().stderr
    mended = install(*(f"--set={key}.additionalLabels.release=kps" for key in ("serviceMonitor", "prometheusRule")))
    assert mended.returncode == 0, mended.stderr

    add_prometheus("takes-all", {})
    assert install().returncode == 0
