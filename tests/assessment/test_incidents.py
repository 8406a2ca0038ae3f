"""Each incident is recorded once, judged by the evidence, and kept with how the node stood before it."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from kube_headroom.facts.stats import Observation
from kube_headroom.history.incidents import MAX_PER_NODE, Kind
from kube_headroom.units.resources import GI, MI
from kube_headroom.wording.incidents import incident_sentences
from support.nodes import make_node
from support.watched import Watched

SYSTEM_OOM = ("SystemOOM", "System OOM encountered, victim process: java, pid: 7")


def counted(counts):
    return {name: count for name, count in counts.items() if count}


def leaking(**others):
    """`leak` has grown from 8Gi until the node is 400Mi from its end."""
    node = Watched()
    for name, limit in others.items():
        node.put(name, limit=limit)
    for step in range(14):
        node.poll(leak=8.1 + step / 2, web=1)
    return node


@pytest.mark.parametrize(
    ("message", "cause", "words"),
    [
        ("The node was low on resource: ephemeral-storage. Threshold quantity: 309412662", "disk", "for disk space."),
        ("The node was low on resource: inodes. ", "disk", "for inodes."),
        ("The node was low on resource: pids. ", "pids", "for process IDs."),
        ("Pod ephemeral local storage usage exceeds the total limit of containers 1Gi. ", "pod_limit", "limit of 1Gi."),
        ('Container app exceeded its local ephemeral storage limit "1500Mi". ', "pod_limit", "limit of 1500Mi."),
        ('Usage of EmptyDir volume "cache" exceeds the limit "1Gi". ', "pod_limit", "limit of 1Gi."),
        ("Something new.", "other", '"Something new."'),
        ("Pod was rejected: The node had condition: [MemoryPressure]. ", None, "since the node was short of memory."),
        ("Pod The node had condition: [DiskPressure]. ", None, "since the node was short of disk space."),
    ],
)
def test_evictions_by_the_kubelets_message(message, cause, words):
    node = Watched()
    node.evict("web", message)
    incidents = node.after(1)
    assert counted(incidents.evictions) == ({cause: 1} if cause else {})
    assert incident_sentences(incidents.timeline[0]).endswith(words)
    assert (node.assessment.state == "recent_incident") == (cause != "pod_limit")


@pytest.mark.parametrize(
    "status",
    [
        {"reason": "NodeShutdown", "message": "Pod was rejected as the node is shutting down."},
        {"conditions": [{"type": "DisruptionTarget", "reason": "EvictionByEvictionAPI", "message": "Eviction API"}]},
        {
            "reason": "Terminated",
            "conditions": [
                {
                    "type": "DisruptionTarget",
                    "reason": "TerminationByKubelet",
                    "message": "Pod was terminated in response to imminent node shutdown.",
                }
            ],
        },
    ],
)
def test_a_drain_and_a_shutdown_are_no_incidents(status):
    node = Watched()
    node.put("web", phase="Failed", **status)
    assert not node.after(1).timeline


def test_an_eviction_keeps_the_outlook_from_before_even_if_a_calm_summary_comes_first():
    node = leaking()
    node.poll(10, web=1)
    node.evict("leak")
    del node.facts.pods["leak"]  # a StatefulSet replaces its pod at once
    (incident,) = node.after(2).timeline
    assert not incident.usage.seconds_later
    assert incident.cause.workload.name == "leak"
    assert [name for name, _ in incident.usage.users] == ["default/Job/leak", "default/Job/web"]
    assert incident.usage.growers[0][1] == pytest.approx(6.5 * GI, rel=0.01)
    assert node.audit.history.nodes["node"].usage.peaks_count_from == node.facts.stats.time


def test_a_leap_that_no_summary_saw_is_known_from_the_kubelets_message():
    node = Watched()
    node.poll(steady=9, web=1)
    node.evict("web", "The node was low on resource: memory. Container main was using 7Gi, request is 0, has larger")
    assert node.after(5).timeline[0].cause.workload.name == "web"


def test_the_system_is_blamed_even_if_the_nodes_memory_cannot_be_read():
    node = Watched()
    node.facts.node = make_node(held=("0", "100Mi", "10Gi"), hugepages={"hugepages-2Mi": "many"})
    node.facts.settings = None
    node.poll(web=1)
    full = {"memory.available": Observation(50 * MI, 16 * GI)}
    node.facts.stats = structs.replace(node.facts.stats, time=node.cluster.now + 30, signals=full)
    node.after(30)
    node.evict("web")
    (incident,) = node.after(5).timeline
    assert incident.cause.part == "other"


def test_a_running_pod_that_a_restarted_kubelet_ends_is_told_from_a_new_one():
    """The status is a real kubelet's, after its reserve was raised."""
    node = Watched()
    message = "Pod was rejected: Node didn't have enough resource: memory, requested: 314572800, used: 0, "
    refusal = {"phase": "Failed", "reason": "OutOfmemory", "message": message + "capacity: 234065920"}
    node.put("new", **refusal)
    node.put("old", **refusal, containerStatuses=[{"name": "main", "imageID": "sha256:b6d1e9e2"}])
    found = {each.victim.pod: each for each in node.after(1).timeline}
    assert (found["new"].kind, found["old"].kind) == (Kind.REFUSAL, Kind.DISPLACEMENT)


def scope_after(node):
    node.after(0)
    return counted(node.after(11).oom_kills)


def test_a_container_with_no_limit_or_one_above_the_nodes_memory_is_the_nodes_doing():
    for limit in (None, 20_000):
        node = leaking()
        node.kill("web", limit=limit)
        assert scope_after(node) == {"node": 1}
        assert node.assessment.incidents.timeline[0].cause.workload.name == "leak"


