"""Kubelets fail. Each fault has its reason, spares the other nodes, and passes."""

import asyncio
import json
import re
import time
import zlib
from dataclasses import replace
from functools import cache
from ipaddress import ip_address

import pytest
import trustme
from aiohttp import web

from kube_headroom.demo.api_server import KUBELET_TOKEN
from kube_headroom.demo.machines import EKS
from kube_headroom.demo.objects import pod_object
from kube_headroom.server.process import allow_many_connections
from kube_headroom.sources.kubelet.address import may_dial, safe_address
from kube_headroom.sources.replies import ReadError
from kube_headroom.units.resources import GI, MI
from support.cluster import server_tls
from support.program import eventually


async def hang(_):
    await asyncio.Event().wait()


def endless(piece, *, pause=0, **headers):
    async def send(request):
        response = web.StreamResponse(headers=headers)
        await response.prepare(request)
        for number in range(100_000):
            await response.write(piece(number))
            await asyncio.sleep(pause)
        return response

    return send


@cache
def gzip_block():
    """Made once, or a busy machine would time the poll out before the reply is too large."""
    compressor = zlib.compressobj(wbits=31)
    return compressor.compress(b" " * MI) + compressor.flush(zlib.Z_FULL_FLUSH)


def gzip_piece(number):
    block = gzip_block()
    return block[10:] if number else block  # the header only once


def answer(**options):
    async def send(_):
        return web.Response(**options)

    return send


async def echo_token(request):
    request.transport.write(f"HTTP/1.1 {request.headers['Authorization']}\r\n\r\n".encode())
    await asyncio.Event().wait()


FAULTS = {
    "hanging": (hang, "timeout"),
    "dripping": (endless(lambda _: b" ", pause=0.1), "timeout"),
    "401": (answer(status=401), "unauthorized"),
    "403": (
        answer(status=403, text=KUBELET_TOKEN),
        "forbidden",
    ),  # https://github.com/DataDog/datadog-agent/issues/32120
    "404": (answer(status=404), "not_found"),
    "500": (answer(status=500), "server_error"),
    "redirect": (answer(status=302, headers={"Location": "/elsewhere"}), "redirect"),
    "html": (answer(text="<html></html>"), "bad_reply"),
    "other-json": (answer(text="{}"), "bad_reply"),
    "deep-json": (answer(text='{"x":' + "[" * 100_000), "bad_reply"),
    "not-http": (echo_token, "bad_reply"),
    "endless": (endless(lambda _: b" " * MI), "too_large"),
    "endless-gzip": (endless(gzip_piece, **{"Content-Encoding": "gzip"}), "too_large"),
    "another-node": (answer(text='{"node":{"nodeName":"other"}}'), "bad_address"),
}


async def test_each_fault_has_its_reason_and_passes(site, serve):
    for name in ("healthy", "refused", *FAULTS):
        await site.add_node(name, pods=1)
    exporter = await serve("--interval", 2)
    await exporter.polled()

    async def fail(request, name):
        return await FAULTS[name][0](request) if name in FAULTS else None

    site.kubelet_fault = fail
    site.close_kubelet("refused")
    reasons = {name: reason for name, (_, reason) in FAULTS.items()} | {"refused": "unreachable"}

    def all_named_and_dropped(series):
        named = {
            each.labels["node"]: each.labels["reason"]
            for each in series.select("kubelet_error_info", kubelet_endpoint="summary")
        }
        return named == reasons and series.labels("memory_working_set_bytes", "node") == {"healthy"}

    series = await exporter.until(all_named_and_dropped)
    everyone = {"healthy", *reasons}
    assert series.labels("allocatable", "node") == series.labels("requests", "node") == everyone
    assert series.labels("reserved", "node", source="kubelet") == everyone  # settings hold until a restart
    assert all(f"({reason})" in exporter.log for reason in reasons.values())
    assert exporter.log.count("(unauthorized)") == 1
    assert KUBELET_TOKEN not in exporter.log + (await exporter.get("/"))[1]
    assert "/elsewhere" not in {path for _, path, _ in site.kubelet_requests}

    site.kubelet_fault = None
    await site.open_kubelet("refused")
    await exporter.until(
        lambda s: s.labels("memory_working_set_bytes", "node") == everyone and not s.select("kubelet_error_info")
    )


