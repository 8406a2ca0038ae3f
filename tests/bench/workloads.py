"""How early a slow leak is found among real pods, and how often one is found in vain."""

import csv
import math
import os
import random
import statistics
from functools import cache
from itertools import groupby
from pathlib import Path

from kube_headroom.units.resources import MEMORY
from kube_headroom.wording.outlook import UNEVEN_UP_TO
from support.containers import Container, play
from support.stories import DAY, HOUR, LEAK_FROM, Trace, steady

RUNS = int(os.environ.get("RUNS", "12"))
HALF = int(os.environ.get("HALF", "1"))  # the settings were chosen on half 0
WEEK = 7 * DAY
TICKET_WAIT, TICKET_AHEAD, PAGE_AHEAD = 600, 3 * DAY, 300  # as in the rules


@cache
def _columns(name):
    with Path(os.environ["TRACES"], f"{name}.csv").open(newline="") as file:
        times, *columns = zip(*list(csv.reader(file))[1:], strict=True)
    return [Trace([(float(t), float(v)) for t, v in zip(times, each, strict=True) if v]) for each in columns], [
        next(float(t) for t, v in zip(times, each, strict=True) if v) for each in columns
    ]


def _series(name):
    """Every other one, each with its start."""
    return list(zip(*_columns(name), strict=True))[HALF::2]


def _node(name, chance, peak):
    """8 to 12 real pods with no limit and a request at their median."""
    chosen = chance.sample(_series(name), chance.randint(8, 12))
    seconds = max(start + trace.times[-1] for trace, start in chosen)

    def use(trace, start, scale=1.0):
        return lambda time: trace(time - start) * scale if 0 <= time - start <= trace.times[-1] else None

    scale = peak / max(sum(use(*each)(time) or 0 for each in chosen) for time in range(0, int(seconds), 300))
    return seconds, {
        f"real{n}": {"app": Container(use(trace, start, scale), request=statistics.median(trace.values) * scale)}
        for n, (trace, start) in enumerate(chosen)
    }


def _leaks_for_ticket(assessment):
    return [each for each in assessment.leaks if each.cause.sure and not each.limit and each.time_left < TICKET_AHEAD]


def _tickets(run):
    """The time and the cause of each ticket for a leak, and the time of each shortage, with whether it would page."""
    leaks, shortages, began, met = [], {}, {}, None
    for time, assessment in run:
        causes = {each.cause.identity: each.cause for each in _leaks_for_ticket(assessment)}
        began = {identity: began.get(identity, time) for identity in causes}
        for identity in [identity for identity, since in began.items() if time - since >= TICKET_WAIT]:
            leaks.append((time, causes[identity]))
            began[identity] = math.inf
        for each in assessment.shortages:
            shortages[each.opened] = (time if each.opened not in shortages else shortages[each.opened][0], each)
        if assessment.outlooks[MEMORY].met:
            met = time
            break
    return leaks, list(shortages.values()), met


def false_row(name, peak):
    leaks, shortages, weeks = 0, [], 0
    for seed in range(RUNS * (6 if name == "pods" else 1)):
        seconds, pods = _node(name, random.Random(seed), peak)
        found, opened, _ = _tickets(play(pods, seconds, poll=60 if name == "pods" else 150))
        leaks, shortages, weeks = leaks + len(found), shortages + opened, weeks + seconds / WEEK
    pages = sum(each.least_time_left is not None and each.least_time_left <= PAGE_AHEAD for _, each in shortages)
    return (
        f"{name} that peak at {peak:.0%}, {weeks:.1f} node-weeks: {leaks} tickets for a leak, "
        f"{len(shortages)} shortages, {pages} of them with a page"
    )


def _leaked(start, seconds, amount, *, daily):
    """With `daily`, its pace follows a day's traffic, from a fifth of the mean to nearly twice that."""

    def traffic(time):
        return time - (0.8 * DAY / math.tau * math.cos(time * math.tau / DAY) if daily else 0)

    return lambda time: amount * max(0, traffic(time) - traffic(start)) / seconds


