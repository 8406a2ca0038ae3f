"""What stops the exporter from seeing a node is shown, and is never taken for good news or for another fault."""

import asyncio

import pytest
import trustme
from aiohttp import web

from kube_headroom.audit import Audit
from kube_headroom.demo.api_server import status
from kube_headroom.demo.objects import pod_object
from kube_headroom.sources.kubelet import tls, token
from kube_headroom.units.resources import MI
from support.cluster import server_tls
from support.in_process import exporting
from support.program import eventually


def reasons(series):
    errors = series.select("kubelet_error_info", kubelet_endpoint="summary")
    return {each.labels["node"]: each.labels["reason"] for each in errors}


def count_requests(site, part):
    return sum(part in path for _, path in site.api_requests)


async def test_an_assessment_that_throws_keeps_the_nodes_series_and_is_counted_while_it_lasts(site, monkeypatch):
    for name in ("bad", "good"):
        await site.add_node(name)
    assess = Audit.update
    async with exporting(site) as running:
        before = await running.polled()
        assert before.value("assessment_failing_nodes") == 0
        with monkeypatch.context() as patch:
            patch.setattr(Audit, "update", lambda audit, name: 1 / 0 if name == "bad" else assess(audit, name))
            site.cluster.add_pod(pod_object("new", "good"))
            series = await running.until(
                lambda s: s.value("assessment_failing_nodes") == s.value("requests", node="good", resource="pods") == 1
            )
            assert series.value("working_set_pressure_ratio", node="bad") > 0
            assert series.labels("state", "state", node="bad") == {"not_measured"}
            assert any("bad" in notice for notice in running.exporter.notices)
        await running.until(lambda series: series.value("assessment_failing_nodes") == 0)


@pytest.mark.parametrize("seen_in", ["list", "watch"])
async def test_an_unreadable_pod_makes_only_its_nodes_requests_unknown_until_it_is_deleted(site, seen_in):
    for name in ("a", "b"):
        await site.add_node(name)
        site.cluster.put("pods", pod_object(f"on-{name}", name, memory="64Mi", containers=1))
    broken = pod_object("broken", "a")
    broken["spec"]["containers"] = "none"
    if seen_in == "list":
        site.cluster.put("pods", broken)
    async with exporting(site) as running:
        await running.polled()
        if seen_in == "watch":
            site.cluster.put("pods", broken)
        series = await running.until(lambda series: series.value("requests", node="a", resource="pods") == 2)
        assert series.value("unreadable_objects", resource="pods") == 1
        assert series.labels("requests", "node", resource="memory") == {"b"}
        site.cluster.delete("pods", broken)
        series = await running.until(lambda series: series.value("requests", node="a", resource="memory") == 64 * MI)
        assert series.value("unreadable_objects", resource="pods") == 0


async def test_an_unreadable_node_keeps_its_last_version_and_goes_when_it_is_deleted(site):
    for name in ("a", "b"):
        await site.add_node(name)
    async with exporting(site) as running:
        await running.polled()
        node = site.cluster.get("nodes", "a")
        node["status"]["addresses"] = "none"
        site.cluster.put("nodes", node)
        await running.until(lambda series: series.value("unreadable_objects", resource="nodes") == 1)
        site.cluster.add_pod(pod_object("new", "a"))
        await running.until(lambda series: series.value("requests", node="a", resource="pods") == 1)
        site.cluster.delete("nodes", node)
        series = await running.until(lambda series: not series.of_node("a"))
        assert series.value("unreadable_objects", resource="nodes") == 0


async def test_polling_follows_which_nodes_the_policy_calls_virtual(site, tmp_path):
    policy = tmp_path / "policy.yaml"
    text = "profile: [{name: mine, virtual: %s}]\nrecommend: [{profile: mine, priority: 1}]\n"
    policy.write_text(text % "true")
    await site.add_node("a")
    async with exporting(site, policy_paths=(policy,)) as running:
        await running.until(lambda series: series.of_node("a"))
        assert not site.kubelet_requests
        policy.write_text(text % "false")
        await running.polled()
        policy.write_text(text % "true")
        await running.until(lambda series: not series.select("memory_working_set_bytes"))
        polls, watches = running.scrape().value("kubelet_polls_total"), count_requests(site, "/nodes?watch")
        await eventually(lambda: count_requests(site, "/nodes?watch") >= watches + 3)
        assert running.scrape().value("kubelet_polls_total") == polls


