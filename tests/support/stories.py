"""What can happen on a node: leaks, the movement of real machines, and growth that is harmless."""

import csv
import math
import random
import statistics
from bisect import bisect_right
from collections import defaultdict

from kube_headroom.facts.images import Image
from support.replay import Actor, Story

HOUR, DAY = 3600, 86400
LEAK_FROM = 0.6


class Trace:
    """A machine's memory use as a share, which changes evenly between samples."""

    def __init__(self, samples):
        self.times = [time - samples[0][0] for time, _ in samples]
        self.values = [value for _, value in samples]

    def __call__(self, time):
        after = min(max(bisect_right(self.times, time), 1), len(self.times) - 1)
        share = (time - self.times[after - 1]) / (self.times[after] - self.times[after - 1])
        return self.values[after - 1] + min(max(share, 0), 1) * (self.values[after] - self.values[after - 1])


def read_traces(path):
    """The columns are machine, seconds and memory_percent."""
    samples = defaultdict(dict)
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            samples[row["machine"]][float(row["seconds"])] = float(row["memory_percent"]) / 100
    return [Trace(sorted(each.items())) for each in samples.values()]


def read_columns(path):
    """A trace for each column after `seconds`, with the times at which it began and ended."""
    with path.open(newline="") as file:
        _, *rows = csv.reader(file)
    times, *columns = zip(*rows, strict=True)
    samples = [[(float(time), float(cell)) for time, cell in zip(times, each, strict=True) if cell] for each in columns]
    return [(Trace(each), each[0][0] - float(times[0]), each[-1][0] - float(times[0])) for each in samples if each[1:]]


def of_pods(columns, peak):
    """A node of these pods, each with a request at its median and no limit, scaled so that it peaks at `peak`."""
    seconds = max(end for *_, end in columns)
    totals = (
        sum(trace(time - start) for trace, start, end in columns if start <= time < end)
        for time in range(0, int(seconds), 60)
    )
    scale = peak / max(totals)

    def actor(number, trace, start, end):
        uses, request = {"memory": lambda time: scale * trace(time - start)}, scale * statistics.median(trace.values)
        return Actor(f"pod{number}", uses, request, starts=start or -1e6, ends=end)

    return Story([actor(number, *each) for number, each in enumerate(columns)], seconds)


def seeded_trace(seed, seconds=8 * DAY):
    """A machine that stays around 91%, jumps by a few points a minute, sags now and then, and never passes 98%."""
    chance, level, aim, samples = random.Random(seed), 0.91, 0.91, []
    for time in range(0, int(seconds) + 60, 60):
        if chance.random() < 0.01:
            aim = chance.choice([0.93, 0.93, 0.92, 0.9, 0.84])
        level = min(0.98, level + 0.1 * (aim - level) + chance.gauss(0, 0.01))
        samples.append((time, round(level, 2)))
    return Trace(samples)


def steady(share):
    return lambda time: share


def ramp(start, seconds, amount):
    return lambda time: amount * min(max(time - start, 0) / seconds, 1)


def moving(level, lowest, pods):
    """Pods with no limit whose memory adds up to `level`. All above `lowest` is in `pods` of them."""
    busy = [Actor(f"busy#{n}", {"memory": lambda time: (level(time) - lowest) / pods}) for n in range(pods)]
    return [*(Actor(f"calm#{n}", {"memory": steady(lowest / 3)}) for n in range(3)), *busy]


def as_recorded(trace, pods, *, peak=None):
    shift = 0 if peak is None else peak - max(trace.values)
    return Story(moving(lambda time: trace(time) + shift, min(trace.values) + shift, pods), trace.times[-1])


