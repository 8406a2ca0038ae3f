"""The dashboards' figures for one simulated cluster, served by real exporters in several arrangements.

One Prometheus scrapes them all, each arrangement under a `cluster` label of its own.
"""

import asyncio
import re
import time
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass, replace
from functools import cache

import pytest
from aiohttp import web

from kube_headroom.demo.extras import add_extras
from kube_headroom.demo.machines import EKS, EKS_DRIFTED
from kube_headroom.demo.objects import pod_object
from support.cluster import Site
from support.dashboards import dashboard_queries
from support.program import PATIENCE, RunningExporter
from support.prometheus import Prometheus, job
from support.rule_files import REPOSITORY

pytestmark = [pytest.mark.programs, pytest.mark.xdist_group("dashboards")]  # one worker builds the stage

KI, MI, GI = 2**10, 2**20, 2**30
RULES = REPOSITORY / "rules/dashboards.yaml"
POLL_SECONDS = 3  # also the time that a kubelet has to answer, and one process plays them all
SCRAPE_ALLOWANCE = 1.5  # seconds
FIRST, SECOND, THIRD = (f"ip-10-0-0-{n}.ec2.internal" for n in (1, 2, 3))
# As a regular expression, the first name would match the second.
WEB, OTHER = "web.a", "web-a"
SOFT = {"memory.available": "500Mi", "allocatableMemory.available": "300Mi", "nodefs.available": "20%"}
CAUTIOUS = replace(EKS, kubelet=EKS.kubelet | {"evictionSoft": SOFT | {"pid.available": "10%"}})
UNRECOGNISED = replace(EKS, pool_label="", labels={}, version="v1.34.2", os_image="Linux", provider_id="")
VIRTUAL = replace(EKS, labels={"eks.amazonaws.com/compute-type": "fargate"})
# Each node's machine and pool, and what its one pod requests and uses in GiB. Three OpenShift nodes come on top.
NODES = {
    FIRST: (CAUTIOUS, WEB, 8, 2),
    SECOND: (EKS, WEB, 8, 2),
    THIRD: (EKS, WEB, 8, 2),
    "drifted": (EKS_DRIFTED, WEB, 8, 2),
    "down": (EKS, WEB, 8, 2),
    "no-configz": (EKS, OTHER, 1, 12),
    "unrecognised": (UNRECOGNISED, "", 2, 1),
    "virtual": (VIRTUAL, WEB, 8, 2),
}
POOLS = {WEB: 5, OTHER: 1, "(none)": 1, "worker": 1, "database,worker": 2}
SHOWN = (FIRST, THIRD, "down", "no-configz", "unrecognised", "openshift-worker")

# Sums over the nodes above, in KiB. All nodes but `down` are measured.
CAPACITY = 7 * 15896240 + 3 * 16014512
ALLOCATABLE = 6 * 14879408 + 15493808 + 3 * 14863536
# An OpenShift node's twelve pods have two containers of 64, 128 or 200 MiB, and use 100 MiB + 37 MiB * slot % 200.
OPENSHIFT_REQUESTS = (3 * 4 * 2 * (64 + 128 + 200) + 2 * 256) * MI
OPENSHIFT_USE = (3 * (1200 + 0 + 37 + 74 + 111 + 148 + 185 + 22 + 59 + 96 + 133 + 170 + 7) + 300) * MI


class SteadyKubelets:
    """Repeats each reply, so that every exporter reads the same figures."""

    def __init__(self, cluster):
        self._kubelets, self._replies = cluster.kubelets, {}

    async def answer(self, request, node):
        if node in ("no-configz", "unrecognised") and request.path != "/stats/summary":
            return web.Response(status=404)
        if self._kubelets[node].down:
            return web.Response(status=500)
        body = self._replies.setdefault((node, request.path), self._kubelets[node].reply(request.path))
        return web.Response(body=body)

    def set_use(self, node, size):
        (pod,) = self._kubelets[node].pods.values()
        pod.working_set = size
        self._replies.pop((node, "/stats/summary"), None)


