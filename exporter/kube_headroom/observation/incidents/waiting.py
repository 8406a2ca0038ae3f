"""Holds a report back until what would explain it has had time to arrive."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import islice

from kube_headroom.facts import terminations as reasons
from kube_headroom.facts.terminations import NodeEvent
from kube_headroom.history.incidents import OOM_KILLS, Incident
from kube_headroom.observation.incidents.watch import SAME_SECONDS, NodeWatch, Report

SETTLING_SECONDS = 10  # an OOM kill waits so long for the event or the other kills that would show a node running out
SUMMARY_SECONDS = 45  # the longest wait for a summary, which gives the node's clock and when its kubelet started
PER_TURN = 200  # a storm is taken in parts, so that scrapes are served meanwhile


def take_ready(watch: NodeWatch, recorded: Iterable[Incident], now: float, *, live: bool) -> list[Report]:
    """Takes the reports that need wait no longer out of the queue, in the order in which to record them."""
    if not (waiting := watch.waiting):
        return []
    kills_noticed = cache(lambda: _kills_noticed(waiting, recorded))
    held = [
        live and _must_wait(each, watch, kills_noticed, now) for each in islice(waiting, PER_TURN if live else None)
    ]
    ready: list[Report] = []
    for must_wait in held:
        (waiting if must_wait else ready).append(waiting.popleft())
    watch.waiting = waiting or None
    return sorted(ready, key=lambda each: _certain_first(each, watch, now))


def _must_wait(report: Report, watch: NodeWatch, kills_noticed: Callable[[], list[float]], now: float) -> bool:
    facts, waited, what = watch.facts, now - report.arrived, report.what
    if facts is None or not 0 <= waited < SUMMARY_SECONDS:
        return False
    if facts.stats is None and "summary" not in facts.endpoints:
        return True
    if not isinstance(what, NodeEvent):
        return waited < SETTLING_SECONDS and watch.is_bound_kill(what[1])
    if what.reason == reasons.SYSTEM_OOM and facts.stats and (facts.stats.time or 0) < report.arrived:
        return not any(abs(each - report.arrived) <= SAME_SECONDS for each in kills_noticed())
    return what.reason == reasons.OOM_KILLING and waited < 2 * SETTLING_SECONDS  # for the pod's status


def _kills_noticed(reports: Iterable[Report], incidents: Iterable[Incident]) -> list[float]:
    """A SystemOOM event that comes with a container's kill is no replay, and that kill is waiting for it."""
    waiting = [(each.arrived, each.what[1]) for each in reports if isinstance(each.what, tuple)]
    recorded = [each.noticed or 0 for each in incidents if each.kind in OOM_KILLS]
    return recorded + [arrived for arrived, ending in waiting if ending.kind == "oom_killed"]


def _certain_first(report: Report, watch: NodeWatch, now: float) -> tuple[int, float]:
    """Since the rest is judged by what is recorded already."""
    what = report.what
    if isinstance(what, NodeEvent):
        return 1 if what.pod else 2 if what.reason == reasons.SYSTEM_OOM else 4, what.time_by(now) or 0
    return 3 if watch.is_bound_kill(what[1]) else 0, what[1].time or 0
