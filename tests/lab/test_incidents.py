"""Real evictions, kills, refusals and image GC, against what the exporter and `explain` tell of them.

A kubelet's first working image GC comes five minutes after its start. So two nodes start together, one for each
outcome, and the tests of evictions and kills run on them meanwhile. The tests of this file rely on their order.
"""

import html
import json
import operator
import os
import re
from datetime import datetime

import pytest

from kube_headroom.observation.incidents.recorder import REPLAY_SECONDS
from lab.driver import SCRIPT, eventually, rule
from lab.exporter import serving
from lab.node import BUSYBOX, KUBELET_INTERVAL, MI, booted
from support.command import words
from support.program import PROGRAM

pytestmark = pytest.mark.lab

UNUSED = "lab.invalid/unused:1"
TAKE = "exec dd if=/dev/zero of=/dev/null count=1"
QUICK = {"evictionPressureTransitionPeriod": "1s", "volumeStatsAggPeriod": "5s"}
FREE_BYTES, FREE_INODES, FREE_PIDS = 600 * MI, 192_500, 1000
# With no memory threshold, only the kernel kills.
KILLING = QUICK | {"kubeReserved": {"memory": "500Mi"}, "evictionHard": {"nodefs.available": "5%"}}
EVICTING = QUICK | {
    "imageGCHighThresholdPercent": 5,  # always due
    "imageGCLowThresholdPercent": 2,
    "evictionHard": {
        "nodefs.available": str(FREE_BYTES),
        "nodefs.inodesFree": str(FREE_INODES),
        "pid.available": str(FREE_PIDS),
    },
}


def pod(node, name, command="true", *, resources=None, **spec):
    container = BUSYBOX | {
        "name": "main",
        "command": ["sh", "-c", f"cd /scratch; {command}; exec sleep 999999"],
        "resources": resources or {},
        "volumeMounts": [{"name": "scratch", "mountPath": "/scratch"}],
    }
    spec |= {"containers": [container], "volumes": [{"name": "scratch", "emptyDir": {}}], "nodeName": node.name}
    spec |= {"terminationGracePeriodSeconds": 1, "automountServiceAccountToken": False, "restartPolicy": "Never"}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"of": "incidents"}}, "spec": spec}


def holding(*, mib, files, processes):
    sleepers = f"for n in $(seq {processes}); do sleep 999999 & done"
    return f"fallocate -l {mib}M data; seq {files} | xargs touch; {sleepers}"


@pytest.fixture(scope="module")
def exporter(lab, tmp_path_factory):
    rights = (rule("nodes pods"), rule("nodes/proxy", "get"), rule("events"))
    flags = ("--kubeconfig", lab.account("incidents", *rights), "--no-tuned")
    lab.kubectl("create", "priorityclass", "high", "--value=1000")
    with serving(lab, tmp_path_factory.mktemp("incidents") / "serve.log", KUBELET_INTERVAL, *flags) as started:
        yield started
    lab.kubectl("delete", "pods", "--selector=of=incidents", "--force")
    lab.kubectl("delete", "priorityclass", "high")
    lab.kubectl("delete", "--raw", "/api/v1/namespaces/default/events")


@pytest.fixture(scope="module")
def killing(lab, exporter, tmp_path_factory):
    """Its disk is past the level at which GC starts, and an unused image is enough to bring it down."""
    folder = tmp_path_factory.mktemp("unused")
    (folder / "root").mkdir()
    (folder / "root/data").write_bytes(os.urandom(240 * MI))
    archive = folder / "unused.tar"
    lab.run("sh", "-c", '"$0" image "$1" "$2" {} >"$3"', SCRIPT, UNUSED, folder / "root", archive)
    with booted(lab, 3, 1, 1024, KILLING, LAB_IMAGES=str(archive)) as node:
        lab.apply(pod(node, "resident", resources={"requests": {"memory": "300Mi"}}))
        lab.kubectl("wait", "pod/resident", "--for=condition=Ready", "--timeout=5m")
        capacity, available = disk_of(node)
        node.sh(f"fallocate -l {available - capacity * 145 // 1000} /filler")
        yield node


