"""Each rule and constant of the forecast, with a case that it gets right, and that goes wrong once it is changed."""

import math

import pytest

from kube_headroom.assessment import trend
from kube_headroom.assessment.outlook import forecast, room
from kube_headroom.history.series import Series
from support.replay import Actor, Story, assessments
from support.stories import HOUR, ramp, steady


def always(answer):
    return lambda *_: answer


def found(use, seconds=600, *, room=20, gap=(0, 0), **options):
    """Whether a trend is found in readings 10 s apart, which start at 0."""
    series = Series(resolution=0.01)
    for time in range(10, seconds + 1, 10):
        if not gap[0] < time < gap[1]:
            series.add(time, use(time), exactly=True)
    return trend.find_trend(series, room, least=6, **options) is not None


def bursts(time):
    return 6 * (time // 150)


# What is changed, to what, the case, and whether that is a leak.
TREND = [
    ("SHORTEST_SECONDS", 0, lambda: found(ramp(560, 40, 30)), False),
    ("FURTHEST_AHEAD", 100, lambda: found(ramp(300, 300, 10), room=60), False),
    ("is_new", always(True), lambda: found(lambda time: time % 310 / 10), False),
    ("is_new", always(True), lambda: found(ramp(300, 300, 30), former_peak=35), False),
    ("is_steady", always(True), lambda: found(ramp(580, 10, 30)), False),
    ("LEAST_IN_EACH_QUARTER", 0.001, lambda: found(lambda time: time / 500 + ramp(580, 10, 30)(time)), False),
    ("was_watched", always(True), lambda: found(ramp(500, 5, 30), gap=(450, 600)), False),
    ("LONGEST_GAP_SHARE", 0, lambda: found(ramp(300, 300, 30), gap=(560, 600)), True),
    ("SEEN_AFTER_GAP_SECONDS", 0, lambda: found(ramp(500, 5, 30), gap=(450, 600)), False),
    ("keeps_its_pace", always(True), lambda: found(lambda time: 30 * (1 - math.exp(-time / 200)), 300), False),
    ("has_stopped", always(False), lambda: found(ramp(0, 1400, 30), 1500, room=2, known=False), False),
    ("SHORTEST_PAUSE_SECONDS", 5, lambda: found(ramp(300, 290, 30)), True),
    ("patience", always(30), lambda: found(bursts, 950, room=50), True),
]


@pytest.mark.parametrize(("name", "changed", "case", "leaks"), TREND, ids=[each[0] for each in TREND])
def test_a_rule_of_trends(monkeypatch, name, changed, case, leaks):
    assert case() == leaks
    monkeypatch.setattr(trend, name, changed)
    assert case() != leaks


def test_a_known_trend_needs_less_to_stay():
    assert (found(ramp(300, 300, 7)), found(ramp(300, 300, 7), known=True)) == (False, True)


def forecasts(level, *actors, seconds, resource="memory", **outside):
    story = Story([Actor("calm", {"memory": steady(level)}), *actors], seconds, outside)
    return any(each.outlooks[resource].growth for _, each in assessments(story, 0))


def rising(start, amount, *, swing=0.0, level=0.85):
    """On a full node, a pod that has always swung by `swing` rises once."""

    def use(time):
        return swing * (time < start and time // 600 % 2) + ramp(start, 300, amount)(time)

    return forecasts(level, Actor("riser", {"memory": use}), seconds=start + 300)


def loading():
    return forecasts(0.45, Actor("new", {"memory": ramp(600, 300, 0.4)}, request=0.42, starts=600), seconds=900)


def filling():
    pods = [Actor(f"new#{n}", {"memory": ramp(n * 60, 40, 0.03)}, starts=n * 60) for n in range(1, 29)]
    return forecasts(0.02, *pods, seconds=1800)


def handing_over():
    taker, giver = ramp(600, 300, 0.3), lambda time: 0.3 - ramp(600, 300, 0.27)(time)
    return forecasts(0.5, Actor("taker", {"memory": taker}), Actor("giver", {"memory": giver}), seconds=900)


FORECAST = [
    (forecast, "LEAST_RISE", 0.03, lambda: rising(7 * HOUR, 0.058, swing=0.02, level=0.91), False),
    (forecast, "LEAST_RISE_IF_CALM", 0.06, lambda: rising(HOUR, 0.05, level=0.92), True),
    (forecast, "LEAST_RISE_IF_UNKNOWN", 0.06, lambda: rising(HOUR, 0.1, swing=0.02), False),
    (forecast, "KNOWN_AFTER_SECONDS", math.inf, lambda: rising(7 * HOUR, 0.1, swing=0.02), True),
    (forecast, "CALM_AFTER_SECONDS", 0, lambda: rising(120, 0.05, level=0.92), False),
    (forecast, "CALM_FALL", 1, lambda: rising(HOUR, 0.06, swing=0.02, level=0.92), False),
    (forecast, "SIZABLE_SHARE", 0, handing_over, False),
    (forecast._Search, "_is_harmless", always(False), filling, False),
    (room, "WARM_UP_SECONDS", 0, loading, False),
]


@pytest.mark.parametrize(("owner", "name", "changed", "case", "leaks"), FORECAST, ids=[each[1] for each in FORECAST])
def test_a_rule_of_a_nodes_forecast(monkeypatch, owner, name, changed, case, leaks):
    assert case() == leaks
    monkeypatch.setattr(owner, name, changed)
    assert case() != leaks
