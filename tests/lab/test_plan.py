"""`plan` foretells what a real kubelet does once it is restarted with the same settings."""

import json
import sys
import time
from pathlib import Path

import pytest

from kube_headroom.units.resources import amount
from lab import image
from lab.driver import eventually
from lab.node import BUSYBOX, MI
from support.program import PROGRAM

pytestmark = pytest.mark.lab

PODS_SIGNAL = "allocatableMemory.available"
CRITICAL = "system-node-critical"
PRIORITIES = {"plan-low": -10, "plan-high": 1000}


def pod(name, priority=None, memory=0, **container):
    container = BUSYBOX | {"name": "main", "resources": {"requests": {"memory": memory}}} | container
    spec = {"containers": [container], "nodeName": "node1", "priorityClassName": priority}
    spec |= {"terminationGracePeriodSeconds": 1, "automountServiceAccountToken": False}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"for": "plan"}}, "spec": spec}


class FixPreview:
    def __init__(self, lab, node, folder):
        self.lab, self.node, self.file = lab, node, folder / "proposed.json"
        self.original = node.settings

    def start(self, *pods):
        for each in pods:
            self.lab.apply(each)
            time.sleep(1)  # creation times are in whole seconds, and decide the order
        self.lab.kubectl("wait", "pods", "--selector=for=plan", "--for=condition=Ready", "--timeout=5m")

    def plan(self, settings):
        """The exit code and the pool. An emulated kubelet can be too slow for one read."""

        def attempt():
            arguments = ("plan", self.file, "--selector=kubernetes.io/hostname=node1", "--output=json")
            done = self.lab.run(*PROGRAM, *arguments, check=False)
            (pool,) = json.loads(done.stdout)["pools"]
            return not pool["nodes"][0]["unknown"] and (done.returncode, pool["nodes"][0] | {"totals": pool["totals"]})

        self.file.write_text(json.dumps(settings))
        return eventually(attempt)

    def settings(self, more_reserved=0, cpu=None, **thresholds):
        """From those that the node had at first, so that no test depends on another."""
        reserved, hard = self.original["kubeReserved"], self.original["evictionHard"]
        memory = f"{amount('memory', reserved['memory']) // MI + more_reserved}Mi"
        return {
            "kubeReserved": {"cpu": cpu or reserved["cpu"], "memory": memory},
            "evictionHard": hard | {f"{name}.available": value for name, value in thresholds.items()},
        }

    def restart(self, settings, **options):
        """Returns once the new kubelet answers."""
        before = self._started()
        self.node.restart_kubelet(**settings, **options)
        eventually(lambda: self._started() not in (before, None))

    def allocatable(self):
        said = self.node.status()["allocatable"]
        return {name: amount(name, said[name]) for name in ("cpu", "memory", "ephemeral-storage", "pods")}

    def until_allocatable_is(self, expected):
        eventually(lambda: self.allocatable() == expected, lambda: f"{self.allocatable()} is not {expected}")

    def ended(self):
        """The reason for each of this test's pods."""
        pods = self.lab.get("pods", "--selector=for=plan")["items"]
        return {each["metadata"]["name"]: each["status"]["reason"] for each in pods if "reason" in each["status"]}

    def has_disk_pressure(self):
        return any(
            each["type"] == "DiskPressure" and each["status"] == "True" for each in self.node.status()["conditions"]
        )

    def _started(self):
        containers = self.node.summary()["node"].get("systemContainers", ())
        return next((each.get("startTime") for each in containers if each["name"] == "kubelet"), None)


