"""The status page in a real Chromium: its first screen in each state, and how it keeps itself current."""

import re

import pytest
import pytest_asyncio
from aiohttp import web

from kube_headroom.audit import audit_once
from kube_headroom.policy.policy import load_policy
from support.command import hostile_capture, words
from support.saved_objects import read_paths
from support.screens import LEAKER, Fleet, chromium, eks_name, fleet_of, served, status_of

pytestmark = [pytest.mark.programs, pytest.mark.asyncio(loop_scope="module")]

NODE = eks_name(0)
DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 844}
REFRESH_MS = 5000

# The text of which every line lies inside the window.
FIRST_SCREEN = """() => {
    const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    const range = document.createRange();
    let text = "";
    while (walker.nextNode()) {
        range.selectNode(walker.currentNode);
        const box = range.getBoundingClientRect();
        if (box.width && box.left >= 0 && box.right <= innerWidth && box.bottom <= innerHeight)
            text += " " + walker.currentNode.data;
    }
    return text;
}"""
# The least contrast of any text against what is behind it, as WCAG 2 defines it.
LEAST_CONTRAST = """() => {
    const luminance = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(value => value / 255)
        .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
        .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0.05);
    return Math.min(...[...document.querySelectorAll("h1, h2, h3, p, a, th, td, dt, .label")].map(element => {
        const text = luminance(getComputedStyle(element).color);
        const behind = luminance(getComputedStyle(element.closest("section, .notice, body")).backgroundColor);
        return Math.max(text / behind, behind / text);
    }));
}"""
CLIPPED = """[...document.querySelectorAll('html, .scroll')]
    .filter(each => each.scrollWidth > each.clientWidth).length"""
# The words in tables that take more than one line, or do not fit their cell.
BROKEN_WORDS = """() => [...document.querySelectorAll("td > span")].flatMap(span =>
    [...span.textContent.matchAll(/[A-Za-z0-9.]+/g)].filter(word => {
        const range = document.createRange();
        range.setStart(span.firstChild, word.index);
        range.setEnd(span.firstChild, word.index + word[0].length);
        const tooWide = range.getBoundingClientRect().width > span.parentNode.clientWidth + 1;
        return tooWide || range.getClientRects().length > 1;
    }).map(word => word[0]))"""

ACTION = [f"Goes first analytics/{LEAKER}", f"kubectl delete pod {LEAKER} -n analytics"]
# The cluster's headline, the node's, what both first screens say besides, and how the node's row begins.
FIRST_SCREENS = {
    "evicting": (
        "{node} is evicting pods to free memory",
        "is evicting pods to free memory",
        ["Cause analytics/Deployment/report-builder", "MemoryPressure", *ACTION],
        "evicting 100% memory",
    ),
    "not_ready": ("{node} is not ready", "is not ready", ["unreachable", "What to do"], "not ready"),
    "leaking": (
        "{node} will evict pods in about",
        "will evict pods in about",
        ["150Mi of memory is left", "Cause analytics/Deployment/report-builder", "100%: eviction", *ACTION],
        "near eviction 98% memory 150Mi",
    ),
    "near_eviction": (
        "{node} is near eviction",
        "is near eviction, at 95% of its usable memory",
        ["600Mi of memory is left", "Suspect analytics/Deployment/report-builder", ACTION[0]],
        "near eviction 95% memory 600Mi",
    ),
    "recent_incident": (
        "{node} evicted a pod",
        "evicted a pod",
        ["Pod analytics/web-7d9f8c6b5d-m8p2z was evicted for memory", "What to do", "Now"],
        "recent incident 58% memory",
    ),
    "warnings": ("No node is near eviction, but 1 has warnings", "has 1 warning", ["drift"], "warnings 62% memory"),
    "not_measured": ("No node is measured", "is not measured", ["unreachable"], "not measured"),
    "kubelets_off": ("No node is measured", "is not measured", ["kubelets are not read"], "not measured"),
    "ok": ("No node is near eviction", "is ok", ["58%"], "ok 58% memory 6000Mi"),
}


def expect(subject):
    """Playwright is imported late, since `make test` collects this file without installing it."""
    from playwright import async_api

    async_api.expect.set_options(timeout=30_000)
    return async_api.expect(subject)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with chromium() as started:
        yield started


@pytest_asyncio.fixture(loop_scope="module")
async def tab(browser):
    """Its clock stands still until a test moves it. No test may break the Content-Security-Policy or a script."""
    opened, complaints = await browser.new_page(viewport=DESKTOP), []
    opened.on("pageerror", complaints.append)
    opened.on("console", lambda message: "Content Security" in message.text and complaints.append(message.text))
    await opened.clock.install(time=0)
    await opened.clock.pause_at(3600)
    yield opened
    await opened.close()
    assert complaints == []


