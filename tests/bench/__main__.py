"""Runs the benchmarks that are named, or else all that need neither root nor a long preparation or wait."""

import asyncio
import sys

from bench import serving, struggling
from bench.commands import asking, commands
from bench.pages import pages
from bench.queries import day
from bench.rules import rules
from bench.warnings import warnings
from bench.workloads import workloads

USUAL = (
    *(serving.small, serving.medium, serving.large, serving.baseline, commands, asking, pages, rules),
    *(serving.scaling, serving.shapes, serving.everything),
    *struggling.ALL,
)
BY_NAME = {each.__name__: each for each in (*USUAL, warnings, workloads, day, serving.churn, serving.week, serving.lab)}

if unknown := set(sys.argv[1:]) - BY_NAME.keys():
    sys.exit(f"no benchmark {', '.join(sorted(unknown))}; there are: {', '.join(BY_NAME)}")
for benchmark in [BY_NAME[name] for name in sys.argv[1:]] or USUAL:
    print(f"{benchmark.__name__}: {benchmark.__doc__}", flush=True)
    asyncio.run(benchmark())
