"""The API server fails. The exporter keeps serving, names the fault, and recovers."""

import asyncio
import base64
import contextlib
import fcntl
import json
import ssl
import sys
import time

import pytest
import trustme
from aiohttp import web

from kube_headroom.demo.api_server import status
from kube_headroom.demo.objects import pod_object
from kube_headroom.sources.api.client import PAGE_SIZE
from support.certificates import old_certificates
from support.cluster import Site, service_account_token
from support.program import PROGRAM, eventually, run_program


def pod_count(series):
    return series.value("requests", node="a", resource="pods")


def is_pods(request, *, watch):
    return request.path.endswith("/pods") and ("watch" in request.query) == watch


@pytest.fixture
async def exporter(site, serve):
    await site.add_node("a", pods=2)
    started = await serve("--no-tuned")
    await started.polled()
    await started.until(lambda series: series.value("data_age_seconds", resource="pods") and site_is_watching(site))
    return started


def site_is_watching(site):
    return sum("/pods?watch" in path for _, path in site.api_requests) >= 2


async def recovers(site, exporter, **options):
    """Ends the fault, and waits for a change to come through."""
    site.api_fault = None
    site.cluster.add_pod(pod_object("after", "a"))
    wanted = len(site.cluster.tables["pods"].objects)
    await exporter.until(
        lambda series: pod_count(series) == wanted and not series.select("watch_error_info"), **options
    )
    assert (await exporter.get("/healthz"))[0] == 200


async def test_down_at_start(site, serve):
    await site.add_node("a", pods=2)
    await site.stop_api()
    exporter = await serve()
    series = await exporter.until(lambda series: (series.value("watch_errors_total", resource="nodes") or 0) >= 2)
    assert series.value("headroom_ready") == series.value("watch_up", resource="nodes") == 0
    assert series.labels("watch_error_info", "reason") == {"unreachable"}
    assert [(await exporter.get(path))[0] for path in ("/healthz", "/readyz")] == [200, 503]
    assert exporter.log.count("cannot read nodes") == 1
    await site.start_api()
    await recovers(site, exporter)


@pytest.mark.parametrize(("code", "reason"), [(401, "unauthorized"), (403, "forbidden")])
async def test_a_server_that_is_starting_refuses_for_a_moment(site, serve, code, reason):
    """A real one answers before it has loaded its roles."""

    async def refuse(request):
        return status(code, "not yet")

    await site.add_node("a", pods=2)
    await site.stop_api()
    exporter = await serve("--no-tuned")
    await exporter.until(lambda series: len(series.select("watch_error_info", reason="unreachable")) == 2)
    site.api_fault = refuse
    await site.start_api()
    await exporter.until(lambda series: len(series.select("watch_error_info", reason=reason)) == 2)
    await recovers(site, exporter)


async def test_a_long_outage_withholds_what_the_api_server_said_and_keeps_what_kubelets_say(site, exporter):
    """https://github.com/kubernetes/kube-state-metrics/issues/694"""
    await site.add_node("b")
    await exporter.until(lambda series: series.of_node("b"))
    await site.stop_api()
    series = await exporter.until(lambda series: not series.select("allocatable") and not series.select("requests"))
    assert series.value("data_age_seconds", resource="nodes") > 3
    assert series.value("working_set_pressure_ratio", node="a") > 0
    assert "Cannot read nodes" in (await exporter.get("/"))[1]
    site.cluster.delete("nodes", site.cluster.get("nodes", "b"))
    await site.start_api()
    await recovers(site, exporter)
    assert (await exporter.until(lambda series: not series.of_node("b"))).select("allocatable", node="a")


async def stream(request, *chunks):
    response = web.StreamResponse()
    await response.prepare(request)
    for chunk in chunks:
        await response.write(chunk)
    return response


async def silent(request):
    await stream(request)
    await asyncio.Event().wait()


async def endless_line(request):
    return await stream(request, *[b"x" * 2**20] * 20)


def error_event(code, message=""):
    return (
        json.dumps({"type": "ERROR", "object": {"kind": "Status", "code": code, "message": message}}).encode() + b"\n"
    )


async def reply(response):
    return response


