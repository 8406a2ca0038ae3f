"""A progress bar on standard error, shown only on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from kube_headroom.sources.progress import Progress, no_progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return

    from rich import progress

    from kube_headroom.cli.terminal import make_console

    columns = ("Reading {task.description}", progress.BarColumn(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=make_console(sys.stderr), transient=True, redirect_stdout=False) as bar:
        tasks: dict[str, progress.TaskID] = {}

        def show(what: str, done: int, total: int | None) -> None:
            if what not in tasks:
                tasks[what] = bar.add_task(what, total=None)
            bar.update(tasks[what], completed=done, total=total, visible=done != total)

        yield show
