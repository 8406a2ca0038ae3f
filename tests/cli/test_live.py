"""The commands against the simulated cluster, over real sockets."""

import json
from dataclasses import replace

import pytest

from kube_headroom.demo.api_server import KUBELET_TOKEN, status
from kube_headroom.demo.extras import add_extras
from kube_headroom.demo.machines import EKS_DRIFTED
from kube_headroom.demo.objects import pod_object
from support.command import command, live_command, report, words

MI = 1024**2


@pytest.fixture
async def live(site):
    """Runs a command against three healthy nodes."""
    for name in ("a", "b", "c"):
        await site.add_node(name, pods=2)
    return lambda *arguments: live_command(*arguments, "--kubeconfig", site.kubeconfig())


def polled(site):
    return {path.split("/")[4] for _, path in site.api_requests if "/proxy/" in path}


async def test_a_snapshot_gives_the_live_result(site, live, tmp_path):
    add_extras(site.cluster)
    site.cluster.add_node("drifted", EKS_DRIFTED, pods=2)
    site.cluster.kubelets["c"].down = True
    for kubelet in site.cluster.kubelets.values():  # their figures otherwise change at each read
        kubelet.reply = {path: kubelet.reply(path) for path in ("/stats/summary", "/configz", "/flagz")}.get
    seen = await live("check", "--owners")
    assert (await live("snapshot", tmp_path / "saved", "--owners")).code == 0

    assert command("check", tmp_path / "saved") == replace(seen, stderr="")
    assert seen.code == 1
    for expected in ("tuned_wrong_profile", "waits for Pod shop/checkout", "of 1 kubelet: unreachable", "-600Mi"):
        assert expected in words(seen.stdout)
    saved = "".join(path.read_text() for path in (tmp_path / "saved").iterdir())
    assert site.token not in saved
    assert KUBELET_TOKEN not in saved


async def test_each_command_says_which_context_it_reads_even_if_it_then_fails(live, tmp_path):
    for arguments in (("check", "-o", "json"), ("explain", "absent"), ("snapshot", tmp_path / "saved")):
        assert "kube-headroom: reading the context simulated\n" in (await live(*arguments)).stderr


async def test_only_selected_real_nodes_are_polled_but_judged_against_all(site, live):
    site.cluster.add_node("drifted", EKS_DRIFTED, pods=2)
    for name, labels in (("drifted", {"mine": "yes"}), ("c", {"mine": "yes", "type": "virtual-kubelet"})):
        node = site.cluster.get("nodes", name)
        node["metadata"]["labels"] |= labels
        site.cluster.put("nodes", node)
    site.cluster.add_node("d")
    result = json.loads((await live("check", "-l", "mine", "-o", "json")).stdout)
    assert polled(site) == {"drifted"}
    assert result["nodes"][0]["drift"]["pool"]["memory"] == -600 * MI
    assert (result["complete"], result["totals"]["capacity"]["cpu"]["nodes"]) == (True, 1)


async def test_explain_reads_one_nodes_pods_and_kubelet(site, live):
    outcome = await live("explain", "b", "--kubelet-access", "direct")
    assert "default/app0-b" in outcome.stdout
    assert {name for name, _, _ in site.kubelet_requests} == {"b"}
    assert all("spec.nodeName" in path for _, path in site.api_requests if path.startswith("/api/v1/pods"))


async def test_one_dead_kubelet_is_named_and_is_no_pass(site, live):
    site.cluster.kubelets["c"].down = True
    outcome = await live("check")
    assert (outcome.code, (await live("check", "--fail-on", "never")).code) == (2, 0)
    for expected in ("unreachable", "On c Fix:", "2 of 3 nodes", "Not everything could be read"):
        assert expected in words(outcome.stdout)
    assert (await live("check", "--strict", "--fail-on", "never")).code == 2


async def test_no_kubelet_at_all_is_no_pass_unless_asked_for(site, live):
    site.forbidden |= {"nodes/proxy", "tuneds"}
    outcome = await live("check", "-o", "json")
    assert (outcome.code, "--kubelet-access off" in outcome.stderr) == (2, True)
    assert [gap["reason"] for gap in json.loads(outcome.stdout)["notRead"]] == ["forbidden"]
    assert (await live("check", "--kubelet-access", "off", "--strict")).code == 0


async def test_a_list_that_breaks_off_gives_no_requests(site, live, tmp_path):
    for number in range(500):
        site.cluster.add_pod(pod_object(f"many-{number}", "a"), working_set=MI)

    async def second_page(request):
        return status(403, "no more") if "continue" in request.query else None

    site.api_fault = second_page
    assert "no more" in (await live("snapshot", tmp_path / "saved")).stdout
    result = report(tmp_path / "saved")
    assert (result["complete"], [node["requests"] for node in result["nodes"]]) == (False, [None] * 3)
    assert command("check", tmp_path / "saved").code == 2


async def test_a_list_is_started_again_when_it_expires(site, live):
    for number in range(500):
        site.cluster.add_pod(pod_object(f"many-{number}", "a"), working_set=MI)
    faults = [status(410, "too old")]

    async def expire_once(request):
        return faults.pop() if faults and "continue" in request.query else None

    site.api_fault = expire_once
    result = json.loads((await live("check", "-o", "json")).stdout)
    assert (faults, sum(node["requests"]["pods"] for node in result["nodes"])) == ([], 506)


async def test_without_nodes_there_is_one_message(site, live):
    site.forbidden.add("nodes")
    outcome = await live("check", "--exporter", "off")
    assert (outcome.code, outcome.stdout, outcome.stderr.splitlines()[2:]) == (2, "", [])
    assert "cannot list nodes: the API server answered 403" in outcome.stderr
