"""Peaks, counts and alerts over a stored day, in which each cluster has an arrangement of exporters of its own."""

import json
import time

import pytest

from support.command import command
from support.dashboards import dashboard_queries
from support.prometheus import Prometheus, backfill

pytestmark = [pytest.mark.programs, pytest.mark.xdist_group("dashboard-history")]

GI, HOUR, DAY = 2**30, 3600, 86400
NOW = int(time.time()) // 600 * 600 - 5
SPIKE, OTHER_SPIKE = 30_030, 50_010  # seconds ago; each lasts for one scrape
EVICTIONS = (60_000, 40_000, 39_990, 39_900, 20_000, 5_000, 900)
ALWAYS = (DAY + HOUR, 0)

# Each exporter's shard and number of shards, the delay of its scrapes, and from when to when it ran.
EXPORTERS = {
    "one": [(0, 1, 0, ALWAYS)],
    "replicas": [(0, 1, 0, ALWAYS), (0, 1, 17, ALWAYS)],
    "replaced": [(0, 1, 0, (DAY + HOUR, 20_040)), (0, 1, 17, (45_000, 0))],
    "shards": [(0, 2, 0, ALWAYS), (1, 2, 17, ALWAYS)],
    "resharded": [(0, 1, 0, (DAY + HOUR, 9_900)), (0, 2, 0, (10_200, 0)), (1, 2, 17, (10_200, 0))],
}
each_cluster = pytest.mark.parametrize("cluster", EXPORTERS)


def use(node, ago):
    """Two nodes use 10 GiB each, and spike at different times."""
    return GI * {(0, SPIKE): 14, (1, OTHER_SPIKE): 13}.get((node, ago), 10)


def served(shard, shards, started, ago):
    """Node 0 is the one that evicts."""
    own, labels = [node for node in (0, 1) if node % shards == shard], f'shard="{shard}",shards="{shards}"'
    evicted = sum(ago <= moment < started for moment in EVICTIONS) * (0 in own)
    yield "shards", labels, shards
    yield "shard_amount", f'{labels},resource="memory",measure="pods_use"', sum(use(node, ago) for node in own)
    yield "shard_highest_used_ratio", f'{labels},resource="memory"', max(use(node, ago) for node in own) / (14 * GI)
    yield "shard_incidents_total", f'{labels},kind="eviction",cause="memory"', evicted
    for node in own:
        name = f'node="node-{node}"'
        yield "node_info", f'{name},pool="web"', 1
        yield "node_memory_working_set_bytes", name, use(node, ago) + GI
        yield "node_component_working_set_bytes", f'{name},component="pods"', use(node, ago)
        yield "node_component_working_set_bytes", f'{name},component="other"', GI
        if node == 0:
            yield "node_evicted_pods_total", f'{name},cause="memory"', evicted


# When each happened, when it was noticed, and its labels. Two replicas disagree about the second.
INCIDENTS = (
    (DAY + 900, DAY - 900, 'incident="before",node="gone",kind="eviction",victim="a/old"'),
    (50_000, 50_000, 'incident="1",node="gone",kind="eviction",victim="a/x",cause="a/Job/big",certainty="suspect"'),
    (50_000, 50_000, 'incident="1",node="gone",kind="eviction",victim="a/x",cause="a/Job/leak",certainty="cause"'),
    (40_000, 40_000, 'incident="2",node="stays",kind="eviction",victim="a/y",cause="a/Job/leak",certainty="cause"'),
    (30_000, 30_000, 'incident="3",node="stays",kind="node_oom",victim="a/z",cause="a/Job/big",certainty="suspect"'),
    (20_000, 20_000, 'incident="4",node="stays",kind="eviction",victim="a/w"'),
)
# The days of history of a pool of five nodes with 16 GiB each, and the urgency of its worst node.
POOLS = {"calm": (4, 0.1), "young": (2, 0.1), "troubled": (4, 4.5)}


def night():
    """The exporter of the cluster `night` serves each incident for ten minutes, and node `gone` until 45,000 s ago."""

    def series(name, labels, value, moments):
        return (f'headroom_{name}{{cluster="night",{labels}}} {value} {NOW - ago}\n' for ago in moments)

    yield from series("shards", 'shard="0",shards="1"', 1, [0])
    yield from series("node_info", 'node="gone",pool="calm"', 1, range(DAY, 45_000, -60))
    for happened, noticed, labels in INCIDENTS:
        yield from series("incident_timestamp_seconds", labels, NOW - happened, range(noticed, noticed - 600, -30))
    for step in range(10):
        labels = 'node="gone",resource="memory",unit="byte",cause="a/Job/leak",certainty="cause"'
        yield from series("node_outlook_growth", labels, (step + 1) * GI, [50_300 - 30 * step])
    for pool, (days, urgency) in POOLS.items():
        of_pool = f'shard="0",shards="1",pool="{pool}"'
        yield from series("node_info", f'node="{pool}-1",pool="{pool}"', 1, [0])
        yield from series("node_urgency", f'node="{pool}-1"', urgency, [0])
        yield from series("pool_nodes", of_pool, 5, [0])
        for measure, size in {"allocatable": 80, "measured_allocatable": 64, "requests": 40, "pods_use": 8}.items():
            for ago in range(days * DAY, -1, -300):
                peak = 2.5 if measure == "pods_use" and ago == 2 * DAY else 1
                yield from series(
                    "pool_amount", f'{of_pool},resource="memory",measure="{measure}"', size * peak * GI, [ago]
                )


