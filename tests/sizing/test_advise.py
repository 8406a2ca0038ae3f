"""`advise` against a real Prometheus with history, and against servers that refuse."""

import asyncio
import json
import re
import time

import pytest
import trustme
import yaml
from aiohttp import web
from aiohttp.test_utils import TestServer

from support.cluster import server_tls
from support.command import command, refusal, words
from support.gate import RUNNING, save_node
from support.prometheus import Prometheus, backfill

MI, GI = 1024**2, 1024**3
MINUTES = 240
DAY_MINUTES = 1440
ODD_CLUSTER = 'test"} or up{a="'


def node_series(
    node, pool, *, spike=None, source="kubelet", reserved=1024, cores=4, unread=(), rise=0, requests=8192, leak=0
):
    """Name, labels and the value so many minutes ago. The node's `other` memory and CPU jump in the minute `spike`."""
    yield "info", {"pool": pool, "profile": "eks"}, lambda ago: 1
    yield "capacity", {"resource": "cpu"}, lambda ago: cores
    yield "memory_working_set_bytes", {}, lambda ago: 5 * GI + rise * MI * min(3, max(0, 103 - ago))
    yield "allocatable", {"resource": "cpu"}, lambda ago: cores - 0.08
    yield "requests", {"resource": "cpu"}, lambda ago: cores / 2
    for name, size in (("capacity", 16 * GI), ("allocatable", 14 * GI), ("requests", requests * MI)):
        yield name, {"resource": "memory"}, lambda ago, size=size: size
    for component, memory, cpu in (("kubelet", 100, 0.03), ("runtime", 60, 0.01), ("pods", 4096, 2)):
        yield "component_working_set_bytes", {"component": component}, lambda ago, memory=memory: memory * MI
        yield "component_cpu_usage_cores", {"component": component}, lambda ago, cpu=cpu: cpu
    yield (
        "component_working_set_bytes",
        {"component": "other"},
        lambda ago: (800 if ago == spike else 200 + leak * (MINUTES - ago)) * MI,
    )
    yield "component_cpu_usage_cores", {"component": "other"}, lambda ago: 0.58 if ago == spike else 0.08
    yield "system_reserve", {"resource": "cpu"}, lambda ago: 0.08
    if source:
        yield "system_reserve", {"resource": "memory"}, lambda ago: reserved * MI
        yield "reserved", {"resource": "ephemeral_storage", "component": "kube", "source": source}, lambda ago: GI
        for signal, capacity, used, threshold in (
            ("memory.available", 16 * GI, 5 * GI, 100 * MI),
            ("allocatableMemory.available", 16 * GI - reserved * MI, 4 * GI, 100 * MI),
            ("nodefs.available", 100 * GI, GI, 10737418400),  # 10%, as a kubelet rounds it
        ):
            yield "eviction_capacity", {"signal": signal}, lambda ago, size=capacity: size
            yield "eviction_available", {"signal": signal}, lambda ago, size=capacity - used: size
            yield (
                "eviction_threshold",
                {"signal": signal, "mode": "hard", "source": source},
                lambda ago, size=threshold: size,
            )


def store_history(folder, nodes):
    """Two replicas' series of each node, which is its cluster, name, pool, options and the minutes of its samples."""
    now, lines = int(time.time()), []
    for cluster, node, pool, options, minutes in nodes:
        for replica in ("one", "two"):
            for name, labels, value in node_series(node, pool, **options):
                labels |= {"cluster": cluster, "node": node, "instance": replica}
                series = f"headroom_node_{name}{{{','.join(f'{k}={json.dumps(v)}' for k, v in labels.items())}}}"
                unread = options.get("unread", ()) if "working_set" in name or "usage" in name else ()
                lines += [f"{series} {value(ago)} {now - 60 * ago}\n" for ago in minutes if ago not in unread]
    backfill(folder, lines, block="200h")


