"""Expected orders follow buildSignalToRankFunc and its comparisons in the kubelet's eviction/helpers.go."""

import msgspec
import pytest

from kube_headroom.assessment.outlook.victims import eviction_order
from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.sources.decode.pod import PodObject, to_pod
from kube_headroom.sources.decode.summary import Summary, to_stats
from kube_headroom.units.resources import GI
from support.captures import CAPTURES, series_of, varied
from support.command import command, words
from support.nodes import make_node

ROOT = {"capacityBytes": 100 * GI, "availableBytes": 9 * GI, "inodes": 10**6, "inodesFree": 10**5}
OTHER = ROOT | {"availableBytes": 50 * GI}
LAYOUTS = {"one": (ROOT, ROOT), "image disk": (OTHER, OTHER), "split": (OTHER, ROOT)}


def pod(name, *, layer=0, log=0, volume=0, files=0, processes=1, priority=0, request=0, listed=True, **metadata):
    container = {"name": "main", "resources": {"requests": {"ephemeral-storage": request}}}
    wire = {
        "metadata": {"name": name, "uid": name} | metadata,
        "spec": {"priority": priority, "containers": [container]},
    }
    figures = {
        "podRef": {"uid": name},
        "containers": [{"rootfs": {"usedBytes": layer}, "logs": {"usedBytes": log}}],
        "ephemeral-storage": {"usedBytes": layer + log + volume + 4096, "inodesUsed": files + 1},
        "process_stats": {"process_count": processes},
    }
    return to_pod(msgspec.convert(wire, PodObject)), figures if listed else None


def order(signal, *pods, layout="one"):
    images, containers = LAYOUTS[layout]
    node = {"fs": ROOT, "runtime": {"imageFs": images, "containerFs": containers}}
    stats = to_stats(msgspec.convert({"node": node, "pods": [each for _, each in pods if each]}, Summary))
    facts = NodeFacts(make_node(), {each.uid: each for each, _ in pods}, stats=stats)
    return [each.pod.name for each in eviction_order(facts, signal)]


@pytest.mark.parametrize(
    ("layout", "signal", "first"),
    [
        ("one", "nodefs.available", "mixed"),
        ("one", "imagefs.available", "mixed"),
        ("image disk", "nodefs.available", "logs"),
        ("image disk", "imagefs.available", "layer"),
        ("split", "nodefs.available", "mixed"),
        ("split", "imagefs.available", "a-name-settles-the-tie"),
    ],
)
def test_each_layout_counts_its_own_files(layout, signal, first):
    pods = pod("layer", layer=5 * GI), pod("logs", log=5 * GI), pod("mixed", layer=3 * GI, volume=3 * GI)
    assert order(signal, *pods, pod("a-name-settles-the-tie"), layout=layout)[0] == first


def test_for_disk_space_the_request_comes_before_priority():
    pods = pod("within", volume=5 * GI, request="6Gi"), pod("important", volume=GI, priority=9), pod("small", log=1)
    assert order("nodefs.available", *pods, pod("new", listed=False)) == ["new", "small", "important", "within"]


def test_for_inodes_a_request_in_bytes_comes_off_the_count():
    pods = pod("asks", files=9000, request="1Mi"), pod("few", files=10), pod("important", files=9999, priority=9)
    assert order("nodefs.inodesFree", *pods, pod("none")) == ["few", "asks", "important", "none"]


def test_for_process_ids_priority_comes_first():
    pods = (
        pod("forks", processes=900, priority=9),
        pod("new", listed=False, priority=9),
        pod("calm"),
        pod("busy", processes=5),
    )
    assert order("pid.available", *pods) == ["busy", "calm", "new", "forks"]


def test_from_files_a_pod_newer_than_the_summary_is_no_victim(tmp_path):
    def add_newcomer(pods):
        meta = {"name": "late", "uid": "late", "creationTimestamp": "2100-01-01T00:00:00Z"}
        pods["items"].append({"kind": "Pod", "metadata": meta, "spec": {"nodeName": "node1"}})

    assert series_of(varied(tmp_path, pods=add_newcomer)).labels("next_eviction_info", "pod") == {"far-over-request"}


def test_explain_gives_the_order_for_the_resource_that_is_short():
    text = words(command("explain", "worker-1", CAPTURES.parent / "cases/disk-order").stdout)
    assert "Goes first apps/log-writer" in text
    assert "1 apps/log-writer 0 20Gi" in text


@pytest.mark.parametrize(
    ("kind", "name", "labels", "workload"),
    [
        ("ReplicaSet", "cart-7d9c5", {"pod-template-hash": "7d9c5"}, "default/Deployment/cart"),
        ("ReplicaSet", "cart-eu", {}, "default/ReplicaSet/cart-eu"),
        ("Job", "backup-29512345", {}, "default/CronJob/backup"),
        ("Job", "backup-2", {}, "default/Job/backup-2"),
        ("StatefulSet", "db", {}, "default/StatefulSet/db"),
        ("Node", "node1", {}, "default/Pod/p"),
    ],
)
def test_a_workload_is_named_from_the_pods_own_metadata(kind, name, labels, workload):
    owners = [{"kind": "ConfigMap", "name": "other"}, {"kind": kind, "name": name, "controller": True}]
    assert str(pod("p", labels=labels, ownerReferences=owners)[0].workload) == workload
