"""The stored format, and what a restart or a second replica makes of it."""

import gzip
import os
import random
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kube_headroom.audit import Audit
from kube_headroom.history.history import History, NodeHistory
from kube_headroom.history.saved import HistoryError, Record, merge, pack
from kube_headroom.history.saved_node import merged_series, save_series
from kube_headroom.history.series import KEPT_SECONDS, Series
from kube_headroom.history.shortage import Level, Shortage, Stage
from kube_headroom.units.resources import GI, MI
from support.nodes import BUILT_IN
from support.replay import Actor, Story, assessments, restarted
from support.replicas import Replica, Replicas, growing
from support.stories import HOUR, ramp, steady
from support.watched import START, Watched

FORMAT_1 = Path(__file__).with_name("history-v1.jsonl")
CALM = Actor("calm", {"memory": steady(0.6)})


def loaded(packed, now=START, wanted=lambda name: True):
    history = History()
    list(merge(history, packed, now, wanted))
    return history


def packed(history, now=START, max_bytes=MI):
    return b"".join(pack(history, now, max_bytes))


def bad_night():
    """A leak evicts a bystander and goes on."""
    node = Watched()
    for step in range(18):
        node.poll(steady=4, bystander=1, leaker=2 + step / 2)
    node.evict("bystander")
    node.poll(steady=4, leaker=11)
    return node


def holds_all_of(old, new):
    if isinstance(old, dict):
        return all(key in new and holds_all_of(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) <= len(new) and all(map(holds_all_of, old, new))
    return old == new


def test_format_1_opens_whole():
    """Once a format is released, its file never changes. Until then, WRITE_HISTORY=1 writes it anew."""
    if os.environ.get("WRITE_HISTORY"):
        night, world = bad_night(), Replicas(Replica("shop-1", rss=growing(200, 150)))
        world.until_a_cause()
        (looping,) = night.assessment.shortages
        night.audit.history.needs = world.audit.history.needs
        night.audit.history.loops = {looping.cause.workload: looping}
        FORMAT_1.write_bytes(gzip.decompress(packed(night.audit.history, night.cluster.now)))
    header, *records = map(msgspec.json.decode, FORMAT_1.read_bytes().splitlines())
    history = loaded(gzip.compress(FORMAT_1.read_bytes()), header["saved_at"])
    assert {kind for record in records for kind in record} == set(Record.__struct_fields__)
    (shortage,) = history.nodes["node"].shortages
    assert (shortage.resource, str(shortage.cause.workload)) == ("memory", "default/Job/leaker")
    assert history.nodes["node"].usage.totals["memory.available"].latest == pytest.approx(15 * GI, rel=0.001)
    again = [msgspec.json.decode(line) for line in gzip.decompress(packed(history)).splitlines()[1:]]
    assert all(any(holds_all_of(record, other) for other in again) for record in records)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"hello", "damaged"),
        (gzip.compress(b""), "damaged"),
        (gzip.compress(b'{"kind": "Pod", "format": 1}\n'), "damaged"),
        (gzip.compress(b'{"kind": "kube-headroom history", "format": 1}\n{"node": 7}\n'), "damaged"),
        (gzip.compress(b'{"kind": "kube-headroom history", "format": 1}\n')[:-3], "damaged"),
        (gzip.compress(b'{"kind": "kube-headroom history", "format": 1}' + b" " * 65 * MI, 1), "damaged"),
        (gzip.compress(b'{"kind": "kube-headroom history", "format": 2}\nanything'), "newer"),
    ],
    ids=["text", "empty", "other", "wrong type", "cut off", "huge", "newer"],
)
def test_what_cannot_be_read_is_named(content, reason):
    with pytest.raises(HistoryError) as raised:
        loaded(content)
    assert raised.value.reason == reason


def test_what_was_going_on_long_ago_is_over_but_its_peaks_count():
    night = bad_night()
    node = loaded(packed(night.audit.history, night.cluster.now), night.cluster.now + HOUR).nodes["node"]
    assert not node.shortages
    assert node.usage.totals["memory.available"].peak(0, START + HOUR) > 15 * GI


def test_a_node_that_is_gone_or_has_booted_again_starts_afresh():
    history, booted = bad_night().audit.history, History({"node": NodeHistory(boot_id="another")})
    assert not loaded(packed(history), wanted=lambda name: False).nodes
    assert not restarted(history, START, into=booted).nodes["node"].usage.totals


