"""Stories played through the real assessment and the shipped rules, with every delay. `make bench` plays many more."""

import pytest

from kube_headroom.assessment.outlook.outlook import NEAR_RATIO
from support import stories
from support.replay import Actor, Story, alerts_raised, record
from support.rule_files import ALERTS

TICKETS = {"memory": "MemoryPressureHigh", "disk": "DiskHeadroomLow", "inodes": "InodeHeadroomLow"}
TICKETS |= {"pids": "PidHeadroomLow"}
LEAKS = [("memory", "memory", 5, 1.5), ("memory", "memory", 20, 10), ("memory", "memory", 90, 40)]
LEAKS += [(measure, "disk", 10, 5) for measure in ("volume", "log", "layer")]
LEAKS += [("inodes", "inodes", 10, 5), ("pids", "pids", 10, 5)]


@pytest.mark.programs
def test_a_leak_gives_one_ticket_and_one_page_in_time_that_name_it(tmp_path):
    calm = stories.Trace([(0, 0.6), (stories.DAY, 0.6)])
    told = [stories.leak(measure, minutes, calm, seed) for seed, (measure, _, minutes, _) in enumerate(LEAKS)]
    recordings = [record(story, seed) for seed, (story, _, _) in enumerate(told)]
    results = zip(LEAKS, told, alerts_raised(recordings, tmp_path), strict=True)
    for (measure, resource, minutes, target), (_, _, end), raised in results:
        leads = {each.name: end - each.time for each in raised if each.workload == "default/Deployment/leaker"}
        assert len(raised) == len(leads) == 2, (measure, raised)
        assert leads[TICKETS[resource]] >= target * 60, measure
        assert leads["EvictionImminent"] >= (90 if minutes == 5 else 180), measure


@pytest.mark.programs
def test_harmless_growth_raises_nothing(tmp_path):
    told = stories.harmless()
    raised = alerts_raised([record(story, 0) for story in told.values()], tmp_path)
    assert {name: alerts for name, alerts in zip(told, raised, strict=True) if alerts} == {}


@pytest.mark.programs
def test_a_first_rise_that_ends_far_from_the_threshold_does_not_page(tmp_path):
    loading = Actor("loading", {"memory": stories.ramp(600, 180, 0.2)})
    story = Story([Actor("calm", {"memory": stories.steady(0.5)}), loading], 1200)
    for raised in alerts_raised([record(story, seed) for seed in range(3)], tmp_path):
        assert "EvictionImminent" not in [each.name for each in raised]


@pytest.mark.programs
def test_a_machine_that_runs_full_for_half_a_day_is_one_ticket_for_its_level(tmp_path):
    story = stories.as_recorded(stories.seeded_trace(0, stories.DAY / 2), pods=1)
    (raised,) = alerts_raised([record(story, 0)], tmp_path)
    assert [each.name for each in raised if not each.workload] == ["MemoryPressureHigh"]
    assert "EvictionImminent" not in [each.name for each in raised]


@pytest.mark.parametrize("resource", TICKETS)
def test_the_rules_call_near_what_the_state_does(resource):
    expression, ratio = ALERTS[f"KubeHeadroom{TICKETS[resource]}"]["expr"], NEAR_RATIO[resource]
    assert (f">= {ratio} # threshold" if resource == "memory" else f">= 1 - {1 - ratio:.2g} # threshold") in expression
