"""The real program against the simulated cluster, on a good day."""

import asyncio
import json
import ssl
from dataclasses import replace

import pytest

from kube_headroom.demo.api_server import KUBELET_TOKEN
from kube_headroom.demo.incidents import oom_killed
from kube_headroom.demo.machines import EKS, EKS_DRIFTED
from kube_headroom.demo.objects import pod_object, timestamp
from kube_headroom.units.resources import GI, MI
from support.cluster import encoded
from support.program import eventually

MEMORY_MESSAGE = "The node was low on resource: memory. Threshold quantity: 100Mi, available: 64856Ki. "


@pytest.mark.parametrize("access", ["direct", "proxy"])
async def test_a_stock_node_is_read_whole(site, serve, access):
    await site.add_node("a", pods=3)
    exporter = await serve("--kubelet-access", access)
    series = await exporter.polled()
    assert [each.value for each in series.select("kubelet_up")] == [1, 1]
    assert series.value("requests", resource="memory") == 2 * (64 + 128 + 200) * MI
    assert series.value("reserved", resource="memory", component="kube", source="kubelet") == 893 * MI
    assert {each.value for each in series.select("reserve_drift")} == {0}
    assert series.labels("reserve_drift", "basis") == {"profile", "config"}
    assert series.value("process_resident_memory_bytes") > 0
    assert [(await exporter.get(path))[0] for path in ("/healthz", "/readyz", "/")] == [200, 200, 200]
    assert bool(site.kubelet_requests) == (access == "direct")


async def test_kubelets_get_only_the_second_accounts_token_and_nothing_else_is_written(site, serve):
    await site.add_node("a", pods=1)
    await (await serve()).polled()
    assert {token for _, _, token in site.kubelet_requests} == {f"Bearer {KUBELET_TOKEN}"}
    writes = {path for method, path in site.api_requests if method != "GET"}
    assert writes == {"/api/v1/namespaces/monitoring/serviceaccounts/headroom-kubelet/token"}


@pytest.mark.parametrize("token_is_a_service_accounts", [True, False])
async def test_without_that_token_kubelets_get_none(site, serve, token_is_a_service_accounts):
    await site.add_node("a")
    site.forbidden.add("token")
    site.token = site.token if token_is_a_service_accounts else "a-users-token"
    series = await (await serve()).polled()
    assert series.labels("kubelet_error_info", "reason") == {"no_token"}
    assert not site.kubelet_requests


async def test_a_client_certificate_opens_the_api_server_and_kubelets(site, serve):
    site.ca.configure_trust(site.api_tls)
    site.api_tls.verify_mode = ssl.CERT_REQUIRED
    client = site.ca.issue_cert("admin")
    user = {
        "client-certificate-data": encoded(client.cert_chain_pems[0]),
        "client-key-data": encoded(client.private_key_pem),
    }
    await site.add_node("a")
    series = await (await serve(kubeconfig=site.kubeconfig(user=user))).polled()
    assert series.value("kubelet_up", kubelet_endpoint="summary") == 1


async def test_with_kubelets_off_the_profile_stands_in(site, serve):
    await site.add_node("a", pods=1)
    series = await (await serve("--kubelet-access", "off")).polled()
    assert series.labels("kubelet_error_info", "reason") == {"disabled"}
    assert series.labels("reserved", "source") == {"profile"}
    assert not series.select("memory_working_set_bytes") and not site.kubelet_requests


async def test_lists_are_paged_and_nothing_is_served_until_they_are_whole(site, serve):
    await site.add_node("a")
    for number in range(1200):
        site.cluster.put("pods", pod_object(f"pod-{number}", "a", containers=1))
    release = asyncio.Event()

    async def hold_last_page(request):
        if request.query.get("continue", "").endswith("-1000"):
            await release.wait()

    site.api_fault = hold_last_page
    exporter = await serve()
    await eventually(lambda: any("-1000" in path for _, path in site.api_requests))
    series = await exporter.scrape()
    assert series.value("headroom_ready") == 0 and not series.of_node("a")
    assert (await exporter.get("/readyz"))[0] == 503
    release.set()
    assert (await exporter.polled()).value("requests", resource="pods") == 1200