def history():
    yield from night()
    for cluster, exporters in EXPORTERS.items():
        for instance, (shard, shards, delay, (started, ended)) in enumerate(exporters):
            for ago in range(started, ended - 1, -30):
                for name, labels, value in served(shard, shards, started, ago):
                    target = f'cluster="{cluster}",instance="{instance}"'
                    yield f"headroom_{name}{{{target},{labels}}} {value} {NOW - ago - delay}\n"
    for cluster in ("one", "shards"):
        yield f'cluster:headroom_rules:loaded{{cluster="{cluster}"}} 1 {NOW}\n'
    for name, state in (("KubeHeadroomEvicting", "firing"), ("KubeHeadroomSoon", "pending"), ("Watchdog", "firing")):
        yield f'ALERTS{{cluster="one",alertname="{name}",alertstate="{state}",severity="critical",node="a"}} 1 {NOW}\n'


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    backfill(folder, history(), block="200h")
    with Prometheus(folder) as server:
        yield server


def answer(prometheus, path, cluster, seconds=DAY, node="node-0", **choices):
    (query,) = [
        each for each in dashboard_queries(node=node, cluster=cluster, seconds=seconds, **choices) if str(each) == path
    ]
    return query.run(prometheus, NOW)


def points(prometheus, path, cluster, seconds=DAY):
    (series,) = answer(prometheus, path, cluster, seconds)
    return [float(value) for _, value in series.get("values", [series["value"]])]


@each_cluster
@pytest.mark.parametrize("seconds", [DAY, 7 * DAY])
def test_a_spike_of_one_scrape_is_the_peak(prometheus, cluster, seconds):
    def highest(path):
        return max(points(prometheus, path, cluster, seconds))

    assert highest("cluster / The node nearest to eviction / memory") == 1
    assert highest("cluster / Memory of all nodes / pods") == 24 * GI
    assert highest("cluster / Memory that the cluster needs / peak use of pods") == 24 * GI
    assert highest("node / Memory of the pods / pods") == 14 * GI


@each_cluster
def test_a_range_without_the_spike_lacks_it(prometheus, cluster):
    assert points(prometheus, "cluster / Memory that the cluster needs / peak use of pods", cluster, 900) == [20 * GI]


@each_cluster
def test_advise_gives_the_same_peak(prometheus, cluster):
    flags = ("--window", "24h", "--selector", f'cluster="{cluster}"', "-o", "json")
    advice = json.loads(command("advise", "--prometheus", prometheus.url, *flags).stdout)
    assert advice["memory"]["pods"] == 24 * GI


@each_cluster
@pytest.mark.parametrize("dashboard", ["cluster", "node"])
def test_each_eviction_counts_once(prometheus, cluster, dashboard):
    counts = points(prometheus, f"{dashboard} / Evictions and OOM kills / evicted", cluster)
    assert sum(counts) == len(EVICTIONS)
    assert all(count.is_integer() for count in counts)


def of_the_night(prometheus, path, *labels, **choices):
    found = answer(prometheus, path, "night", **choices)
    return sorted((*(each["metric"].get(label) for label in labels), float(each["value"][1])) for each in found)


def test_each_incident_of_the_range_is_listed_once_and_marked(prometheus):
    expected = [
        ("a/w", None, 1000 * (NOW - 20_000)),
        ("a/x", "a/Job/leak", 1000 * (NOW - 50_000)),
        ("a/y", "a/Job/leak", 1000 * (NOW - 40_000)),
        ("a/z", "suspect: a/Job/big", 1000 * (NOW - 30_000)),
    ]
    assert of_the_night(prometheus, "cluster / Each incident / When", "victim", "cause") == expected
    assert set(expected) <= set(of_the_night(prometheus, "cluster / Annotations / Incidents", "victim", "cause"))
    assert of_the_night(prometheus, "node / Each incident / When", "victim", "cause", node="gone") == expected[1:2]


@pytest.mark.parametrize("pool", [None, ["young"]])
def test_incidents_are_counted_by_cause_and_no_pool_hides_a_node_that_is_gone(prometheus, pool):
    counts = of_the_night(prometheus, "cluster / Whom to tell / Times", "cause", pool=pool)
    assert counts == [("a/Job/leak", 2), ("not known", 1), ("suspect: a/Job/big", 1)]


def test_a_deleted_node_says_so_and_keeps_what_grew(prometheus):
    assert of_the_night(prometheus, "node / State / ", node="gone") == [(-1,)]  # shown as "deleted"
    assert of_the_night(prometheus, "node / State / ", node="calm-1") == [(0.1,)]
    assert answer(prometheus, "node / State / ", "no exporter", node="gone") == []
    grew = "node / Which workloads grew in the time range / "
    assert of_the_night(prometheus, grew + "Grew by", "cause", node="gone") == [("a/Job/leak", 10 * GI)]
    assert of_the_night(prometheus, grew + "First seen", node="gone") == [
        (pytest.approx(1000 * (NOW - 50_300), abs=60_000),)
    ]


def test_only_a_calm_pool_with_days_of_history_could_give_nodes_back(prometheus):
    """One of five nodes is not measured. Requests of 40 GiB take three more, and a peak of 20 GiB two days ago two."""
    panel = "cluster / Nodes that each pool could give back / "
    assert of_the_night(prometheus, panel + "Spare now", "pool", "demand") == [("calm", "memory requests", 1)]
    assert of_the_night(prometheus, panel + "With lower requests", "pool") == [("calm", 2)]


def test_silent_alerts_are_told_from_missing_rules(prometheus):
    def alerts(cluster):
        return [each["metric"]["alert"] for each in answer(prometheus, "cluster / Firing alerts / Severity", cluster)]

    assert alerts("one") == ["Evicting"]
    assert alerts("shards") == ["None is firing."]
    assert alerts("replicas") == []  # the panel then says that the rules are not loaded
