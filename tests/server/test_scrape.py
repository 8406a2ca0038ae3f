"""Scrapers misbehave, the process is stopped, or a part of it dies."""

import asyncio
import signal
import socket
import zlib

import pytest

from kube_headroom.demo.objects import pod_object
from support.in_process import exporting
from support.program import PATIENCE, eventually


@pytest.fixture
def large(site):
    """Its exposition is larger than a socket's buffers."""
    for number in range(200):
        site.cluster.add_node(f"node-{number}-{'x' * 1000}")
    return "--kubelet-access", "off", "--interval", 30


async def ready(exporter):
    async def probe():
        return (await exporter.get("/readyz"))[0] == 200

    await eventually(probe)


async def begin_scrape(exporter):
    connection = socket.create_connection(("127.0.0.1", exporter.port))
    reader, writer = await asyncio.open_connection(sock=connection)
    writer.write(b"GET /metrics HTTP/1.1\r\nHost: test\r\n\r\n")
    await reader.readuntil(b"\r\n\r\n")
    return reader, writer


async def test_twenty_at_once_beside_one_that_stalls_and_one_that_hangs_up(serve, large):
    exporter = await serve(*large)
    await ready(exporter)
    _, stalled = await begin_scrape(exporter)
    _, gone = await begin_scrape(exporter)
    gone.transport.abort()

    async def nodes_served():
        return (await exporter.get("/metrics"))[1].count("\nheadroom_node_info{")

    assert await asyncio.gather(*(nodes_served() for _ in range(20))) == [200] * 20
    assert "Traceback" not in exporter.log
    stalled.close()


async def test_one_that_stalls_is_cut_off_without_a_clean_end(serve, large):
    exporter = await serve(*large, patch="from kube_headroom.server import scrape; scrape.SCRAPE_SECONDS = 1")
    await ready(exporter)
    reader, writer = await begin_scrape(exporter)
    await eventually(lambda: "cut off a scraper" in exporter.log)
    assert not (await asyncio.wait_for(reader.read(), PATIENCE)).endswith(b"\r\n0\r\n\r\n")
    assert (await exporter.get("/metrics"))[1].count("\nheadroom_scrapes_cut_off_total 1\n") == 1
    writer.close()


@pytest.mark.parametrize(("accept", "encoding"), [("gzip", "gzip"), ("identity", None), ("gzip;q=0, identity", None)])
async def test_gzip_only_for_those_who_ask(serve, accept, encoding):
    exporter = await serve()
    async with exporter.session.get(exporter.url + "/metrics", headers={"Accept-Encoding": accept}) as response:
        assert response.headers.get("Content-Encoding") == encoding
        assert response.headers["Content-Type"].startswith("text/plain; version=0.0.4")
        assert "headroom_build_info" in await response.text()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
async def test_a_signal_ends_it_cleanly_with_polls_and_a_scrape_hanging(site, serve, large, stop):
    async def hang(request):
        if "proxy" in request.path:
            await asyncio.Event().wait()

    site.api_fault = hang
    exporter = await serve(*large, "--kubelet-access", "proxy")
    await ready(exporter)
    await eventually(lambda: any("proxy" in path for _, path in site.api_requests))
    _, stalled = await begin_scrape(exporter)
    exporter.process.send_signal(stop)
    assert await asyncio.wait_for(exporter.process.wait(), 9) == 0  # before the polls or the scrape would time out
    assert "Traceback" not in exporter.log and "ERROR" not in exporter.log
    stalled.close()


async def test_when_a_background_task_dies_healthz_fails_and_no_node_is_served(site, serve):
    plant = """
from kube_headroom.sources import live_pods
live_pods.LivePods._note_news = lambda *_: 1 / 0"""
    await site.add_node("a")
    exporter = await serve(patch=plant)
    await exporter.polled()
    await site.add_node("b", pods=1)
    series = await exporter.until(lambda series: series.value("headroom_ready") == 0)
    assert not series.of_node("a")
    assert (await exporter.get("/healthz"))[0] == 503
    await eventually(lambda: "a background task has died" in exporter.log)


async def test_gzip_has_the_same_series_as_plain_text_while_nodes_come_change_and_go(site):
    def of_nodes(text):
        return [line for line in text.splitlines() if line.startswith((b"headroom_node_", b"headroom_pool_"))]

    def agree(_):
        unpacker = zlib.decompressobj(wbits=31)  # reads one member, and checks its sum
        unpacked = unpacker.decompress(b"".join(live.exporter.gzipped_exposition()))
        assert unpacker.eof and not unpacker.unused_data
        return of_nodes(unpacked) == of_nodes(b"".join(live.exporter.exposition()))

    cluster = site.cluster
    cluster.add_node("stays")
    async with exporting(site, "proxy") as live:
        await live.until(lambda series: series.labels("memory_working_set_bytes", "node") == {"stays"}, always=agree)
        cluster.add_node("newcomer")
        await live.until(lambda series: series.labels("info", "node") == {"stays", "newcomer"}, always=agree)
        cluster.add_pod(pod_object("big", "stays", memory="1234Mi", containers=1), working_set=2**30)
        await live.until(lambda series: str(1234 * 2**20) in series.text, always=agree)
        cluster.delete("nodes", cluster.get("nodes", "newcomer"))
        await live.until(lambda series: "newcomer" not in series.text, always=agree)