async def populate(site):
    add_extras(site.cluster)
    for name, (machine, pool, request, use) in NODES.items():
        site.cluster.add_node(name, machine, pool=pool).down = name == "down"
        pod = pod_object(f"app-{name}", name, memory=f"{request}Gi", limit="16Gi", containers=1)
        site.cluster.add_pod(pod, working_set=use * GI)
    site.cluster.kubelets["openshift-worker"].disk_used = 0.95
    for name in site.cluster.kubelets:
        await site.open_kubelet(name)


def arrangements(one, two, shard_0, shard_1, blind):
    # A new replica has the Nodes and pods, but has not tried a kubelet yet.
    not_tried = {"source_labels": ["__name__"], "regex": "headroom_node_kubelet_.+", "action": "drop"}
    return [
        job("one", one, cluster="one"),
        job("replicas", one, two, cluster="replicas"),
        job("shards", shard_0, shard_1, cluster="shards"),
        job("old", one, cluster="rollout"),
        job("new", blind, cluster="rollout") | {"metric_relabel_configs": [not_tried]},
        job("blind", blind, cluster="blind"),
    ]


async def play(folder, lasting):
    """Two nodes peak in turn and a pod is evicted. Then a replica and a shard go away."""
    async with Site(folder) as site, AsyncExitStack() as stack:
        await populate(site)
        kubelets = SteadyKubelets(site.cluster)
        site.kubelet_fault = kubelets.answer
        common = (
            "serve",
            "--kubeconfig",
            site.kubeconfig(),
            "--interval",
            POLL_SECONDS,
            "--owners",
            "--kubelet-access",
        )
        flags = [["direct"], ["direct"], *(["direct", "--shards", 2, "--shard", n] for n in (0, 1)), ["off"]]
        async with asyncio.TaskGroup() as group:
            starts = [group.create_task(stack.enter_async_context(RunningExporter(*common, *each))) for each in flags]
        exporters = [start.result() for start in starts]
        jobs = arrangements(*(exporter.port for exporter in exporters))
        prometheus = await asyncio.to_thread(lasting.enter_context, Prometheus(folder, jobs, rule_files=[RULES]))

        async def until(expression):
            await asyncio.to_thread(prometheus.until, expression)

        async def moment(*conditions):
            """The next time at which all hold. It looks back, past any scrape that is still under way."""
            await asyncio.sleep(SCRAPE_ALLOWANCE)
            expression = " and ".join(conditions)
            while not await asyncio.to_thread(
                prometheus.query, expression, time=(past := time.time() - SCRAPE_ALLOWANCE)
            ):
                assert past < deadline, expression
                await asyncio.sleep(0.2)
            return past

        deadline = time.time() + 3 * PATIENCE
        await until("count(headroom_stuck_owners > 0) == 7")
        site.cluster.evict(pod_object("leak", THIRD), "The node was low on resource: memory.")
        for node, size in ((FIRST, 6), (FIRST, 2), (SECOND, 6)):
            kubelets.set_use(node, size * GI)
            await until(f"count(headroom_node_component_working_set_bytes{{node='{node}'}} == {size * GI}) == 5")
        kubelets.set_use(SECOND, 2 * GI)
        await until("count(headroom_incident_timestamp_seconds) == 7")
        # On a busy machine a scrape or a poll can be late, which would show as a difference between arrangements.
        read = "count(headroom_node_kubelet_up{{kubelet_endpoint='summary', cluster=~'{}'}} == 1) == {}".format
        calm = f"count(headroom_node_component_working_set_bytes{{node='{SECOND}'}} == {2 * GI}) == 5"
        steady = await moment("sum(up) == 8", read(".+", 5 * 9), calm, "sum(headroom_node_evicted_pods_total) == 7")
        for leaving in (exporters[0], exporters[3]):
            leaving.process.kill()
        return Stage(prometheus, steady, await moment("sum(up) == 4", read("replicas", 9)))


