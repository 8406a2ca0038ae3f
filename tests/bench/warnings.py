"""How early the shipped alerts reach their receiver in a leak, and how often they cry wolf."""

import os
import random
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

from support import stories
from support.replay import RIVALS, alerts_raised, record

RUNS = int(os.environ.get("RUNS", "60"))
NODES = max(1, RUNS // 10)  # for each row of false alarms
MINUTES = (5, 10, 20, 40, 90)
OTHER_LEAKS = ("volume", "log", "layer", "inodes", "pids")
PAGE, LEAKER = "EvictionImminent", "default/Deployment/leaker"
RESTART_EVERY = 6 * stories.HOUR
TRACES = Path(os.environ["TRACES"]) if "TRACES" in os.environ else None


@cache
def _machines():
    return stories.read_traces(TRACES / "memory.csv") if TRACES else [stories.seeded_trace(seed) for seed in range(4)]


def _raised(told):
    with tempfile.TemporaryDirectory() as folder:
        return alerts_raised([record(story, n) for n, story in enumerate(told)], Path(folder), RIVALS)


def _kind(alert):
    return alert.name if alert.name in RIVALS else "page" if alert.name == PAGE else "ticket"


def leak_row(measure, minutes, *, restart=False, shape=None):
    runs, machines = RUNS if measure == "memory" and shape is None else RUNS // 3, _machines()
    curve = None if shape is None else stories.read_columns(TRACES / "leaks.csv")[shape][0]
    told = [
        stories.leak(measure, minutes, machines[n % len(machines)], n, pods=(1, 10)[n // 6 % 2], shape=curve)
        for n in range(runs)
    ]
    for n, (story, start, end) in enumerate(told):
        story.restarts = (random.Random(n).uniform(start, end),) if restart else ()
    leads, named, repeated = {kind: [] for kind in ("page", "ticket", *RIVALS)}, 0, 0
    for (_, start, end), raised in zip(told, _raised([story for story, *_ in told]), strict=True):
        during = [each for each in raised if start <= each.time <= end]
        for kind, found in leads.items():
            found.append(max(((end - each.time) / 60 for each in during if _kind(each) == kind), default=0))
        pages = [each.workload for each in during if each.name == PAGE]
        named, repeated = named + (pages[:1] == [LEAKER]), repeated + (len(pages) > 1)
    figures = (f"{kind} {statistics.median(each):.1f}/{sorted(each)[runs // 20]:.1f}" for kind, each in leads.items())
    how = " with a restart" if restart else "" if shape is None else f" as column {shape + 1} of leaks.csv"
    told = f"the page names it in {named} of {runs}, and comes twice in {repeated}"
    return f"{measure}{how}, {minutes} min: {', '.join(figures)}; {told}"


def quiet_row(source, peak):
    """The exporter restarts four times a day."""
    if source == "machines":
        told = [stories.as_recorded(each, (1, 10)[n % 2], peak=peak) for n, each in enumerate(_machines()[:NODES])]
    else:
        columns, chance = stories.read_columns(TRACES / f"{source}.csv"), random.Random(source)
        nodes = NODES * (4 if source == "pods" else 1)  # they last only a day
        told = [stories.of_pods(chance.sample(columns, chance.randint(8, 12)), peak) for _ in range(nodes)]
    told = [replace(each, restarts=tuple(range(RESTART_EVERY, int(each.seconds), RESTART_EVERY))) for each in told]
    kinds = [_kind(alert) for story in told for alert in _raised([story])[0]]
    weeks = sum(story.seconds for story in told) / (7 * stories.DAY)
    figures = (f"{kind} {kinds.count(kind) / weeks:.2f}" for kind in ("page", "ticket", *RIVALS))
    return f"{source}, {f'peak at {peak:.0%}' if peak else 'as recorded'}, {weeks:.1f} node-weeks: {', '.join(figures)}"


def harmless_rows():
    told = [(name, story) for name, story in stories.harmless().items() for _ in range(5)]
    raised = zip(told, _raised([story for _, story in told]), strict=True)
    noisy = [name for (name, _), alerts in raised if any(each.name not in RIVALS for each in alerts)]
    return "\n  ".join(f"{name}: alerts in {noisy.count(name)} of 5 runs" for name in stories.harmless())


async def warnings():
    """Minutes of warning (median/95% of runs), then false alarms a node-week (TRACES=FOLDER for real use, RUNS=60)"""
    with ProcessPoolExecutor(int(os.environ.get("WORKERS", "2"))) as pool:
        rows = [pool.submit(leak_row, "memory", each, restart=restart) for restart in (False, True) for each in MINUTES]
        rows += [pool.submit(leak_row, measure, minutes) for measure in OTHER_LEAKS for minutes in (10, 40)]
        rows += [pool.submit(leak_row, "memory", 20, shape=shape) for shape in range(3 if TRACES else 0)]
        rows.append(pool.submit(harmless_rows))
        sources = [(source, peak) for source in ("pods", "jobs") for peak in (0.85, 0.95)] if TRACES else []
        rows += [pool.submit(quiet_row, *each) for each in (*sources, ("machines", None))]
        for row in rows:
            print(f"  {row.result()}", flush=True)
