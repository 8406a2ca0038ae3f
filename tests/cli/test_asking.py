"""The commands against a running exporter: the demo's, in the middle of a leak."""

import asyncio
import html
import json
import re
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web

from kube_headroom import __version__
from kube_headroom.demo.api_server import status
from kube_headroom.demo.machines import EKS, EKS_DRIFTED
from kube_headroom.demo.objects import pod_object
from kube_headroom.demo.scenario import Scenario
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.terminations import PodTermination
from kube_headroom.server.app import make_app
from kube_headroom.sources import exporters
from kube_headroom.sources.shard import shard_of
from support.cluster import Site
from support.command import HOSTILE, command, live_command, refusal, words
from support.in_process import exporting
from support.program import eventually

SERVICE = "services/http:kube-headroom:metrics"
FORECAST = re.compile(r"leaking will evict pods in about \d+m")
CAUSE = "Cause shop/Deployment/report-builder"
EVICTED = PodTermination("evicted", None, "The node was low on resource: memory. ")
STORED = Path(__file__).parents[1] / "sources/saved/snapshot-v1-exporter"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(exporters, "FINDING_SECONDS", 30)


@asynccontextmanager
async def listening(app):
    runner = web.AppRunner(app, shutdown_timeout=0.05)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def fetch(url):
    async with aiohttp.ClientSession() as session, session.get(url) as response:
        return response.status, await response.text()


def install(site, targets, namespace="monitoring"):
    """Lets the API server hold the chart's binding, and proxy each target to its URL."""
    metadata = {"name": "kube-headroom", "annotations": {"kube-headroom/exporter": " ".join(targets)}}

    async def serve(request):
        if request.path.endswith("/clusterrolebindings"):
            assert request.query["labelSelector"] == "kube-headroom/exporter"
            return web.json_response({"items": [{"metadata": metadata, "subjects": [{"namespace": namespace}]}]})
        target, proxied, path = request.raw_path.removeprefix("/api/v1/namespaces/monitoring/").partition("/proxy")
        if not proxied or target not in targets:
            return None
        if targets[target] is None:
            return status(503, "no endpoints available for service")
        code, text = await fetch(targets[target] + path)
        return web.Response(status=code, text=text)

    site.api_fault = serve


@pytest.fixture
async def leak(tmp_path):
    """Gives the site, the exporter's URL, and a function that runs a command against the site."""
    scenario = Scenario(3)
    async with Site(tmp_path, scenario.cluster) as site, exporting(site, "proxy", interval=300) as running:
        running.exporter.history.nodes.update(scenario.histories)
        await running.polled()
        async with listening(make_app(running.exporter, demand_certificate=False)) as url:
            install(site, {SERVICE: url})
            yield site, url, lambda *arguments: live_command(*arguments, "--kubeconfig", site.kubeconfig())


async def test_with_no_flags_the_commands_give_the_pages_forecast_and_read_nothing_else(leak):
    site, url, run = leak
    page = words(html.unescape(re.sub("<[^>]*>", " ", (await fetch(f"{url}/node?name=leaking"))[1])))
    site.api_requests.clear()
    explained, checked = await run("explain", "leak"), await run("check")
    for outcome in (explained, checked):
        assert FORECAST.match(outcome.stdout)[0] in page
        assert CAUSE in words(outcome.stdout)
        assert "From the exporter monitoring/kube-headroom, in the context simulated." in words(outcome.stdout)
        assert "growth is unknown" not in outcome.stdout
    assert not [path for _, path in site.api_requests if "limit=500" in path]
    assert (explained.code, checked.code) == (0, 1)
    assert (await run("check", "--fail-on", "never")).code == 0
    assert "no node is named 'leeking'; try leaking" in (await run("explain", "leeking")).stderr


async def test_a_printed_command_goes_to_the_cluster_that_was_read(leak):
    site, url, run = leak
    unnamed = (await live_command("explain", "leaking", "--exporter", url)).stdout
    (plain,) = re.findall("kubectl set .*", unnamed)
    named = (await run("explain", "leaking", "--context", "simulated")).stdout
    calm = (await live_command("workloads", "-n", "none", "--exporter", url)).stdout
    assert ["your current context" in words(each) for each in (unnamed, named, calm)] == [True, False, False]
    assert re.findall("kubectl set .*", named) == [f"{plain} --kubeconfig={site.kubeconfig()} --context=simulated"]