async def visit(tab, client, path=""):
    await tab.goto(str(client.make_url(f"/prefix/{path}")))


@pytest.mark.parametrize("kind", FIRST_SCREENS)
async def test_the_first_screen(tab, kind):
    of_cluster, of_node, phrases, row = FIRST_SCREENS[kind]
    headlines = {"": of_cluster.format(node=NODE), f"node?name={NODE}": f"{NODE} {of_node}"}
    async with served(fleet_of(kind)) as client:
        for path, headline in headlines.items():
            await visit(tab, client, path)
            assert words(await tab.locator("h1").inner_text()).startswith(headline)
            assert await tab.locator(".good").count() == 0 or kind == "ok" or path
            assert await tab.locator("h1.good").count() == (kind == "ok")
            for size in (DESKTOP, PHONE):
                await tab.set_viewport_size(size)
                seen = words(await tab.evaluate(FIRST_SCREEN))
                wanted = phrases if path else [*phrases, f"{NODE.partition('.')[0]} {row}"]
                assert [phrase for phrase in wanted if phrase not in seen] == [], (path, size, seen)
                assert await tab.evaluate(CLIPPED) == 0, (path, size)


@pytest.mark.parametrize("scheme", ["light", "dark"])
async def test_readable_with_no_outside_asset(tab, scheme):
    await tab.emulate_media(color_scheme=scheme)
    requests = []
    tab.on("request", lambda request: requests.append(request.resource_type))
    fleet = fleet_of("warnings", "leaking", "not_measured", "ok")
    fleet.notices = ["A notice."]
    async with served(fleet) as client:
        for path in ("", f"node?name={NODE}"):
            await visit(tab, client, path)
            assert await tab.evaluate(LEAST_CONTRAST) >= 4.5
            assert await tab.evaluate(CLIPPED) == 0
    assert set(requests) == {"document"}


async def test_the_bar_and_the_graph_show_how_near_the_node_is(tab):
    async with served(fleet_of("leaking", "ok")) as client:
        await visit(tab, client)
        meter = tab.locator("#nodes .meter").last
        whole, part = await meter.bounding_box(), await meter.locator("rect").bounding_box()
        assert part["width"] / whole["width"] == pytest.approx(1 - 6000 / (14879408 / 1024), abs=0.01)
        line = float((await tab.locator("figure .limit").get_attribute("y1")).removesuffix("%"))
        past, forecast = [
            [float(point.split(",")[1]) for point in (await each.get_attribute("points")).split()]
            for each in await tab.locator("figure polyline").all()
        ]
        # 39 steps of 90Mi lie behind the node, and 150Mi ahead.
        assert (past[-1] - line) / (past[0] - past[-1]) == pytest.approx(150 / (39 * 90), rel=0.05)
        assert forecast[-1] == pytest.approx(line, abs=0.1)


async def test_it_keeps_itself_current_and_keeps_the_readers_place(tab):
    fleet = fleet_of(*["ok"] * 30)
    async with served(fleet) as client:
        await visit(tab, client)
        await tab.get_by_role("link", name="Show totals").click()
        totals = tab.get_by_role("heading", name="Totals")
        await tab.get_by_role("searchbox").fill("half typ")
        await tab.evaluate("scrollTo(0, 900)")
        await tab.get_by_role("searchbox").evaluate("box => box.focus({preventScroll: true})")
        before = await totals.bounding_box()
        await tab.clock.run_for(3000)
        await expect(tab.locator("#age")).to_have_text("Updated 3s ago")
        name = fleet.add("leaking")
        fleet.notices = [f"Cannot read kind {number}." for number in range(10)]
        await tab.clock.run_for(REFRESH_MS - 3000)
        await expect(tab.locator("h1")).to_contain_text(f"{name} will evict pods")
        await expect(tab).to_have_title(re.compile("will evict pods"))
        await expect(tab.locator("#age")).to_have_text("Updated 0s ago")
        await expect(tab.get_by_role("alert")).to_have_count(1)
        await expect(tab.get_by_role("alert")).to_contain_text("9 more")
        await expect(tab.get_by_role("searchbox")).to_have_value("half typ")
        await expect(tab.get_by_role("searchbox")).to_be_focused()
        assert (await totals.bounding_box())["y"] == pytest.approx(before["y"], abs=2)


