"""Urgent nodes are polled more often, within a budget. The clock is simulated."""

import asyncio
import math
from collections import Counter
from itertools import pairwise
from types import SimpleNamespace

import pytest

from kube_headroom.sources.kubelet import pace as module
from kube_headroom.sources.kubelet.pace import Pace


def polls(monkeypatch, nodes, story):
    """The time and node of each poll, on an event loop whose clock jumps instead of waiting."""
    clock, seen = SimpleNamespace(now=0.0), []

    def jump(seconds):
        clock.now += seconds
        return []

    async def run():
        def poll(name):
            seen.append((clock.now, name))
            asyncio.get_running_loop().call_later(0.01, pace.rest, name)

        pace = Pace(30, on_turn=poll)
        for number in range(nodes):
            pace.add(f"n{number}")
        running = asyncio.create_task(pace.run())
        await story(pace)
        running.cancel()

    monkeypatch.setattr(module, "FIRST_POLLS_PER_SECOND", math.inf)
    monkeypatch.setattr(module, "random", SimpleNamespace(randrange=lambda groups: groups // 30))  # at 1 s
    with asyncio.Runner() as runner:
        runner.get_loop().time = lambda: clock.now
        runner.get_loop()._selector.select = jump
        runner.run(run())
    return seen


def test_hurrying_cuts_a_sleep_short_and_ends_when_taken_back(monkeypatch):
    async def story(pace):
        await asyncio.sleep(45)
        pace.hurry("n0", 60)
        await asyncio.sleep(30)
        pace.hurry("n0", None)
        await asyncio.sleep(60)

    times = [time for time, _ in polls(monkeypatch, 1, story)]
    assert times == pytest.approx([0, 1, 31, 45, 51, 61, 71, 91, 121])


def test_a_changing_urgency_brings_no_more_polls(monkeypatch):
    async def story(pace):
        for second in range(100):
            pace.hurry("n0", 500 - second)
            await asyncio.sleep(1)

    times = [time for time, _ in polls(monkeypatch, 1, story)][1:]
    assert [after - before for before, after in pairwise(times)] == pytest.approx([10] * 9)


@pytest.mark.parametrize(("nodes", "budget"), [(50, 20), (1500, 30)])
def test_only_the_most_urgent_are_hurried(monkeypatch, nodes, budget):
    async def story(pace):
        pace.hurry("not-polled", -1)
        for number in reversed(range(nodes)):
            pace.hurry(f"n{number}", number)
        await asyncio.sleep(30)

    counts = Counter(name for time, name in polls(monkeypatch, nodes, story) if time)
    assert counts == {f"n{number}": 3 if number < budget else 1 for number in range(nodes)}


def test_a_node_that_is_added_again_starts_over_and_a_forgotten_one_gets_no_turn(monkeypatch):
    async def story(pace):
        await asyncio.sleep(20)
        pace.add("n0")
        pace.forget("n1")
        await asyncio.sleep(45)

    seen = polls(monkeypatch, 2, story)
    assert [time for time, name in seen if name == "n0"] == pytest.approx([0, 1, 20, 31, 61])
    assert [time for time, name in seen if name == "n1"] == pytest.approx([0, 1])