async def test_scripts_get_from_the_exporter_what_check_prints(leak):
    _, url, run = leak
    printed = json.loads((await run("check", "-o", "json")).stdout)
    reply = json.loads((await fetch(f"{url}/api/nodes?sort=nonsense"))[1])
    assert printed.pop("source").startswith("the exporter monitoring/")
    assert reply == {"release": __version__, "shard": 0, "shards": 1, "notices": [], "data": printed}
    assert printed["nodes"][0]["outlook"]["memory"]["timeLeft"] > 0


async def test_an_own_policy_applies_and_the_forecast_is_kept(leak, tmp_path):
    *_, run = leak
    (policy := tmp_path / "policy.yaml").write_text("kubeReserved: {memory: 7Gi}")
    for arguments in (("explain", "leaking"), ("check",)):
        assert "profile_drift: leaking" not in (await run(*arguments)).stdout
        text = words((await run(*arguments, "--policy", policy)).stdout)
        assert FORECAST.match(text)
        assert CAUSE in text
        assert "7Gi" in text


async def test_a_snapshot_tells_the_same_story_later(leak, tmp_path):
    _, url, run = leak
    told = words((await live_command("explain", "leaking", "--exporter", url)).stdout).partition("Who is evicted")[0]
    assert "It keeps what the exporter" in (await run("snapshot", tmp_path / "kept")).stdout
    assert command("snapshot", tmp_path / "copy", tmp_path / "kept").code == 0
    assert words(command("explain", "leaking", tmp_path / "copy").stdout).startswith(told)
    assert command("check", tmp_path / "copy", "-l", "kubernetes.io/hostname=leaking").code == 1


async def test_an_exporter_is_not_mixed_with_another_cluster_whose_nodes_have_the_same_names(leak, tmp_path):
    _, url, run = leak
    (folder := tmp_path / "other").mkdir()
    async with Site(folder) as other:
        await other.add_node("leaking")
        node = other.cluster.get("nodes", "leaking")
        other.cluster.put("nodes", node | {"metadata": node["metadata"] | {"uid": "of-another-cluster"}})
        for request in (("snapshot", folder / "kept"), ("check", "--owners"), ("explain", "leaking", "--profile=eks")):
            outcome = await live_command(*request, "--exporter", url, "--kubeconfig", other.kubeconfig())
            assert (outcome.code, outcome.stdout, "may watch another cluster" in outcome.stderr) == (2, "", True)
    assert not (folder / "kept").exists()
    assert (await run("snapshot", folder / "kept", "--exporter", url)).code == 0


async def test_trying_a_fix_for_a_reader_loses_no_incident(site):
    await site.add_node("a")
    async with exporting(site) as running:
        await running.polled()
        assessment = running.exporter.audit.assessments["a"]
        assessment.facts.new_terminations.append(
            (Pod(uid="u", namespace="n", name="p", node="a", demand=None), EVICTED)
        )
        assessment.again(assessment.facts)
        await eventually(lambda: len(running.exporter.audit.incidents), patience=10)


async def test_an_incident_that_only_the_exporter_saw_is_in_a_look_and_in_a_snapshot(leak, tmp_path):
    site, url, run = leak
    victim = site.cluster.add_pod(pod_object("bystander", "leaking", namespace="shop"))
    site.cluster.evict(victim, EVICTED.message)

    async def incidents(*arguments):
        nodes = json.loads((await live_command("check", "-ojson", *arguments)).stdout)["nodes"]
        return [(each["victim"], each["cause"]) for node in nodes for each in node["incidents"]]

    told = await eventually(lambda: incidents("--exporter", url))
    assert told == [("shop/bystander", "shop/Deployment/report-builder")]
    own_look = ("--kubeconfig", site.kubeconfig(), "--profile", "eks")
    assert await incidents(*own_look) == told
    site.cluster.delete("pods", victim)
    await run("snapshot", tmp_path / "kept")
    assert await incidents(*own_look) == await incidents(tmp_path / "kept") == told
    assert await incidents(*own_look, "--exporter", "off") == []
    for outcome in (await run("incidents", "-n", "shop"), await live_command("incidents", tmp_path / "kept")):
        assert re.search(r"cause shop/Deployment/report-builder .* Pod shop/bystander was", words(outcome.stdout))
    assert (await run("incidents", "-n", "other")).stdout.startswith("No such incident is known in the last 24h")


