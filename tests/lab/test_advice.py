"""Obeys the advice: runs the command that `explain` prints, unchanged, and repeats the load that made the node evict.

Each load runs while the node has the file /load/on, so that no test depends on how fast the machine is.
"""

import json
import re
import time

import pytest

from kube_headroom.assessment.workloads.need import RESTED_SECONDS
from kube_headroom.wording.remedies import fix_command
from lab.driver import eventually
from lab.exporter import serving
from lab.node import BUSYBOX, KUBELET_INTERVAL, MI, booted
from support.nodes import DEFAULT_HARD
from support.program import PROGRAM
from support.replicas import Replica, Replicas, growing

pytestmark = pytest.mark.long

SETTINGS = {
    "kubeReserved": {"memory": "700Mi"},  # the pods have about 970Mi, and run out long before the kernel does
    "evictionHard": DEFAULT_HARD | {"memory.available": "300Mi"},
    "evictionPressureTransitionPeriod": "1s",
}
PATIENCE = 900


def holding(mib):
    return f"dd if=/dev/zero bs={mib}M count=1 2>/dev/null | sleep 999999 &"


def under_load(step, times):
    """Does the step every few seconds, and leaves a mark when it has done them all."""
    steps = f"while [ $i -lt {times} ]; do if [ -e /load/on ]; then i=$((i+1)); {step} fi; sleep 3; done"
    return f"i=0; {steps}; touch /load/done; sleep 999999"


def container(name, request, script, *volumes):
    mounts = [{"name": each, "mountPath": f"/{each}"} for each in ("load", *volumes)]
    resources = {"requests": {"memory": f"{request}Mi"}}
    return BUSYBOX | {"name": name, "command": ["sh", "-c", script], "resources": resources, "volumeMounts": mounts}


def deployment(name, *containers, replicas=1, volumes=()):
    load = {"name": "load", "hostPath": {"path": "/load", "type": "DirectoryOrCreate"}}
    pod = {"containers": list(containers), "volumes": [load, *volumes], "terminationGracePeriodSeconds": 1}
    pod |= {"nodeSelector": {"kubernetes.io/hostname": "node5"}, "automountServiceAccountToken": False}
    template = {"metadata": {"labels": {"app": name, "of": "advice"}}, "spec": pod}
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


LEDGER = deployment("ledger", container("db", 64, f"{holding(100)} wait"))  # innocent, and above its request
CHECKOUT = deployment(
    "checkout",
    container("app", 80, f"{holding(60)} wait"),
    container("log-shipper", 32, f"{holding(25)} {under_load(holding(8), 100)}"),
    replicas=2,
)
WRITE_AND_READ = "dd if=/dev/zero of=/seg/$i bs=1M count=20 conv=fsync 2>/dev/null; cat /seg/$i /seg/$i >/dev/null;"
KAFKA = deployment(
    "kafka", container("broker", 64, under_load(WRITE_AND_READ, 55), "seg"), volumes=[{"name": "seg", "emptyDir": {}}]
)
IN_MEMORY = [{"name": "shm", "emptyDir": {"medium": "Memory"}}]
RENDER = deployment(
    "render",
    container(
        "app",
        128,
        f"{holding(40)} fallocate -l 80M /shm/kept; {under_load('fallocate -l 14M /shm/$i || i=999;', 100)}",
        "shm",
    ),
    volumes=IN_MEMORY,
)


class Night:
    def __init__(self, lab, node, exporter):
        self.lab, self.node, self.exporter = lab, node, exporter

    def start(self, workload):
        self.lab.apply(workload)
        self.rolled_out(workload["metadata"]["name"])

    def rolled_out(self, name):
        self.lab.kubectl("rollout", "status", f"deployment/{name}", f"--timeout={PATIENCE}s")

    def load(self, *, on):
        self.node.sh("mkdir -p /load; rm -f /load/*" + ("; touch /load/on" if on else ""))

    def load_is_done(self):
        return "done" in self.node.sh("ls /load")

    def pods(self, selector="of=advice"):
        return self.lab.get("pods", f"--selector={selector}")["items"]

    def evicted(self):
        return {pod["metadata"]["uid"] for pod in self.pods() if pod["status"].get("reason") == "Evicted"}

    def restarts(self, name):
        """Of each container of each running pod."""
        running = [pod for pod in self.pods(f"app={name}") if pod["status"]["phase"] == "Running"]
        return [{each["name"]: each["restartCount"] for each in pod["status"]["containerStatuses"]} for pod in running]

    def ask(self, *arguments):
        return self.lab.run(*PROGRAM, *arguments, f"--exporter=http://{self.exporter.address}", check=False).stdout

    def explain(self):
        return self.ask("explain", self.node.name)

    def commands(self):
        return set(re.findall(r"(?m)^ *(?:# if it is page cache: )?(kubectl (?:set|patch) .*)$", self.explain()))

    def until(self, condition):
        return eventually(lambda: time.sleep(3) or condition(), self.explain, PATIENCE)

    def obey(self, workload):
        """Lets the load make the node evict, and runs the command, which is the same before the kill and after it."""
        name = workload["metadata"]["name"]
        self.start(workload)
        time.sleep(RESTED_SECONDS + 3 * KUBELET_INTERVAL)
        self.load(on=True)
        (command,) = self.until(self.commands)
        print(self.explain())
        self.until(self.evicted)
        self.load(on=False)
        self.until(lambda: "was evicted" in self.explain())
        print(self.explain())
        assert self.commands() == {command}
        self.lab.run("sh", "-c", command)
        self.rolled_out(name)
        self.rolled_out("ledger")
        self.until(lambda: not any(map(_is_ending, self.pods())))
        return command

    def repeat(self, name, until):
        """The node evicts nothing under the same load, and without it the workload runs."""
        evicted = self.evicted()
        self.load(on=True)
        self.until(lambda: until() or self.evicted() - evicted)
        self.load(on=False)
        self.until(lambda: all(_is_ready(pod) for pod in self.pods() if pod["status"]["phase"] == "Running"))
        time.sleep(10)  # one more round of the kubelet, which may have yet to report a last kill
        self.rolled_out(name)
        restarts = self.restarts(name)
        time.sleep(30)
        assert self.restarts(name) == restarts
        assert self.evicted() <= evicted