@pytest.fixture(scope="module")
def evicting(lab, exporter, killing):
    """Each resource has another order, and `hog`, which will fill the disk, comes last in all."""
    with booted(lab, 4, 1, 1024, EVICTING) as node:
        storage = {"requests": {"ephemeral-storage": "1Gi"}}
        lab.apply(
            pod(node, "forker", holding(mib=1, files=10, processes=80)),
            pod(node, "filer", holding(mib=5, files=600, processes=5)),
            pod(node, "writer", holding(mib=150, files=100, processes=10)),
            pod(node, "modest", holding(mib=200, files=200, processes=1), resources=storage),
            pod(node, "bystander", holding(mib=20, files=40, processes=15)),
            pod(node, "hog", holding(mib=1, files=1, processes=20), priorityClassName="high"),
        )
        yield node


def disk_of(node):
    size, blocks, available = map(int, node.sh("stat -f -c '%S %b %a' /").split())
    return size * blocks, size * available


def checked(lab, node):
    """One pass."""
    done = lab.run(*PROGRAM, "check", "-o", "json", "-l", f"kubernetes.io/hostname={node.name}", check=False)
    return json.loads(done.stdout)["nodes"][0]


def explained(lab, node):
    return words(lab.run(*PROGRAM, "explain", node.name, "--pods", "0").stdout)


def page_says(lab, exporter, node, *sentences):
    def page():
        text = lab.fetch(f"http://{exporter.address}/node?name={node.name}")[1]
        return words(html.unescape(re.sub(r"<[^>]*>", " ", text)))

    return eventually(lambda: (text := page()) and all(each in text for each in sentences) and text, page)


def counters(series, node, metric, label):
    return {each.labels[label]: each.value for each in series.select(metric, node=node.name) if each.value}


def status_of(lab, name):
    return lab.get("pod", name)["status"]


@pytest.fixture(scope="module")
def foretold(lab, killing):
    """The verdict, taken as early as it can be had, since GC does not wait."""

    def measured():
        found = checked(lab, killing)["garbageCollection"]
        return (
            found
            if found and found["verdict"] != "not_needed" and found["disk"].get("unused images", 0) > 200 * MI
            else None
        )

    return eventually(measured, lambda: str(checked(lab, killing)))


def test_gc_is_foretold_to_save_the_disk(foretold, evicting):
    assert foretold["verdict"] == "will_do"
    assert list(foretold["largestUnused"]) == [UNUSED]


def evict(lab, node, words_for, push):
    """Holds the order that `explain` gives against the one that the kubelet logs after `push`. Gives the victim."""

    def rankings():
        return [re.findall(r"default/(\w+)", each) for each in re.findall(r"pods ranked for eviction.*", node.log())]

    def order():
        section = explained(lab, node).partition(f"evicted next for {words_for}")[2].partition("evicted next for")[0]
        return list(dict.fromkeys(re.findall(r"default/([a-z]+) ", section)))

    told, before = eventually(order, lambda: explained(lab, node)), len(rankings())
    push()
    logged = eventually(lambda: rankings()[before:], node.log)[0]
    assert told[: len(logged)] == logged
    eventually(lambda: status_of(lab, logged[0]).get("reason") == "Evicted")
    return logged[0]


def pod_figures(node):
    return {each["podRef"]["name"]: each for each in node.summary()["pods"]}


def evicted_for(lab, *resources):
    messages = [each["status"].get("message", "") for each in lab.get("pods", "--selector=of=incidents")["items"]]
    return sum(f"low on resource: {resource}" in message for message in messages for resource in resources)