def test_a_container_far_below_its_limit_on_a_node_that_runs_out_is_the_nodes_doing():
    node = leaking(web=4096)
    node.kill("web", limit=4096)
    assert scope_after(node) == {"node": 1}


def test_a_container_at_its_limit_is_its_own_matter_even_on_a_node_that_runs_out():
    node = leaking(web=1100)
    node.kill("web", limit=1100)
    assert scope_after(node) == {"container": 1}


def test_a_spike_to_its_limit_on_a_full_but_steady_node_does_not_blame_the_node():
    node = Watched()
    for _ in range(3):
        node.poll(steady=14.8, web=0.1)
    node.kill("web", limit=512)
    assert scope_after(node) == {"container": 1}


def test_where_the_evidence_is_missing_or_mixed_the_node_is_not_blamed():
    blind, sandboxed, between = Watched(events=False), Watched(), leaking(web=1600)
    blind.kill("web", limit=512)
    sandboxed.kill("web", spec={"overhead": {"memory": "160Mi"}})
    between.kill("web", limit=1600)
    assert [scope_after(each) for each in (blind, sandboxed, between)] == [{"unknown": 1}] * 3
    assert not blind.assessment.incidents.harm


@pytest.mark.parametrize(("event_first", "limit"), list(itertools.product((True, False), (None, 4096))))
def test_a_kill_and_its_event_are_one_incident_in_either_order(event_first, limit):
    node = Watched()
    steps = [lambda: node.kill("web", limit=limit), lambda: node.event(*SYSTEM_OOM)]
    for step in reversed(steps) if event_first else steps:
        step()
        node.after(3)
    incidents = node.after(60)
    assert counted(incidents.oom_kills) == {"node": 1}
    assert [(each.victim.pod, each.count) for each in incidents.timeline] == [("web", 1)]
    assert incidents.just_noticed == {(Kind.NODE_OOM, "memory"): 1}


def test_an_event_counts_by_its_occurrences_and_survives_a_gap_in_the_events():
    node = Watched()
    short = "Insufficient free disk space on the node's image filesystem (85% of 89.9 GiB used). Failed to free "
    short += "sufficient space by deleting unused images (freed 36018163 bytes)."  # as from 1.35
    for count in (1, 2, 3):
        node.event("FreeDiskSpaceFailed", short, count=count)
        node.event("ImageGCFailed", short, count=count)
        node.after(300)
    events, node.cluster.events = node.cluster.events, None
    assert not node.after(1).has_events
    node.cluster.events = {"node": list(events["node"])}
    incidents = node.after(1)
    assert incidents.count(Kind.IMAGE_GC) == 3
    assert incident_sentences(incidents.timeline[0]) == (
        "Image GC fell short: it freed 34.35Mi. That happened 3 times."
    )


def test_it_alerts_for_ten_minutes_is_recent_for_an_hour_and_is_kept_for_a_week():
    node = Watched()
    node.evict("web")
    node.after(0)
    assert node.after(580).just_noticed
    node.cluster.now += 31
    assert node.audit.due() == {"node"}
    assert not node.after(0).just_noticed
    assert node.assessment.state == "recent_incident"
    assert not node.after(3000).recent
    assert node.after(600_000).timeline
    assert not node.after(2000).timeline
    assert node.assessment.incidents.evictions["memory"] == 1


def test_an_eviction_that_comes_to_light_after_a_long_outage_alerts_with_its_names():
    node = Watched()
    told = {"reason": "TerminationByKubelet", "message": "The node was low on resource: memory. "}
    node.after(7200)
    node.evict("web", conditions=[told | {"lastTransitionTime": "2027-01-15T08:02:00Z"}])  # two minutes in
    incidents = node.after(1)
    assert incidents.just_noticed == {(Kind.EVICTION, "memory"): 1}
    assert [each.victim.pod for each in incidents.recent] == ["web"]


def test_a_storm_is_counted_exactly_and_kept_in_bounded_room():
    node = Watched()
    node.kill("earlier")
    for number in range(3000):
        node.evict(f"pod-{number}")
    node.facts.pods.clear()
    while node.after(0.25) and node.audit.due():
        pass
    incidents = node.after(1)
    assert incidents.evictions["memory"] == 3000
    assert len(node.news) == 3001
    assert len(incidents.timeline) == MAX_PER_NODE


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 30), st.integers(1, 1500)), max_size=50))
def test_the_counters_are_exact_and_the_timeline_is_bounded_and_in_order(steps):
    node = Watched()
    for number, (evicted, workload, pause) in enumerate(steps):
        (node.evict if evicted else node.kill)(f"pod-{number}", owner=f"job{workload}", limit=100)
        node.after(0)
        node.after(pause)
    incidents = node.after(11)
    assert incidents.evictions["memory"] == sum(evicted for evicted, _, _ in steps)
    assert sum(incidents.oom_kills.values()) == sum(not evicted for evicted, _, _ in steps)
    times = [each.time for each in incidents.timeline]
    assert times == sorted(times, reverse=True)
    assert len(times) <= MAX_PER_NODE


@pytest.mark.parametrize(("event_before_node", "is_its_own"), [(1, True), (600, False)])
def test_an_event_that_comes_with_a_new_node_is_counted(event_before_node, is_its_own):
    """A real kubelet's first image GC can fail before its Node is seen."""
    node = Watched()
    node.poll(web=1)
    node.event("FreeDiskSpaceFailed")
    node.facts.node = structs.replace(node.facts.node, uid="new", created=node.cluster.now + event_before_node)
    incidents = node.after(event_before_node + 1)
    assert (incidents.count(Kind.IMAGE_GC), bool(incidents.recent)) == (1, is_its_own)
