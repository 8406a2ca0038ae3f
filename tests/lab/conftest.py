"""One lab for the whole run. A test removes the objects that it makes, and ignores nodes that are not its own."""

from contextlib import ExitStack
from itertools import count

import pytest

from lab.driver import Lab, script
from lab.exporter import serving


@pytest.fixture(scope="session")
def lab():
    """The control plane, with the real controllers and garbage collector."""
    started = script("up", check=False)
    assert "already up" not in started.stderr, started.stderr  # someone else's, so not ours to take down
    try:
        assert started.returncode == 0, started.stderr
        yield Lab()
    finally:
        script("down")


@pytest.fixture
def serve(lab, tmp_path):
    """Starts `serve` in the lab, as the administrator unless the flags name a kubeconfig, until the test ends."""
    logs = (tmp_path / f"serve-{number}.log" for number in count())
    with ExitStack() as stack:
        yield lambda *flags: stack.enter_context(serving(lab, next(logs), *flags))
