"""Leaks and kills of containers, from their memory to the list of workloads and its series."""

import math
import re
from collections import deque

import msgspec
import pytest

from kube_headroom.assessment.workloads.troubles import Problem, find_troubles
from kube_headroom.facts.terminations import PodTermination
from kube_headroom.facts.workload import Workload
from kube_headroom.history.incidents import Incident, Kind, Victim
from kube_headroom.history.leaks import MAX_RISES
from kube_headroom.history.shortage import Cause
from kube_headroom.metrics.workloads import render_workloads
from kube_headroom.report.search import search_nodes
from kube_headroom.report.workloads import Listing, joined, list_workloads, workload_entry, workloads_answer
from kube_headroom.wording.workloads import trouble_sentences
from support.containers import Container, new_audit, play
from support.replay import EPOCH, NODE, restarted
from support.stories import DAY, HOUR, ramp, steady

SMALL = 0.004  # a limit of about 120Mi, far below a hundredth of the node


def beside(share, **containers):
    return {"calm": {"app": Container(steady(share))}, "cart#1": containers}


def leaking(well, start, seconds, amount, **options):
    return Container(lambda time: well + amount * max(0, time - start) / seconds, **options)


def played(pods, seconds, audit=None, **options):
    audit = audit or new_audit()
    deque(play(pods, seconds, audit=audit, **options), maxlen=0)
    return audit


def listing(audit, text="", namespace=""):
    return list_workloads(audit.assessed(), audit.fix_for, text, namespace, None)


def troubles(audit):
    return {(each.problem, each.cause.container): each for each in audit.assessed().troubles}


def series(audit):
    lines = render_workloads(audit.assessed().troubles, 0).decode().splitlines()
    return [line for line in lines if not line.startswith("#")]


def test_a_sidecar_with_a_small_limit_shows_its_time_left_40_minutes_ahead():
    sidecar = leaking(SMALL / 2, HOUR, 1.5 * HOUR, SMALL / 2, limit=SMALL)
    pods = beside(0.3, app=Container(steady(0.2)), proxy=sidecar)
    audit = played(pods, HOUR + 50 * 60)
    ((problem, container), trouble), *others = troubles(audit).items()
    assert (problem, container, others) == (Problem.GROWING, "proxy", [])
    assert trouble.time_left == pytest.approx(40 * 60, rel=0.1)
    played(pods, HOUR + 70 * 60, audit, start=HOUR + 50 * 60)
    assert listing(audit).rows[0].fix.startswith("Mend the leak in container proxy")


def test_page_cache_at_a_limit_is_no_trouble():
    reader = Container(steady(0.01), limit=0.05, cache=ramp(600, HOUR, 0.06))
    audit = new_audit()
    assert not any(audit.assessed().troubles for _ in play(beside(0.3, app=reader), 2 * HOUR, audit=audit))


def test_a_container_that_rests_near_its_limit_is_listed_but_has_no_series():
    audit = played(beside(0.3, app=Container(steady(0.093), limit=0.1)), HOUR)
    assert list(troubles(audit)) == [(Problem.NEAR_LIMIT, "app")]
    assert not series(audit)
    assert not audit.history.nodes[NODE.name].rises.series


@pytest.mark.parametrize(("hours", "ahead"), [(6, 3), (24, 6), (120, 48)])
def test_a_slow_leak_under_a_sawtooth_is_found_in_time_and_stays_found(hours, ahead):
    def use(time):
        return 0.1 + 0.04 * (time % 1700) / 1700 + 0.38 * max(0, time - HOUR) / (hours * HOUR)

    end, found = (1 + hours) * HOUR, []
    for time, node in play(beside(0.5, app=Container(use)), end - hours * 300, poll=min(300, hours * 10)):
        if time >= end - ahead * HOUR:
            found.append([(each.cause.container, each.cause.sure, each.limit) for each in node.leaks])
    assert found == [[("app", True, None)]] * len(found)


def test_a_slow_leak_gets_a_limit_from_what_it_needed_before():
    audit = played(beside(0.55, app=leaking(0.05, 2 * HOUR, 6 * HOUR, 0.4)), 5 * HOUR, poll=60)
    (row,) = listing(audit).rows
    assert "kubectl set resources deployment/cart -n shop -c app" in row.command
    (line,) = series(audit)
    assert 'workload="shop/Deployment/cart",workload_namespace="shop"' in line
    assert float(line.split()[-1]) == pytest.approx(3 * HOUR, rel=0.1)


