"""The chart's test against a real exporter. The lab runs it under Helm."""

import pytest
import trustme
from aiohttp import web

from kube_headroom.demo.api_server import status
from kube_headroom.server.helm_test import release_problems
from kube_headroom.sources.options import Access, KubeletAccess
from support.cluster import server_tls
from support.rule_files import ALERTS


def pod(name="exporter-0", **container):
    statuses = [{"name": "exporter"} | (container or {"state": {"running": {"startedAt": "2025-01-01T00:00:00Z"}}})]
    return {"metadata": {"name": name}, "status": {"podIP": "127.0.0.1", "containerStatuses": statuses}}


async def verdict(site, pods, port=None, *, scheme="http", wait=0):
    """`pods` is the release's pods, or the API server's refusal to list them."""

    async def list_pods(request):
        if request.path == "/api/v1/namespaces/monitoring/pods":
            return web.json_response({"items": pods}) if isinstance(pods, list) else pods
        return await earlier(request) if earlier else None

    earlier, site.api_fault = site.api_fault, list_pods
    access = Access(kubeconfig=site.kubeconfig(), kubelet_access=KubeletAccess.OFF)
    where = {"namespace": "monitoring", "selector": "app=x", "scheme": scheme, "port": port or site.port}
    return await release_problems(access, **where, wait=wait)


async def test_it_passes_once_kubelets_are_read_and_needs_no_client_certificate(site, serve, tmp_path):
    await site.add_node("a")
    site.ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    own = tmp_path / "own.pem"
    site.ca.issue_cert("kube-headroom.monitoring.svc").private_key_and_cert_chain_pem.write_to_path(own)
    exporter = await serve("--tls-cert", own, "--tls-key", own, "--tls-client-ca", tmp_path / "ca.pem")
    assert await verdict(site, [pod()], exporter.port, scheme="https", wait=60) == []


async def test_a_self_signed_kubelet_fails_it_with_the_alerts_fix_unless_kubelets_are_off(site, serve):
    await site.add_node("a")
    site.kubelet_tls = server_tls(trustme.CA(), "127.0.0.1")
    await site.add_node("self-signed")
    exporter = await serve()
    await exporter.polled()

    (problem,) = await verdict(site, [pod()], exporter.port)
    cause, fix, way_out = problem.split(". ")
    assert cause == "exporter-0: The kubelets of 1 of 2 Ready nodes cannot be read (tls_unverified)"
    assert "kubelet.skipVerify=true" in fix
    assert fix in ALERTS["KubeHeadroomKubeletsUnreadable"]["annotations"]["description"]
    assert "kubelet.access=off" in way_out

    assert await verdict(site, [pod()], (await serve("--kubelet-access", "off")).port, wait=60) == []


async def test_an_exporter_that_cannot_list_nodes_fails_it(site, serve):
    async def overloaded(_):
        return status(500, "etcd is down")

    site.api_fault = overloaded
    (problem,) = await verdict(site, [pod()], (await serve()).port)
    assert "have not been listed" in problem


CRASHING = pod(state={"waiting": {"reason": "CrashLoopBackOff"}}, lastState={"terminated": {"reason": "OOMKilled"}})


@pytest.mark.parametrize(
    ("pods", "expected"),
    [
        ([CRASHING], "exporter-0: It is not running (CrashLoopBackOff, OOMKilled). Raise the memory"),
        ([{"metadata": {"name": "exporter-1"}, "status": {"phase": "Pending"}}], "not running (Pending)"),
        ([], "has no pod"),
        (status(403, "pods is forbidden"), "pods is forbidden. Check rbac.create"),
        ([pod()], "does not answer"),  # plain HTTP to the simulated API server's TLS port
    ],
)
async def test_it_says_why_there_is_no_exporter_to_ask(site, pods, expected):
    (problem,) = await verdict(site, pods)
    assert expected in problem
