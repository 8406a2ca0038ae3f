"""Replays two hours of stock clusters through all rules, with series that the exporter renders from saved files."""

import json
import random
import time
from collections import defaultdict
from dataclasses import replace

import pytest
from msgspec import structs

from kube_headroom.audit import Audit
from kube_headroom.demo.cluster import SimulatedCluster
from kube_headroom.demo.machines import EKS, EKS_DRIFTED, OPENSHIFT, Machine
from kube_headroom.demo.objects import pod_object
from kube_headroom.history.history import History
from kube_headroom.metrics.exposition import render_audit
from kube_headroom.metrics.totals import Totals
from kube_headroom.policy.policy import load_policy
from support.captures import CAPTURES, series_of
from support.rule_files import GROUPS, RULE_FILES, RULES, promtool_test, with_labels
from support.saved_objects import read_paths
from support.series import Series

pytestmark = pytest.mark.programs

MINUTES = 120
JOINS, DRAINS, STOPS, LEAVES = 20, 95, 97, 101

# A c2-standard-8 from github.com/converged-computing/operator-experiments.
GKE = Machine(
    capacity={"cpu": "8", "memory": "32879884Ki", "ephemeral-storage": "98831908Ki", "pods": "110"},
    allocatable={"cpu": "7910m", "memory": "29084940Ki", "ephemeral-storage": "47060071478", "pods": "110"},
    kubelet={
        "kubeReserved": {"cpu": "90m", "memory": "3606Mi", "ephemeral-storage": "41Gi"},
        "evictionHard": EKS.kubelet["evictionHard"] | {"pid.available": "10%"},
    },
    labels={"node.kubernetes.io/instance-type": "c2-standard-8", "cloud.google.com/gke-os-distribution": "cos"},
    pool_label="cloud.google.com/gke-nodepool",
    version="v1.33.4-gke.1350000",
    os_image="Container-Optimized OS from Google",
    provider_id="gce:///gke-0",
)
# The EKS machine with no reserve: only 100Mi and 10% are held back. From 1.34 nothing on its Node names kubeadm.
KUBEADM = Machine(
    capacity=EKS.capacity | {"pods": "110"},
    allocatable={"cpu": "4", "memory": "15793840Ki", "ephemeral-storage": "77298068148", "pods": "110"},
    kubelet={},
    labels={},
    pool_label="",
    version="v1.34.3",
    os_image="Ubuntu 24.04 LTS",
    provider_id="",
)
PLATFORMS = {
    "eks": (EKS, None),
    "gke": (GKE, None),
    "openshift": (OPENSHIFT, None),
    "kubeadm": (KUBEADM, "kubeadm"),
    "unrecognised-kubeadm": (KUBEADM, None),
}


