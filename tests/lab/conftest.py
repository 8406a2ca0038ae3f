"""One lab for the whole run. A test removes the objects that it makes, and ignores nodes that are not its own."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count

import pytest

from lab import image
from lab.driver import Lab, rule, script
from lab.exporter import serving
from lab.monitoring import scraping
from lab.node import KUBELET_INTERVAL, booted
from lab.release import Release, restricted_namespace

SETTINGS = {
    # Large enough that the pods' own limit binds first, far from the kernel's OOM killer.
    "kubeReserved": {"cpu": "100m", "memory": "600Mi"},
    "systemReserved": {"memory": "100Mi"},
    "evictionHard": {
        "memory.available": "300Mi",
        "nodefs.available": "10%",
        "nodefs.inodesFree": "5%",
        "imagefs.available": "15%",
        "imagefs.inodesFree": "5%",
    },
    "evictionPressureTransitionPeriod": "1s",
    "syncFrequency": "10s",  # how soon a changed ConfigMap reaches a pod
}


def pytest_collection_modifyitems(items):
    """An idle node takes half a core, so the tests that need one come last.

    Those of `plan` end them, since the events of their evictions would show in other tests' findings.
    """

    def needs(item, fixture):
        return bool(item.get_closest_marker("lab")) and fixture in item.fixturenames

    items.sort(key=lambda item: (needs(item, "node"), needs(item, "trial")))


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


@pytest.fixture(scope="session", autouse=True)
def image_archive(tmp_path_factory):
    """A future, so that the image is built while the tests that need no node run."""
    with ThreadPoolExecutor() as pool:
        yield pool.submit(image.build, tmp_path_factory.mktemp("image"))


@pytest.fixture(scope="session")
def history(lab, tmp_path_factory):
    """A Prometheus that records the shared node from its boot, so that `advise` need not wait for history."""
    folder = tmp_path_factory.mktemp("history")
    with (
        serving(lab, folder / "serve.log", KUBELET_INTERVAL) as exporter,
        scraping(lab, folder, exporter) as prometheus,
    ):
        yield prometheus


@pytest.fixture(scope="session")
def node(lab, image_archive, history):
    """The shared node, with a certificate from the cluster's CA and the exporter's image."""
    with booted(lab, 1, 2, 2048, SETTINGS, LAB_IMAGES=str(image_archive.result())) as started:
        yield started


@pytest.fixture(scope="session")
def release(lab, node):
    with restricted_namespace(lab):
        yield Release(lab)


@pytest.fixture(scope="session")
def directly(lab):
    """Flags that read kubelets directly, as a ServiceAccount with the least rights that allow it."""
    lab.account("headroom-kubelet", rule("nodes/stats nodes/configz", "get"))
    token_request = rule("serviceaccounts/token", "create", resourceNames=["headroom-kubelet"])
    return "--kubeconfig", lab.account("headroom", rule("nodes pods"), token_request), "--kubelet-access", "direct"


@pytest.fixture
def serve(lab, tmp_path, request):
    """Starts `serve` in the lab, as the administrator unless the flags name a kubeconfig, until the test ends."""
    logs = (tmp_path / f"serve-{number}.log" for number in count())
    interval = KUBELET_INTERVAL if "node" in request.fixturenames else 2
    with ExitStack() as stack:
        yield lambda *flags: stack.enter_context(serving(lab, next(logs), interval, *flags))