async def test_a_section_that_was_opened_stays_open(tab):
    fleet = fleet_of("ok")
    async with served(fleet) as client:
        await visit(tab, client, f"node?name={NODE}")
        await tab.get_by_role("heading", name="Eviction signals").click()
        fleet.add("leaking", NODE)
        await tab.clock.run_for(REFRESH_MS)
        await expect(tab.locator("h1")).to_contain_text("will evict pods")
        await expect(tab.locator("details[open] h2")).to_have_text(["Eviction signals"])


@pytest.mark.parametrize("failure", ["refused", "proxy"])
async def test_it_says_when_it_has_lost_the_exporter_and_recovers(tab, failure):
    failing = False

    @web.middleware
    async def outage(request, handler):
        if failing and failure == "refused":
            request.transport.abort()
        return web.Response(text="<h1>Sign in</h1>", content_type="text/html") if failing else await handler(request)

    async with served(fleet_of("ok"), outage) as client:
        await visit(tab, client)
        failing = True
        await tab.clock.run_for(REFRESH_MS)
        await expect(tab.get_by_role("alert")).to_contain_text("The exporter does not answer")
        await expect(tab.locator("main")).to_have_css("filter", "grayscale(1)")
        await expect(tab.locator("#age")).to_have_text("Updated 5s ago")
        failing = False
        await tab.clock.run_for(REFRESH_MS)
        await expect(tab.get_by_role("alert")).to_have_count(0)


async def test_filtering_sorting_and_going_back(tab):
    fleet = Fleet()
    for name, kind in {"healthy-1": "ok", "healthy-10": "ok", "worse": "warnings"}.items():
        fleet.add(kind, name)
    names, box = tab.locator("#nodes td.node"), tab.get_by_role("searchbox")
    async with served(fleet) as client:
        await visit(tab, client)
        await expect(names).to_have_text(["worse", "healthy-1", "healthy-10"])
        await tab.get_by_role("link", name="Node", exact=True).click()
        await expect(names).to_have_text(["healthy-1", "healthy-10", "worse"])
        await box.fill("Healthy-1")
        await box.press("Enter")
        await expect(names).to_have_text(["healthy-1"])
        await tab.get_by_role("link", name="Show 1 more").click()
        await expect(names).to_have_text(["healthy-1", "healthy-10"])
        await tab.go_back()
        await tab.go_back()
        await expect(names).to_have_count(3)
        await expect(box).to_have_value("")


async def test_the_filter_and_the_state_survive_each_other_and_a_visit_to_a_node(tab):
    fleet = Fleet()
    for name, kind in {"web-1": "ok", "web-2": "warnings", "db-1": "warnings"}.items():
        fleet.add(kind, name)
    names, box = tab.locator("#nodes td.node"), tab.get_by_role("searchbox")
    async with served(fleet) as client:
        await visit(tab, client)
        await tab.get_by_role("link", name="2 with warnings").click()
        await box.fill("web")
        await tab.get_by_role("button", name="Filter").click()
        await expect(names).to_have_text(["web-2"])
        await names.get_by_role("link").click()
        await expect(tab.locator("h1")).to_contain_text("web-2 has")
        await tab.get_by_role("link", name="Nodes", exact=True).click()
        await expect(names).to_have_text(["web-2"])
        await expect(box).to_have_value("web")


async def test_the_focus_stays_with_its_node_when_rows_change_places(tab):
    fleet = fleet_of("ok", "ok")
    async with served(fleet) as client:
        await visit(tab, client)
        link = tab.locator(f'#nodes a[title="{eks_name(1)}"]')
        await link.focus()
        fleet.add("leaking")
        await tab.clock.run_for(REFRESH_MS)
        await expect(tab.locator("#nodes td.node")).to_have_count(3)
        await expect(link).to_be_focused()


async def test_no_table_breaks_a_word_or_leaves_a_phones_screen(tab):
    await tab.set_viewport_size(PHONE)
    async with served(fleet_of("leaking", "not_measured", "recent_incident")) as client:
        for path in ("?details=1", f"node?name={NODE}", "incidents", "workloads"):
            await visit(tab, client, path)
            await tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert await tab.evaluate(BROKEN_WORDS) == []
            assert await tab.evaluate(CLIPPED) == 0


async def test_a_hostile_name_is_text_and_its_link_works(tab, tmp_path):
    async with served(status_of(audit_once(read_paths([hostile_capture(tmp_path)]), load_policy()))) as client:
        await visit(tab, client)
        await tab.locator("#nodes td a").click()
        await tab.get_by_role("heading", name="Capacity", exact=True).wait_for()
        assert "<script>alert(1)</script>" in await tab.locator("h1").inner_text()
        assert await tab.locator("main script").count() == 0
