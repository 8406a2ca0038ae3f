"""Each kill is told exactly once, with the right scope and cause, whatever befalls the node, the API server or us."""

import random
import re
from collections import Counter

import pytest

from kube_headroom.history.incidents import MAX_INCIDENTS, Incident, IncidentLog, Kind
from kube_headroom.metrics.incidents import MOST_PER_NODE, MOST_SERIES, render_incidents
from kube_headroom.units.resources import MI
from kube_headroom.wording.incidents import incident_sentences
from support.night import Night, Replica
from support.watched import LOW_ON_MEMORY

# As node-problem-detector's kernel monitor passes them on.
KILLED = "Killed process 2817 (worker) total-vm:1056936kB, anon-rss:1046652kB, file-rss:4kB, shmem-rss:0kB"


def begun(**traits):
    night = Night(**traits)
    night.wait(60)
    return night


def grow(night, uid, to, *, step=250):
    while night.use[uid] < to:
        night.use[uid] = min(to, night.use[uid] + step)
        night.wait(30)


def kinds(incidents):
    return sorted((each.kind, each.victim and each.victim.pod) for each in incidents)


def alerting(night):
    return night.exporter.assessment.incidents.just_noticed


@pytest.mark.parametrize("clock_ahead", [0, 15, -15, 2700, -2700, 7200, -7200])
@pytest.mark.parametrize("seconds_after_poll", [0, 10, 25])
def test_a_small_container_is_killed_as_the_pods_cgroup_runs_out_and_the_hog_grows_on(clock_ahead, seconds_after_poll):
    night = begun(clock_ahead=clock_ahead)
    small, hog = night.run("small", 200, limit=4096), night.run("hog", 11_000)
    grow(night, hog, 15_900)
    night.wait(seconds_after_poll)
    night.kill(small)
    killed_at, night.use[hog] = night.now, 16_200
    (incident,) = night.wait(60)
    assert (incident.kind, incident.cause.workload.name, incident.victim_role) == (Kind.NODE_OOM, "hog", "bystander")
    assert incident.time == pytest.approx(killed_at, abs=1)
    assert alerting(night) == {(Kind.NODE_OOM, "memory"): 1}


@pytest.mark.parametrize("clock_ahead", [0, 15, -15])
def test_a_small_container_at_its_limit_is_killed_while_another_pod_is_evicted(clock_ahead):
    night = begun(clock_ahead=clock_ahead)
    small, hog = night.run("small", 61, limit=64), night.run("hog", 11_000)
    grow(night, hog, 16_250)
    night.evict(hog)
    night.kill(small)
    assert kinds(night.wait(60)) == [(Kind.CONTAINER_OOM, "small"), (Kind.EVICTION, "hog")]


@pytest.mark.parametrize("seen_at_the_time", [True, False])
def test_a_restarted_kubelet_sends_its_old_kill_again(seen_at_the_time):
    night = begun()
    night.kill_process(sent=seen_at_the_time)
    night.wait(3700)
    night.events.clear()
    night.restart_kubelet()
    assert len(night.wait(60)) == len(night.exporter.told) == seen_at_the_time
    assert not alerting(night)


def test_an_old_kill_is_told_from_a_new_one_where_the_kubelet_cannot_be_read():
    night = Night()
    night.summary = lambda: None
    night.wait(60)
    night.kill_process(sent=False)
    night.event("Starting", "Starting kubelet.")
    night.restart_kubelet()
    assert not night.wait(60)
    night.kill_process()
    assert kinds(night.wait(60)) == [(Kind.NODE_OOM, None)]


def test_a_new_kill_soon_after_a_kubelets_restart_is_news():
    night = begun()
    night.restart_kubelet()
    night.wait(20)
    night.kill_process()
    assert kinds(night.wait(60)) == [(Kind.NODE_OOM, None)]


def test_a_static_pods_mirror_is_made_again_with_an_old_kill():
    night = begun()
    for _ in range(2):
        mirror = night.run("etcd", static=True)
        night.kill(mirror, ago=5 * 86400 + night.now - night.exporter.audit.incidents.watched_since)
        night.wait(60)
        night.delete(mirror)
    assert kinds(night.wait(5)) == [(Kind.NODE_OOM, "etcd")]
    assert not (alerting(night) or night.exporter.told or night.exporter.series)