@dataclass(frozen=True)
class Stage:
    prometheus: Prometheus
    steady: float
    after_losses: float

    @cache  # noqa: B019 (there is one stage, and it lasts as long as these tests)
    def run(self, query, at=None):
        found = query.run(self.prometheus, at or self.steady)
        # A line that ended earlier is not a present figure.
        current = [each for each in found if each["value"][0] > (at or self.steady) - 0.1]
        return {tuple(sorted(each["metric"].items())): float(each["value"][1]) for each in current}

    def queries(self, cluster="one", node=FIRST, step=0.5, **choices):
        return dashboard_queries(cluster=cluster, node=node, seconds=240, step=step, **choices)

    def all_queries(self, cluster):
        """The node dashboard's for several nodes, and the others once."""
        return [
            query
            for node in SHOWN
            for query in self.queries(cluster, node)
            if node == FIRST or query.dashboard == "node"
        ]

    def figures(self, path, *labels, at=None, **choices):
        """The values of the queries at `path`, by the values of `labels`."""
        queries = [query for query in self.queries(**choices) if str(query).startswith(path)]
        assert queries, path
        pairs = [
            (tuple(dict(identity).get(label, "") for label in labels), value)
            for query in queries
            for identity, value in self.run(query, at).items()
        ]
        found = {key[0] if len(key) == 1 else key: value for key, value in pairs}
        assert len(found) == len(pairs), pairs
        return found if labels else found.get(())


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with ExitStack() as lasting:
        yield asyncio.run(play(tmp_path_factory.mktemp("dashboards"), lasting))


def test_every_query_has_data(stage):
    queries = stage.all_queries("one")
    empty = {str(query) for query in queries} - {str(query) for query in queries if stage.run(query)}
    # test_dashboard_history.py has the days and the growth that these need.
    of_history = {each for each in empty if re.search("workloads grew|give back / (History|Spare|With lower)", each)}
    assert empty - of_history == {f"drift / Drifted nodes / {name} drift" for name in ("CPU", "Disk", "Pod limit")}


@pytest.mark.parametrize(
    ("cluster", "after_losses"), [("replicas", False), ("shards", False), ("rollout", False), ("replicas", True)]
)
def test_figures_do_not_depend_on_how_the_exporter_is_run(stage, cluster, after_losses):
    for alone, query in zip(stage.all_queries("one"), stage.all_queries(cluster), strict=True):
        # Shards peaked within one minute here, which counts as at once. test_dashboard_history.py has them apart.
        if cluster == "shards" and re.search(r"max_over_time\(headroom_(shard|pool)_amount.*use", query.expression):
            continue
        if query.panel.startswith("Which workloads grew"):  # each exporter caught the brief peaks at other moments
            continue
        # These go by the clock, which each exporter reads at a moment of its own.
        slack = {
            "history": 60,
            "Oldest": 60,
            "Deleted for": 60,
            "When": 60_000,
            "Last": 60_000,
            "Incidents": 60_000,
        }.get(query.name, 0)
        expected = pytest.approx(stage.run(alone), rel=1e-9, abs=slack)
        assert stage.run(query, stage.after_losses if after_losses else None) == expected, str(query)


def test_a_missing_shard_makes_totals_unknown_and_not_smaller(stage):
    lost = {"cluster": "shards", "at": stage.after_losses}
    assert stage.figures("cluster / Exporter", cluster="shards") == 2
    assert stage.figures("cluster / Exporter", **lost) == 1
    assert stage.figures("cluster / Exporter", cluster="elsewhere") == 0
    for path in ("Nodes by state / not ready", "From capacity", "Memory of all", "Nodes that each pool"):
        assert stage.figures(f"cluster / {path}", **lost) is None
    assert stage.figures("cluster / Nodes, worst first (up to 100) / State", "node", **lost)