WATCH_FAULTS = {
    "410 as a status": (lambda _: reply(status(410, "too old")), "expired"),
    "410 in the stream": (lambda request: stream(request, error_event(410)), "expired"),
    "version too large": (
        lambda _: reply(status(504, "Timeout: Too large resource version: 9, current: 1")),
        "expired",
    ),
    "500": (lambda _: reply(status(500, "etcdserver: leader changed")), "server_error"),
    "a gateway's page": (lambda _: reply(web.Response(status=502, text="<html>")), "server_error"),
    "500 in the stream": (lambda request: stream(request, error_event(500)), "server_error"),
    "a redirect": (lambda _: reply(web.Response(status=302, headers={"Location": "/elsewhere"})), "redirect"),
    "silence": (silent, "timeout"),  # https://github.com/nolar/kopf/issues/847
    "an empty reply": (stream, "unreachable"),
    "a line cut short": (lambda request: stream(request, b'{"type":"ADDED","object":{"meta'), "bad_reply"),
    "a line without end": (endless_line, "too_large"),
}


@pytest.mark.parametrize("name", WATCH_FAULTS)
async def test_a_failing_watch(site, exporter, name):
    fault, reason = WATCH_FAULTS[name]

    async def fail(request):
        return await fault(request) if is_pods(request, watch=True) else None

    site.api_fault = fail
    series = await exporter.until(
        lambda series: (series.value("watch_errors_total", resource="pods", reason=reason) or 0) >= 2,
        always=lambda series: pod_count(series) in (2, None) and series.select("allocatable"),
    )
    assert series.value("watch_up", resource="pods") == 0
    assert series.labels("watch_error_info", "reason") == {reason}
    assert exporter.log.count("cannot read pods") == 1
    await recovers(site, exporter)


async def test_a_relist_with_a_410_between_pages_never_empties_or_doubles(site, serve):
    await site.add_node("a")
    pods = [pod_object(f"old-{number}", "a", containers=1) for number in range(700)]
    for pod in pods:
        site.cluster.put("pods", pod)
    exporter = await serve("--no-tuned", "--interval", 20)
    await exporter.polled()
    second_pages = []

    async def fail(request):
        if is_pods(request, watch=True) and not second_pages:
            return status(410, "too old")
        if "continue" in request.query:
            second_pages.append(request)
            await asyncio.sleep(1)
            return status(410, "continue token too old") if len(second_pages) == 1 else None
        return None

    await site.stop_api()
    for number, pod in enumerate(pods):
        site.cluster.delete("pods", pod)
        site.cluster.put("pods", pod_object(f"new-{number}", "a", memory="1Mi", containers=1))
    site.api_fault = fail
    await site.start_api()
    await exporter.until(
        lambda series: series.value("requests", resource="memory") == 700 * 2**20,
        always=lambda series: pod_count(series) == 700,
    )
    assert len(second_pages) == 1 + 700 // PAGE_SIZE


async def test_retry_after_is_obeyed(site, exporter):
    tries = []

    async def throttle(request):
        if request.path.endswith("/pods"):
            tries.append(time.monotonic())
            return web.Response(status=429, headers={"Retry-After": "2"})
        return None

    site.api_fault = throttle
    await eventually(lambda: len(tries) >= 2)
    assert tries[1] - tries[0] >= 2
    assert (await exporter.scrape()).labels("watch_error_info", "reason") == {"throttled"}
    await recovers(site, exporter)


async def test_a_large_object_is_read_and_a_broken_one_spares_the_rest(site, exporter):
    broken = pod_object("broken", "elsewhere")
    broken["spec"]["containers"] = "none"
    site.cluster.put("pods", broken)
    large = pod_object("large", "a")
    large["metadata"]["annotations"] = {"note": "x" * 2**20}
    site.cluster.add_pod(large)
    series = await exporter.until(lambda series: pod_count(series) == 3)
    assert series.value("watch_errors_total", reason="bad_object") == 1


async def test_a_right_taken_away_and_given_back(site, exporter):
    site.forbidden.add("pods")
    series = await exporter.until(lambda series: pod_count(series) is None)
    assert series.labels("watch_error_info", "reason", resource="pods") == {"forbidden"}
    assert series.value("collector_up", collector="deletions") == 0
    assert series.select("allocatable") and series.select("working_set_pressure_ratio")
    site.forbidden.clear()
    await recovers(site, exporter)


@pytest.mark.parametrize("kind", ["tokenFile", "exec"])
async def test_a_rotated_token_is_read_again(site, serve, tmp_path, kind):
    """https://github.com/tomplus/kubernetes_asyncio/issues/253"""
    (token := tmp_path / "token").write_text(site.token + "\n")
    version = "client.authentication.k8s.io/v1"
    script = f"""import json; print(json.dumps({{"apiVersion": "{version}", "kind": "ExecCredential",
        "status": {{"token": open({str(token)!r}).read().strip()}}}}))"""
    plugin = {"apiVersion": version, "command": sys.executable, "args": ["-c", script]}
    await site.add_node("a")
    exporter = await serve(kubeconfig=site.kubeconfig(user={kind: plugin if kind == "exec" else str(token)}))
    await exporter.polled()
    site.token = service_account_token("headroom", "rotated")
    token.write_text(site.token)
    await site.stop_api()
    await site.start_api()
    await recovers(site, exporter)
    assert "rotated" not in exporter.log


