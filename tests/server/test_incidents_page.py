"""The list of incidents, on the page and in the terminal."""

import html
import json
import re

import pytest

from kube_headroom.facts.workload import Workload
from kube_headroom.history.incidents import Incident, Kind, Victim
from kube_headroom.history.shortage import Cause
from kube_headroom.units.resources import MI
from support.captures import CAPTURES
from support.command import HOSTILE, command, refusal, words
from support.screens import chromium, eks_name, fleet_of, served

GONE = eks_name(99)
ROLLOUT = Cause(
    workload=Workload("shop", "Deployment", "checkout"),
    container="log-shipper",
    team="storefront",
    sure=True,
    amount=900 * MI,
    seconds=600,
)


def bad_night(evictions=7):
    """A rollout evicts on two nodes, of which one has gone since. Elsewhere a container met its limit two days ago."""
    fleet = fleet_of("ok", "ok")
    log, now, uid = fleet.audit.incidents, fleet.audit.cluster.now, fleet.audit.assessments[eks_name(0)].node.uid
    log.watched_since, fleet.audit.cluster.events = now - 3 * 86400, {}

    def incident(number, node, **traits):
        name = f"ledger-api-7d9f8c6b5d-{number:05}"
        victim = Victim(namespace="payments", pod=name, container="db", use=301 * MI, request=256 * MI)
        usual = {"kind": Kind.EVICTION, "time": now - 7200 - 60 * number, "victim": victim, "cause": ROLLOUT}
        return Incident(id=str(number), node=node, resource="memory", **usual | traits)

    log.set(eks_name(0), [incident(number, eks_name(0), node_uid=uid) for number in range(1, evictions)])
    log.set(GONE, [incident(0, GONE, node_uid="gone")])
    old = {"kind": Kind.CONTAINER_OOM, "time": now - 2 * 86400, "cause": None}
    log.set(eks_name(1), [incident(1000, eks_name(1), victim=Victim(namespace="ml", pod=HOSTILE), **old)])
    for name in list(fleet.audit.assessments):
        fleet.audit.update(name)
    return fleet


async def fetched(client, path, status=200):
    reply = await client.get(f"/prefix/{path}")
    assert reply.status == status
    return (await reply.text()).partition("<main")[2].partition("</main>")[0]


def text_of(page):
    return words(html.unescape(re.sub("<[^>]+>", " ", page)))


def link(page, title):
    return html.unescape(re.search(f'href="([^"]+)">{title}', page)[1])


async def test_from_the_overview_a_rollout_is_one_story_with_its_team_and_every_victim_is_within_reach():
    async with served(bad_night(evictions=240)) as client:
        page = await fetched(client, link(await fetched(client, ""), "In the last day: 240 evictions."))
        for told in (
            "240 incidents in the last 24h 240 evictions, on 2 nodes. 1 more is older.",
            "cause shop/Deployment/checkout (container log-shipper) 240 evictions on 2 nodes",
            "The victim was a bystander. Tell the team storefront. Fix:",
            "bystander 301Mi ip-10-100-100-99 (gone)",
        ):
            assert told in text_of(page)
        first = await fetched(client, "incidents" + link(page, "Show the others"))
        rest = await fetched(client, "incidents" + link(first, "Show older ones"))
    assert len(set(re.findall(r"ledger-api-\w+-\d+", first + rest))) == 240


@pytest.mark.parametrize(
    ("query", "headline"),
    [
        ("since=7d", "8 incidents in the last 7d"),
        ("since=1h", "No incident in the last 1h"),
        ("since=7d&until=1d", "1 incident from 7d until 1d"),
        ("namespace=shop", "7 incidents"),
        ("namespace=payments", "7 incidents"),
        ("namespace=pay", "No such incident in"),
        ("workload=checkout", "7 incidents"),
        ("workload=00003", "1 incident"),
        (f"node={GONE}", "1 incident"),
        ("since=7d&kind=container_oom", "1 incident"),
        ("since=7d&kind=refusal", "No such incident is known in the last 7d The list is complete only since"),
    ],
)
async def test_filters(query, headline):
    async with served(bad_night()) as client:
        assert f"> {headline}" in text_of(await fetched(client, f"incidents?{query}"))


async def test_bad_filters_are_named_names_stay_text_and_a_gone_node_leads_to_its_incidents():
    async with served(bad_night()) as client:
        assert "'last night' is not a time" in text_of(await fetched(client, "incidents?since=last+night", 400))
        assert "<script" not in await fetched(client, "incidents?since=7d&skip=x&story=")
        assert "1 incident in the last 7d" in text_of(await fetched(client, f"node?name={GONE}"))
    assert "'oom' is no kind of incident; there are eviction, node_oom" in refusal("incidents", "--kind", "oom")


async def test_a_nodes_page_names_each_victim_of_a_repeated_cause():
    async with served(bad_night(evictions=4)) as client:
        told = text_of(await fetched(client, f"node?name={eks_name(0)}"))
    assert re.search(r"Before that: 2 evictions, of payments/\S+2 \(2h2m ago\) and payments/\S+3 \(2h3m ago\)\.", told)


def test_the_command_reads_saved_files():
    night = CAPTURES / "after-incidents"
    told = words(command("incidents", night).stdout)
    assert told.startswith("6 incidents 4 evictions, 1 pod refused and 1 unexplained OOM kill, on 1 node.")
    assert "One look sees only what pods and events still show" in told
    assert "suspect default/Pod/grower (container app) 2 evictions" in told
    found = json.loads(command("incidents", night, "--kind", "eviction", "--workload", "user", "-o", "json").stdout)
    assert [(each["victim"], each["node"]) for each in found["incidents"]] == [
        ("default/memory-user", "node1"),
        ("default/volume-user", "node1"),
    ]
    assert found["incidents"][0]["victimDetails"]["use"] == 156900 * 1024  # as the kubelet's message says
    assert "In the last day: 4 evictions" in words(command("check", night).stdout)


@pytest.mark.programs
@pytest.mark.parametrize("width", [1280, 390])
async def test_the_page_fits_the_screen(width):
    async with served(bad_night()) as client, chromium() as browser:
        page = await browser.new_page(viewport={"width": width, "height": 800})
        await page.goto(str(client.make_url("/prefix/incidents")))
        too_wide = "[...document.querySelectorAll('html, .scroll')].filter(each => each.scrollWidth > each.clientWidth)"
        assert await page.evaluate(f"{too_wide}.length") == 0
        assert (await page.locator("tbody tr").first.bounding_box())["height"] < 100
        await page.fill("[name=workload]", "nothing")
        await page.click("button")
        assert "No such incident" in await page.inner_text("h1")