def test_a_pod_is_evicted_and_deleted_while_the_api_server_is_away():
    night = begun()
    pod = night.run("ledger")
    night.wait(30)
    night.api_up = False
    night.evict(pod)
    night.delete(pod)
    night.wait(1800)
    night.api_up = True
    (incident,) = night.wait(20)
    assert str(incident.victim.workload) == "default/StatefulSet/ledger"
    assert alerting(night) == {(Kind.EVICTION, "memory"): 1}


def test_a_node_that_shuts_down_turns_pods_away():
    night = begun()
    message = "Pod was rejected: Pod was rejected as the node is shutting down."
    night.set_status(night.run("web"), phase="Failed", reason="NodeShutdown", message=message)
    assert not night.wait(60)


@pytest.mark.parametrize(("warnings", "kind"), [(1, Kind.CONTAINER_OOM), (25, Kind.UNKNOWN_OOM)])
def test_a_missing_event_is_no_evidence_once_a_kubelet_is_rate_limited(warnings, kind):
    night = Night()
    night.event("DNSConfigForming", times=warnings)
    night.kill(night.run("web", limit=512), ago=300)
    assert kinds(night.wait(60)) == [(kind, "web")]


def test_a_pod_that_no_summary_saw_meets_its_limit_on_a_calm_node_with_a_rate_limited_kubelet():
    night = begun()
    night.event("DNSConfigForming", times=25)
    night.wait(10)
    night.kill(night.run("web", limit=40))
    assert kinds(night.wait(60)) == [(Kind.CONTAINER_OOM, "web")]


@pytest.mark.parametrize(("limit", "kind"), [(96, Kind.CONTAINER_OOM), (15000, Kind.UNKNOWN_OOM)])
def test_a_kill_that_is_reported_after_the_next_summary_is_judged_by_the_room_in_that(limit, kind):
    """As on a real node, where the kernel's log said CONSTRAINT_MEMCG. A large container's kill makes room itself."""
    night = begun()
    night.event("MissingClusterDNS", times=25)
    sidecar = night.run("sidecar", 20, limit=limit)
    night.wait(90)
    night.kill(sidecar, ago=45)
    assert kinds(night.wait(60)) == [(kind, "sidecar")]


@pytest.mark.parametrize(("ago", "use"), [(0, 90 * MI), (45, None)])
def test_a_kill_at_a_new_limit_is_not_judged_by_the_shortage_that_the_limit_has_ended(ago, use):
    """As on a real node, where the kernel's log said CONSTRAINT_MEMCG."""
    night = begun()
    sidecar, hog = night.run("sidecar", 20, limit=128), night.run("hog", 11_000)
    grow(night, hog, 15_900)
    night.delete(hog)
    night.use[sidecar] = 90
    night.wait(220)
    night.kill(sidecar, ago=ago)
    (incident,) = night.wait(60)
    assert (incident.kind, incident.victim.use) == (Kind.CONTAINER_OOM, use)


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        (f"Memory cgroup out of memory: {KILLED}", Kind.CONTAINER_OOM),
        (f"Out of memory: {KILLED}", Kind.NODE_OOM),
        (KILLED, Kind.UNKNOWN_OOM),
    ],
)
def test_node_problem_detector_reports_the_kill_of_a_child_process(line, kind):
    night = begun()
    night.event("OOMKilling", line)
    (incident,) = night.wait(60)
    assert incident.kind == kind
    assert "the process worker" in incident_sentences(incident)


def test_the_status_the_kubelet_and_node_problem_detector_tell_of_one_kill():
    night = begun()
    night.event("OOMKilling", f"Out of memory: {KILLED}")
    night.event("OOMKilling", f"Out of memory: {KILLED.replace('2817', '2818')}")  # the rest of its cgroup
    night.event("SystemOOM", "System OOM encountered, victim process: worker, pid: 2817")
    night.kill(night.run("web", limit=512))
    assert kinds(night.wait(60)) == [(Kind.NODE_OOM, "web")]
    assert night.exporter.assessment.incidents.oom_kills == {"node": 1, "container": 0}