def test_an_eviction_for_process_ids(lab, exporter, evicting):
    def processes():
        return sorted(each.get("process_stats", {}).get("process_count", 0) for each in pod_figures(evicting).values())

    def leave(free):
        running = int(evicting.sh("cat /proc/loadavg").split()[3].partition("/")[2])
        evicting.sh(f"echo {running + FREE_PIDS + free} >/proc/sys/kernel/threads-max")

    def push():
        before = evicting.log().count("pods ranked for eviction")
        leave(-40)
        eventually(lambda: evicting.log().count("pods ranked for eviction") > before, evicting.log)
        leave(10_000)

    def all_started():
        return len(found := processes()) == 6 and all(map(operator.gt, found, (1, 5, 10, 15, 20, 80)))

    eventually(all_started, lambda: str(processes()))
    leave(90)
    assert evict(lab, evicting, "process IDs", push) == "forker"
    page_says(lab, exporter, evicting, "Pod default/forker was evicted for process IDs.")
    assert counters(exporter.scrape(), evicting, "evicted_pods_total", "cause") == {"pids": 1}


def test_an_eviction_for_inodes(lab, exporter, evicting):
    def leave(free):
        surplus = int(evicting.sh("stat -f -c %d /")) - FREE_INODES - free
        evicting.sh(f"mkdir -p /many/{free}; cd /many/{free}; seq {surplus} | xargs touch")

    eventually(lambda: pod_figures(evicting)["filer"].get("ephemeral-storage", {}).get("inodesUsed", 0) > 600)
    leave(150)
    assert evict(lab, evicting, "inodes", lambda: leave(-100)) == "filer"
    evicting.sh("rm -r /many")
    page_says(lab, exporter, evicting, "Pod default/filer was evicted for inodes.")


def run_out(lab, node, name, mib, **traits):
    """Tries again, because containerd can see the exit before the kill, and then reports a plain error."""

    def ending():
        return status_of(lab, name).get("containerStatuses", [{}])[0].get("state", {}).get("terminated")

    def killed():
        lab.kubectl("delete", "pod", name, "--ignore-not-found")
        lab.apply(pod(node, name, f"sleep 2; {TAKE} bs={mib}M", **traits))
        return eventually(ending)["reason"] == "OOMKilled"

    eventually(killed, lambda: str(ending()))


def test_a_kill_at_a_containers_own_limit_and_a_refused_pod(lab, exporter, killing):
    run_out(lab, killing, "limited", 100, resources={"limits": {"memory": "40Mi"}})
    page_says(lab, exporter, killing, "of pod default/limited at its own memory limit of 40Mi.")
    series = exporter.until(lambda series: series.select("finding", check="own_limit_kill", severity="info"))
    assert counters(series, killing, "oom_kills_total", "scope") == {"container": 1}
    assert not series.select("finding", node=killing.name, check="recent_incident")

    lab.apply(pod(killing, "huge", resources={"requests": {"memory": "8Gi"}}))
    page_says(lab, exporter, killing, "The kubelet refused pod default/huge: it requests 8Gi of memory")
    series = exporter.until(lambda series: series.value("refused_pods_total", node=killing.name) == 1)
    assert counters(series, killing, "evicted_pods_total", "cause") == {}
    assert status_of(lab, "huge")["reason"] == "OutOfmemory"


def test_the_kernel_kills_when_the_pods_cgroup_runs_out(lab, exporter, killing):
    run_out(lab, killing, "unbound", 600)
    page_says(lab, exporter, killing, "ran out of memory, and the kernel killed container main of pod default/unbound.")
    series = exporter.until(lambda series: series.select("recent_incidents", kind="node_oom"))
    assert counters(series, killing, "oom_kills_total", "scope") == {"container": 1, "node": 1}
    assert "The node ran out of memory" in explained(lab, killing)


