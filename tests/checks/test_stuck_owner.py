from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_headroom.demo.machines import EKS
from kube_headroom.demo.objects import node_object, pod_object
from kube_headroom.demo.workloads import owned_by, workload_object
from kube_headroom.report.deletions import owner_lines
from support.command import report
from support.saved_objects import Checked, read_objects, write_list

NOW = 1_800_000_000
FOREGROUND = "foregroundDeletion"
# They show that pods and workloads were saved.
BYSTANDERS = [
    pod_object("bystander", "n"),
    workload_object("ReplicaSet", "bystander"),
    workload_object("Job", "bystander"),
]


def deleted(item, ago, *finalizers):
    moment = datetime.fromtimestamp(NOW - ago, UTC).isoformat()
    item["metadata"] |= {"deletionTimestamp": moment, "finalizers": list(finalizers)}
    return item


def held(kind, name, ago=3600, finalizer=FOREGROUND):
    return deleted(workload_object(kind, name), ago, finalizer)


def deployment(*pods, ago=3600):
    top = held("Deployment", "web", ago)
    replica_set = owned_by(top, held("ReplicaSet", "web-1", ago))
    return [top, replica_set, *(owned_by(replica_set, each) for each in pods)]


def late_pod(name="web-1-a", late=3570, node="n"):
    return deleted(pod_object(name, node), late, "example.com/hold")


def check(*objects, now=NOW):
    cluster = read_objects(node_object("n", EKS, "general"), *BYSTANDERS, *objects)
    cluster.now = cluster.nodes["n"].saved_at = now
    return Checked(cluster)


def blockers(checked, name):
    found = checked.series.select("owner_blocker_info", name=name)
    return {(each.labels["blocker_kind"], each.labels["blocker_name"]) for each in found}


def test_the_chain_from_a_deployment_down_to_its_pod():
    checked = check(*deployment(late_pod()), workload_object("Deployment", "healthy"))
    assert checked.series.value("stuck_owners") == 2
    labels = {"kind": "Deployment", "namespace": "default", "name": "web", "finalizer": FOREGROUND}
    assert checked.series.value("owner_deletion_age_seconds", **labels) == 3600
    assert blockers(checked, "web") == blockers(checked, "web-1") == {("Pod", "web-1-a")}
    assert owner_lines(checked.cluster) == [
        "Deployment default/web: deleted 1h ago, held by finalizer foregroundDeletion",
        "  waits for ReplicaSet default/web-1: deleted 1h ago, held by finalizer foregroundDeletion",
        "    waits for Pod default/web-1-a on n: 59m past its deadline, held by finalizer example.com/hold",
    ]
    [finding] = checked.found("stuck_owner")
    assert (finding.subject, finding.severity) == ("Deployment/default/web", "warning")
    assert finding.message == (
        "Deployment default/web was deleted 1h ago and waits for ReplicaSet default/web-1, "
        "which waits for Pod default/web-1-a: 59m past its deadline, held by finalizer example.com/hold."
    )


@pytest.mark.parametrize(
    ("asked", "pods_late", "stuck", "findings"),
    [
        (3600, [-3600], 0, 0),  # a grace period of two hours
        (3600, [5], 0, 0),
        (3600, [6], 2, 0),
        (3600, [300], 2, 0),
        (3600, [301], 2, 1),
        (3600, [-3600, 301], 2, 1),
        (5, [3600], 0, 0),
        (60, [3600], 2, 0),
        (5, [], 0, 0),
        (301, [], 2, 1),
    ],
)
def test_an_owner_is_late_only_once_a_pod_is(asked, pods_late, stuck, findings):
    checked = check(*deployment(*(late_pod(f"p{late}", late) for late in pods_late), ago=asked))
    assert checked.series.value("stuck_owners") == len(checked.series.select("owner_deletion_age_seconds")) == stuck
    assert len(checked.found("stuck_owner")) == findings


def test_a_background_deletion_reports_no_owner():
    _, _, pod = deployment(late_pod())
    checked = check(pod, workload_object("Deployment", "healthy"))
    assert (checked.series.value("stuck_owners"), owner_lines(checked.cluster)) == (0, [])
    assert checked.series.value("overdue_pods") == 1