def _is_ready(pod):
    return all(each["ready"] for each in pod["status"]["containerStatuses"])


def _is_ending(pod):
    return "deletionTimestamp" in pod["metadata"] and pod["status"]["phase"] == "Running"


@pytest.fixture(scope="session")
def image_archive():
    """In place of the one that every lab test gets, since the exporter runs outside the node here."""


@pytest.fixture(scope="module")
def small_node(lab):
    with booted(lab, 5, 2, 2048, SETTINGS) as node:
        yield node


@pytest.fixture
def night(lab, small_node, tmp_path):
    with serving(lab, tmp_path / "serve.log", KUBELET_INTERVAL, "--no-tuned") as exporter:
        night = Night(lab, small_node, exporter)
        night.start(LEDGER)
        yield night
        night.load(on=False)
        lab.kubectl("delete", "deployments", "ledger", "checkout", "kafka", "render", "--ignore-not-found")
        lab.kubectl("delete", "pods", "--selector=of=advice")
        lab.kubectl("delete", "events", "--all")


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet", "CronJob"])
@pytest.mark.parametrize(
    "traits", [{}, {"sidecar": True}, {"volume": growing(80, 150), "rss": 40}], ids=["container", "sidecar", "volume"]
)
def test_the_api_server_takes_the_command_for_each_kind_of_owner_and_nothing_else_changes(lab, kind, traits):
    owner = deployment("shop", container("other", 10, "true"), volumes=IN_MEMORY) | {"kind": kind}
    pod = owner["spec"]["template"]["spec"]
    main = container("main", 64, "true") | ({"restartPolicy": "Always"} if "sidecar" in traits else {})
    pod.setdefault("initContainers" if "sidecar" in traits else "containers", []).append(main)
    pod["nodeSelector"] = {"no": "node"}
    if kind == "DaemonSet":
        del owner["spec"]["replicas"]
    elif kind == "CronJob":
        job = {"spec": {"template": {"spec": pod | {"restartPolicy": "Never"}}}}
        owner |= {"apiVersion": "batch/v1", "spec": {"schedule": "@yearly", "jobTemplate": job}}

    def template():
        spec = lab.get(kind, "shop")["spec"]
        return (spec["jobTemplate"]["spec"] if kind == "CronJob" else spec)["template"]["spec"]

    fix = Replicas(Replica("one", owner=(kind, "shop"), **{"rss": growing(200, 150)} | traits)).fix()
    lab.apply(owner)
    try:
        expected, size = template(), f"{fix.size // MI}Mi"
        if "volume" in traits:
            expected["volumes"][-1]["emptyDir"]["sizeLimit"] = size
        else:
            expected["initContainers" if traits else "containers"][-1]["resources"]["limits"] = {"memory": size}
        lab.run("sh", "-c", fix_command(fix))
        assert template() == expected
    finally:
        lab.kubectl("delete", kind, "shop")


def test_a_sidecar_that_leaks_in_two_replicas_is_limited_and_alone_restarted(night):
    assert "deployment/checkout -n default -c log-shipper --limits=" in night.obey(CHECKOUT)
    night.repeat("checkout", until=lambda: all(each["log-shipper"] for each in night.restarts("checkout")))
    assert [each["app"] for each in night.restarts("checkout")] == [0, 0]


def test_page_cache_is_limited_and_nothing_is_killed(night):
    assert "deployment/kafka -n default -c broker --limits=" in night.obey(KAFKA)
    night.repeat("kafka", until=night.load_is_done)
    assert night.restarts("kafka") == [{"broker": 0}]


def test_a_volume_in_memory_gets_a_size_limit_above_what_it_holds_when_well(night):
    assert "sizeLimit" in night.obey(RENDER)
    night.repeat("render", until=night.load_is_done)
    assert night.restarts("render") == [{"app": 0}]
    (pod,) = (each["metadata"]["uid"] for each in night.pods("app=render") if each["status"]["phase"] == "Running")
    kept = f"/var/lib/kubelet/pods/{pod}/volumes/kubernetes.io~empty-dir/shm/kept"
    assert int(night.node.sh(f"stat -c %s {kept}")) == 80 * 2**20


def test_for_a_leak_outside_pods_no_pod_is_blamed(night):
    def memory():
        (node,) = json.loads(night.ask("check", "--output=json"))["nodes"]
        causes = [node["outlook"].get("memory", {}).get("cause"), *(each["cause"] for each in node["incidents"])]
        assert "ledger" not in json.dumps([causes, [each["fix"] for each in node["findings"]]])
        return node

    group = "/sys/fs/cgroup/system.slice/backup-agent.service"
    leak = f"echo $$ >{group}/cgroup.procs; {under_load(holding(20), 78)}"
    night.node.sh(f"mkdir -p {group}; setsid sh -c '{leak}' >/dev/null 2>&1 </dev/null & true")
    try:
        night.load(on=True)
        night.until(lambda: memory() and night.evicted())
        night.load(on=False)
        night.until(lambda: memory()["incidents"])
        print(text := night.explain())
        assert "systemd-cgtop" in text
        assert not night.commands()
    finally:
        night.node.sh(f"echo 1 >{group}/cgroup.kill")