@pytest.mark.parametrize(("power", "words"), [(1, r"in about (19|20)m\."), (0.6, r"in 1\dm to 1h\d+m\.")])
def test_growth_that_slows_down_gets_a_range(power, words):
    heap = Container(lambda time: 0.4 * (max(0, time - 2 * HOUR) / HOUR) ** power)
    audit = played(beside(0.6, app=heap), 2 * HOUR + 40 * 60 + 1)
    assert re.search(words, workload_entry(listing(audit).rows[0], EPOCH).cases[0].text)


HARMLESS = {
    "the day's traffic": lambda time: 0.1 + 0.04 * math.sin(time * math.tau / DAY),
    "a warm-up over hours": lambda time: 0.2 * (1 - math.exp(-time / HOUR)),
    "a step": lambda time: 0.05 + 0.15 * (time > DAY),
    "a heap's sawtooth": lambda time: 0.1 + 0.08 * (time % 1700) / 1700,
}


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_growth_is_no_leak(name):
    assert not any(node.leaks for _, node in play(beside(0.62, app=Container(HARMLESS[name])), 2 * DAY, poll=300))


def test_a_leak_that_stops_is_over_and_no_evidence():
    pods = beside(0.55, app=Container(lambda time: 0.05 + ramp(HOUR, 3 * HOUR, 0.2)(time)))
    audit = played(pods, 4 * HOUR, poll=120)
    assert series(audit)
    played(pods, 7 * HOUR, audit, poll=120, start=4 * HOUR)
    assert not series(audit)
    assert not audit.history.last_leaks


def test_a_leak_like_that_of_a_replica_is_found_sooner():
    def found_after(audit, name, start):
        pods = {"calm": {"app": Container(steady(0.55))}, name: {"app": leaking(0.05, start, 6 * HOUR, 0.4)}}
        run = play(pods, start + 6 * HOUR, poll=120, audit=audit, start=start)
        return next(time for time, node in run if any(each.cause.sure for each in node.leaks)) - start

    audit = new_audit()
    first = found_after(audit, "cart#1", 0)
    assert found_after(audit, "cart#2", 3 * HOUR) < 0.7 * first


def test_a_slow_leak_outlasts_restarts_of_the_exporter_before_and_after_it_is_found():
    pods, audit = beside(0.55, app=leaking(0.05, HOUR, DAY, 0.4)), new_audit()
    for hour in range(0, 16, 4):
        played(pods, (hour + 4) * HOUR, audit, poll=300, start=hour * HOUR)
        before, audit = audit, new_audit(restarted(audit.history, EPOCH + (hour + 4) * HOUR))
    assert audit.history.last_leaks == before.history.last_leaks != {}
    played(pods, 16 * HOUR + 1, audit, start=16 * HOUR)
    assert troubles(audit)[Problem.LEAKING, "app"].time_left == pytest.approx(9 * HOUR, rel=0.1)


@pytest.mark.parametrize("evicted", [True, False])
def test_a_leak_outlasts_an_eviction_but_not_a_pod_that_someone_replaced(evicted):
    pods = beside(0.55, app=leaking(0.05, HOUR, 6 * HOUR, 0.4))
    audit = played(pods, 7 * HOUR, poll=120)
    facts = audit.cluster.nodes[NODE.name]
    if evicted:
        ending = PodTermination("evicted", EPOCH + 7 * HOUR, "The node was low on resource: memory. ")
        facts.new_terminations.append((facts.pods["cart#1"], ending))
    del pods["cart#1"]
    played(pods, 7 * HOUR + 60, audit, start=7 * HOUR)
    assert ((Problem.LEAKING, "app") in troubles(audit)) == evicted
    played(pods, 7.5 * HOUR, audit, start=7 * HOUR + 60)
    assert [line.split()[-1] for line in series(audit)] == (["0"] if evicted else [])
    assert bool(listing(audit, "cart#1").rows) == bool(search_nodes(audit.assessed().nodes, "cart")[0]) == evicted


def test_warm_ups_do_not_crowd_out_a_leak():
    pods = {f"new#{n}": {"app": Container(ramp(n * 60, 120, 0.005), limit=0.01)} for n in range(3 * MAX_RISES)}
    pods["cart#1"] = {"app": leaking(0.005, 600, 1.5 * HOUR, 0.005, limit=0.01)}
    assert (Problem.GROWING, "app") in troubles(played(pods, HOUR))