@pytest.mark.parametrize("kind", ["Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "CronJob"])
def test_an_orphaning_deletion_has_no_blockers(kind):
    owner = held(kind, "x", finalizer="orphan")
    checked = check(owner, owned_by(owner, late_pod()))
    assert checked.series.value("owner_deletion_age_seconds", kind=kind, finalizer="orphan") == 3600
    assert blockers(checked, "x") == set()
    assert "garbage collector" in checked.found("stuck_owner")[0].fix


def test_only_blocking_references_to_the_same_uid_count():
    job, namesake = held("Job", "x"), workload_object("Job", "x")
    checked = check(job, owned_by(job, late_pod("a"), blocking=False), owned_by(namesake, late_pod("b")))
    assert blockers(checked, "x") == set()
    assert owner_lines(checked.cluster)[0].endswith("no pod or workload is seen to block it")


def test_other_finalizers_make_a_blocker_but_no_stuck_owner():
    cron_job = held("CronJob", "nightly")
    checked = check(cron_job, owned_by(cron_job, held("Job", "nightly-1", finalizer="example.com/audit")))
    assert checked.series.labels("owner_deletion_age_seconds", "name") == {"nightly"}
    assert blockers(checked, "nightly") == {("Job", "nightly-1")}
    assert "finalizer's controller" in checked.found("stuck_owner")[0].fix


def test_dependents_that_the_garbage_collector_never_deleted():
    top = held("Deployment", "web")
    checked = check(top, owned_by(top, workload_object("ReplicaSet", "web-1")))
    assert blockers(checked, "web") == {("ReplicaSet", "web-1")}
    assert owner_lines(checked.cluster)[1].endswith("not deleted yet by the garbage collector")


@pytest.mark.parametrize("node", ["", "gone"])
def test_a_pod_with_no_node_blocks_too(node):
    assert blockers(check(*deployment(late_pod(node=node))), "web") == {("Pod", "web-1-a")}


def test_the_oldest_are_named_and_all_are_counted():
    jobs = [held("Job", f"job-{n}", ago=1000 + n) for n in range(230)]
    checked = check(*jobs, *(owned_by(jobs[-1], late_pod(f"p{n}", 900 + n)) for n in range(8)))
    assert checked.series.value("stuck_owners") == 230
    assert checked.series.labels("owner_deletion_age_seconds", "name") == {f"job-{n}" for n in range(30, 230)}
    assert blockers(checked, "job-229") == {("Pod", f"p{n}") for n in range(3, 8)}
    assert len(checked.found("stuck_owner")) == 200
    lines = owner_lines(checked.cluster)
    assert (lines[6], lines[-1]) == ("  waits for 3 more", "Only the oldest 200 of 230 stuck owners are shown.")


def test_owners_that_block_each_other_are_reported_once():
    one, other = held("Job", "a"), held("Job", "b")
    checked = check(owned_by(one, other), owned_by(other, one))
    assert len(checked.found("stuck_owner")) == 1
    assert owner_lines(checked.cluster)[2:] == ["    waits for Job default/a, which closes a loop of owner references"]
    assert blockers(checked, "a") == {("Job", "b")}


@settings(max_examples=40)
@given(st.sets(st.tuples(st.integers(0, 8), st.integers(0, 8))))
def test_any_web_of_references_counts_each_owner_once(references):
    jobs = [held("Job", f"job-{n}") for n in range(9)]
    for owner, dependent in references:
        owned_by(jobs[owner], jobs[dependent])
    checked = check(*jobs)
    series = checked.series
    assert series.value("stuck_owners") == len(series.select("owner_deletion_age_seconds")) == 9
    assert series.labels("owner_blocker_info", "name") == {f"job-{owner}" for owner, _ in references}
    assert 0 < len(checked.found("stuck_owner")) <= 9


def test_without_owners_or_a_time_nothing_is_claimed():
    assert Checked(read_objects(node_object("n", EKS, "general"), late_pod())).series.value("stuck_owners") is None
    timeless = check(*deployment(late_pod()), now=None)
    assert timeless.series.value("stuck_owners") is None
    assert "gives no time" in owner_lines(timeless.cluster)[0]


@pytest.mark.parametrize("left_out", ["Pod", "ReplicaSet", "nothing"])
def test_an_owner_saved_without_what_it_waits_for_is_not_called_stuck(tmp_path, left_out):
    node = node_object("n", EKS, "general")
    node["status"]["conditions"][0]["lastHeartbeatTime"] = datetime.fromtimestamp(NOW, UTC).isoformat()
    saved = [each for each in deployment(late_pod()) if each["kind"] != left_out]
    path = write_list(tmp_path / "saved.json", [node, *saved])
    result = report(path)
    assert bool(result["clusterFindings"]) == (left_out == "nothing")
    assert any("cannot be fully judged" in note for note in result["notes"]) == (left_out != "nothing")
    assert report(path, "--no-owners")["clusterFindings"] == []
