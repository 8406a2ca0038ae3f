"""Incidents from a watch, and from saved files."""

import json
from pathlib import Path

from kube_headroom.demo.api_server import status
from kube_headroom.demo.incidents import oom_killed
from kube_headroom.demo.objects import node_event, pod_object, timestamp
from kube_headroom.demo.workloads import owned_by, workload_object
from support.captures import CAPTURES, read, varied
from support.command import command, report, words
from support.events import evicted_event
from support.in_process import exporting
from support.program import run_program

EXIT_0 = json.loads((Path(__file__).parents[1] / "cases/evicted-exit-0/pods.json").read_text())["items"]


def evictions(series):
    return series.value("evicted_pods_total", cause="memory")


async def test_counts_hold_across_changes_a_relist_and_a_restart(site):
    cluster = site.cluster
    cluster.add_node("n1")
    killed = cluster.add_pod(pod_object("web", "n1", limit="64Gi"))
    async with exporting(site) as exporter:
        await exporter.until(lambda series: evictions(series) == 0 and series.value("collector_up", collector="events"))
        for pod in EXIT_0:
            cluster.put("pods", pod)
        cluster.put("pods", oom_killed(killed))
        cluster.put("events", node_event("n1", "SystemOOM", "System OOM encountered"))
        await exporter.until(lambda series: evictions(series) == 2 and series.value("oom_kills_total", scope="node"))

        killed["metadata"]["finalizers"] = ["changed"]
        cluster.put("pods", killed)
        for table in cluster.tables.values():
            table.compacted = cluster.version + 1
        cluster.add_pod(pod_object("later", "n1"))
        cluster.put("events", node_event("n1", "ContainerGCFailed", "rpc error"))
        series = await exporter.until(
            lambda series: series.value("requests", resource="pods") == 2 and series.value("gc_failures_total")
        )
        assert (evictions(series), series.value("oom_kills_total", scope="node")) == (2, 1)

    async with exporting(site) as exporter:
        series = await exporter.until(
            lambda series: series.value("gc_failures_total") or series.value("recent_incidents", kind="container_gc")
        )
    assert (evictions(series), series.value("oom_kills_total", scope="node")) == (0, 0)
    assert series.value("recent_incidents", kind="node_oom") == 1  # so its alert goes on
    assert not series.select("gc_failures_total")


async def test_events_are_selected_on_the_server_and_all_else_works_without_the_right(site):
    selectors = set()

    async def refuse(request):
        if request.path.endswith("/events"):
            selectors.add(request.query["fieldSelector"])
            return status(403, "events is forbidden")
        return None

    site.api_fault = refuse
    site.cluster.add_node("n1")
    async with exporting(site) as exporter:
        await exporter.until(lambda series: evictions(series) == 0 and series.select("collector_error_info"))
        site.cluster.put("pods", EXIT_0[1])
        series = await exporter.until(evictions)
    assert series.labels("collector_error_info", "reason", collector="events") == {"forbidden"}
    assert selectors == {"involvedObject.kind=Node", "involvedObject.kind=Pod,reason=Evicted"}


async def test_a_pod_that_is_evicted_and_deleted_unseen_is_told_by_its_event_and_outlasts_its_node(site):
    cluster = site.cluster
    cluster.add_node("n1")
    pod = cluster.add_pod(owned_by(workload_object("DaemonSet", "agent", "default"), pod_object("agent-x7k2p", "n1")))
    async with exporting(site) as exporter:
        await exporter.until(lambda series: evictions(series) == 0 and series.value("collector_up", collector="events"))
        cluster.delete("pods", pod)
        await exporter.until(lambda series: series.value("requests", resource="pods") == 0)
        cluster.put("events", evicted_event(pod))
        await exporter.until(lambda series: evictions(series) == 1)
        cluster.delete("nodes", cluster.get("nodes", "n1"))
        await exporter.until(lambda series: not series.select("info"))
        (incident,) = exporter.exporter.audit.incidents.all()
    assert (incident.node, str(incident.victim.workload)) == ("n1", "default/DaemonSet/agent")


async def test_one_pass_finds_the_eviction_of_a_pod_that_is_gone_by_its_event(site):
    site.cluster.add_node("node1")
    for event in read("after-disk-eviction", "events")["items"]:
        site.cluster.put("events", event)
    outcome = await run_program("check", "--kubeconfig", site.kubeconfig(), "--kubelet-access", "off", "-o", "json")
    incidents = json.loads(outcome.stdout)["nodes"][0]["incidents"]
    assert [each["victim"] for each in incidents] == ["default/volume-user", "default/within-request"]


def timeline(*paths):
    return report(*paths)["nodes"][0]["incidents"]


def test_a_real_night_from_files_and_from_a_snapshot_of_them(tmp_path):
    found = timeline(CAPTURES / "after-incidents")
    assert [(each["kind"], each["resource"], each["victim"].removeprefix("default/")) for each in found] == [
        ("eviction", "memory", "memory-user"),
        ("eviction", "memory", "over-its-limit"),
        ("unknown_oom", "memory", "over-its-limit"),  # the kubelet had sent so many events that it was dropping them
        ("refusal", "memory", "too-large"),
        ("eviction", "disk", "volume-user"),
        ("eviction", "pids", "within-request"),  # its pod was made again, so only an event is left
    ]
    (fix,) = {each["fix"] for each in found[:2]}
    assert fix.startswith("Ask its owners whether default/Pod/grower needs that much.")  # one look finds only a suspect
    command("snapshot", tmp_path / "saved", CAPTURES / "after-incidents")
    assert timeline(tmp_path / "saved") == found


def test_a_snapshot_keeps_no_message_that_could_quote_a_workload(tmp_path):
    def pods(pods):
        for pod in pods["items"]:
            pod["status"].setdefault("conditions", []).append({"type": "Ready", "reason": "Own", "message": "SECRET"})
            ending = {"reason": "Error", "message": "SECRET", "finishedAt": timestamp()}
            pod["status"]["initContainerStatuses"] = [{"name": "init", "state": {"terminated": ending}}]

    def events(events):
        for event in events["items"]:
            event["message"] += "SECRET" * (event["reason"] not in ("Evicted", "EvictionThresholdMet"))

    assert (
        command("snapshot", tmp_path / "saved", varied(tmp_path, "after-incidents", pods=pods, events=events)).code == 0
    )
    assert not [path.name for path in (tmp_path / "saved").iterdir() if "SECRET" in path.read_text()]


def test_describe_text_that_gives_only_ages(tmp_path):
    text = (CAPTURES / "odd-config/describe.txt").read_text().partition("Events:")[0].replace("RenewTime", "Cut")
    text += """Events:
  Warning  SystemOOM             12m                kubelet  System OOM encountered, victim process: java, pid: 2817
  Warning  EvictionThresholdMet  3h5m (x4 over 9h)  kubelet  Attempting to reclaim memory
"""
    (tmp_path / "describe.txt").write_text(text)
    told = words(command("explain", tmp_path / "describe.txt").stdout)
    assert "12m ago OOM kill on a full node The node ran out of memory, and the kernel killed the process java." in told
    assert "3h5m ago Threshold met The kubelet met an eviction threshold for memory. That happened 4 times." in told
    command("snapshot", tmp_path / "saved", tmp_path / "describe.txt")
    assert timeline(tmp_path / "saved") == timeline(tmp_path / "describe.txt")
    assert report(tmp_path / "saved")["nodes"][0]["state"] == "recent_incident"