def test_an_expired_event_returns_with_its_old_count():
    night = begun()
    night.event("ContainerGCFailed", times=41)
    night.wait(60)
    assert night.exporter.assessment.incidents.count(Kind.CONTAINER_GC) == 1


def test_a_node_is_replaced_under_its_name():
    night = begun()
    night.evict(night.run("before"))
    night.wait(300)
    night.replace_node()
    night.wait(10)
    assert not night.exporter.assessment.incidents.harm
    night.kill_process()
    assert [(each.kind, each.node_uid) for each in night.wait(60)] == [
        (Kind.NODE_OOM, night.node.uid),
        (Kind.EVICTION, "first"),
    ]


@pytest.mark.parametrize("clock_ahead", [2700, -2700, 7200, -7200])
def test_a_wrong_clock_neither_hides_a_new_eviction_nor_renews_an_old_one(clock_ahead):
    night = Night(clock_ahead=clock_ahead, replicas=1)
    night.kill(night.run("old"), ago=5000)
    night.wait(60)
    assert not night.exporter.assessment.incidents.recent
    night.evict(night.run("new"))
    night.wait(5)
    assert night.exporter.assessment.state == "recent_incident"
    assert alerting(night) == {(Kind.EVICTION, "memory"): 1}


def test_a_steady_pod_is_not_blamed_for_a_leak_outside_pods():
    """The message is a real kubelet's."""
    night = begun()
    ledger = night.run("ledger", 301, request=256)
    for night.outside_pods in range(11_000, 16_001, 250):
        night.wait(30)
    used = "Container main was using 308308Ki, request is 256Mi, has larger consumption of memory. "
    night.evict(ledger, f"{LOW_ON_MEMORY}Threshold quantity: 200Mi, available: 165940Ki. {used}")
    (incident,) = night.wait(30)
    assert (incident.cause.part, incident.cause.sure, incident.victim_role) == ("other", True, "bystander")
    assert "Its container main was using 301.1Mi, and requests 256Mi." in incident_sentences(incident)


def test_a_series_names_victim_and_cause_within_half_a_minute_and_outlasts_the_node_for_ten():
    night = begun()
    victim, hog = night.run("victim"), night.run("hog", 11_000)
    grow(night, hog, 16_200)
    night.evict(victim)
    night.wait(5)
    night.node = None
    night.wait(20)
    (line,) = night.exporter.series
    labels = dict(re.findall(r'(\w+)="([^"]+)"', line))
    assert (labels["victim"], labels["victim_role"]) == ("default/victim", "bystander")
    assert (labels["workload"], labels["certainty"]) == ("default/StatefulSet/hog", "cause")
    log = night.exporter.audit.incidents
    assert [line.encode() in render_incidents(log, night.now + later) for later in (570, 600)] == [True, False]


def test_a_victim_that_is_learnt_late_is_listed_and_the_series_stays_as_it_was():
    night = begun()
    pod = night.run("web")
    night.kill_process()
    night.wait(90)
    night.kill(pod, ago=90)
    assert kinds(night.wait(60)) == [(Kind.NODE_OOM, "web")]
    assert len(night.exporter.series) == 1


def test_a_replica_learns_a_cause_from_the_other_and_its_series_stays_as_it_was():
    night = begun()
    victim, hog = night.run("victim"), night.run("hog", 11_000)
    grow(night, hog, 16_200)
    night.evict(victim)
    night.delete(hog)
    night.replicas.append(late := Replica(night))
    night.wait(60)
    assert late.incidents[0].cause is None
    late.load(night.exporter.saved())
    night.wait(60)
    assert [each.cause.workload.name for each in late.incidents] == ["hog"]
    assert len(late.series) == 1


def test_a_restart_keeps_an_incident_whole_tells_it_no_second_time_and_tells_what_it_missed():
    night = begun()
    victim, hog = night.run("victim"), night.run("hog", 11_000)
    grow(night, hog, 16_200)
    night.evict(victim)
    before = night.wait(700)
    stopped, night.replicas = night.exporter, [Replica(night)]
    night.kill(hog)
    night.wait(900)
    night.replicas = [Replica(night, stopped.saved())]
    missed, *kept = night.wait(60)
    assert kept == before
    assert night.exporter.told == [missed]
    assert alerting(night) == night.exporter.assessment.incidents.counts == {(Kind.NODE_OOM, "memory"): 1}