def save_node(folder, machine, *, full, disk_used, images=0.2, ready=True, cordoned=False):
    """One node laid out like tests/captures. `full` is the share of the pods' memory limit that is in use."""
    cluster = SimulatedCluster()
    kubelet = cluster.add_node(folder.name, machine)
    kubelet.disk_used, kubelet.images = disk_used, images
    used = int(kubelet.pods_limit * full)
    pod = pod_object(f"app-{folder.name}", folder.name, memory=str(used // 2), limit="1Ti")
    node = cluster.get("nodes", folder.name)
    node["metadata"]["uid"] = pod["metadata"]["uid"] = folder.name
    cluster.add_pod(pod, working_set=used)
    node["spec"]["unschedulable"] = cordoned
    node["status"]["conditions"] = [{"type": "Ready", "status": str(ready)}]
    summary = json.loads(kubelet.reply("/stats/summary"))
    parts = {"node": node, "pods": {"kind": "List", "items": [pod]}}
    if ready:
        parts |= {"summary": summary, "configz": json.loads(kubelet.reply("/configz"))}
    folder.mkdir(parents=True)
    for name, content in parts.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def busy(minute):
    """Memory moves between 74% and 82%. Image pulls take the disk from 80% to 84.5%, where GC comes round."""
    pulled = min(minute % 25, 20) * 0.045 / 20
    return {"full": random.uniform(0.74, 0.82), "disk_used": 0.8 + pulled, "images": 0.2 + pulled}


def autoscaled(minute):
    """Joins, gets its load at once, is drained, stops answering and is deleted."""
    filled = minute >= JOINS + 5
    return {
        "full": 0.01 + 0.82 * filled if minute < DRAINS else 0.05,
        "disk_used": 0.1 + 0.68 * filled,
        "ready": JOINS + 2 <= minute < STOPS,
        "cordoned": minute >= DRAINS,
    }


def served(folders_by_minute, profile=None):
    """What an exporter serves each minute, with what it remembers of the minutes before."""
    history, policy, start = History(), load_policy(profile=profile), time.time()
    for minute, folders in enumerate(folders_by_minute):
        cluster, totals = read_paths(folders), Totals(0, 1)
        cluster.now = start + 60 * minute
        audit = Audit(cluster, policy.among(facts.node for facts in cluster.nodes.values()), history=history)
        audit.regroup(cluster.nodes)
        for name, facts in cluster.nodes.items():
            facts.saved_at, facts.stats = None, facts.stats and structs.replace(facts.stats, time=cluster.now)
            totals.put(audit.update(name))
        yield Series(render_audit(audit) + totals.render())


def replay(frames, checks, folder):
    """`frames` holds what the exporter serves each minute. `checks` maps PromQL to its samples at the last minute."""
    values = defaultdict(dict)
    for minute, frame in enumerate(frames):
        for name, labels, value, *_ in frame.samples:
            if name == "headroom_node_created_timestamp_seconds":  # promtool's clock starts at 0
                value = JOINS * 60 if labels["node"] == "autoscaled" else -86400
            values[with_labels(name, **labels)][minute] = value
        for series in ("headroom_build_info", "headroom_ready", 'headroom_watch_up{resource="nodes"}'):
            values[series][minute] = 1
        for node in frame.labels("ready", "node") - frame.labels("kubelet_up", "node", kubelet_endpoint="summary"):
            summary = {"node": node, "kubelet_endpoint": "summary"}
            values[with_labels("headroom_node_kubelet_up", **summary)][minute] = 0
            values[with_labels("headroom_node_kubelet_error_info", **summary, reason="unreachable")][minute] = 1
    span = range(len(frames))
    case = {
        "interval": "1m",
        "input_series": [
            {"series": series, "values": " ".join(str(at.get(minute, "stale")) for minute in span)}
            for series, at in values.items()
        ],
        "promql_expr_test": [
            {"expr": query, "eval_time": f"{span[-1]}m", "exp_samples": [{"labels": each, "value": 1} for each in want]}
            for query, want in checks.items()
        ],
    }
    order = sorted((group["name"] for group in GROUPS), key="kube-headroom.nodes".__ne__)
    promtool_test({"rule_files": list(map(str, RULE_FILES)), "group_eval_order": order, "tests": [case]}, folder)


EVER_ABOVE_INFO = 'group by (alertname, node) (last_over_time(ALERTS{alertstate="firing", severity!="info"}[1d]))'


@pytest.fixture(autouse=True)
def _seed():
    random.seed(0)


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_healthy_stock_cluster_fires_nothing_above_info(platform, size, tmp_path):
    machine, profile = PLATFORMS[platform]
    saved = []
    for minute in range(MINUTES):
        states = {f"node-{index}": busy(minute + 7 * index) for index in range(size)}
        if size > 1 and JOINS <= minute < LEAVES:
            states["autoscaled"] = autoscaled(minute)
        saved.append([save_node(tmp_path / str(minute) / name, machine, **state) for name, state in states.items()])
    frames = list(served(saved, profile))
    (recognised,) = frames[0].labels("info", "profile")
    assert recognised.startswith(platform) or (platform, recognised) == ("unrecognised-kubeadm", "")

    # Silence proves nothing unless the rules saw the nodes.
    seldom = (
        "error_info",
        "change",
        "incomplete",
        "finding",
        "pool_type",
        "shortage",
        "incident",
        "gone",
        "away",
        "recent",
    )
    seldom += ("yesterday",)  # the replay is shorter than a day
    records = {rule["record"] for rule in RULES if "record" in rule}
    seen = {f"group({name})": ["{}"] for name in records if not any(word in name for word in seldom)}
    replay(frames, {EVER_ABOVE_INFO: [], **seen}, tmp_path)


@pytest.mark.parametrize(
    ("machine", "state", "alerts"),
    [
        (EKS_DRIFTED, {}, ["ReserveDrift"]),
        (EKS, {"full": 0.92}, ["MemoryPressureHigh"]),
        (EKS, {"full": 0.999}, ["MemoryPressureHigh", "EvictionImminent"]),
        (KUBEADM, {"full": 0.9}, ["MemoryPressureHigh"]),
        (OPENSHIFT, {"disk_used": 0.845}, ["ImageGCIneffective", "DiskHeadroomLow"]),  # the routing mutes the first
        (OPENSHIFT, {"disk_used": 0.82, "images": 0.03}, ["DiskHeadroomLow"]),
        (replace(KUBEADM, kubelet={"imageGCHighThresholdPercent": 95}), {}, ["ImageGCAfterEviction"]),
        (
            replace(
                KUBEADM,
                kubelet={"evictionHard": {"memory.available": "100Mi"}},
                allocatable=KUBEADM.allocatable | {"ephemeral-storage": KUBEADM.capacity["ephemeral-storage"]},
            ),
            {},
            ["SignalUnguarded"],
        ),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_an_unwell_node_fires_just_its_alerts(machine, state, alerts, tmp_path):
    folder = save_node(tmp_path / "unwell", machine, **({"full": 0.5, "disk_used": 0.5} | state))
    expected = [f'{{alertname="KubeHeadroom{name}"}}' for name in alerts]
    replay(list(served([[folder]] * 20)), {f"group by (alertname) ({EVER_ABOVE_INFO})": expected}, tmp_path)


def test_the_real_kubelet_whose_image_gc_freed_nothing(tmp_path):
    query = 'group by (node) (ALERTS{alertname="KubeHeadroomImageGCIneffective", alertstate="firing"})'
    replay([series_of(CAPTURES / "image-gc")] * 20, {query: ['{node="node1"}']}, tmp_path)