WHOLE = range(MINUTES, -1, -1)
NODES = [
    ("prod", "web-1", "web", {}, WHOLE),
    ("prod", "web-2", "web", {"reserved": 512}, WHOLE),
    ("prod", "web-gone", "web", {"spike": 151}, range(MINUTES, 120, -1)),
    ("prod", "blind-1", "blind", {"source": ""}, WHOLE),
    ("prod", "new-1", "new", {}, range(20, -1, -1)),
    ("edge", "large", "mixed", {}, WHOLE),
    ("edge", "tiny", "mixed", {"cores": 0.1}, WHOLE),
    ("half", "read", "web", {}, WHOLE),
    ("half", "unread", "web", {"unread": WHOLE}, WHOLE),
    ("half", "db-1", "db", {}, WHOLE),
    ("earlier", "read", "web", {}, WHOLE),
    ("earlier", "mended", "web", {"unread": range(60, 200)}, WHOLE),
    ("brief", "read", "web", {}, WHOLE),
    ("brief", "just-lost", "web", {"unread": range(8)}, WHOLE),
    ("brief", "joined", "web", {"unread": range(97, 101)}, range(100, -1, -1)),
    ("leaky", "calm", "web", {}, WHOLE),
    ("leaky", "full", "web", {"rise": 400, "requests": 15224}, WHOLE),
    ("leaky", "sudden", "batch", {"rise": 3000}, WHOLE),
    ("daemon", "slow", "slow", {"leak": 5}, WHOLE),
    ("daemon", "warming", "warming", {"leak": 1}, WHOLE),
    ("daemon", "killed", "killed", {"leak": 30}, range(MINUTES, 70, -1)),
    ("daemon", "new", "killed", {}, range(70, -1, -1)),
    (ODD_CLUSTER, "web-1", "web", {"reserved": 4096}, WHOLE),
]
KUBELET = RUNNING | {
    "kubeReserved": {"cpu": "100m", "memory": "1Gi", "ephemeral-storage": "1Gi"},
    "evictionHard": {"memory.available": "100Mi", "nodefs.available": "10%"},
}


def saved(folder, cluster, requested=None, **settings):
    """The nodes that the cluster has now. The kubelet of one whose series have no source was not read."""
    for _, name, _, options, _ in (node for node in NODES if node[0] == cluster and 0 in node[-1]):
        configz = save_node(folder, name, requested=requested or options.get("requests", 8192)) / "configz.json"
        configz.write_text(json.dumps({"kubeletconfig": KUBELET | settings}))
        if options.get("source") == "":
            configz.unlink()
    return folder


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    store_history(folder, NODES)
    with Prometheus(folder) as server:
        yield server.url


def advise(url, *flags, cluster="prod", window="4h"):
    selector = f"cluster={json.dumps(cluster)}"
    outcome = command("advise", "--prometheus", url, "--window", window, "--selector", selector, *flags)
    assert outcome.code == 0, outcome.stderr
    return json.loads(outcome.stdout) if "json" in flags else outcome.stdout


@pytest.mark.programs
def test_the_reserve_covers_the_peak_of_any_node_that_was_in_the_pool(prometheus):
    pools = {pool["pool"]: pool for pool in advise(prometheus, "-o", "json")["pools"]}
    # Memory: (100 + 60) and 800, plus 25%. CPU: 30m + 10m, and 80m with one minute in five at 580m, plus 25%.
    assert pools["web"]["advised"] == {
        "kubeReserved": {"cpu": 50, "memory": 200 * MI},
        "systemReserved": {"cpu": 230, "memory": 1000 * MI},
    }
    assert pools["web"]["allocatableChange"] == {"cpu": 2 * (80 - 280), "memory": (1024 + 512 - 2 * 1200) * MI}
    assert pools["blind"]["allocatableChange"] == {"cpu": 80 - 150}  # its memory reserve is not itemised
    assert pools["new"]["advised"] == {}


