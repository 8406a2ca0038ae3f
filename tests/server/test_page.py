"""The status page, as HTML."""

import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from kube_headroom.audit import audit_once
from kube_headroom.demo.machines import EKS_DRIFTED
from kube_headroom.demo.objects import pod_object
from kube_headroom.facts.workload import Workload
from kube_headroom.history.shortage import Cause
from kube_headroom.policy.policy import load_policy
from support.command import HOSTILE, hostile_capture
from support.in_process import exporting
from support.saved_objects import read_paths
from support.screens import Fleet, eks_name, fleet_of, served, status_of

SNAPSHOT = Path(__file__).parent.parent / "sources/saved/snapshot-v1"


def saved(path=SNAPSHOT, **status):
    return served(status_of(audit_once(read_paths([path]), load_policy()), **status))


async def html(client, path="", code=200):
    response = await client.get(f"/prefix/{path}")
    assert response.status == code
    return await response.text()


def listed(text):
    return re.findall(r'<td[^>]*><a href="node\?name=([^"&]+)', text)


def headline(text):
    return " ".join(re.sub("<[^>]+>", "", re.search("<h1.*</h1>", text)[0]).split())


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


async def test_an_outage_is_one_notice_and_no_green_headline(site):
    await site.add_node("a", pods=1)
    async with exporting(site) as running, served(running.exporter) as client:
        await running.polled()
        assert '<h1 class="good">' in await html(client)
        await site.stop_api()
        await running.until(lambda series: series.labels("watch_error_info", "resource") >= {"nodes", "pods"})
        text = await html(client)
    assert re.search("Cannot read nodes(,| and) pods", text)
    assert '<h1 class="good">' not in text


async def test_findings_unread_kubelets_and_stuck_deletions():
    async with saved(notices=["Cannot read pods."]) as client:
        text = await html(client, "?details=1")
        for expected in (
            "profile_drift: pool general",
            "1 kubelet: unreachable",
            "Stuck deletions",
            "Cannot read pods.",
        ):
            assert expected in text
        assert "Cannot read pods." in await html(client, "node?name=down")
        assert "Expected: database" in await html(client, "node?name=openshift-mistuned")
        assert "Node tuning" not in await html(client, "node?name=healthy-1")
        assert "Deployment shop/checkout: deleted" in await html(client, "?details=1&q=drifted")
        assert "<code>kube-headroom adopt</code>" in text
        assert "no node named gone" in await html(client, "node?name=gone", code=404)


async def test_no_node_is_shown_before_the_first_lists():
    async with saved(ready=False) as client:
        for path in ("", "node?name=drifted"):
            text = await html(client, path)
            assert "not in yet" in text
            assert "drifted" not in text


async def test_the_node_in_danger_leads_a_large_cluster_whatever_the_view():
    fleet = fleet_of(*["warnings"] * 60, "leaking")
    async with served(fleet) as client:
        text = await html(client)
        assert (len(listed(text)), listed(text)[0]) == (25, eks_name(60))
        assert '<a href="?rows=61">Show 36 more</a>' in text
        assert sorted(listed(await html(client, "?rows=61&sort=used"))) == sorted(fleet.audit.assessments)
        assert listed(await html(client, "?rows=-x&sort=nonsense")) == listed(text)
        assert listed(await html(client, "?sort=name"))[0] == eks_name(0)
        assert listed(await html(client, "?state=near_eviction")) == [eks_name(60)]
        for view in ("?rows=50", "?sort=name", "?q=nothing", "?state=warnings"):
            assert headline(await html(client, view)).startswith(f"{eks_name(60)} will evict pods in about")


async def test_the_headline_names_the_tables_first_node_and_the_first_that_is_about_to_evict():
    async with served(fleet_of("not_ready", "leaking")) as client:
        page = await html(client)
    assert headline(page).startswith(eks_name(0))
    assert eks_name(1) in page.partition("<table")[0]


def text_of(page):
    return " ".join(re.sub("<[^>]+>", " ", page.partition("<main")[2].partition("</main>")[0]).split())


@pytest.mark.parametrize("ready", [True, False])
async def test_a_node_that_falls_silent_keeps_its_place_its_figures_and_its_cause(ready):
    fleet = fleet_of("leaking", "leaking", "not_ready" if not ready else "ok")
    fleet.silence(eks_name(1), 120, ready=ready)
    async with served(fleet) as client:
        page = await html(client)
    assert listed(page)[0] == eks_name(1)
    assert headline(page).endswith("fell silent at 98% of its usable memory")
    assert "98% memory 150Mi silent for 2m; analytics/Deployment/report-builder" in text_of(page)
    assert "<span>2m ago</span></div>" in page  # where the graph ends
    assert 'class="forecast"' not in page


@pytest.mark.parametrize(("kind", "certainty"), [("leaking", "cause"), ("near_eviction", "suspect")])
async def test_a_frozen_node_is_an_incident_that_outlasts_it(kind, certainty):
    fleet = fleet_of("ok", kind, "leaking", "ok")
    fleet.silence(eks_name(1), 120, ready=False)
    fleet.silence(eks_name(2), 120)  # its Node is Ready, so the fault lies on our way to it
    fleet.silence(eks_name(3), 120, ready=False)  # it was not short
    async with served(fleet) as client:
        text = text_of(await html(client, f"node?name={eks_name(1)}"))
        assert "Reboot it if it stays frozen" in text
        assert "replace pod" not in text
        assert "delete pod" not in text
        fleet.audit.update(eks_name(1))
        del fleet.audit.cluster.nodes[eks_name(1)]
        fleet.audit.update(eks_name(1))
        assert "In the last day: 1 node freeze." in text_of(await html(client))
        text = text_of(await html(client, "incidents"))
    assert f"{certainty} analytics/Deployment/report-builder" in text
    assert f"node freeze {eks_name(1).partition('.')[0]} (gone)" in text