@pytest.mark.parametrize(
    ("use", "verdict", "fix"),
    [
        (lambda time: 0.02 + 0.03 * time / 1200, "leaks", "Mend the leak"),
        (lambda time: 0.02 if time < 1200 else 0.06, "needs_more", "Raise the memory limit"),
    ],
)
def test_repeated_kills_say_whether_it_leaks_or_needs_more(use, verdict, fix):
    pods = beside(0.3, app=Container(steady(0.01)), proxy=Container(use, limit=0.05))
    audit = played(pods, 3 * 1200 + 200)
    (line,) = series(audit)
    assert line.endswith(f'workload_container="proxy",verdict="{verdict}"}} 3')
    (row,) = listing(audit).rows
    assert row.fix.startswith(fix)
    assert "killed 3 times at its limit of 1531Mi" in workload_entry(row, EPOCH).cases[0].text

    pods["cart#1"]["proxy"].rss = steady(0.02)
    played(pods, 3 * HOUR, audit, start=3900, poll=300)
    assert not series(audit)
    assert listing(audit, "shop/cart#1").rows


@pytest.mark.parametrize("seconds", [20, 50, 80, 110, 200])
def test_a_leak_that_is_too_fast_to_show_gets_no_higher_limit(seconds):
    audit = played(beside(0.3, app=Container(steady(0.01)), proxy=leaking(0.02, 0, seconds, 0.03, limit=0.05)), 1800)
    assert troubles(audit)[Problem.OOM_KILLED, "proxy"].at_limit == "unknown"
    assert not listing(audit).rows[0].command


def test_a_limit_that_was_raised_in_vain_is_not_raised_again():
    proxy = Container(ramp(1200, 1, 0.2), limit=0.05)
    audit = played(pods := beside(0.3, app=Container(steady(0.01)), proxy=proxy), 4000)
    assert listing(audit).rows[0].command
    proxy.limit = 0.075
    played(pods, 6000, audit, start=4000)
    assert listing(audit).rows[0].fix.startswith("Find out whether container proxy")


def test_one_kill_does_not_show_that_it_needs_more():
    audit = played(beside(0.3, app=Container(steady(0.01)), proxy=Container(ramp(600, 1, 0.06), limit=0.05)), 900)
    assert troubles(audit)[Problem.OOM_KILLED, "proxy"].at_limit == "unknown"


@pytest.mark.parametrize("text", ["cart", "shop/Deployment/cart", "deployment/CART", "shop/cart#1", "app", NODE.name])
def test_each_name_finds_the_workload(text):
    audit = played(beside(0.3, app=Container(steady(0.093), limit=0.1)), 60)
    assert [str(row.troubles[0].workload) for row in listing(audit, text).rows] == ["shop/Deployment/cart"]
    assert not listing(audit, text, "other").rows


def test_a_workload_that_is_well_is_found_too():
    found = listing(played(beside(0.3, app=Container(steady(0.1))), 60), "shop/Deployment/calm")
    answer = workloads_answer(found, filtered=True, complete=True)
    assert answer.headline == "Nothing is known to be wrong with shop/Deployment/calm"


def test_shards_give_one_row_with_the_worst_figures():
    def of_shard(hours, node):
        found = listing(played(beside(0.55, app=leaking(0.05, HOUR, 6 * HOUR, 0.4)), hours * HOUR, poll=300))
        sent = msgspec.json.encode(found).replace(f'"{NODE.name}"'.encode(), f'"{node}"'.encode())
        return msgspec.json.decode(sent, type=Listing)

    (row,) = joined([of_shard(4, "later"), of_shard(5, "sooner")]).rows
    assert row.troubles[0].nodes == ("sooner", "later")
    assert row.troubles[0].time_left == pytest.approx(2 * HOUR, rel=0.1)


@pytest.mark.parametrize("sure", [True, False])
def test_a_pod_that_was_only_refused_is_not_called_killed(sure):
    cause = Cause(workload=Workload("shop", "Deployment", "cart"), pod="cart-1", sure=sure)
    victim = Victim(namespace="ml", pod="train-1")
    refusal = Incident(id="1", kind=Kind.REFUSAL, time=EPOCH, node="n1", resource="memory", victim=victim, cause=cause)
    (trouble,) = [each for each in find_troubles([], [refusal], None, EPOCH + 60) if each.workload == cause.workload]
    assert re.search("kill(ed)? or refused? a pod once", trouble_sentences(trouble, EPOCH + 60))
