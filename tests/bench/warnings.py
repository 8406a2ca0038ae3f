"""How early the shipped alerts warn of a leak, and how often they cry wolf."""

import os
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from support import stories
from support.replay import SCRAPE, alerts_raised, record

RUNS = 60
TARGET_MINUTES = {5: 2, 10: 5, 20: 10, 40: 20, 90: 40}
OTHER_LEAKS = ("volume", "log", "layer", "inodes", "pids")
PAGE, RIVAL = "EvictionImminent", "OneLine"


@cache
def _traces():
    path = os.environ.get("TRACES")
    return stories.read_traces(Path(path)) if path else [stories.seeded_trace(seed) for seed in range(4)]


def _raised(recordings):
    with tempfile.TemporaryDirectory() as folder:
        return alerts_raised(recordings, Path(folder))


def leak_row(measure, minutes):
    runs = RUNS if measure == "memory" else RUNS // 3
    traces = _traces()
    told = [stories.leak(measure, minutes, traces[n % len(traces)], n, pods=(1, 10)[n // 6 % 2]) for n in range(runs)]
    recordings = [record(story, n) for n, (story, _, _) in enumerate(told)]
    ours, pages, rivals, named = [], [], [], 0
    for (_, start, end), recording, raised in zip(told, recordings, _raised(recordings), strict=True):
        during = [(name, time) for name, time in raised if start <= time <= end]
        for leads, names in ((ours, {name for name, _ in during} - {RIVAL}), (pages, {PAGE}), (rivals, {RIVAL})):
            leads.append(max(((end - time) / 60 for name, time in during if name in names), default=0))
        first = next((time for name, time in during if name != RIVAL), 0)
        named += recording.causes.get(first // SCRAPE) == "default/Deployment/leaker"
    in_time = sum(lead >= TARGET_MINUTES[minutes] for lead in ours) / runs
    return (
        f"{measure:<8}{minutes:>3} min: median warning {statistics.median(ours):4.1f} min, "
        f"{TARGET_MINUTES[minutes]:>2} min or more in {in_time:4.0%}, page {statistics.median(pages):3.1f} min, "
        f"right workload {named / runs:4.0%}, one-line rule {statistics.median(rivals):3.1f} min"
    )


def trace_row(peak, pods):
    told = [stories.as_recorded(trace, pods, peak=peak) for trace in _traces()]
    names = [name for raised in _raised([record(story, n) for n, story in enumerate(told)]) for name, _ in raised]
    span, unit = (7 * stories.DAY, "week") if peak else (stories.DAY, "day")
    spans = sum(story.seconds for story in told) / span
    pages, rivals = names.count(PAGE), names.count(RIVAL)
    return (
        f"{f'peak at {peak:.0%}' if peak else 'as recorded':<12}in {pods:>2} pod(s): {pages / spans:.2f} pages and "
        f"{(len(names) - pages - rivals) / spans:.2f} tickets a {unit}; one-line rule {rivals / spans:.2f}"
    )


def harmless_rows():
    told = [(name, story, seed) for name, story in stories.harmless().items() for seed in range(5)]
    raised = _raised([record(story, seed) for _, story, seed in told])
    noisy = [name for (name, *_), alerts in zip(told, raised, strict=True) if {each for each, _ in alerts} - {RIVAL}]
    return "\n  ".join(f"{name}: alerts in {noisy.count(name)} of 5 runs" for name in stories.harmless())


async def warnings():
    """Leaks and false alarms, through the assessment and the shipped rules (TRACES=FILE for real machines)"""
    leaks = [("memory", minutes) for minutes in TARGET_MINUTES]
    leaks += [(measure, minutes) for measure in OTHER_LEAKS for minutes in TARGET_MINUTES if minutes >= 10]
    with ProcessPoolExecutor() as pool:
        rows = [pool.submit(leak_row, *each) for each in leaks]
        rows.append(pool.submit(harmless_rows))
        rows += [pool.submit(trace_row, peak, pods) for peak in (0.85, None) for pods in (1, 10)]
        for row in rows:
            print(f"  {row.result()}", flush=True)