def lead_row(hours, *, daily=False):
    """In turns, the leak is in a real pod's own container or in a sidecar beside it."""
    leads, right, named = [], 0, 0
    for seed in range(RUNS):
        chance = random.Random(seed)
        seconds, pods = _node("pods" if hours < 12 else "jobs", chance, LEAK_FROM)
        start = chance.uniform(HOUR, 12 * HOUR if hours < 12 else DAY)
        room = 1 - sum(pod["app"].rss(start) or 0 for pod in pods.values())
        leaked = _leaked(start, hours * HOUR, room, daily=daily)
        name = next(name for name, pod in pods.items() if pod["app"].rss(0) and pod["app"].rss(seconds - 600))
        container = ("app", "sidecar")[seed % 2]
        well = pods[name].setdefault(container, Container(steady(0.002))).rss
        pods[name][container].rss = lambda time, well=well, leaked=leaked: (well(time) or 0) + leaked(time)
        leaks, shortages, met = _tickets(play(pods, seconds, poll=60 if hours < 12 else 300))
        causes = [cause for _, cause in leaks] + [each.cause for _, each in shortages if each.cause]
        right += sum((each.pod, each.container) == (name, container) for each in causes)
        named += len(causes)
        if met:
            leads.append((met - min([time for time, _ in leaks if time > start], default=met)) / HOUR)
    return (
        f"a leak of {hours} h{', with the traffic' if daily else ''}: median warning {statistics.median(leads):.1f} h, "
        f"least {min(leads):.1f} h, in {len(leads)} runs; the right container in {right} of {named} namings"
    )


def own_limit_rows():
    """Each real pod alone, with a limit at which its peak is 60% before the leak, and 85% without one."""
    leads, shown, called, weeks = [], 0, 0, 0
    for seed, (trace, _) in enumerate([each for each in _series("pods") if each[0].times[-1] > 20 * HOUR]):
        start, scale = random.Random(seed).uniform(HOUR, 12 * HOUR), 0.02 / max(trace.values)
        leaked = _leaked(start, 1.5 * HOUR, 0.02 - trace(start) * scale * LEAK_FROM, daily=False)
        app = Container(lambda time, t=trace, s=scale, more=leaked: t(time) * s * LEAK_FROM + more(time), limit=0.02)
        first = None
        for time, assessment in play({"real": {"app": app}}, start + 3 * HOUR, poll=60):
            if app.kills:
                leads.append((time - (first or time)) / 60)
                break
            first = (first or time) if assessment.leaks else None
    for name in ("pods", "jobs"):
        for trace, _ in _series(name):
            app = Container(lambda time, trace=trace: trace(time) * 0.017 / max(trace.values), limit=0.02)
            run = play({"real": {"app": app}}, trace.times[-1], poll=60 if name == "pods" else 300)
            seen = groupby([assessment.leaks for _, assessment in run], bool)
            found = [any(leak.cause.sure for (leak,) in spell) for leaking, spell in seen if leaking]
            shown, called, weeks = shown + len(found), called + sum(found), weeks + trace.times[-1] / WEEK
    return (
        f"90 min to its own limit: shown {statistics.median(leads):.0f} min ahead, 40 min or more in "
        f"{sum(lead >= 40 for lead in leads)} of {len(leads)} runs\n  "
        f"no leak, {weeks:.1f} pod-weeks: shown as growing {shown} times, {called} of them as leaking"
    )


def curve_row(column, name):
    """A recorded process takes the node from 60% to its threshold. The JVM's curve ends where its heap is full."""
    trace, told, ranges, right = _columns("leaks")[0][column], 0, 0, 0
    top = 0.99 * trace.values[-1]
    for minutes in (20, 60, 360):
        stretch = (
            minutes * 60 / next(time for time, value in zip(trace.times, trace.values, strict=True) if value > top)
        )

        def use(time, stretch=stretch):
            return (1 - LEAK_FROM) * trace((time - 2 * HOUR) / stretch) / top

        pods = {"calm": {"app": Container(steady(LEAK_FROM))}, "leaker": {"app": Container(use)}}
        end = 2 * HOUR + minutes * 60
        for time, assessment in play(pods, end - 60, poll=minutes // 2):
            if (outlook := assessment.outlooks[MEMORY]).time_left:
                ratio, told, ranges = (end - time) / outlook.time_left, told + 1, ranges + outlook.uneven
                right += 0.5 <= ratio <= (UNEVEN_UP_TO if outlook.uneven else 2)
    return f"{name}: {right / told:.0%} of {told} forecasts held, and {ranges / told:.0%} were ranges"


async def workloads():
    """Slow leaks and containers' own limits (TRACES=FOLDER with pods.csv, jobs.csv and leaks.csv)"""
    print(f"  {own_limit_rows()}", flush=True)
    for column, name in enumerate(("Node.js", "JVM", "Python")):
        print(f"  {curve_row(column, name)}", flush=True)
    for hours, daily in ((6, False), (24, True), (120, False)):
        print(f"  {lead_row(hours, daily=daily)}", flush=True)
    for name in ("pods", "jobs"):
        print(f"  {false_row(name, 0.85)}", flush=True)