def test_the_calmest_nodes_are_left_out_first():
    chance, history = random.Random(1), History()
    for number in range(3000):
        node = history.nodes[str(number)] = NodeHistory(chance.randbytes(100).hex())
        node.levels = {"memory": Level(0, (number / 3000,))}
    history.nodes["0"].shortages = (Shortage(resource="disk", stage=Stage.MET, opened=0, seen=0),)
    small = packed(history, max_bytes=MI // 4)
    first, *kept = sorted(map(int, loaded(small).nodes))
    assert len(small) <= MI // 4
    assert (first, kept) == (0, list(range(kept[0], 3000)))
    assert 100 < kept[0] < 2500


READINGS = st.lists(st.tuples(st.integers(5, 600), st.integers(0, 1000)), min_size=2, max_size=200)


def series_of(readings):
    series, time = Series(resolution=0.5), START
    for seconds, value in readings:
        time += seconds
        series.add(time, value)
    return series


@given(READINGS)
def test_saving_keeps_the_peak_and_the_latest_value_and_merging_twice_adds_nothing(readings):
    saved = save_series(series_of(readings), whole=False)
    series = merged_series(None, saved)
    assert (series.latest, series.peak(0, 2 * START)) == (readings[-1][1], max(value for _, value in readings))
    assert series.points == merged_series(merged_series(None, saved), saved).points


def test_a_peak_that_only_the_other_replica_saw_is_kept():
    ours, theirs = series_of([(30, 10), (30, 20), (90, 10), (30, 20)]), series_of([(60, 20), (30, 500), (30, 10)])
    assert merged_series(ours, save_series(theirs, whole=True)).peak(0, 2 * START) == 500


def test_a_peak_is_forgotten_in_the_end_however_often_it_is_saved():
    series = series_of([(30, 10), (30, 500)])
    for time in range(START + 600, START + 2 * KEPT_SECONDS, 600):
        series.add(time, 10 + time // 600 % 2)
        series = merged_series(None, save_series(series, whole=False))
    assert series.peak(0, 2 * START) == 11


def shortages(story):
    return [(time, shortage) for time, each in assessments(story, 0) for shortage in each.shortages]


def test_a_peak_from_before_a_restart_is_no_leak():
    heap = Actor("heap", {"memory": lambda time: ramp(0, 600, 0.3)(time % HOUR) if time % HOUR < 900 else 0})
    story = Story([CALM, heap], 2 * HOUR, restarts=(HOUR - 600,))
    assert not [time for time, _ in shortages(story) if time > HOUR]
    assert [time for time, _ in shortages(replace(story, saved=False)) if time > HOUR]


@pytest.mark.parametrize("restart", [30, 60, 90, 120, 180])
def test_a_fast_leak_that_spans_a_restart_is_one_shortage_in_time(restart):
    leaker = Actor("leaker", {"memory": ramp(HOUR, 300, 0.4)})
    found = shortages(Story([CALM, leaker], HOUR + 300, restarts=(HOUR + restart,)))
    assert len({shortage.opened for _, shortage in found}) == 1
    assert next(time for time, shortage in found if shortage.least_time_left is not None) < HOUR + 300 - 130


def test_what_a_workload_needed_is_forgotten_after_days_also_where_a_replica_has_saved_it():
    world = Replicas(Replica("shop-1", rss=growing(200, 150)))
    world.until_a_cause()
    assert restarted(world.audit.history, START + HOUR).needs
    assert not restarted(world.audit.history, START + 2 * KEPT_SECONDS).needs


@pytest.mark.parametrize(("shards", "is_news"), [(1, True), (2, False)])
def test_an_old_kill_on_a_node_from_another_shard_is_no_news(shards, is_news):
    """With as many shards as before, the kill would have been seen, so it must have come while we were away."""
    node, before = Watched(), History(shards=shards)
    before.incidents.watched_since = START - 6 * 86400
    node.cluster.now -= 5 * 86400
    node.kill("old")
    node.cluster.now += 5 * 86400
    node.facts.new_terminations.clear()
    node.audit = Audit(node.cluster, BUILT_IN, history=restarted(before, START))
    for _ in range(3):
        node.poll(old=1)
    (incident,) = node.audit.incidents.all()
    assert (incident.noticed is not None) == is_news