def test_every_node_is_counted_and_listed_in_the_state_that_the_exporter_gives_it(stage):
    served = stage.prometheus.query('headroom_node_state{cluster="one"}', time=stage.steady)
    states = {each["metric"]["node"]: each["metric"]["state"] for each in served}
    known = {"openshift-worker": "evicting", "drifted": "warnings", "down": "not_measured", SECOND: "ok"}
    assert known.items() <= states.items()
    worst_first = ["evicting", "not_ready", "near_eviction", "recent_incident", "warnings", "not_measured", "ok"]
    listed = stage.figures("cluster / Nodes, worst first (up to 100) / State", "node")
    assert {node: worst_first[6 - int(value)] for node, value in listed.items()} == states
    for state in worst_first:
        count = stage.figures(f"cluster / Nodes by state / {state.replace('_', ' ')}")
        assert count == list(states.values()).count(state)


def test_each_listed_node_has_its_cause(stage):
    panel = "cluster / Nodes, worst first (up to 100) / "
    assert stage.figures(panel + "Used", "node", "resource")["no-configz", "memory"] == pytest.approx(
        12 * GI / (14879408 * KI), abs=1e-4
    )
    assert stage.figures(panel + "Time left", "node", "resource") == {("openshift-worker", "disk"): 0}
    assert stage.figures(panel + "Room left", "node")["no-configz"] == 14879408 * KI - 12 * GI
    causes = dict(list(stage.figures(panel + "Rows", "node", "cause")))
    assert causes["no-configz"] == "suspect: default/Pod/app-no-configz"
    assert causes["down"] == "kubelet: server_error"
    assert causes["drifted"] in ("finding: profile_drift", "finding: pool_drift")
    assert set(stage.figures("node / What runs out first / Rows", "cause", node="no-configz")) == {causes["no-configz"]}


@pytest.mark.parametrize(
    ("chosen", "names"), [([OTHER], {"no-configz"}), ([OTHER, "(none)"], {"no-configz", "unrecognised"})]
)
def test_a_pool_narrows_the_cluster_dashboard(stage, chosen, names):
    assert set(stage.figures("cluster / Nodes, worst first (up to 100) / State", "node", pool=chosen)) == names
    assert stage.figures("cluster / Incidents /", pool=chosen) == 0
    assert stage.figures("cluster / Incidents /", pool=[WEB]) == 1


def test_findings_lead_to_their_nodes(stage):
    counts = stage.figures("cluster / Findings", "severity", "check")
    assert (counts["warning", "profile_drift"], counts["unreadable", "not_found"]) == (1, 2)
    assert {check for _, check in counts} == set(stage.figures("drift / $check", "check"))
    assert set(stage.figures("drift / Findings", "node", check=["profile_drift"])) == {"drifted"}
    assert set(stage.figures("drift / Findings", "node", check=["not_found"], pool=[OTHER])) == {"no-configz"}


def test_the_eviction_is_shown(stage):
    assert set(stage.figures("cluster / Each incident", "node", "kind", "victim")) == {
        (THIRD, "eviction", "default/leak")
    }


def test_capacity_is_itemised_without_the_virtual_node(stage):
    assert stage.figures("cluster / From capacity to allocatable / Memory", "part") == {
        "capacity ": CAPACITY * KI,
        "allocatable ": ALLOCATABLE * KI,
        "kube ": (3 * 893 + 293) * MI,
        "system ": 3 * GI,
        "eviction ": 7 * 100 * MI,
        "kube (assumed)": 2 * 893 * MI,
        "eviction (assumed)": 2 * 100 * MI,
        "unexplained ": 993 * MI,
    }
    assert stage.figures("cluster / Memory of all nodes / allocatable") == ALLOCATABLE * KI
    assert "virtual" not in stage.figures("node / $node", "node")


def test_the_need_is_the_peak_of_the_sum(stage):
    """Two nodes each used 4 GiB more, but not at once."""
    assert stage.figures("cluster / Memory that the cluster needs / peak use") == 25 * GI + OPENSHIFT_USE
    assert stage.figures("cluster / Memory that the cluster needs / peak requests") == 43 * GI + OPENSHIFT_REQUESTS


