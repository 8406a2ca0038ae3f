import os
from contextlib import AsyncExitStack

import pytest
from hypothesis import settings

from support.cluster import Site
from support.program import RunningExporter

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# No test may find a real cluster.
os.environ["KUBECONFIG"] = os.devnull + "/kubeconfig"
os.environ.pop("KUBERNETES_SERVICE_HOST", None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A skipped test would hide a missing program."""
    report = yield
    if report.skipped:
        report.outcome = "failed"
    return report


def pytest_collection_modifyitems(items):
    """Tests that wait on a simulated cluster go first, so that the run does not end with one worker still waiting."""
    items.sort(key=lambda item: "site" not in item.fixturenames)


@pytest.fixture
async def site(tmp_path):
    """An empty simulated cluster on loopback, behind TLS."""
    async with Site(tmp_path) as started:
        yield started


@pytest.fixture
async def serve(site):
    """Starts `serve` against `site`, polling each second. Kubelets are read directly unless the flags say otherwise."""
    async with AsyncExitStack() as stack:

        async def start(*flags, kubeconfig=None, **options):
            defaults = ("--kubeconfig", kubeconfig or site.kubeconfig(), "--interval", 1, "--kubelet-access", "direct")
            exporter = RunningExporter("serve", *defaults, *flags, program=None, **options)
            return await stack.enter_async_context(exporter)

        yield start