def test_a_stored_snapshot_keeps_its_forecast_and_a_newer_one_is_refused(tmp_path):
    """The folder is the format as it was released: never write it again."""
    text = words(command("explain", "leaking", STORED).stdout)
    assert FORECAST.match(text)
    assert CAUSE in text
    assert re.search(r"shop/bystander was evicted for memory. The cause \w+ shop/Deployment/report-builder", text)
    assert "--limits=memory=8Gi" in text
    manifest = shutil.copytree(STORED, tmp_path / "newer") / "snapshot.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"exporter": {"format": 2, "nodes": []}}))
    assert "format 2, which needs a newer release" in refusal("check", manifest.parent)


@pytest.mark.parametrize(
    ("fault", "why"),
    [("forbidden", "rbac.readers"), ("silent", "no answer in time"), ("down", "503"), ("odd", "not installed")],
)
async def test_without_an_exporter_there_is_one_look_that_says_so(leak, monkeypatch, fault, why):
    site, url, run = leak
    install(site, {SERVICE: None if fault == "down" else url}, "../kube-system" if fault == "odd" else "monitoring")
    serve = site.api_fault

    async def faulty(request):
        if fault == "silent" and "/services/" in request.path:
            await asyncio.sleep(60)
        if fault == "forbidden" and "rbac" in request.path:
            return status(403, "clusterrolebindings is forbidden")
        return await serve(request)

    site.api_fault = faulty
    if fault == "silent":
        monkeypatch.setattr(exporters, "FINDING_SECONDS", 0.2)
    outcome = await run("explain", "leaking")
    assert why in outcome.stderr
    assert "(growth is unknown)" in words(outcome.stdout)[:150]
    for flags in ((), ("--profile=eks",)):  # one that is installed may know of a shortage, so its silence is no pass
        assert (await run("check", "--fail-on=never", *flags)).code == (2 if fault in ("silent", "down") else 0)


async def test_off_asks_nobody(leak):
    site, _, run = leak
    assert "(growth is unknown)" in words((await run("check", "--exporter", "off")).stdout)[:150]
    assert not [path for _, path in site.api_requests if "rbac" in path or "/services/" in path]


async def test_only_an_exporter_calls_a_node_ok(site, serve):
    await site.add_node("a")
    exporter = await serve()
    await exporter.polled()

    async def run(*arguments):
        return await live_command(*arguments, "--kubeconfig", site.kubeconfig())

    asked, looked = [(await run("check", "--exporter", each)).stdout for each in (exporter.url, "off")]
    assert len(re.findall(r"\bok\b", asked)) > 1
    assert len(re.findall(r"\bnot full\b", looked)) > 1
    assert not re.search(r"\bok\b", looked)
    assert '"state": "ok"' in (await run("check", "--exporter=off", "-ojson")).stdout


async def test_a_url_gets_no_credentials_and_its_text_stays_text(site):
    headers = []
    answer = {"type": "Answer", "node": "a", "headline": HOSTILE, "tone": "good", "facts": {HOSTILE: HOSTILE}}
    entry = {"type": "Entry", "label": HOSTILE, "tone": "", "title": HOSTILE, "cases": [{"text": HOSTILE}]}
    told = {"name": "a", "sections": [{"title": "", "blocks": [answer, entry]}], "identity": HOSTILE, "info_checks": []}
    reply = {"release": __version__, "shard": 0, "shards": 1, "notices": [HOSTILE], "data": [["a"], told]}

    async def serve(request):
        headers.append(dict(request.headers))
        return web.json_response(reply)

    app = web.Application()
    app.router.add_get("/prefix/api/explain", serve)
    async with listening(app) as url:
        arguments = ("explain", "a", "--exporter", f"{url}/prefix", "--kubeconfig", site.kubeconfig())
        shown = (await live_command(*arguments)).stdout
        assert "<script>" in shown
        assert all(line.isprintable() for line in shown.split("\n"))
        assert "(not everything is known)" in words(shown)

        reply["release"] = "0.0.1"
        assert f"it is release 0.0.1, and this command is {__version__}" in (await live_command(*arguments)).stderr
        reply["notices"] = ["x" * exporters.MAX_REPLY_BYTES]
        assert "the reply is larger than 64Mi" in (await live_command(*arguments)).stderr
        assert "older release" in (await live_command("check", "--exporter", url)).stderr
    assert site.token not in str(headers)
    assert not site.api_requests