async def test_odd_summaries_give_what_they_hold_and_no_more(site, serve):
    def empty_image_disk(node):  # https://github.com/containerd/stargz-snapshotter/pull/2158
        node["runtime"] = {"imageFs": {"capacityBytes": 0, "availableBytes": 0}}

    def windows(node):
        del node["rlimit"]
        commit = {"availableBytes": 3 * GI, "usageBytes": 5 * GI}
        node["systemContainers"].append({"name": "windows-global-commit-memory", "memory": commit})

    edits = {
        "bare": lambda node: [node.pop(key) for key in list(node) if key != "nodeName"],
        "no-available": lambda node: node["memory"].pop("availableBytes"),
        "empty-disk": empty_image_disk,
        "wrapped": lambda node: node["memory"].update(availableBytes=2**64 - 4096),
        "clock-behind": lambda node: node["memory"].update(time="1999-01-01T00:00:00Z"),
        "clock-ahead": lambda node: node["memory"].update(time="2999-01-01T00:00:00Z"),
        "windows": windows,
    }

    async def edited(request, name):
        if request.path != "/stats/summary":
            return None
        node = site.cluster.kubelets[name].node_summary()
        edits[name](node)
        return web.Response(text=json.dumps({"node": node}))

    site.kubelet_fault = edited
    for name in edits:
        await site.add_node(name)
    began = time.time()
    series = await (await serve("--interval", 30)).polled()
    assert not series.select("kubelet_error_info")
    assert not series.select("eviction_available", node="bare") + series.select("memory_usage_bytes", node="bare")
    assert not series.select("eviction_available", node="no-available", signal="memory.available")
    assert not series.select("image_gc_headroom_bytes", node="empty-disk")
    assert series.select("finding", node="empty-disk", check="empty_disk")
    assert series.value("eviction_available", node="wrapped", signal="memory.available") == -4096
    assert series.value("working_set_pressure_ratio", node="wrapped") > 1
    assert all(began - 1 <= each.value <= time.time() for each in series.select("stats_timestamp_seconds"))
    assert series.value("eviction_capacity", node="windows", signal="memory.available") == 8 * GI
    assert not series.select("eviction_available", node="windows", signal="allocatableMemory.available")


@pytest.mark.parametrize("fix", [None, "--kubelet-ca", "--kubelet-skip-verify", "--kubelet-access=proxy"])
async def test_a_self_signed_kubelet(site, serve, tmp_path, fix):
    """https://github.com/kubernetes/kubeadm/issues/2028"""
    own_ca = trustme.CA()
    own_ca.cert_pem.write_to_path(tmp_path / "kubelets.crt")
    for name, named in (("a", "a"), ("impostor", "someone-else")):
        site.cluster.add_node(name)
        await site.open_kubelet(name, tls=server_tls(own_ca, named))
    flags = {None: [], "--kubelet-ca": [fix, tmp_path / "kubelets.crt"]}.get(fix, [fix])
    series = await (await serve(*flags)).polled()
    unverified = {None: {"a", "impostor"}, "--kubelet-ca": {"impostor"}}.get(fix, set())
    assert series.labels("kubelet_error_info", "node", reason="tls_unverified") == unverified
    assert series.labels("memory_working_set_bytes", "node") == {"a", "impostor"} - unverified
    assert series.labels("allocatable", "node") == {"a", "impostor"}
    assert not unverified & {name for name, _, _ in site.kubelet_requests}


async def test_an_older_kubelet_names_the_right_that_configz_needs(site, serve):
    """https://github.com/inspektor-gadget/inspektor-gadget/issues/5273"""

    async def refuse_configz(request, _):
        return web.Response(status=403) if request.path == "/configz" else None

    site.kubelet_fault = refuse_configz
    await site.add_node("old", replace(EKS, version="v1.32.3-eks-473151a"))
    await site.add_node("new")
    series = await (await serve()).polled()
    assert series.labels("kubelet_error_info", "reason", node="old") == {"needs_proxy"}
    assert series.labels("kubelet_error_info", "reason", node="new") == {"forbidden"}
    assert series.labels("working_set_pressure_ratio", "source") == {"summary"}


async def test_a_kubelet_at_an_ipv6_address(site, serve):
    """https://github.com/kubernetes-sigs/node-feature-discovery/pull/1729"""
    site.cluster.add_node("a")
    await site.open_kubelet("a", host="::1", tls=server_tls(site.ca, "::1"))
    assert (await (await serve()).polled()).value("kubelet_up", kubelet_endpoint="summary") == 1


async def test_a_node_made_again_under_its_name_starts_afresh(site, serve):
    """https://github.com/kubernetes-sigs/metrics-server/issues/1876"""
    await site.add_node("a")
    exporter = await serve()
    await exporter.polled()
    site.cluster.evict(site.cluster.add_pod(pod_object("hog", "a")), "The node was low on resource: memory. ")
    await exporter.until(lambda series: series.value("evicted_pods_total", cause="memory") == 1)
    await site.stop_api()  # so that only the UID tells the two apart
    site.close_kubelet("a")
    await site.add_node("a")
    site.close_kubelet("a")
    await site.start_api()
    series = await exporter.until(lambda series: series.value("evicted_pods_total", cause="memory") == 0)
    assert not series.select("memory_working_set_bytes") + series.select("reserved", source="kubelet")