def test_what_a_pool_could_give_back(stage):
    """After a minute, nothing. test_dashboard_history.py has the days that it takes."""
    panel = "cluster / Nodes that each pool could give back / "
    assert stage.figures(panel + "Nodes", "pool") == POOLS
    assert stage.figures(panel + "Spare now", "pool") == stage.figures(panel + "With lower", "pool") == {}


def test_a_drifted_node_has_one_row(stage):
    row = ("drifted", "profile")
    assert set(stage.figures("drift / Drifted nodes / Rows", "node", "basis")) == {row}
    for column, value in {"Memory drift": -600 * MI, "Expected": 14879408 * KI, "Allocatable": 15493808 * KI}.items():
        assert stage.figures(f"drift / Drifted nodes / {column}", "node", "basis")[row] == value
    assert stage.figures("drift / Pools / Drifted", "pool") == dict.fromkeys(POOLS, 0) | {WEB: 1}
    assert stage.figures("drift / Drifted nodes over time") == 1
    counts = [stage.figures(f"drift / Nodes in the chosen pools / {each}", pool=[WEB]) for each in ("all", "drifted")]
    assert counts == [5, 1]
    held = stage.figures("drift / Memory that a node holds back", "pool", "instance_type")
    assert held[WEB, "m5.xlarge"] == pytest.approx((4 * 993 + 393) / 5 * MI)


@pytest.mark.parametrize("chosen", [[WEB], ["(none)"], [OTHER, "(none)"]])
def test_pools_are_chosen_by_their_exact_names(stage, chosen):
    assert set(stage.figures("drift / $pool", "pool")) == set(POOLS)
    assert set(stage.figures("drift / Memory that a node holds back", "pool", pool=chosen)) == set(chosen)


def test_eviction_and_gc_lines(stage):
    disk = 83873772 * KI
    assert stage.figures("node / Memory of the whole node / eviction") == 15896240 * KI - 100 * MI
    assert stage.figures("node / Memory of the whole node / soft") == 15896240 * KI - 500 * MI
    assert stage.figures("node / Memory of the pods / eviction") == 14879408 * KI
    assert set(stage.figures("node / Disk with the images / eviction", "source", node="no-configz")) == {"(assumed)"}
    assert stage.figures("node / Disk with the images / image GC") == pytest.approx(0.84 * disk)
    assert stage.figures("node / Disk with the images / eviction") == pytest.approx(0.90 * disk)


def test_no_threshold_is_told_from_an_unknown_one(stage):
    path = "node / Memory and disk space / Hard"
    assert stage.figures(path, "signal")["imagefs.available"] == -1  # shown as "none"
    assert "imagefs.available" not in stage.figures(path, "signal", node="unrecognised")
    path = "node / Garbage collection / Dead kept per node"
    assert stage.figures(path, "flags") == {"": -1}
    assert stage.figures(path, "flags", node="no-configz") == {"(assumed)": -1}


def test_without_kubelets_nothing_is_ok_and_the_reason_is_given(stage):
    assert stage.figures("cluster / Nodes by state / ok", cluster="blind") == 0
    for path in ("The node nearest", "Memory that the cluster needs / peak use"):
        assert stage.figures(f"cluster / {path}", cluster="blind") is None
    assert stage.figures("cluster / Findings", "check", cluster="blind")["disabled"] == 10


def test_the_collectors(stage):
    assert stage.figures("cluster / Pods that should be gone / Memory", "node") == {"openshift-worker": 512 * MI}
    assert sum(stage.figures("cluster / Pods that should be gone / Finished", "node").values()) == 4
    assert set(stage.figures("cluster / Stuck owners / Rows", "kind", "blocker")) == {
        (kind, "Pod checkout-7d9c5-x2k4q") for kind in ("Deployment", "ReplicaSet")
    }
    assert stage.figures("drift / TuneD profiles", "expected", "applied") == {
        ("openshift-node", "openshift-node"): 1,
        ("database", "database"): 1,
        ("database", "openshift-node"): 1,
        ("openshift-node", ""): 7,  # the other nodes have no Profile
    }