async def test_pods_and_nodes_come_and_go(site, serve):
    await site.add_node("a")
    exporter = await serve()
    await exporter.polled()
    await site.add_node("b")
    pod = pod_object("new", "", memory="1Gi", containers=1)
    site.cluster.put("pods", pod)
    pod["spec"]["nodeName"] = "b"
    site.cluster.add_pod(pod)
    await exporter.until(lambda series: series.value("requests", node="b", resource="memory") == GI)
    site.cluster.delete("pods", pod)
    await exporter.until(lambda series: series.value("requests", node="b", resource="memory") == 0)
    site.cluster.delete("nodes", site.cluster.get("nodes", "b"))
    assert (await exporter.until(lambda series: not series.of_node("b"))).of_node("a")


async def test_an_eviction_is_counted_once_from_zero_and_logged(site, serve):
    await site.add_node("a")
    site.cluster.evict(site.cluster.add_pod(pod_object("long-ago", "a")), MEMORY_MESSAGE)
    victim = site.cluster.add_pod(pod_object("hog", "a"), working_set=12 * GI)
    exporter = await serve()
    series = await exporter.polled()
    assert series.labels("next_eviction_info", "pod") == {"hog"}
    assert [each.value for each in series.select("evicted_pods_total")] == [0, 0, 0, 0, 0]
    site.cluster.evict(victim, MEMORY_MESSAGE)
    victim["metadata"]["finalizers"] = ["example.invalid/again"]
    site.cluster.put("pods", victim)
    site.cluster.add_pod(pod_object("marker", "a", memory="1Mi", containers=1))
    series = await exporter.until(lambda series: series.value("requests", resource="memory") == MI)
    assert series.value("evicted_pods_total", cause="memory") == 1
    assert exporter.log.count(MEMORY_MESSAGE.strip()) == 1


async def test_a_pod_newer_than_the_summary_is_not_named_as_the_victim(site, serve):
    await site.add_node("a")
    site.cluster.add_pod(pod_object("hog", "a"), working_set=12 * GI)
    exporter = await serve()
    await exporter.polled()
    for count in range(2, 6):
        site.cluster.add_pod(pod_object(f"new-{count}", "a"), working_set=MI)
        await exporter.until(
            lambda series, count=count: series.value("requests", resource="pods") == count,
            always=lambda series: series.labels("next_eviction_info", "pod") == {"hog"},
        )


async def test_settings_are_read_once_and_again_after_a_restart(site, serve):
    kubelet = await site.add_node("a")
    exporter = await serve()
    await exporter.until(lambda series: series.value("kubelet_polls_total") >= 4)
    assert [path for _, path, _ in site.kubelet_requests].count("/configz") == 1
    kubelet.machine = replace(EKS, kubelet=EKS.kubelet | {"imageGCHighThresholdPercent": 82})
    kubelet.started = "2030-01-01T00:00:00Z"
    await exporter.until(lambda series: series.value("image_gc_threshold_ratio", level="high") == 0.82)


async def test_a_new_reservation_never_looks_like_config_drift(site, serve):
    kubelet = await site.add_node("a")
    exporter = await serve("--interval", 60)
    await exporter.polled()
    kubelet.machine = EKS_DRIFTED
    node = site.cluster.get("nodes", "a")
    node["status"]["allocatable"] = EKS_DRIFTED.allocatable
    site.cluster.put("nodes", node)
    series = await exporter.until(
        lambda series: series.value("reserved", resource="memory", component="kube", source="kubelet") == 293 * MI,
        always=lambda series: not series.value("reserve_drift", basis="config", resource="memory"),
    )
    assert series.value("reserve_drift", basis="profile", resource="memory") == -600 * MI


async def test_a_virtual_node_is_marked_and_never_polled(site, serve):
    """https://github.com/lensapp/lens/issues/3276"""
    await site.add_node("a")
    await site.add_node("v", replace(EKS, labels={"type": "virtual-kubelet"}))
    series = await (await serve()).until(lambda series: series.value("kubelet_polls_total") >= 3)
    assert series.labels("info", "profile", node="v") == {"virtual"}
    assert series.labels("capacity", "node") == {name for name, _, _ in site.kubelet_requests} == {"a"}


def policy(memory, match=()):
    profile = {"name": "mine", "extends": "eks", "kubeReserved": {"memory": memory}}
    return json.dumps({"profile": [profile], "recommend": [{"profile": "mine", "priority": 1, "match": match}]})


