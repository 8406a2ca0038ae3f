"""Replies that are large, or that come together, are read whole but not all at once."""

import asyncio
import tracemalloc

import aiohttp
import pytest
from aiohttp import web

from kube_headroom.demo.objects import pod_object
from kube_headroom.errors import HeadroomError
from kube_headroom.sources.api import client
from kube_headroom.sources.connection import connect
from kube_headroom.sources.decode.node import NodeObject, to_node
from kube_headroom.sources.kinds import PODS
from kube_headroom.sources.kubelet import intake
from kube_headroom.sources.options import Access, KubeletAccess
from kube_headroom.sources.replies import ReadError, decode
from kube_headroom.units.resources import MI
from support.program import eventually


def access_to(site, route="direct", timeout=60, **cluster):
    return Access(kubeconfig=site.kubeconfig(**cluster), kubelet_access=KubeletAccess(route), kubelet_timeout=timeout)


def nodes_of(site):
    return [to_node(decode(raw, NodeObject)) for raw in site.cluster.tables["nodes"].objects.values()]


@pytest.mark.parametrize("route", ["direct", "proxy"])
async def test_replies_that_come_together_wait_in_their_sockets(site, monkeypatch, route):
    count, size = 60, 900_000
    together, body = asyncio.Barrier(count), b" " * size

    async def answer(request, _=None):
        if not request.path.endswith("/summary"):
            return None
        await together.wait()
        return web.Response(body=body)

    async def read(node):
        return len(await kubelets.route.get(node, "/stats/summary"))

    def held():
        """By the reading side, where the server's side is in asyncio and OpenSSL."""
        ours = [tracemalloc.Filter(True, "*/kube_headroom/sources/*")]
        return sum(trace.size for trace in tracemalloc.take_snapshot().filter_traces(ours).traces)

    async def read_up_to(response, buffer, limit):
        ended = await original(response, buffer, limit)
        if ended and len(samples) < 3:
            samples.append(held())
        return ended

    samples, original = [], intake.read_up_to
    monkeypatch.setattr(intake, "read_up_to", read_up_to)
    monkeypatch.setitem(intake.TURNS, MI, 2)
    site.api_fault = site.kubelet_fault = answer
    for number in range(count):
        await site.add_node(str(number))
    async with connect(access_to(site, route)) as (_, kubelets):
        tracemalloc.start()
        try:
            assert await asyncio.gather(*map(read, nodes_of(site))) == [size] * count
        finally:
            tracemalloc.stop()
    assert size < max(samples) < count * size / 8


async def test_waiting_behind_a_kubelet_that_stalls_is_no_timeout(site, monkeypatch):
    async def stall(request, name):
        if name == "healthy":
            return web.Response(body=b" " * 100_000)
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(b" " * 100_000)
        stalling.append(name)
        return await asyncio.Event().wait()

    stalling = []
    monkeypatch.setitem(intake.TURNS, MI, 1)
    site.kubelet_fault = stall
    for name in ("a", "b", "healthy"):
        await site.add_node(name)
    *bad, healthy = nodes_of(site)
    async with connect(access_to(site, timeout=2)) as (_, kubelets):
        stalled = asyncio.gather(*(kubelets.route.get(node, "/") for node in bad), return_exceptions=True)
        await eventually(lambda: len(stalling) == 2)
        assert len(await kubelets.route.get(healthy, "/")) == 100_000
        assert [(type(error), error.reason) for error in await stalled] == [(ReadError, "timeout")] * 2


async def test_pages_shrink_for_large_pods_and_grow_again(site, monkeypatch):
    monkeypatch.setattr(client, "PAGE_BYTES", MI)
    for number in range(320):
        pod = pod_object(f"pod-{number}", "a", containers=1)
        if number < 20:
            pod["metadata"]["annotations"] = {"note": "x" * (2 * MI if number == 10 else 128_000)}
        site.cluster.put("pods", pod)
    async with connect(access_to(site)) as (api, _):
        pages = [page async for page in api.pages(PODS)]
    assert [pod.metadata.name for page in pages for pod in page.items] == [f"pod-{number}" for number in range(320)]
    assert all(page.size <= MI or len(page.items) == 1 for page in pages)
    assert max(len(page.items) for page in pages) > 50


async def test_kubelets_are_read_through_an_api_server_that_has_a_host_name(site):
    await site.add_node("a")
    access = access_to(site, "proxy", server=f"https://localhost:{site.port}", tls_server_name="127.0.0.1")
    async with connect(access) as (_, kubelets):
        assert (await kubelets.record(*nodes_of(site))).summary.node.node_name == "a"


@pytest.mark.parametrize("change", ["removed", "other parameters"])
async def test_an_aiohttp_with_other_private_parts_stops_the_start(site, monkeypatch, change):
    if change == "removed":
        monkeypatch.delattr(aiohttp.BaseConnector, "_create_connection")
    else:
        monkeypatch.setattr(aiohttp.BaseConnector, "_create_connection", lambda self, request: None)
    with pytest.raises(HeadroomError, match=r"aiohttp 3\.\S+ whose BaseConnector._create_connection"):
        async with connect(access_to(site)):
            pass
