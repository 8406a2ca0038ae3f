"""The real program against the simulated cluster."""

import pytest

from kube_headroom.demo.extras import add_extras
from kube_headroom.demo.objects import pod_object
from kube_headroom.demo.workloads import deleted, owned_by, workload_object
from kube_headroom.sources.shard import shard_of
from support.command import command, live_command
from support.series import Series

FLAGS = ("--kubelet-access", "proxy", "--owners")
POD = "checkout-7d9c5-x2k4q"


def blocker_of(series, name="checkout"):
    return series.labels("owner_blocker_info", "blocker_name", name=name)


async def test_a_stuck_deployment_shows_and_clears(site, serve):
    cluster, accepted = site.cluster, set()
    add_extras(cluster)

    async def note_accept_header(request):
        if request.match_info.get("resource") == "replicasets":
            accepted.add(request.headers["Accept"].split(";")[1])

    site.api_fault = note_accept_header
    exporter = await serve(*FLAGS)
    series = await exporter.until(lambda series: blocker_of(series) and series.value("overdue_pod_working_set_bytes"))
    assert blocker_of(series) == {POD}
    working_set = series.value("overdue_pod_working_set_bytes", node="openshift-worker")
    assert working_set == pytest.approx(300 * 2**20, rel=0.01)  # simulated figures move a little at each poll
    assert series.value("finished_pod_containers") == 3
    assert series.labels("cluster_finding", "object") == {"Deployment/shop/checkout"}

    site.forbidden.add("jobs")
    series = await exporter.until(lambda series: series.value("stuck_owners") is None)
    assert series.labels("collector_error_info", "reason", collector="owners") == {"forbidden"}
    assert (blocker_of(series), series.value("overdue_pods")) == (set(), 1)
    site.forbidden.clear()
    await exporter.until(blocker_of)

    for resource, name in (("pods", POD), ("replicasets", "checkout-7d9c5"), ("deployments", "checkout")):
        cluster.delete(resource, cluster.get(resource, name, "shop"))
    series = await exporter.until(lambda series: series.value("stuck_owners") == 0 and not series.value("overdue_pods"))
    assert series.select("cluster_finding") == series.select("finding", check="overdue_pods") == []
    assert accepted == {"as=PartialObjectMetadataList", "as=PartialObjectMetadata"}


async def test_a_pod_becomes_overdue_with_no_event_and_no_kubelet(site, serve):
    site.cluster.add_node("n")
    exporter = await serve("--kubelet-access", "off")
    await exporter.polled()
    site.cluster.add_pod(deleted(pod_object("p", "n"), 3))
    series = await exporter.until(lambda series: series.value("overdue_pods"))
    assert series.value("overdue_pod_working_set_bytes") is None
    assert [path for _, path in site.api_requests if "/apps/" in path] == []  # owners are off by default


async def test_the_first_shard_sees_a_blocker_on_another_shards_node(site, serve):
    node = next(name for name in "abcdefgh" if shard_of(name, 2) == 1)
    site.cluster.add_node(node)
    job = deleted(workload_object("Job", "export"), 900, "foregroundDeletion")
    site.cluster.put("jobs", job)
    site.cluster.add_pod(deleted(owned_by(job, pod_object("export-a", node)), 870, "example.com/hold"))
    first, second = [await serve(*FLAGS, "--shards", 2, "--shard", index) for index in (0, 1)]
    series = await first.until(lambda series: series.value("stuck_owners"))
    assert (blocker_of(series, "export"), series.value("overdue_pods")) == ({"export-a"}, None)
    series = await second.until(lambda series: series.value("overdue_pods"))
    assert series.value("stuck_owners") is None


async def test_no_blocker_is_named_from_pods_that_cannot_be_read(site, serve):
    add_extras(site.cluster)
    exporter = await serve(*FLAGS)
    await exporter.until(blocker_of)
    site.forbidden.add("pods")
    series = await exporter.until(lambda series: not blocker_of(series) and not series.value("overdue_pods"))
    assert series.value("collector_up", collector="deletions") == 0


async def test_a_snapshot_keeps_the_chain(site, tmp_path):
    add_extras(site.cluster)
    folder = tmp_path / "snapshot"
    taken = await live_command("snapshot", folder, "--kubeconfig", site.kubeconfig(), "--owners")
    assert taken.code == 0, taken.stderr
    assert blocker_of(Series(command("check", folder, "-o", "prometheus").stdout)) == {POD}
    outcome = command("check", folder)
    assert outcome.code == 1
    assert f"waits for Pod shop/{POD} on openshift-worker" in " ".join(outcome.stdout.split())