@pytest.mark.programs
def test_the_memory_that_the_cluster_needs_counts_replicas_once(prometheus):
    memory = advise(prometheus, "-o", "json", "--margin", 50)["memory"]
    assert [memory[name] // GI for name in ("pods", "podsWithMargin", "requests", "allocatable")] == [16, 24, 32, 56]


@pytest.mark.programs
@pytest.mark.parametrize(("window", "hours", "peak"), [("7d", 168, 800), ("6d12h", 156, 800), ("6d1h", 145, 200)])
def test_a_long_window_fits_the_samples_that_prometheus_allows_each_of_5000_nodes(tmp_path, window, hours, peak):
    spike, week = 6 * DAY_MINUTES + 120, range(7 * DAY_MINUTES + 10, -1, -5)
    nodes = [
        ("prod", "web-1", "web", {"spike": spike}, week),
        ("prod", "gone-1", "gone", {}, range(5 * DAY_MINUTES, 2 * DAY_MINUTES, -5)),
    ]
    store_history(tmp_path, nodes)
    limit = len(nodes) * 50_000_000 // 5000
    with Prometheus(tmp_path, flags=[f"--query.max-samples={limit}"]) as server:
        advice = advise(server.url, "-o", "json", window=window)
    gone, web = advice["pools"]
    assert [gone["historySeconds"], web["historySeconds"]] == pytest.approx([72 * 3600, hours * 3600], abs=300)
    assert web["peak"]["systemReserved"]["memory"] == peak * MI
    assert advice["memory"]["pods"] == 8 * GI


@pytest.mark.programs
def test_no_figure_rests_on_half_of_the_kubelets(prometheus):
    advice = advise(prometheus, "-o", "json", cluster="half")
    db, web = advice["pools"]
    assert (web["advised"], web["unmeasured"], db["unmeasured"]) == ({}, ["unread"], [])
    assert db["advised"]["kubeReserved"]["memory"] == 200 * MI
    assert advice["complete"] is False
    assert advice["memory"].keys() == {"allocatable", "capacity", "requests"}
    assert "The cluster needs" not in advise(prometheus, cluster="half")


@pytest.mark.programs
def test_a_kubelet_that_is_read_again_still_leaves_its_gap(prometheus):
    outcome = command("advise", "--prometheus", prometheus, "--window", "4h", "--selector", "cluster=earlier")
    assert outcome.code == 2
    assert "No advice. Use is missing for too much of the window on mended." in words(outcome.stdout)


@pytest.mark.programs
def test_a_short_gap_makes_figures_lower_bounds_unless_the_node_was_only_starting(prometheus):
    text = words(advise(prometheus, cluster="brief"))
    assert "missing for a time on just-lost, so the pool needs at least" in text
    assert "24Gi of allocatable memory at the least" in text
    assert advise(prometheus, "-o", "json")["complete"] is True


@pytest.mark.programs
def test_a_reserve_that_would_stop_a_kubelet_is_not_advised(prometheus, tmp_path):
    text = words(advise(prometheus, saved(tmp_path, "edge"), cluster="edge"))
    assert "CPU: no advice" in text
    assert "kubeReserved: cpu: 100m memory: 200Mi ephemeral-storage: 1Gi systemReserved: memory: 250Mi" in text


@pytest.mark.programs
def test_no_reserve_is_advised_to_hold_a_leak(prometheus):
    killed, slow, warming = advise(prometheus, "-o", "json", cluster="daemon")["pools"]
    assert (slow["leaking"], killed["tooLargeFor"]) == (["slow"], {"memory": 16 * GI})
    assert ["memory" in each["advised"]["systemReserved"] for each in (killed, slow, warming)] == [False, False, True]
    assert "keeps growing on slow, and no reserve holds a leak" in words(advise(prometheus, cluster="daemon"))


@pytest.mark.programs
def test_the_fragment_is_a_kubelet_configuration(prometheus, tmp_path):
    text = advise(prometheus, saved(tmp_path, ODD_CLUSTER), cluster=ODD_CLUSTER)
    assert yaml.safe_load(re.search(r"^  apiVersion.*?\n\n", text, re.DOTALL | re.MULTILINE)[0]) == {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "kubeReserved": {"cpu": "50m", "memory": "200Mi", "ephemeral-storage": "1Gi"},
        "systemReserved": {"cpu": "100m", "memory": "250Mi"},
    }
    for expected in ("margin of 25%", " 3646Mi gained", " 70m lost", "may miss the daily peak"):
        assert expected in words(text)


@pytest.mark.programs
def test_the_memory_threshold_covers_the_fastest_minute_within_a_cap(prometheus, tmp_path):
    batch, web = advise(prometheus, saved(tmp_path, "leaky"), "-o", "json", cluster="leaky")["pools"]
    assert (web["fastestGrowth"], web["memoryThreshold"]) == (400 * MI, 500 * MI)
    assert web["allocatableChange"]["memory"] == 2 * (1024 + 100 - 450 - 500) * MI
    assert batch["memoryThreshold"] == 819 * MI  # 5% of 16Gi
    assert yaml.safe_load(web["settings"])["evictionHard"] == {"memory.available": "500Mi", "nodefs.available": "10%"}
    assert [pool["memoryThreshold"] for pool in advise(prometheus, "-o", "json")["pools"]] == [None] * 3


@pytest.mark.programs
def test_advice_that_would_end_pods_says_so_in_every_form(prometheus, tmp_path, tmp_path_factory):
    flags = (saved(tmp_path, "leaky"), "--margin", 50)  # 1140Mi against 1124Mi today, and 36Mi are not requested
    assert advise(prometheus, "-o", "json", *flags, cluster="leaky")["pools"][1]["costs"] == []
    flags = (tmp_path, "--margin", 60)
    (cost,) = advise(prometheus, "-o", "json", *flags, cluster="leaky")["pools"][1]["costs"]
    assert (cost["node"], cost["kind"]) == ("full", "not_admitted")
    assert "On full Fix: Drain" in words(advise(prometheus, *flags, cluster="leaky"))
    assert "# Drain each node" in advise(prometheus, *flags, "--format", "talos", cluster="leaky")
    text = words(advise(prometheus, saved(tmp_path_factory.mktemp("prod"), "prod")))
    assert (text.count("Not tried on"), text.count("Not tried on blind-1"), text.count("costs no pod")) == (1, 1, 1)


@pytest.mark.programs
def test_advice_that_a_kubelet_would_refuse_is_harmful(prometheus, tmp_path):
    nodes = saved(tmp_path, ODD_CLUSTER, memoryManagerPolicy="Static")
    (pool,) = advise(prometheus, nodes, "-o", "json", cluster=ODD_CLUSTER)["pools"]
    assert (pool["verdict"], pool["costs"][0]["kind"]) == ("harmful", "kubelet_refuses")


@pytest.mark.programs
def test_a_map_keeps_its_reserve_of_process_ids(prometheus, tmp_path):
    nodes = saved(tmp_path, ODD_CLUSTER, systemReserved={"pid": "1000"})
    settings = yaml.safe_load(advise(prometheus, nodes, "--format", "kubelet", cluster=ODD_CLUSTER))
    assert settings["systemReserved"] == {"cpu": "100m", "memory": "250Mi", "pid": "1000"}


@pytest.mark.programs
@pytest.mark.parametrize("other", [None, {"cluster": "half"}, {"cluster": "prod", "requested": 7000}])
def test_no_settings_without_the_nodes_that_prometheus_shows(prometheus, tmp_path, other):
    paths = [saved(tmp_path, **other)] if other else []
    (pool,) = advise(prometheus, *paths, "-o", "json", cluster=ODD_CLUSTER)["pools"]
    assert (pool["verdict"], pool["settings"], pool["notVetted"]) == ("unknown", None, ["web-1"])
    assert "Not tried on web-1, so do not apply this yet." in words(advise(prometheus, *paths, cluster=ODD_CLUSTER))
    flags = ("--window", "4h", "--selector", "cluster=prod", "--format", "kubelet")
    outcome = command("advise", "--prometheus", prometheus, *flags, *paths)
    assert (outcome.code, list(filter(None, yaml.safe_load_all(outcome.stdout)))) == (2, [])


@pytest.mark.programs
def test_a_service_without_a_system_reserve_gets_both_in_one(prometheus, tmp_path):
    gke = advise(prometheus, saved(tmp_path, ODD_CLUSTER), "--format", "gke", cluster=ODD_CLUSTER)
    assert yaml.safe_load(gke)["kubeletConfig"]["reservedResourcesConfig"]["memoryReservedMib"] == 450


@pytest.mark.programs
@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--selector", "cluster=prod"), "too little history: Prometheus holds 4h"),
        (("--window", "4h"), "holds 8 clusters"),
        (("--selector", "cluster=other"), "no history"),
        (("--selector", 'cluster=~"("'), "it answered 400: "),
    ],
)
def test_no_advice_without_grounds(prometheus, flags, cause):
    assert cause in refusal("advise", "--prometheus", prometheus, *flags)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--window", "a week"), "is not a duration"),
        (("--format", "karpentr"), "karpenter"),
        (("--window", "1s"), "from 2m"),
        (("--selector", 'a="b"} or up{'), "is not a label matcher"),
        (("--token-file", "/dev/null/token"), "cannot read --token-file"),
        (("--ca", "/dev/null/ca"), "cannot use --ca"),
        (("--header", "X-Scope-OrgID"), "--header takes"),
        (("--header", "A: b\r\nC: d"), "--header takes"),
        (("--header", "A: b", "--header", "a: c"), "twice"),
        ((), "takes an http or https URL"),
    ],
)
async def test_bad_flags(flags, cause):
    async with TestServer(web.Application()) as server:
        url = server.make_url("/") if flags else "prometheus"
        assert cause in await asyncio.to_thread(refusal, "advise", "--prometheus", url, *flags)