async def test_a_policy_is_reloaded_through_a_swapped_symlink_and_a_bad_one_is_refused(site, serve, tmp_path):
    folder = tmp_path / "policy"

    def publish(generation, text):  # as a kubelet updates a ConfigMap volume
        (folder / generation).mkdir(parents=True)
        (folder / generation / "policy.yaml").write_text(text)
        (folder / "..tmp").symlink_to(generation)
        (folder / "..tmp").rename(folder / "..data")

    def drift(series):
        return series.value("reserve_drift", basis="profile", resource="memory")

    publish("..1", "{}")
    (folder / "policy.yaml").symlink_to("..data/policy.yaml")
    await site.add_node("a")
    exporter = await serve("--policy", folder)
    assert drift(await exporter.polled()) == 0
    publish("..2", policy("993Mi"))
    await exporter.until(lambda series: drift(series) == -100 * MI)
    publish("..3", policy("lots"))
    assert drift(await exporter.until(lambda series: series.value("policy_reload_success") == 0)) == -100 * MI
    publish("..4", "{kind: NodeConfig, spec: {kubelet: {config: {kubeReserved: {memory: 793Mi}}}}}")
    series = await exporter.until(lambda series: drift(series) == 100 * MI)
    assert series.value("policy_reload_success") == 1


async def test_a_file_for_one_group_applies_as_in_a_command_to_nodes_in_no_pool_until_one_has_its_label(
    site, serve, tmp_path
):
    (path := tmp_path / "class.yaml").write_text(
        "{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: web}, spec: {kubelet: {maxPods: 9}}}"
    )
    await site.add_node("a", replace(EKS, labels={}, pool_label=""))
    exporter = await serve("--policy", path)

    def applied(series):
        profiles = (each for each in series.labels("info", "profile") if "class.yaml" in each)
        return {node for each in profiles for node in series.labels("info", "node", profile=each)}

    assert applied(await exporter.polled()) == {"a"}
    await site.add_node("b", replace(EKS, labels={"karpenter.k8s.aws/ec2nodeclass": "web"}))
    await exporter.until(lambda series: applied(series) == {"b"})


async def test_a_reloaded_policy_can_test_a_pod_label_that_was_not_kept(site, serve, tmp_path):
    await site.add_node("a", pods=1)
    await site.add_node("b")
    (path := tmp_path / "policy.yaml").write_text("{}")
    exporter = await serve("--policy", path)
    await exporter.polled()
    path.write_text(policy("1Gi", [{"type": "pod", "label": "app", "value": "app0"}]))
    series = await exporter.until(lambda series: series.select("info", profile="mine"))
    assert series.labels("info", "node", profile="mine") == {"a"}


async def test_a_pod_that_started_since_the_summary_is_not_named_as_the_victim(site, serve):
    await site.add_node("a")
    site.cluster.add_pod(pod_object("hog", "a"), working_set=12 * GI)
    starting = pod_object("starting", "a")
    starting["status"] |= {"phase": "Pending", "startTime": timestamp(60)}
    site.cluster.add_pod(starting)
    exporter = await serve("--interval", 300)
    assert (await exporter.polled()).labels("next_eviction_info", "pod") == {"starting"}  # it has no figures
    starting["status"]["phase"] = "Running"
    site.cluster.add_pod(starting, working_set=MI)
    await exporter.until(lambda series: series.labels("next_eviction_info", "pod") == {"hog"})


async def test_a_reloaded_policy_can_move_a_node_out_of_its_pool(site, serve, tmp_path):
    for name in "abc":
        await site.add_node(name)
    await site.add_node("d", replace(EKS_DRIFTED, labels=EKS.labels | {"team": "special"}))
    (path := tmp_path / "policy.yaml").write_text("{}")
    exporter = await serve("--policy", path)
    assert (await exporter.polled()).labels("finding", "node", check="pool_drift") == {"d"}
    profile = {"name": "special", "extends": "eks", "pool": [{"label": "team"}]}
    rule = {"profile": "special", "priority": 1, "match": [{"label": "team"}]}
    path.write_text(json.dumps({"profile": [profile], "recommend": [rule]}))
    series = await exporter.until(lambda series: series.select("info", pool="special"))
    assert not series.select("finding", check="pool_drift")


async def test_a_kill_on_a_node_with_room_to_spare_does_not_wait_for_its_next_poll(site, serve):
    await site.add_node("a")
    pod = site.cluster.add_pod(pod_object("web", "a"))
    exporter = await serve("--interval", 300)
    assert (await exporter.polled()).labels("state", "state") == {"ok"}
    site.cluster.put("pods", oom_killed(pod))
    await exporter.until(lambda series: series.value("oom_kills_total", scope="container") == 1)