async def test_an_exec_credential_is_renewed_when_it_says_that_it_expires(site, serve, tmp_path):
    runs = tmp_path / "runs"
    version = "client.authentication.k8s.io/v1"
    issued = {"token": site.token, "expirationTimestamp": "2020-01-01T00:00:00Z"}
    output = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": issued})
    script = f"open({str(runs)!r}, 'a').write('x'); print({output!r})"
    plugin = {"apiVersion": version, "command": sys.executable, "args": ["-c", script]}
    await site.add_node("a")
    await (await serve(kubeconfig=site.kubeconfig(user={"exec": plugin}))).polled()
    assert 2 <= len(runs.read_text()) < len(site.api_requests)


async def test_a_path_prefix_and_a_proxy_in_the_kubeconfig(site, serve):
    tunnels = []

    async def copy(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def tunnel(reader, writer):
        tunnels.append((await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
        upstream_reader, upstream_writer = await asyncio.open_connection("127.0.0.1", site.port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(copy(reader, upstream_writer), copy(upstream_reader, writer), return_exceptions=True)

    await site.stop_api()
    site.prefix = "/k8s/clusters/c-1"
    await site.start_api()
    await site.add_node("a")
    proxy = await asyncio.start_server(tunnel, "127.0.0.1", 0)
    kubeconfig = site.kubeconfig(proxy_url=f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
    series = await (await serve("--kubelet-access", "proxy", kubeconfig=kubeconfig)).polled()
    proxy.close()
    assert series.value("kubelet_up", kubelet_endpoint="summary") == 1
    assert set(tunnels) == {f"127.0.0.1:{site.port}"}


async def test_an_old_ca_without_key_identifiers_is_accepted(site, serve, tmp_path):
    """https://github.com/tomplus/kubernetes_asyncio/issues/349"""
    authority, chain = old_certificates(tmp_path)
    await site.stop_api()
    site.api_tls = site.kubelet_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    site.api_tls.load_cert_chain(chain)
    await site.start_api()
    await site.add_node("a")
    strict = ssl.create_default_context(cafile=authority)
    strict.verify_flags |= ssl.VERIFY_X509_STRICT
    with pytest.raises(ssl.SSLCertVerificationError):
        await asyncio.open_connection("127.0.0.1", site.port, ssl=strict)
    kubeconfig = site.kubeconfig(certificate_authority_data=base64.b64encode(authority.read_bytes()).decode())
    assert (await (await serve(kubeconfig=kubeconfig)).polled()).value("kubelet_up", kubelet_endpoint="summary") == 1


async def test_a_cluster_whose_ca_is_an_intermediate(tmp_path):
    async with Site(tmp_path, ca=trustme.CA().create_child_ca()) as site:
        await site.add_node("a")
        outcome = await run_program("check", "--kubeconfig", site.kubeconfig(), "--kubelet-access", "direct")
    assert outcome.code == 0, outcome.stderr


async def test_a_throttled_page_is_asked_for_again_without_starting_over(site, serve):
    await site.add_node("a")
    for number in range(1100):
        site.cluster.put("pods", pod_object(f"pod-{number}", "a", containers=1))
    refused = set()

    async def throttle_each_page_once(request):
        if (token := request.query.get("continue")) and token not in refused:
            refused.add(token)
            return web.Response(status=429)
        return None

    site.api_fault = throttle_each_page_once
    assert pod_count(await (await serve("--interval", 10)).polled()) == 1100
    assert len(refused) == 1100 // PAGE_SIZE


async def test_a_credential_plugin_that_hangs_is_stopped(site, tmp_path):
    lock = tmp_path / "lock"
    script = f"import fcntl, time; held = open({str(lock)!r}, 'w'); fcntl.flock(held, fcntl.LOCK_EX); time.sleep(300)"
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable, "args": ["-c", script]}
    child = await asyncio.create_subprocess_exec(
        *PROGRAM, "serve", "--listen", "127.0.0.1:0", "--kubeconfig", site.kubeconfig(user={"exec": plugin})
    )
    await eventually(lock.exists)
    child.terminate()
    assert await child.wait() == 0

    def released():
        with lock.open() as file, contextlib.suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    await eventually(released)
