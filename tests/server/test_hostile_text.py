"""Text from the cluster stays text, and secrets stay out."""

from dataclasses import replace

from kube_headroom.demo.api_server import KUBELET_TOKEN
from kube_headroom.demo.machines import EKS
from kube_headroom.demo.objects import pod_object
from kube_headroom.units.resources import GI
from support.program import eventually

NASTY = 'a"} 1\nforged{x="\\n <script>\x1b[2J/../?#%'


async def test_names_and_labels_stay_text_in_metrics_urls_and_the_log(site, serve):
    site.cluster.add_node(NASTY, replace(EKS, os_image=NASTY), pool=NASTY)
    hog = site.cluster.add_pod(pod_object(NASTY, NASTY, namespace=NASTY), working_set=12 * GI)
    exporter = await serve("--kubelet-access", "proxy")
    series = await exporter.polled()
    assert series.value("info", node=NASTY, pool=NASTY, os_image=NASTY) == 1
    assert series.value("next_eviction_info", namespace=NASTY, pod=NASTY) == 1
    assert not series.select("forged")
    site.cluster.evict(hog, NASTY)
    await eventually(lambda: " was evicted" in exporter.log)
    assert "\x1b" not in exporter.log and "\nforged" not in exporter.log


async def test_no_token_env_value_or_argument_is_shown(site, serve):
    await site.add_node("a", pods=2)
    await site.add_node("down")
    site.close_kubelet("down")
    exporter = await serve()
    await exporter.polled()
    await site.stop_api()
    await exporter.until(lambda series: series.select("watch_error_info"))
    pages = [await exporter.get(path) for path in ("/metrics", "/", "/node?name=a", "/node?name=down")]
    assert {code for code, _ in pages} == {200}
    shown = exporter.log + "".join(text for _, text in pages)
    stored = site.cluster.tables["pods"].objects["default/app0-a"].decode()
    for secret in ("simulated-env-value", "simulated-argument"):
        assert secret in stored and secret not in shown
    assert site.token not in shown and KUBELET_TOKEN not in shown


async def test_a_node_with_a_bad_quantity_keeps_its_other_figures(site, serve):
    await site.add_node("a", replace(EKS, capacity=EKS.capacity | {"cpu": "1e999999999"}))
    series = await (await serve()).polled()
    assert series.labels("capacity", "resource") == {"memory", "ephemeral_storage", "pods"}
    assert series.select("finding", check="unreadable_field")
