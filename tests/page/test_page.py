"""The status page, as HTML and in a real Chromium."""

import dataclasses
import re
import shutil
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from kube_headroom.audit import audit_once
from kube_headroom.demo.machines import EKS_DRIFTED
from kube_headroom.demo.objects import pod_object
from kube_headroom.policy.policy import load_policy
from kube_headroom.server import page
from kube_headroom.sources.saved.assembly import read_paths
from support.command import HOSTILE, hostile_capture

SNAPSHOT = Path(__file__).parent.parent / "saved" / "snapshot-v1"


@asynccontextmanager
async def served(cluster, *, ready=True, notices=()):
    """Under a prefix, as behind a proxy."""
    inner, app = web.Application(), web.Application()
    inner.add_routes(
        page.routes(SimpleNamespace(audit=audit_once(cluster, load_policy()), ready=ready, notices=notices))
    )
    app.add_subapp("/prefix", inner)
    async with TestClient(TestServer(app)) as client:
        yield client


async def html(client, path="", code=200):
    response = await client.get(f"/prefix/{path}")
    assert response.status == code
    return await response.text()


def listed(text):
    return re.findall(r'<td[^>]*><a href="node\?name=([^"]+)"', text)


async def test_the_exporter_serves_it_without_secrets(site, serve):
    await site.add_node("healthy", pods=1)
    await site.add_node("worse", EKS_DRIFTED)
    pod = pod_object("web", "worse")
    pod["spec"]["containers"][0] |= {"env": [{"name": "A", "value": "s3cret"}], "args": ["s3cret"]}
    site.cluster.add_pod(pod)
    exporter = await serve()
    await exporter.polled()
    (_, overview), (_, node) = await exporter.get("/"), await exporter.get("/node?name=worse")
    assert listed(overview) == ["worse", "healthy"]
    assert "default/web" in node
    assert not [secret for secret in ("s3cret", site.token) if secret in overview + node]


async def test_findings_unread_kubelets_and_stuck_deletions():
    async with served(read_paths([SNAPSHOT]), notices=["Cannot read pods."]) as client:
        text = await html(client)
        for expected in ("profile_drift: pool general", "1 kubelet: unreachable", "waits for Pod", "Cannot read pods."):
            assert expected in text
        assert "Cannot read pods." in await html(client, "node?name=down")
        assert "Expected: database" in await html(client, "node?name=openshift-mistuned")
        assert "no node named gone" in await html(client, "node?name=gone", code=404)


async def test_no_node_is_shown_before_the_first_lists():
    async with served(read_paths([SNAPSHOT]), ready=False) as client:
        for path in ("", "node?name=drifted"):
            text = await html(client, path)
            assert "not in yet" in text
            assert "drifted" not in text


async def test_a_large_cluster_comes_in_pages():
    cluster = read_paths([SNAPSHOT])
    facts = cluster.nodes["healthy-1"]
    for name in (f"more-{number:03}" for number in range(120)):
        cluster.nodes[name] = dataclasses.replace(facts, node=msgspec.structs.replace(facts.node, name=name))
    async with served(cluster) as client:
        pages = [listed(await html(client, f"?page={number}")) for number in range(1, 7)]
        assert len(pages[0]) == 25
        assert sorted(name for each in pages for name in each) == sorted(cluster.nodes)
        assert listed(await html(client, "?page=999")) == pages[-1]
        assert listed(await html(client, "?page=-x")) == pages[0]
        assert listed(await html(client, "?q=more-11")) == [f"more-11{digit}" for digit in range(10)]


async def test_names_are_escaped(tmp_path):
    async with served(read_paths([hostile_capture(tmp_path)]), notices=[HOSTILE]) as client:
        overview = await html(client)
        (link,) = listed(overview)
        for text in (overview, await html(client, f"node?name={link}"), await html(client, f"?q={link}")):
            assert "&lt;script&gt;" in text
            assert "<script>alert" not in text
            assert text.replace("\n", "").isprintable()


@pytest.fixture
async def browser():
    from playwright.async_api import async_playwright

    async with async_playwright() as playwright:
        chromium = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield chromium
        await chromium.close()


# The least contrast of any text against what is behind it, as WCAG 2 defines it.
LEAST_CONTRAST = """() => {
    const luminance = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(value => value / 255)
        .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
        .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0.05);
    return Math.min(...[...document.querySelectorAll("h1, h2, h3, p, a, th, td, .label")].map(element => {
        const text = luminance(getComputedStyle(element).color);
        const behind = luminance(getComputedStyle(element.closest("section, .notice, body")).backgroundColor);
        return Math.max(text / behind, behind / text);
    }));
}"""
CLIPPED = "[...document.querySelectorAll('html, .scroll')].filter(each => each.scrollWidth > each.clientWidth).length"


@pytest.mark.programs
@pytest.mark.parametrize("scheme", ["light", "dark"])
async def test_readable_in_chromium_with_no_outside_asset(browser, scheme):
    tab = await browser.new_page(color_scheme=scheme, viewport={"width": 1280, "height": 800})
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.resource_type))
    tab.on("console", lambda message: complaints.append(message.text))
    async with served(read_paths([SNAPSHOT]), notices=["A notice."]) as client:
        await tab.goto(str(client.make_url("/prefix/")))
        assert await tab.evaluate(LEAST_CONTRAST) >= 4.5
        assert await tab.evaluate(CLIPPED) == 0
        await tab.get_by_role("searchbox").fill("drift")
        await tab.get_by_role("button").click()
        await tab.wait_for_url("**q=drift")
        assert await tab.locator("#nodes tbody .meter").count() == 1
        await tab.locator("#nodes").get_by_role("link", name="drifted").click()
        await tab.get_by_role("heading", name="Memory", exact=True).wait_for()
        assert await tab.evaluate(LEAST_CONTRAST) >= 4.5
        assert await tab.evaluate(CLIPPED) == 0
        await tab.get_by_role("heading", name="Memory", exact=True).click()
        bar = tab.locator(".bar").first
        whole, part = await bar.bounding_box(), await bar.locator(".allocatable").bounding_box()
        assert part["width"] / whole["width"] == pytest.approx(0.975, abs=0.01)
    assert (set(requests), complaints) == ({"document"}, [])


@pytest.mark.programs
async def test_a_hostile_name_is_text_and_its_link_works(browser, tmp_path):
    tab = await browser.new_page()
    async with served(read_paths([hostile_capture(tmp_path)])) as client:
        await tab.goto(str(client.make_url("/prefix/")))
        await tab.locator("#nodes td a").click()
        await tab.get_by_role("heading", name="Memory", exact=True).wait_for()
        assert "<script>alert(1)</script>" in await tab.locator("h1").inner_text()
        assert await tab.locator("main script").count() == 0