def test_a_disk_eviction_is_laid_at_the_door_of_the_pod_that_survives_it(lab, exporter, evicting):
    def leave(free):
        surplus = disk_of(evicting)[1] - FREE_BYTES - free
        lab.kubectl("exec", "hog", "--", "fallocate", "-l", surplus, f"/scratch/more{free}")

    leave(80 * MI)
    exporter.until(lambda series: series.select("outlook_info", resource="disk", cause="default/Pod/hog"))
    assert evict(lab, evicting, "disk space", lambda: leave(-20 * MI)) == "writer"

    told = ("Pod default/writer was evicted for disk space.", "The cause is default/Pod/hog", "was a bystander.")
    page_says(lab, exporter, evicting, *told, "Have default/Pod/hog write less")
    assert status_of(lab, "hog")["phase"] == "Running"
    series = exporter.until(lambda series: series.select("incident_timestamp_seconds", victim="default/writer"))
    assert series.labels("incident_timestamp_seconds", "cause", victim="default/writer") == {"default/Pod/hog"}
    expected = {"pids": evicted_for(lab, "pids"), "disk": evicted_for(lab, "inodes", "ephemeral-storage")}
    assert counters(series, evicting, "evicted_pods_total", "cause") == expected == {"pids": 1, "disk": 2}
    assert exporter.read_log().count(f"eviction on {evicting.name}: ") == 3
    listed = words(lab.run(*PROGRAM, "incidents", "--exporter", f"http://{exporter.address}").stdout)
    assert re.search(r"cause default/Pod/hog .* default/writer eviction for disk space bystander", listed)
    assert re.search(r"(A suspect|The cause) is default/Pod/hog", explained(lab, evicting))


def test_image_gc_frees_what_was_estimated(lab, exporter, killing, foretold):
    eventually(lambda: UNUSED not in str(killing.status()["images"]), killing.log)
    freed = disk_of(killing)[1] - disk_of(killing)[0] * 145 // 1000
    assert foretold["canFree"]["likely"] <= freed <= foretold["canFree"]["atMost"] * 1.02

    def came_back():
        text = page_says(lab, exporter, killing, "Image GC is not needed yet", "1 image went", "came back")
        return abs(float(re.search(r"about ([\d.]+)Mi came back", text)[1]) * MI - freed) < 20 * MI

    eventually(came_back, lambda: page_says(lab, exporter, killing))
    assert not exporter.scrape().select("gc_failures_total", node=killing.name)


def test_image_gc_that_frees_nothing_is_counted_once_a_pass(lab, exporter, evicting):
    def passes():
        events = lab.get("events", f"--field-selector=involvedObject.name={evicting.name},reason=FreeDiskSpaceFailed")
        return sum(each["count"] for each in events["items"])

    page_says(lab, exporter, evicting, "Image GC will not save this disk", "Image GC fell short: it freed nothing")
    exporter.until(lambda series: series.value("gc_failures_total", node=evicting.name) == passes())
    found = checked(lab, evicting)["garbageCollection"]
    assert (found["verdict"], found["canFree"]) == ("falls_short", {"likely": 0, "atMost": 0})
    evicting.power_off()


def test_a_larger_reserve_ends_a_running_pod(lab, exporter, killing):
    before = int(killing.status()["allocatable"]["memory"].removesuffix("Ki")) * 1024
    killing.restart_kubelet(kubeReserved={"memory": "750Mi"}, allocatable_memory=before - 250 * MI)
    eventually(lambda: status_of(lab, "resident").get("reason") == "OutOfmemory", killing.log)
    page_says(lab, exporter, killing, "The kubelet restarted, and ended the running pod default/resident")
    assert exporter.scrape().value("refused_pods_total", node=killing.name) == 2


def test_a_kill_outside_pods_is_known_by_the_nodes_event(lab, exporter, killing):
    def kubelets_age():
        node = killing.summary()["node"]
        started = next(each["startTime"] for each in node["systemContainers"] if each["name"] == "kubelet")
        return (datetime.fromisoformat(node["rlimit"]["time"]) - datetime.fromisoformat(started)).total_seconds()

    eventually(lambda: kubelets_age() > REPLAY_SECONDS + 1)  # until then it would pass for an old kill, sent again
    nearly_all = int(killing.status()["capacity"]["memory"].removesuffix("Ki")) // 1024 - 10
    killing.sh(f"sh -c 'echo 1000 >/proc/self/oom_score_adj; {TAKE} bs={nearly_all}M'")
    page_says(lab, exporter, killing, "The node ran out of memory, and the kernel killed the process dd.")
    series = exporter.until(lambda series: series.value("oom_kills_total", node=killing.name, scope="node") == 2)
    assert series.value("oom_kills_total", node=killing.name, scope="container") == 1