async def hang(_):
    await asyncio.Event().wait()


async def gateway_page(_):
    return web.Response(status=502, text="<html>")


async def expired_credentials(_):
    return status(401, "Unauthorized")


@pytest.mark.parametrize("fault", [None, hang, gateway_page, expired_credentials])
async def test_an_outage_of_the_api_server_is_not_laid_on_the_kubelets_behind_it(site, fault):
    await site.add_node("a")
    async with exporting(site, "proxy", timeout=1) as running:
        await running.polled()
        site.api_fault = fault
        if not fault:
            await site.stop_api()
        await running.until(lambda series: reasons(series) == {"a": "api_unreachable"})


async def test_behind_a_healthy_api_server_the_kubelet_is_blamed(site):
    async def one_hangs(request):
        return await hang(request) if "/hangs/" in request.path else None

    site.api_fault = one_hangs
    await site.add_node("hangs")
    (await site.add_node("down")).down = True
    async with exporting(site, "proxy", timeout=1) as running:
        await running.until(lambda series: reasons(series) == {"hangs": "timeout", "down": "unreachable"})


async def test_a_summary_is_served_while_the_settings_are_still_awaited(site):
    async def settings_hang(request, _):
        return await hang(request) if request.path == "/configz" else None

    site.kubelet_fault = settings_hang
    await site.add_node("a")
    async with exporting(site, timeout=600, interval=300) as running:
        assert not (await running.polled()).select("kubelet_up", kubelet_endpoint="configz")


async def test_one_kubelets_401_during_an_outage_leaves_the_others_their_token(site, monkeypatch):
    async def refuse(request, name):
        return web.Response(status=401) if name == "a" else None

    async def down(request):
        return status(503, "etcd is down")

    for name in ("a", "b"):
        await site.add_node(name)
    monkeypatch.setattr(token, "RENEW_AFTER_SECONDS", 1)
    async with exporting(site) as running:
        await running.polled()
        site.kubelet_fault, site.api_fault = refuse, down
        asked = count_requests(site, "/token")
        await eventually(lambda: count_requests(site, "/token") > asked)
        polls = running.scrape().value("kubelet_polls_total")
        await running.until(
            lambda s: reasons(s) == {"a": "api_unreachable"} and s.value("kubelet_polls_total") > polls + 4,
            always=lambda series: "b" not in reasons(series),
        )


async def test_openshifts_ca_for_kubelets_is_fetched_and_its_rotation_followed(site, monkeypatch):
    authorities = [trustme.CA()]

    async def config_map(request):
        if request.path != "/api/v1/namespaces/openshift-config-managed/configmaps/kubelet-serving-ca":
            return None
        bundle = "".join(each.cert_pem.bytes().decode() for each in authorities)
        return web.json_response({"kind": "ConfigMap", "data": {"ca-bundle.crt": bundle}})

    site.api_fault, site.kubelet_tls = config_map, server_tls(authorities[0], "127.0.0.1")
    for name in ("a", "b", "c"):
        await site.add_node(name)
    async with exporting(site) as running:
        assert not (await running.polled()).select("kubelet_errors_total")
        assert count_requests(site, "configmaps") == 1
        monkeypatch.setattr(tls, "ASK_EVERY_SECONDS", 0)
        authorities.append(trustme.CA())
        for name, authority in (("rotated", authorities[1]), ("impostor", trustme.CA())):
            site.cluster.add_node(name)
            await site.open_kubelet(name, tls=server_tls(authority, "127.0.0.1"))
        await running.until(
            lambda s: s.select("memory_usage_bytes", node="rotated") and reasons(s) == {"impostor": "tls_unverified"}
        )


async def test_a_server_that_refuses_before_it_is_ready_is_waited_for(site):
    async def refuse(request):
        return status(403, "forbidden")

    await site.add_node("a")
    site.api_fault = refuse
    async with exporting(site) as running:
        await running.until(lambda series: (series.value("watch_errors_total", resource="nodes") or 0) >= 2)
        site.api_fault = None
        await running.polled()