async def test_a_suspect_stays_a_suspect_when_its_node_falls_silent():
    fleet = fleet_of("ok", "near_eviction")
    fleet.silence(eks_name(1), 120)
    async with served(fleet) as client:
        text = text_of(await html(client))
    assert "Suspect analytics/Deployment/report-builder" in text
    assert "95% memory 600Mi silent for 2m; suspect: analytics/Deployment/report-builder" in text
    assert "Cause" not in text


async def test_every_cause_is_in_the_headline_and_in_the_table():
    fleet = fleet_of("leaking")
    node = fleet.audit.assessments[eks_name(0)]
    second = Cause(workload=Workload("shop", "Job", "import"), sure=True, amount=2**30, seconds=600)
    node.nearest = node.outlooks["memory"] = replace(node.nearest, causes=(*node.nearest.causes, second))
    async with served(fleet) as client:
        text = text_of(await html(client))
    assert re.search("Causes analytics/Deployment/report-builder .*; and shop/Job/import, which grew by 1Gi", text)
    assert "analytics/Deployment/report-builder, shop/Job/import" in text


async def test_a_loop_that_awaits_its_next_pod_is_shown_on_its_node():
    async with served(fleet_of("loop")) as client:
        text = text_of(await html(client, f"node?name={eks_name(0)}"))
    assert re.search("Open shortage analytics/report-builder filled .* killed.* 1 pod. Its next pod is awaited", text)


async def test_a_node_with_warnings_opens_with_them():
    async with served(fleet_of("warnings")) as client:
        page = await html(client, f"node?name={eks_name(0)}")
    assert headline(page).endswith("has 1 warning: profile drift")
    assert "<figure" not in page
    assert "Goes first" not in page


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("healthy-1", ["healthy-1"]),
        ("HEALTHY-1", ["healthy-1"]),
        ("%20node/healthy-1%20", ["healthy-1"]),
        ("healthy-1*", ["healthy-1", "healthy-10"]),
        ("healthy", ["healthy-1", "healthy-10"]),
        ("ip-10-0-0-1", ["ip-10-0-0-1.ec2.internal"]),
        ("web", ["healthy-1", "ip-10-0-0-1.ec2.internal"]),
        ("web+healthy", ["healthy-1"]),
        ("profile_drift", ["ip-10-0-0-17.ec2.internal"]),
        ("absent", []),
    ],
)
async def test_the_filter_finds_what_was_meant(words, found):
    fleet = Fleet()
    fleet.add("ok", "healthy-1", pool="Web")
    fleet.add("ok", "healthy-10", pool="web-spot")
    fleet.add("ok", "ip-10-0-0-1.ec2.internal", pool="Web")
    fleet.add("warnings", "ip-10-0-0-17.ec2.internal", pool="batch")
    async with served(fleet) as client:
        assert sorted(listed(await html(client, f"?q={words}"))) == found


@pytest.mark.parametrize(
    ("names", "shown"),
    [
        (["a.ec2.internal", "b.ec2.internal"], ["a", "b"]),
        (["a.east.example", "a.west.example"], ["a.east.example", "a.west.example"]),
        (["10.0.1.5"], ["10.0.1.5"]),
    ],
)
async def test_a_name_loses_only_a_domain_that_all_share(names, shown):
    fleet = Fleet()
    for name in names:
        fleet.add("ok", name)
    async with served(fleet) as client:
        assert re.findall(r"<td[^>]*><a [^>]*>([^<]+)", await html(client)) == shown


async def test_a_list_that_is_cut_says_how_many_more_there_are():
    fleet = Fleet()
    for number in range(23):
        fleet.add("warnings", pool=f"pool-{number}")
    async with served(fleet) as client:
        text = await html(client)
        assert text.count("profile_drift:") == 1
        assert "profile_drift: 23 pools, 23 nodes" in text
        assert '<a href="./?q=profile_drift">19 more</a>' in text
        assert len(listed(await html(client, "?q=profile_drift"))) == 23


async def test_no_headline_is_green_while_something_is_unknown():
    fleet = fleet_of("ok")
    async with served(fleet) as client:
        assert '<h1 class="good">' in await html(client)
        fleet.notices = ["Cannot read nodes."]
        assert '<h1 class="quiet">' in await html(client)
        fleet.notices = []
        fleet.add("not_measured")
        assert '<h1 class="quiet">' in await html(client)


async def test_names_are_escaped(tmp_path):
    async with saved(hostile_capture(tmp_path), notices=[HOSTILE]) as client:
        overview = await html(client)
        (link,) = listed(overview)
        for text in (overview, await html(client, f"node?name={link}"), await html(client, f"?q={link}")):
            assert "&lt;script&gt;" in text
            assert "<script>alert" not in text
            assert text.replace("\n", "").isprintable()
