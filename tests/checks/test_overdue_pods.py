from datetime import datetime

import pytest

from kube_headroom.demo.machines import EKS
from kube_headroom.demo.objects import node_object, pod_object
from kube_headroom.demo.workloads import finished
from kube_headroom.facts.pod_use import PodUse
from kube_headroom.facts.stats import Stats
from kube_headroom.report.deletions import deletion_lines
from kube_headroom.units.age import format_age
from support.saved_objects import Checked, read_objects

MI = 2**20
DEADLINE = "2026-03-01T12:00:00Z"


def pod(name="p", *finalizers, deadline=DEADLINE, **options):
    """Two containers that each request 50m and 128Mi."""
    made = pod_object(name, "n", **options)
    made["metadata"] |= {"uid": name, "deletionTimestamp": deadline, "finalizers": list(finalizers)}
    return made


def check(*pods, late=600, ready="True", working_sets=None):
    node = node_object("n", EKS, "general")
    node["status"]["conditions"] = [{"type": "Ready", "status": ready}]
    cluster = read_objects(node, *pods)
    cluster.now = None if late is None else datetime.fromisoformat(DEADLINE).timestamp() + late
    cluster.nodes["n"].stats = working_sets and Stats(
        pods=PodUse(tuple(working_sets), ("memory",), list(working_sets.values()))
    )
    return Checked(cluster)


def figures(checked):
    return {
        (each.name.removeprefix("headroom_node_") + " " + each.labels.get("resource", "")).strip(): each.value
        for each in checked.series.samples
        if "overdue" in each.name or "finished" in each.name
    }


@pytest.mark.parametrize(
    ("late", "in_metrics", "in_findings"),
    [(-3600, False, False), (5, False, False), (6, True, False), (300, True, False), (301, True, True)],
)
def test_metrics_show_a_late_pod_soon_and_the_finding_waits(late, in_metrics, in_findings):
    checked = check(pod(), late=late)
    assert checked.series.value("overdue_pod_age_seconds") == (late if in_metrics else None)
    assert bool(checked.found("overdue_pods")) == in_findings


def test_what_overdue_pods_still_hold():
    pods = [
        pod("old", deadline="2026-03-01T11:00:00Z"),
        pod("new", memory="1Gi"),
        finished(pod("done", "example.com/a")),
        pod("in-grace", deadline="2026-03-01T13:00:00Z"),
        pod("running", deadline=None),
    ]
    checked = check(*pods, working_sets={"old": 10 * MI, "new": 20 * MI, "in-grace": 40 * MI, "running": 80 * MI})
    assert figures(checked) == {
        "overdue_pods": 3,
        "overdue_pod_age_seconds": 4200,
        "overdue_pod_requests cpu": 0.2,
        "overdue_pod_requests memory": 2304 * MI,
        "overdue_pod_working_set_bytes": 30 * MI,
        "finished_pods": 1,
    }
    assert deletion_lines(checked.nodes["n"].deletions) == [
        "Pods past their deletion deadline: 3",
        "  default/old: 1h10m overdue, held by the kubelet, which has not confirmed that it is gone",
        "  default/done: 10m overdue, held by finalizer example.com/a",
        "  default/new: 10m overdue, held by the kubelet, which has not confirmed that it is gone",
        "They still request: cpu 200m, memory 2304Mi",
        "Their working set: 30Mi",
        "Finished pods: 1; their dead containers: 0",
    ]


def test_unknown_figures_are_absent():
    assert set(figures(check(pod(), pod("odd", memory="lots")))) == {"overdue_pods", "overdue_pod_age_seconds"}
    assert figures(check(pod(), late=None)) == {}


def test_a_quiet_node_has_no_series_and_no_lines():
    checked = check(pod(deadline=None))
    assert (figures(checked), deletion_lines(checked.nodes["n"].deletions)) == ({}, [])


def test_evicted_pods_are_finished_but_the_kubelet_removes_their_containers():
    evicted = finished(pod("evicted", deadline=None), "Failed")
    evicted["status"]["reason"] = "Evicted"
    pods = [finished(pod("ok", deadline=None, containers=3)), finished(pod("bad", deadline=None), "Failed"), evicted]
    assert figures(check(*pods)) == {"finished_pods": 3, "finished_pod_containers": 5}


@pytest.mark.parametrize(
    ("stuck", "ready", "cause", "advice"),
    [
        (pod("p", "a/b", "c/d"), "True", "finalizers a/b, c/d.", "finalizer's controller"),
        (pod(), "True", "the kubelet, which has not confirmed that it is gone.", "kubelet's log"),
        (pod(), "Unknown", "its node, which is not Ready.", "out-of-service"),
        (pod("p", "a/b"), "False", "finalizer a/b and by its node, which is not Ready.", "out-of-service"),
        (finished(pod("p", "a/b")), "False", "finalizer a/b.", "finalizer's controller"),
    ],
)
def test_the_finding_names_what_holds_the_pod(stuck, ready, cause, advice):
    [finding] = check(stuck, ready=ready).found("overdue_pods")
    assert finding.message == f"Pod default/p is 10m past its deletion deadline, held by {cause}"
    assert advice in finding.fix


def test_a_long_list_is_cut_and_names_stay_text():
    lines = deletion_lines(check(*(pod(f"p{n}", "a\nb\x1b") for n in range(13))).nodes["n"].deletions)
    assert lines[1].endswith(r"finalizer a\nb\x1b")
    assert lines[11] == "  and 3 more"


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.4, "0s"), (59.9, "59s"), (60, "1m"), (3600, "1h"), (11100, "3h5m"), (86400, "1d"), (180000, "2d2h")],
)
def test_ages(seconds, text):
    assert format_age(seconds) == text
