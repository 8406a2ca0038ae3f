from kube_headroom.demo.objects import pod_object
from support.in_process import exporting

REFUSAL = {"phase": "Failed", "reason": "OutOfmemory", "message": "Pod was rejected: Node didn't have enough resource"}


async def test_a_running_pod_that_loses_its_statuses_before_it_is_refused_had_run(site):
    """The kubelet holds a terminal phase back until the containers have stopped, but not the rest of the status."""
    await site.add_node("node")
    pod = site.cluster.add_pod(pod_object("resident", "node"))
    async with exporting(site) as exporter:
        await exporter.polled()
        for status in ({"phase": "Running"}, REFUSAL):
            site.cluster.put("pods", pod | {"status": status})
        series = await exporter.until(lambda series: series.value("refused_pods_total"))
    assert series.labels("incident_timestamp_seconds", "kind") == {"displacement"}
