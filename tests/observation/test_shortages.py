"""When a shortage opens, what it keeps, and when it ends."""

import re

import msgspec
import pytest
from msgspec.structs import replace

from kube_headroom.audit import Audit
from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.kubelet_status import KubeletFault
from kube_headroom.history.shortage import Stage
from kube_headroom.metrics.shortages import SHORTAGES
from kube_headroom.metrics.store import Store
from kube_headroom.report.answer import node_answers
from kube_headroom.sources.decode.summary import Summary, to_stats
from kube_headroom.units.resources import GI
from support import stories
from support.nodes import BUILT_IN
from support.replay import Actor, Story, assessments, restarted
from support.watched import Watched

CALM = 9.55  # GiB, of 16


class Followed(Watched):
    """Keeps the shortages of every assessment."""

    def __init__(self):
        self.seen = []
        super().__init__()
        self.rest(120)

    def after(self, seconds):
        super().after(seconds)
        self.seen.append(self.assessment.shortages)

    def rest(self, seconds, **gib):
        for _ in range(seconds // 10):
            self.poll(10, calm=CALM, **gib)

    def leak(self, pod, seconds, *, owner="leaker", **others):
        """At a pace that fills the node in 320 s."""
        self.put(pod, owner=owner)
        for step in range(1, seconds // 10 + 1):
            self.poll(10, calm=CALM, **others, **{pod: step * 0.2})

    def fail(self, seconds, reason):
        self.facts.stats, self.facts.endpoints = None, {"summary": KubeletFault(reason, "")}
        for _ in range(seconds // 10):
            self.after(10)

    @property
    def open(self):
        return self.assessment.shortages

    @property
    def words(self):
        (((*_, summary, details), _),) = SHORTAGES.metrics[2].samples(SHORTAGES.part(self.assessment))
        return f"{summary}. {details}"

    def causes(self):
        """Of the open shortages, each time that they changed."""
        names = [[each.cause and (each.cause.part or each.cause.workload.name) for each in one] for one in self.seen]
        return [now for before, now in zip([[], *names], names, strict=False) if now != before]


def test_a_leak_is_one_shortage_whose_least_time_left_only_falls():
    node = Followed()
    node.leak("one", 300)
    least = [each.least_time_left for shortages in node.seen for each in shortages if each.least_time_left is not None]
    assert least == sorted(least, reverse=True)
    assert least[-1] == pytest.approx(20, abs=5)
    assert node.causes() == [["leaker"]]
    assert node.words.startswith("default/leaker will fill node's memory. The cause is default/Job/leaker")


def test_a_cause_that_is_deleted_ends_its_shortage_though_the_figures_still_show_it():
    node = Followed()
    node.leak("one", 250)
    del node.facts.pods["one"]
    node.after(1)
    assert node.words.startswith("default/leaker has stopped filling node's memory.")
    node.rest(70)
    assert node.causes() == [["leaker"], []]


@pytest.mark.parametrize("evicted", [True, False])
def test_a_slow_kubelets_last_figures_are_no_new_shortage_once_their_cause_has_gone(evicted):
    node = Followed()
    node.leak("one", 320)
    if evicted:
        node.evict("one", owner="leaker")
    else:
        del node.facts.pods["one"]
    for _ in range(9):
        node.after(10)
    node.rest(200)
    assert node.causes() == [["leaker"], []]


def test_a_killed_cause_is_still_awaited_while_its_kubelet_is_silent():
    node = Followed()
    node.leak("one", 320)
    node.evict("one", owner="leaker")
    node.after(1)
    node.fail(120, "timeout")
    assert [each.stage for each in node.open] == [Stage.RETURNING]
    node.fail(60, "timeout")
    assert not node.open


def test_a_cause_that_stops_growing_ends_its_shortage_within_three_minutes():
    node = Followed()
    node.leak("one", 200)
    node.rest(180, one=4)
    assert node.causes() == [["leaker"], []]


def test_another_cause_is_another_shortage():
    node = Followed()
    node.leak("one", 250)
    del node.facts.pods["one"]
    node.leak("two", 220, owner="second")
    assert node.causes()[0] == ["leaker"]
    assert node.causes()[-1] == ["second"]
    assert not any(None in each for each in node.causes())
    assert node.open[0].least_time_left == pytest.approx(100, abs=10)


def test_rounds_of_a_loop_are_one_shortage_that_ends_three_minutes_after_the_last():
    node = Followed()
    for pod in ("one", "two", "three"):
        node.leak(pod, 320)
        assert ("This is a loop" in node.words) == (pod != "one")
        node.evict(pod, owner="leaker")
        node.after(1)
        node.rest(60)
    assert (node.open[0].kills, node.open[0].stage) == (3, Stage.RETURNING)
    node.rest(120)
    assert node.causes() == [["leaker"], []]


def test_a_loop_waits_for_a_pod_that_the_pressure_condition_keeps_off_the_node():
    node = Followed()
    node.leak("one", 320)
    node.evict("one", owner="leaker")
    node.cluster.pods[""] = {"next": node.facts.pods["one"]}
    node.facts.node = replace(node.facts.node, pressures=("MemoryPressure",))
    node.rest(300)
    node.facts.node, node.cluster.pods[""] = replace(node.facts.node, pressures=()), {}
    node.leak("two", 200)
    assert node.causes() == [["leaker"]]


def test_a_loop_goes_on_where_the_next_pod_comes_up():
    node, other = Followed(), Followed()
    node.leak("one", 320)
    node.evict("one", owner="leaker")
    node.after(1)
    other.audit.history.loops = node.audit.history.loops
    other.rest(330)
    other.audit.history.loops = node.audit.history.loops
    other.leak("two", 100)
    assert [(each.cause.pod, each.kills, each.least_time_left) for each in other.open] == [("two", 1, 0)]


def test_pods_that_each_grow_a_little_make_a_shortage_with_no_cause():
    node = Followed()
    node.rest(60, **dict.fromkeys("abcdefgh", 0.01))
    for step in range(1, 28):
        node.poll(10, calm=CALM, **dict.fromkeys("bcdefgh", step * 0.02), a=step * 0.06)
    assert node.causes() == [[None]]
    assert node.words.startswith("node will run out of memory. The cause is not known. A suspect is default/Job/a")


@pytest.mark.parametrize(
    ("reason", "stage", "least"), [("timeout", Stage.SILENT, 0), ("forbidden", Stage.UNSEEN, None)]
)
def test_silence_pages_only_if_it_is_the_nodes_own(reason, stage, least):
    node = Followed()
    node.leak("one", 120)
    assert node.open[0].least_time_left is None
    node.fail(180, reason)  # the leak had 200 s to go
    assert [(each.stage, each.least_time_left) for each in node.open] == [(stage, least)]
    node.fail(600, reason)
    assert bool(node.open) == (stage == Stage.SILENT)


@pytest.mark.parametrize("ready", [True, False])
def test_a_silent_node_that_was_far_from_full_pages_when_its_leak_would_have(ready):
    node = Followed()
    node.put("one", owner="leaker")
    for step in range(1, 61):  # it would fill the node in 1,600 s
        node.poll(10, calm=CALM, one=step * 0.04)
    node.facts.node = replace(node.facts.node, ready=ready)
    node.fail(120, "timeout")
    assert node.open[0].stage == Stage.SILENT
    assert (node.open[0].least_time_left > 600) == ready == ("has not run out yet" in node.words)
    node.fail(580, "timeout")
    assert node.open[0].least_time_left <= 300


@pytest.mark.parametrize(("gib", "ready", "paged"), [(5.3, False, True), (5.3, True, False), (1, False, False)])
def test_a_node_that_was_only_full_pages_once_it_is_silent_and_not_ready(gib, ready, paged):
    node = Followed()
    node.rest(600, large=gib)
    node.facts.node = replace(node.facts.node, ready=ready)
    node.fail(120, "unreachable")
    assert [each.least_time_left for each in node.open] == ([0] if paged else [])


def test_a_pressure_condition_counts_only_where_the_kubelet_is_not_read():
    read, unread = Followed(), Followed()
    for node in (read, unread):
        node.facts.node = replace(node.facts.node, pressures=("MemoryPressure",))
    read.rest(480)
    unread.fail(360, "disabled")
    assert not read.open + unread.open
    unread.fail(120, "disabled")
    assert [(each.stage, each.least_time_left) for each in unread.open] == [(Stage.PRESSURE, None)]


@pytest.mark.parametrize("away", [20, 200])
def test_a_shortage_outlasts_a_restart(away):
    node = Followed()
    node.put("one", owner="leaker")
    for time in range(0, 1150, 10):
        if time == 900:
            assert node.open
            node.cluster.nodes["node"] = node.facts = NodeFacts(
                node.facts.node, pods=node.facts.pods, settings=node.facts.settings
            )
            node.audit = Audit(node.cluster, BUILT_IN, history=restarted(node.audit.history, node.cluster.now))
            node.after(away)
        elif not 900 < time <= 900 + away:
            node.poll(10, calm=CALM, one=time / 190)
    assert node.causes() == [["leaker"]]
    assert node.open[0].stage == Stage.GROWING


def held(uses, seconds):
    story = Story([Actor("calm", {"memory": stories.steady(0.5)}), Actor("busy", {"memory": uses})], seconds)
    return {int(time // 60): each.levels.get("memory", 0) for time, each in assessments(story, 0)}


def test_a_level_counts_after_five_minutes_and_is_held_through_a_dip():
    levels = held(lambda time: 0.42 if time < 1200 else 0.37, 5 * stories.HOUR)
    assert levels[3] == 0
    assert levels[7] == levels[170] == pytest.approx(0.92, abs=0.005)
    assert levels[299] == pytest.approx(0.87, abs=0.005)


def test_a_level_is_let_go_soon_after_a_clear_fall():
    levels = held(lambda time: 0.42 if time < 1200 else 0.1, 1500)
    assert (levels[19], levels[22]) == pytest.approx((0.92, 0.6), abs=0.005)


def test_a_noisy_node_at_88_percent_makes_under_100_new_series_a_day():
    trace, store, series = stories.seeded_trace(1, stories.DAY), Store(), []
    story = stories.as_recorded(trace, pods=10, peak=max(trace.values) - 0.03)
    for number, (_, assessment) in enumerate(assessments(story, 0)):
        if number % 3 == 0:
            store.put(assessment)
            series += re.findall(rb"(?m)^headroom_\w+\{.*\}", b"".join(store.chunks()))
        if number == 0:
            first = len(series)
    assert 0 < len(set(series)) - first < 100


def test_a_slow_leak_beside_swinging_neighbours_pages_before_a_swing_can_kill():
    swings = Actor("busy", {"memory": lambda time: 0.02 * (time % 600 < 60)})
    leaker = Actor("leaker", {"memory": stories.ramp(300, 5400, 0.4)})
    story = Story([Actor("calm", {"memory": stories.steady(0.6)}), swings, leaker], 5700)
    paging = (
        time for time, each in assessments(story, 0) for one in each.shortages if (one.least_time_left or 999) <= 300
    )
    assert 5430 - 900 < next(paging) < 5430 - 240  # the swing at 5400 s meets the threshold at 5430 s


def test_a_leak_that_slows_to_a_tenth_of_its_pace_stays_one_shortage():
    node = Followed()
    node.leak("one", 150)
    for step in range(1, 160):
        node.poll(10, calm=CALM, one=3 + step * 0.02)
    assert node.causes() == [["leaker"]]


def test_a_forecast_that_has_no_cause_and_lasts_only_seconds_is_no_shortage():
    story = stories.harmless()["a new node filling fast"]
    story.seconds = 600
    assert not [each.shortages for seed in range(20, 30) for _, each in assessments(story, seed) if each.shortages]


def test_a_distant_forecast_opens_a_shortage_only_if_it_lasts():
    def seen(seconds):
        """From 80%, at a pace that would fill the node in an hour."""
        riser = Actor("riser", {"memory": stories.ramp(stories.HOUR, seconds, 0.2 * seconds / stories.HOUR)})
        story = Story([Actor("calm", {"memory": stories.steady(0.8)}), riser], stories.HOUR + seconds + 300)
        nodes = [node for _, node in assessments(story, 0)]
        return any(node.nearest.soon for node in nodes), any(node.shortages for node in nodes)

    assert (seen(1250), seen(1800)) == ((True, False), (True, True))


def test_the_cause_of_an_open_shortage_is_not_called_a_suspect_once_it_pauses():
    node = Followed()
    node.leak("leaker-1", 280)
    node.rest(110, **{"leaker-1": 5.6})
    assert node.assessment.shortages and not node.assessment.nearest.cause.sure
    assert {"Cause", "Suspect"} & node_answers(node.assessment)[0].facts.keys() == {"Cause"}


def test_a_silent_node_keeps_its_cause_and_its_fix_through_a_restart_of_the_exporter():
    node = Followed()
    node.leak("one", 280)
    node.fail(60, "timeout")
    node.audit = Audit(node.cluster, BUILT_IN, history=restarted(node.audit.history, node.cluster.now))
    node.fail(60, "timeout")
    facts = node_answers(node.assessment)[0].facts
    assert facts["Cause"].startswith("default/Job/leaker")
    assert re.match(
        "A silent kubelet .* restart the node .* Give default/Job/leaker a memory limit", facts["What to do"]
    )


class FollowedDisk(Followed):
    """Its disk has 100Gi. A kubelet measures a pod's volumes as seldom as every two minutes."""

    def __init__(self, other_gib=50):
        self.written, self.measured, self.other_gib = {}, {}, other_gib
        super().__init__()

    def poll(self, seconds=30, **gib):
        now = self.cluster.now + seconds
        used = int(self.other_gib * GI) + sum(self.written.values())
        disk = {"capacityBytes": 100 * GI, "availableBytes": 100 * GI - used}
        pods = [
            {"podRef": {"uid": pod}, "ephemeral-storage": {"usedBytes": self.measured[pod]}} for pod in self.written
        ]
        summary = {"node": {"fs": disk, "runtime": {"imageFs": disk}}, "pods": pods}
        self.facts.stats = to_stats(msgspec.convert(summary, Summary), read_at=now)
        self.after(seconds)

    def write(self, pod, seconds, *, gib_a_second=0.05):
        self.put(pod, owner="writer")
        for time in range(0, seconds, 10):
            self.written[pod] = int(time * gib_a_second * GI)
            if time % 120 == 0:
                self.measured[pod] = self.written[pod]
            self.poll(10)

    def evict_writer(self, pod):
        self.evict(pod, "The node was low on resource: ephemeral-storage. ", owner="writer")
        del self.written[pod]
        self.after(1)


@pytest.mark.parametrize("starts_after", [0, 40, 90])
def test_a_loop_on_a_disk_goes_on_between_the_measurements_of_the_next_pods_volume(starts_after):
    node = FollowedDisk()
    node.write("one", 700)
    node.evict_writer("one")
    node.rest(starts_after)
    node.write("two", 600)
    assert node.causes() == [["writer"]]
    assert Stage.ENDING not in {each.stage for shortages in node.seen for each in shortages}
    assert node.open[0].is_loop


@pytest.mark.parametrize(("replaced", "seconds"), [(False, 180), (True, 300)])
def test_a_loop_on_a_disk_ends_if_no_next_pod_writes(replaced, seconds):
    node = FollowedDisk()
    node.write("one", 700)
    node.evict_writer("one")
    if replaced:
        node.write("two", seconds, gib_a_second=0)
    else:
        node.rest(seconds)
    assert node.causes() == [["writer"], []]


@pytest.mark.parametrize("seconds", [490, 550, 610, 670])
def test_a_pod_that_stops_writing_ends_its_shortage_within_three_minutes(seconds):
    node = FollowedDisk()
    node.write("one", seconds)
    node.rest(180)
    assert not node.open
    node.rest(600)
    assert node.causes() == [["writer"], []]


@pytest.mark.parametrize(("other_gib", "seconds", "pace"), [(50, 730, 0.05), (10, 50, 2)])
@pytest.mark.parametrize("end", ["evicted", "deleted", "emptied"])
def test_what_a_pod_leaves_on_the_disk_for_a_moment_is_not_blamed_on_files_outside_pods(end, other_gib, seconds, pace):
    """As on a real node, whose summary dropped an evicted pod before its disk showed the room."""
    node = FollowedDisk(other_gib)
    node.write("one", seconds, gib_a_second=pace)
    node.measured["one"] = node.written["one"]
    node.rest(10)
    assert node.assessment.outlooks["disk"].met
    node.other_gib += node.written["one"] / GI
    if end == "evicted":
        node.evict_writer("one")
    elif end == "deleted":
        del node.facts.pods["one"], node.written["one"]
    else:
        node.written["one"] = node.measured["one"] = 0
    node.rest(30)
    node.other_gib = other_gib
    node.rest(300)
    assert not any("files" in each for each in node.causes())
    assert node.causes()[-2:] == [["writer"], []]


def test_files_outside_pods_become_the_cause_once_every_volume_has_been_measured():
    node = FollowedDisk(10)
    node.write("one", 120, gib_a_second=0)
    node.other_gib = 90
    node.rest(120)
    assert node.causes() == [[None]]
    assert "A suspect is files outside pods" in node.words
    node.rest(150)
    assert node.causes() == [[None], ["files"]]