def test_bad_flags_are_named():
    assert "--exporter takes a URL" in refusal("check", "--exporter", "localhost:9877")
    assert "not both" in refusal("check", STORED, "--exporter", "http://127.0.0.1:1")
    assert "cannot use --exporter-ca" in refusal("check", "--exporter=https://127.0.0.1:1", "--exporter-ca", STORED)


async def test_the_json_is_behind_the_same_tls_as_the_page(site, serve, tmp_path):
    await site.add_node("a")
    site.ca.cert_pem.write_to_path(ca := tmp_path / "ca.pem")
    site.ca.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem := tmp_path / "both.pem")
    exporter = await serve("--tls-cert", pem, "--tls-key", pem, "--tls-client-ca", ca)
    await eventually(lambda: "ready, with" in exporter.log)
    asking = ("explain", "a", "--exporter", exporter.url)
    assert "certificate verify failed" in (await live_command(*asking)).stderr
    assert "asks for a client certificate" in (await live_command(*asking, "--exporter-ca", ca)).stderr
    assert (await live_command(*asking, "--exporter-ca", ca, "--exporter-cert", pem)).stdout.startswith("a is ")


async def test_shards_are_joined_and_a_missing_one_is_never_ok(site, serve):
    names = [f"node-{number}" for number in range(8)]
    for name in names:
        kubelet = site.cluster.add_node(name, EKS_DRIFTED if name == "node-5" else EKS, pods=2)
        kubelet.reply = {path: kubelet.reply(path) for path in ("/stats/summary", "/configz", "/flagz")}.get
    flags = ("--kubelet-access", "proxy")
    whole, *shards = [await serve(*flags, *each) for each in ((), *(("--shards=2", f"--shard={n}") for n in (0, 1)))]
    for each in (whole, *shards):
        await each.polled()
    targets = {f"pods/http:kube-headroom-{index}:9877": each.url for index, each in enumerate(shards)}
    install(site, targets)

    async def run(*arguments):
        return await live_command(*arguments, "--kubeconfig", site.kubeconfig())

    async def table_and_totals(*arguments):
        paragraphs = (await run("check", *arguments)).stdout.split("\n\n")
        return [each for each in paragraphs if each.startswith(("Node ", "Cluster"))], paragraphs[-1].split("\n")[-2]

    for order in (("--sort=worst", "--limit=3"), ("--sort=name",), ("--sort=used",)):
        assert await table_and_totals(*order) == await table_and_totals(*order, "--exporter", whole.url)
    joined, alone = [json.loads((await run("check", "-ojson", *to)).stdout) for to in ((), ("--exporter", whole.url))]
    assert (joined["nodes"], joined["totals"]) == (alone["nodes"], alone["totals"])

    lost = shard_of("node-5", 2)
    install(site, targets | {f"pods/http:kube-headroom-{lost}:9877": None})
    checked = await run("check")
    assert checked.code == 2
    assert "(not everything is known)" in checked.stdout.partition("\n")[0]
    assert f"The nodes of shard {lost} of 2 are missing" in words(checked.stdout)
    looked = json.loads((await run("check", "-ojson", "--profile=eks")).stdout)["nodes"]
    assert {each["name"] for each in looked if each["state"] == "ok"} == {n for n in names if shard_of(n, 2) != lost}
    assert "(growth is unknown)" in words((await run("explain", "node-5")).stdout)[:150]
    assert "give --exporter once for each shard" in words((await run("check", "--exporter", shards[0].url)).stdout)


async def test_check_does_not_pass_before_the_exporter_has_heard_from_a_kubelet(site, serve):
    async def hang(request):
        if "proxy" in request.path:
            await asyncio.Event().wait()

    await site.add_node("a")
    site.api_fault = hang
    exporter = await serve("--interval", 300, "--kubelet-access", "proxy")
    await exporter.until(lambda series: series.select("info"))
    done = await live_command("check", "--exporter", exporter.url)
    assert done.code == 2
    assert "could not read the summary of 1 kubelet" in words(done.stderr)
