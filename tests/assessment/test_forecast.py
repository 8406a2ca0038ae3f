import math

from hypothesis import given
from hypothesis import strategies as st

from kube_headroom.assessment.outlook.forecast import forecast
from kube_headroom.history.series import KEPT_SECONDS, MAX_POINTS, Series
from kube_headroom.history.usage import UsageHistory
from kube_headroom.history.users import MAX_SERIES
from kube_headroom.sources.decode.summary import to_stats
from kube_headroom.wording.causes import cause_name
from support.replay import LIMIT_OF, Actor, Story, assessments, summary_at
from support.stories import HOUR, ramp, steady

CALM = Actor("calm", {"memory": steady(0.6)})


def forecasts(*actors, seconds, resource="memory", **outside):
    outlooks = (
        (time, each.outlooks[resource]) for time, each in assessments(Story([CALM, *actors], seconds, outside), 0)
    )
    return [(time, outlook) for time, outlook in outlooks if outlook.growth]


def test_the_time_left_is_that_of_the_leak():
    found = forecasts(Actor("leaker", {"memory": ramp(600, 1200, 0.4)}), seconds=1750)
    assert len(found) > 50
    assert all(abs(time + outlook.time_left - 1800) < 45 for time, outlook in found)
    time, last = found[-1]
    assert abs(last.cause.seconds - (time - 600)) < 120


def test_a_calm_pod_that_starts_to_leak_on_a_full_node_is_forecast():
    (first, *_) = forecasts(
        Actor("leaker", {"memory": lambda time: 0.35 + ramp(HOUR, 900, 0.05)(time)}), seconds=HOUR + 900
    )
    assert first[1].time_left > 300


def test_replicas_that_leak_together_are_one_cause():
    found = forecasts(*(Actor(f"cart#{n}", {"memory": ramp(600, 1200, 0.04)}) for n in range(10)), seconds=1300)
    assert {cause_name(outlook.cause) for _, outlook in found} == {"default/Deployment/cart"}
    time, last = found[-1]
    assert abs(last.cause.seconds - (time - 600)) < 120


def test_a_leak_outside_pods_is_named_so():
    (*_, (_, of_memory)) = forecasts(seconds=1500, memory=ramp(600, 1200, 0.45))
    (*_, (_, of_disk)) = forecasts(seconds=1500, resource="disk", disk=ramp(0, 1800, 1))
    assert (of_memory.signal, cause_name(of_memory.cause)) == ("memory.available", "the system outside pods")
    assert cause_name(of_disk.cause).startswith("files outside pods")


def test_a_limit_that_lies_beyond_the_node_stops_nothing():
    def with_limit(limit):
        return forecasts(Actor("leaker", {"memory": ramp(600, 900, 0.3)}, limit=limit), seconds=1500)

    assert with_limit(0.5)
    assert not with_limit(0.35)


def test_a_level_that_was_reached_before_is_no_leak_unless_the_node_ran_out():
    def second_time(peak):
        tooth = Actor("heap", {"memory": lambda time: peak * (time % 1200) / 1200})
        return [time for time, _ in forecasts(tooth, seconds=2300) if time > 1300]

    assert not second_time(0.3)
    assert min(second_time(0.43)) < 1200 + 600


def test_the_history_is_bounded_however_many_pods_move():
    actors = [Actor(f"busy#{n}", {"memory": lambda time, n=n: 0.02 * (time // 30 % (n + 2) > 0)}) for n in range(40)]
    history, story = UsageHistory(), Story(actors, HOUR)
    for time in range(30, HOUR, 30):
        history.add(to_stats(summary_at(story, actors, time, 0), read_at=time))
    followed = history.users("memory.available").series.values()
    assert len(followed) == MAX_SERIES
    assert max(len(series.times) for series in followed) <= MAX_POINTS


@given(st.lists(st.tuples(st.integers(5, 600), st.integers(0, 1000)), min_size=2, max_size=200))
def test_thinning_keeps_the_peak_and_the_latest_value(steps):
    series, time = Series(resolution=0.5), 0
    for seconds, value in steps:
        time += seconds
        series.add(time, value)
    assert time < KEPT_SECONDS
    assert (series.latest, series.peak(0, time)) == (steps[-1][1], max(value for _, value in steps))
    assert len(series.times) <= MAX_POINTS


def test_a_pod_that_loads_what_the_last_of_its_workload_held_is_no_leak():
    def replaced(first, second, name="web#2"):
        pods = Actor("web#1", {"memory": first}, ends=1790), Actor(name, {"memory": second}, starts=1800)
        return [time for time, _ in forecasts(*pods, seconds=2300) if time > 1800]

    loading, leaking = ramp(1800, 150, 0.25), ramp(1800, 500, 0.4)
    assert not replaced(steady(0.25), loading)
    assert not replaced(ramp(300, 150, 0.25), loading)
    assert replaced(steady(0.25), loading, name="stranger")
    assert replaced(steady(0.25), leaking)
    assert min(replaced(ramp(1300, 500, 0.33), leaking)) < 1800 + 250  # it was restarted because it leaked


def test_the_downloads_of_images_are_no_leak():
    """A real containerd counted 242Mi for images that took 480Mi of the disk."""
    pulls = {"images": ramp(600, 600, 0.25), "disk": lambda time: 0.35 + ramp(600, 600, 0.25)(time)}
    assert not forecasts(seconds=1500, resource="disk", **pulls)
    assert forecasts(Actor("leaker", {"log": ramp(600, 600, 0.2)}), seconds=1200, resource="disk", **pulls)


def test_a_step_in_a_gap_between_readings_is_no_leak():
    def forecast_after_gap(uses):
        actors = [CALM, Actor("moving", {"memory": uses})]
        history, story, found = UsageHistory(), Story(actors, HOUR), []
        for time in (*range(30, 600, 30), *range(750, 820, 10)):
            history.add(stats := to_stats(summary_at(story, actors, time, 0), read_at=time))
            seen = stats.signals["memory.available"]
            found.append(forecast(history, "memory.available", seen.available, seen.capacity, lambda user: math.inf))
        return any(found)

    assert not forecast_after_gap(ramp(650, 5, 0.25))
    assert forecast_after_gap(ramp(570, 400, 0.4))


def test_a_volume_that_is_measured_late_is_not_said_to_grow_faster_than_it_does():
    pace = 0.8 * LIMIT_OF["volume"] / 900
    for start in range(-240, 120, 40):  # the exporter may start while the last figure of the volume is two minutes old
        found = forecasts(Actor("writer", {"volume": ramp(start, 900, 0.8)}), seconds=start + 800, resource="disk")
        paces = [outlook.cause.per_second for _, outlook in found if outlook.cause and outlook.cause.workload]
        assert paces and max(paces) <= 1.05 * pace
