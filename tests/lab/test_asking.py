"""Commands find the chart's exporter through the real API server's RBAC and proxy.

No node is needed: the chart's first pod is given the address of a `serve` on the host.
"""

import json
from contextlib import contextmanager

import pytest

from lab.driver import HOST, eventually, rule
from support.chart import CHART
from support.command import words
from support.program import PROGRAM

pytestmark = pytest.mark.lab

THERE = "--namespace=asking"
READERS = 'rbac.readers=[{"kind": "ServiceAccount", "name": "reader", "namespace": "default"}]'


@contextmanager
def installed(lab, log, shards):
    options = ("--create-namespace", f"--set=shards={shards}", "--set=nodeSelector.no=node", f"--set-json={READERS}")
    lab.run("helm", "install", "asking", CHART, THERE, *options)
    try:
        pod = eventually(lambda: lab.get("pods", THERE)["items"])[0]["metadata"]["name"]
        binding = {"apiVersion": "v1", "kind": "Binding", "metadata": {"name": pod}, "target": {"name": "asked"}}
        lab.kubectl("create", THERE, "--filename=-", stdin=json.dumps(binding))  # an endpoint must name its node
        ready = {"phase": "Running", "podIP": HOST, "conditions": [{"type": "Ready", "status": "True"}]}
        lab.kubectl("patch", "pod", pod, THERE, "--subresource=status", "--patch", json.dumps({"status": ready}))
        flags = (f"--listen={HOST}:9877", "--kubelet-access=off", f"--shards={shards}", "--shard=0")
        with lab.background(log, *PROGRAM, "serve", *flags):
            yield
    finally:
        lab.run("helm", "uninstall", "asking", THERE)
        eventually(lambda: not lab.kubectl("delete", "pods", "--all", "--force", THERE).startswith("pod"))


def test_a_reader_reaches_the_service_or_each_shard_and_nothing_else(lab, tmp_path, request):
    kubeconfig = lab.account("reader", rule("namespaces", "get"))
    lab.add_bare_node("asked")
    request.addfinalizer(lambda: lab.kubectl("delete", "node", "asked"))

    def as_reader(*command):
        done = lab.run("env", f"KUBECONFIG={kubeconfig}", *command, check=False)
        return words(done.stdout + done.stderr)

    def answer(*arguments):
        def answered():
            text = as_reader(*PROGRAM, *arguments)
            return "answered by the exporter asking/asking-kube-headroom" in text and text

        return eventually(answered, lambda: as_reader(*PROGRAM, *arguments) + lab.kubectl("get", "ep,po", THERE), 40)

    with installed(lab, tmp_path / "whole.log", 1):
        assert answer("explain", "asked").startswith("asked is not measured")
        assert "missing" not in answer("check")
        other = "/api/v1/namespaces/asking/services/http:other:metrics/proxy/"
        assert "Forbidden" in as_reader("kubectl", "get", "--raw", other)
    with installed(lab, tmp_path / "shard.log", 2):
        assert "The nodes of shard 1 of 2 are missing" in answer("check")