async def test_with_a_third_of_1000_kubelets_hanging_the_rest_stay_fresh(site, serve):
    async def third_hangs(request, name):
        return await hang(request) if int(name) % 3 == 0 else None

    site.kubelet_fault = third_hangs
    allow_many_connections()
    for number in range(1000):
        await site.add_node(str(number))
    healthy = {str(number) for number in range(1000) if number % 3}
    exporter = await serve("--interval", 10, "--no-tuned")

    async def look():
        await asyncio.sleep(1)
        _, text = await exporter.get("/metrics")
        timeouts = re.search(r'errors_total{kubelet_endpoint="summary",reason="timeout"} (\d+)', text)
        fresh = set(re.findall(r'\nheadroom_node_memory_working_set_bytes{node="(\d+)"', text))
        late = set(re.findall(r'error_info{node="(\d+)",kubelet_endpoint="summary",reason="timeout"', text))
        return fresh, late, int(timeouts[1]) if timeouts else 0

    async def all_tried():
        fresh, _, timeouts = await look()
        return fresh == healthy and timeouts >= 334

    async def healthy_ones_polled_again():
        fresh, late, _ = await look()
        assert fresh | late >= healthy  # one process plays them all, and on a busy machine it can answer late
        return fresh == healthy and {name for name, _, _ in site.kubelet_requests} >= healthy

    await eventually(all_tried, patience=180)
    site.kubelet_requests.clear()
    await eventually(healthy_ones_polled_again, patience=180)


@pytest.mark.parametrize(
    "address",
    [
        "169.254.169.254",
        "fe80::1",
        "::ffff:169.254.169.254",
        "fd00:ec2::254",
        "fd00:ec2::254%1",
        "0.0.0.0",
        "224.0.0.1",
        "127.0.0.1",
    ],
)
async def test_an_address_that_is_no_nodes_is_refused_before_any_connection(address):
    with pytest.raises(ReadError) as refused:
        await safe_address(address, allow_loopback=False)
    assert refused.value.reason == "bad_address"


async def test_a_name_is_judged_by_what_it_resolves_to():
    assert await safe_address("localhost", allow_loopback=True) in ("127.0.0.1", "::1")
    with pytest.raises(ReadError):
        await safe_address("localhost", allow_loopback=False)


def test_ordinary_addresses_may_be_dialled():
    assert all(may_dial(ip_address(text), allow_loopback=False) for text in ("10.0.0.1", "192.0.2.1", "2001:db8::1"))


@pytest.mark.parametrize("host_name", ["bad..example", "x" * 64])
async def test_a_host_name_that_tls_cannot_carry_spares_the_others(site, serve, host_name):
    await site.add_node("good")
    site.cluster.add_node("bad")
    await site.open_kubelet("bad", tls=server_tls(site.ca, "another-name"))
    node = site.cluster.get("nodes", "bad")
    node["status"]["addresses"][1]["address"] = host_name
    site.cluster.put("nodes", node)
    series = await (await serve()).polled()
    assert series.labels("kubelet_error_info", "reason", node="bad") <= {"bad_address", "tls_unverified"}
    assert series.labels("memory_working_set_bytes", "node") == {"good"}


async def test_a_kubelet_that_talks_between_polls_is_hung_up_on(site, serve):
    transports = []

    async def note(request, _):
        transports.append(request.transport)

    site.kubelet_fault = note
    await site.add_node("a")
    await (await serve("--interval", 300)).polled()
    transports[-1].write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")
    await eventually(transports[-1].is_closing)


async def test_a_kubelet_that_repeats_one_sample_is_frozen(site, serve):
    summary = (await site.add_node("a")).reply("/stats/summary")

    async def repeat(request, _):
        return web.Response(body=summary) if request.path == "/stats/summary" else None

    site.kubelet_fault = repeat
    exporter = await serve(patch="from kube_headroom.sources.kubelet import poller; poller.FROZEN_AFTER_SECONDS = 2")
    await exporter.until(
        lambda s: s.select("kubelet_error_info", reason="frozen") and not s.select("memory_usage_bytes")
    )
    site.kubelet_fault = None
    await exporter.until(lambda series: series.select("memory_usage_bytes"))


async def test_a_refused_token_that_cannot_be_renewed_names_the_missing_right(site, serve):
    await site.add_node("a")
    exporter = await serve()
    await exporter.polled()
    site.forbidden.add("token")
    site.kubelet_fault = lambda request, _: answer(status=401)(request)
    await exporter.until(lambda series: series.labels("kubelet_error_info", "reason") == {"no_token"})


async def test_a_rotated_kubelet_ca_is_picked_up(site, serve, tmp_path):
    trustme.CA().cert_pem.write_to_path(bundle := tmp_path / "kubelets.crt")
    rotated = trustme.CA()
    site.cluster.add_node("a")
    await site.open_kubelet("a", tls=server_tls(rotated, "127.0.0.1"))
    exporter = await serve(
        "--kubelet-ca", bundle, patch="from kube_headroom.sources.kubelet import tls; tls.LOOK_EVERY_SECONDS = 1"
    )
    assert (await exporter.polled()).labels("kubelet_error_info", "reason") == {"tls_unverified"}
    rotated.cert_pem.write_to_path(bundle)
    await exporter.until(lambda series: series.value("kubelet_up", kubelet_endpoint="summary"))