@pytest.fixture(scope="module")
def trial(lab, node, tmp_path_factory):
    """Five pods that leave 100Mi of allocatable unrequested."""
    trial = FixPreview(lab, node, tmp_path_factory.mktemp("plan"))
    allocatable = trial.allocatable()
    for name, value in PRIORITIES.items():
        lab.kubectl("create", "priorityclass", name, f"--value={value}")
    try:
        requested = trial.plan(trial.settings())[1]["totals"]["memory"]["requests"]
        # Disk pressure deletes every image that is not in use, and this node can pull none.
        idle = [str(Path(sys.executable).resolve()), "-c", "import signal; signal.pause()"]
        trial.start(
            pod("oldest", memory=allocatable["memory"] - requested - 410 * MI),
            pod("hog", "plan-low", command=["sh", "-c", "fallocate -l 300M /filler; sleep 999999"]),
            pod("small", memory="60Mi"),
            pod("important", "plan-high", "150Mi"),
            pod("critical", CRITICAL, "100Mi", image=f"{image.NAME}:{image.TAG}", command=idle),
        )
        yield trial
    finally:
        trial.restart(trial.settings())
        trial.until_allocatable_is(allocatable)
        eventually(lambda: not trial.has_disk_pressure())
        lab.kubectl("delete", "pods", "--selector=for=plan", "--timeout=5m")
        node.sh("ctr -n k8s.io images import /images/busybox.tar")
        lab.kubectl("delete", "priorityclass", *PRIORITIES)


def test_a_harmless_change_gives_the_foretold_figures_and_ends_nothing(trial):
    def headroom(figures):
        return figures["headroom"][PODS_SIGNAL]["hard"]

    def pods_may_use():
        """By the kubelet's own summary and settings. Unlike the headroom, it does not move with use."""
        check = ("check", "--selector=kubernetes.io/hostname=node1", "--output=json", "--exporter=off")
        eviction = json.loads(trial.lab.run(*PROGRAM, *check, check=False).stdout)["nodes"][0]["eviction"]
        signal = eviction and eviction["source"] == "kubelet" and eviction["signals"].get(PODS_SIGNAL)
        return signal and signal["capacity"] - signal["threshold"]["hard"]

    settings, ended = trial.settings(50, cpu="300m", memory="16%", nodefs="12%"), trial.ended()
    code, planned = trial.plan(settings)
    assert (code, planned["costs"]) == (0, [])
    foretold = eventually(pods_may_use) + headroom(planned["after"]) - headroom(planned["before"])

    trial.restart(settings)

    trial.until_allocatable_is(planned["after"]["allocatable"])
    eventually(lambda: pods_may_use() == pytest.approx(foretold, abs=8192), lambda: f"{pods_may_use()}, {foretold}")
    assert trial.ended() == ended


def test_a_larger_reserve_ends_the_foretold_pods(trial):
    # 110Mi are left after the oldest pod. `important` does not fit beside `small`, and `critical` makes itself room.
    settings = trial.settings(300)
    code, planned = trial.plan(settings)
    (cost,) = (each for each in planned["costs"] if each["kind"] == "not_admitted")
    assert (code, cost["pods"]) == (1, ["default/important", "default/small"])
    assert "important (OutOfmemory) and default/small (Preempting)" in cost["message"]
    foretold = trial.ended() | {"important": "OutOfmemory", "small": "Preempting"}

    trial.restart(settings, allocatable_memory=planned["after"]["allocatable"]["memory"])

    eventually(lambda: trial.ended() == foretold, trial.ended)


def test_a_disk_threshold_that_is_met_at_once_evicts_the_foretold_pod(node, trial):
    def free_once_measured():
        summary, (blocks, size) = node.summary(), map(int, node.sh("stat -f -c '%a %S' /").split())
        used = {
            each["podRef"]["name"]: each.get("ephemeral-storage", {}).get("usedBytes", 0) for each in summary["pods"]
        }
        free = summary["node"]["fs"]["availableBytes"]
        return used.get("hog", 0) >= 300 * MI and abs(free - blocks * size) < 20 * MI and free

    threshold = eventually(free_once_measured) + 200 * MI
    settings = trial.settings(nodefs=str(threshold))
    code, planned = trial.plan(settings)
    (cost,) = (each for each in planned["costs"] if each["kind"] == "threshold_met")
    assert (code, cost["signal"], cost["pods"]) == (1, "nodefs.available", ["default/hog"])

    trial.restart(settings)

    eventually(lambda: trial.ended().get("hog") == "Evicted", node.log)
    message = trial.lab.get("pod", "hog")["status"]["message"]
    assert "ephemeral-storage" in message or "DiskPressure" in message  # if the kubelet saw it before it admitted pods