def test_the_log_and_the_series_are_bounded_and_a_crash_loop_pushes_no_eviction_out():
    log, now = IncidentLog(), 1e9
    for node in map(str, range(60)):
        loop = [
            Incident(id=f"{node}-{at}", kind=Kind.CONTAINER_OOM, time=now - 20 - at, node=node) for at in range(400)
        ]
        log.set(node, [*loop, Incident(id=node, kind=Kind.EVICTION, time=now - 40_000, node=node)])
    log.trim(now)
    assert Counter(each.kind for each in log.all()) == {Kind.EVICTION: 60, Kind.CONTAINER_OOM: MAX_INCIDENTS - 60}
    served = Counter(re.findall(r' ?node="(\d+)"', render_incidents(log, now).decode()))
    assert (served.total(), max(served.values()) <= MOST_PER_NODE) == (MOST_SERIES, True)


@pytest.mark.parametrize("seed", range(40))
def test_each_kill_is_told_exactly_once(seed):
    chance = random.Random(seed)
    night = begun(clock_ahead=chance.choice((0, 15, -15, 2700, -7200)), replicas=2)
    expected, evicted = Counter(), []

    def kill(number):
        how = chance.choice(("eviction", "unbound", "bound", "at limit", "process"))
        pod = night.run(f"pod{number}", 500, limit={"bound": 4096, "at limit": 512}.get(how))
        night.wait(35)
        if how == "eviction":
            night.evict(pod)
            evicted.append(pod)
        elif how == "process":
            night.kill_process()
        else:
            night.kill(pod, system_oom=how != "at limit")
        expected[None if how == "process" else f"pod{number}"] += 1

    def restart(_):
        night.restart_exporter(chance.randrange(2))

    def merge(_):
        one, other = chance.sample(night.replicas, 2)
        one.load(other.saved())

    def restart_kubelet(_):
        if night.api_up:  # a kill that no one saw before the restart cannot be told from a replay
            night.wait(60)
            night.restart_kubelet()
            night.wait(65)

    steps = [kill] * 4 + [restart, merge, restart_kubelet]
    steps += [lambda _: setattr(night, "api_up", not night.api_up), lambda _: evicted and night.delete(evicted.pop())]
    steps += [lambda _: night.replace_node()]
    for number in range(20):
        chance.choice(steps)(number)
        night.wait(chance.choice((0, 5, 40, 200)))
    night.api_up = True
    night.wait(90)
    for _ in range(2):
        merge(0)
    for replica in night.replicas:
        assert Counter(each.victim and each.victim.pod for each in replica.incidents) == expected
        told = Counter(re.search(r'incident="(\w+)"', line)[1] for line in replica.series)
        assert list(told.values()) == [1] * expected.total()
        logged = Counter(each.victim.pod for each in replica.told if each.victim)
        assert logged <= expected  # what the other replica saw first, before a restart of this one, is in its log


def test_a_kill_that_is_reported_after_its_shortage_has_ended_keeps_that_cause():
    night = begun()
    small, hog = night.run("small", 200), night.run("hog", 11_000)
    grow(night, hog, 15_900)
    night.delete(hog)
    night.wait(1500)
    assert not night.exporter.assessment.shortages
    night.kill(small, ago=1530)
    (incident,) = night.wait(60)
    assert (incident.cause.workload.name, incident.cause.sure) == ("hog", True)


def test_a_further_kill_at_the_same_limit_on_a_calm_node_needs_no_figures():
    night = begun()
    small = night.run("small", 61, limit=64)
    night.wait(60)
    night.kill(small)
    night.wait(60)
    night.summary = lambda: None
    night.event("ImageGCFailed", times=30)  # so that the lack of a SystemOOM event proves nothing
    night.wait(1200)
    night.kill(small)
    assert [each.kind for each in night.wait(60) if each.victim] == [Kind.CONTAINER_OOM] * 2