def leak(measure, minutes, trace, seed, *, pods=1, shape=None):
    """Gives the story, when the leak starts and when the threshold is met.

    The trace's movement is that of other pods' memory. In turns, the leaking pod has long been there or is new, and
    the exporter has watched for two hours or for ten minutes. The leak is even, or a trace whose `shape` is stretched.
    """
    chance = random.Random(seed)
    start = (2 * HOUR, 2 * HOUR, 600)[seed % 3] + chance.uniform(0, 60)
    seconds, offset = minutes * 60, chance.uniform(0, trace.times[-1] - 6 * HOUR)
    around = [trace(offset + time) for time in range(0, int(start + 2 * seconds), 10)]
    shift = LEAK_FROM - trace(offset + start)

    def background(time):
        return trace(offset + time) + shift

    def leaked(time):
        share = max(0, time - start) / seconds
        if shape and share < 1:
            share = (shape(share * shape.times[-1]) - shape.values[0]) / (shape.values[-1] - shape.values[0])
        return (1 - LEAK_FROM) * share

    actors = moving(background, min(around) + shift - 0.01, pods)
    actors.append(Actor("leaker", {measure: leaked}, starts=start if seed % 2 else -1e6))
    outside = {}
    if measure == "memory":
        end = next(time for time in range(int(start), int(start + 3 * seconds)) if background(time) + leaked(time) > 1)
    else:
        end = start + seconds
        if measure in ("inodes", "pids"):
            actors.append(Actor("settled", {measure: steady(LEAK_FROM)}))
        else:  # all images are in use, so nothing is left for GC to free
            outside = {"disk": steady(LEAK_FROM - 0.2), "images": steady(0.2)}
    return Story(actors, end, outside), start, end


def harmless():
    """Stories by name, in none of which a pod is ever killed for the node's sake."""

    def beside(share, *actors, seconds=3 * HOUR, **outside):
        return Story([Actor("calm", {"memory": steady(share)}), *actors], seconds, outside)

    def new(uses, **options):
        return Actor("new", {"memory": uses}, starts=HOUR, **options)

    def warm_up(amount, seconds):
        return lambda time: amount * (1 - math.exp(-(time - HOUR) / seconds))

    def teeth(amount, period):
        return lambda time: amount * (time % period) / period

    def arrivals(count, every, each):
        return [Actor(f"new#{n}", {"memory": ramp(n * every, 40, each)}, starts=n * every) for n in range(1, count + 1)]

    stories = {
        "a large pod starting": beside(0.45, new(ramp(HOUR, 30, 0.4))),
        "a large pod loading within its request": beside(0.45, new(ramp(HOUR, 300, 0.4), request=0.42)),
        "a step in an old pod": beside(0.5, Actor("old", {"memory": ramp(HOUR, 20, 0.35)})),
        "a leak that its own limit stops": beside(0.55, Actor("capped", {"memory": teeth(0.3, 600)}, limit=0.3)),
        "a new node filling fast": beside(0.02, *arrivals(20, 15, 0.042)),
        "a new node filling slowly": beside(0.02, *arrivals(28, 60, 0.03)),
        "a node whose limits all fit": Story(
            [Actor(f"full#{n}", {"memory": steady(0.235)}, limit=0.245) for n in range(4)], 3 * HOUR
        ),
    }
    for seconds in (60, 180, 600):
        stories[f"a warm-up over {3 * seconds // 60} min"] = beside(0.5, new(warm_up(0.33, seconds)))
    for period in (120, 600, 1800):
        stories[f"a sawtooth of {period // 60} min"] = beside(0.6, Actor("heap", {"memory": teeth(0.12, period)}))
    for period in (1500, HOUR):  # image GC is due at 84% of the disk, and eviction at 85%
        pulled = teeth(0.045 / 0.85, period)
        story = stories[f"image GC every {period // 60} min"] = beside(
            0.5, disk=steady(0.6 / 0.85), images=lambda time, pulled=pulled: 0.2 / 0.85 + pulled(time)
        )
        story.images = (Image.named(("app:1",), 4 * 10**9), Image.named(("old-job:1",), 6 * 10**9))
    return stories