async def test_a_token_given_in_place_of_its_file_is_not_printed():
    async with TestServer(web.Application()) as server:
        flags = ("--prometheus", server.make_url("/"), "--token-file", "glsa_s3cret")
        assert "s3cret" not in await asyncio.to_thread(refusal, "advise", *flags)


async def test_the_token_goes_only_to_the_verified_server(tmp_path):
    seen = []

    async def redirect(request):
        seen.append((request.path, request.headers.get("Authorization")))
        raise web.HTTPFound("/login")

    ca, app = trustme.CA(), web.Application()
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    (tmp_path / "token").write_text("s3cret\n")
    app.router.add_get("/{path:.*}", redirect)
    server = TestServer(app)
    await server.start_server(ssl=server_tls(ca, "127.0.0.1"))
    async with server:
        flags = ("advise", "--prometheus", server.make_url("/prefix/"), "--token-file", tmp_path / "token")
        assert "give its CA with --ca" in await asyncio.to_thread(refusal, *flags)
        assert seen == []
        assert "it answered 302" in await asyncio.to_thread(refusal, *flags, "--ca", tmp_path / "ca.pem")
    assert seen == [("/prefix/api/v1/query", "Bearer s3cret")]


async def refusal_by(handler, *flags):
    app = web.Application()
    app.router.add_get("/api/v1/query", handler)
    async with TestServer(app) as server:
        return await asyncio.to_thread(refusal, "advise", "--prometheus", server.make_url("/"), *flags)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ({"isPartial": True}, "only a part of its data (isPartial"),
        ({"warnings": ["receive series from store-1: context deadline exceeded"]}, "only a part of its data (receive"),
        ({"isPartial": False, "warnings": ["PromQL info: metric might not be a counter"]}, "no history"),
    ],
)
async def test_a_partial_answer_gives_no_figures(extra, cause):
    async def answer(request):
        return web.json_response({"status": "success", "data": {"resultType": "vector", "result": []}} | extra)

    assert cause in await refusal_by(answer)


async def test_a_tenant_is_asked_for_and_sent():
    async def mimir(request):
        if request.headers.get("X-Scope-OrgID") != "team-a":
            raise web.HTTPUnauthorized(text="no org id")
        return web.json_response({"status": "success"})

    assert "--header 'X-Scope-OrgID: TENANT'" in await refusal_by(mimir)
    assert "no history" in await refusal_by(mimir, "--header", "X-Scope-OrgID: team-a")


async def test_amazons_refusal_names_the_proxy_that_signs():
    async def amazon(request):
        raise web.HTTPForbidden(headers={"x-amzn-RequestId": "1"})

    assert "aws-sigv4-proxy" in await refusal_by(amazon)
