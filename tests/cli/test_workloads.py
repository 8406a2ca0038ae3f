"""`workloads` and its page, on the demo and on saved files."""

import json

import aiohttp
import pytest

from support.captures import CAPTURES, NAMES, varied
from support.command import HOSTILE, command, live_command, words
from support.program import RunningExporter

CAPTURE = "tests/captures/after-eviction"


async def test_the_demo_shows_a_leaking_sidecar_and_a_slow_leak():
    async with RunningExporter("demo") as demo:
        await demo.polled()
        listed = await live_command("workloads", "-n", "shop", "-o", "json", "--exporter", demo.url)
        told = await live_command("workloads", "sessions-0", "--exporter", demo.url)
        explained = await live_command("explain", "slow-leaks", "--exporter", demo.url)
        async with aiohttp.ClientSession() as session:
            pages = [await (await session.get(f"{demo.url}/workloads", params={"q": q})).text() for q in ("", HOSTILE)]
    assert f"kube-headroom check --exporter {demo.url}\n" in demo.log
    rows = {row["name"]: row for row in json.loads(listed.stdout)["workloads"]}
    leads = {name: (row["troubles"][0]["problem"], row["troubles"][0]["container"]) for name, row in rows.items()}
    assert next(iter(leads.items())) == ("shop/Deployment/report-builder", ("shortage", "log-shipper"))
    assert leads["shop/StatefulSet/sessions"] == ("leaking", "app")
    assert leads["shop/StatefulSet/checkout"] == ("leaking_to_limit", "proxy")
    assert "ml/Job/trainer" not in rows
    assert words(told.stdout).startswith("1 workload to look at")
    assert rows["shop/StatefulSet/sessions"]["command"] in told.stdout
    assert "it meets its limit of 512Mi in about" in words(explained.stdout)
    assert pages[0].count("<figure>") == 4
    assert "No workload in trouble matches" in pages[1]
    assert "<script>alert" not in pages[1]


def test_one_look_finds_the_evicted_workload_and_says_what_it_cannot_know(request):
    outcome = command("workloads", "", request.config.rootpath / CAPTURE)
    assert "One look cannot see a leak" in words(outcome.stdout)
    assert "It lost a pod or a container once for want of memory" in words(outcome.stdout)


@pytest.mark.parametrize("capture", NAMES)
def test_a_workload_names_its_node_once(capture):
    for entry in command("workloads", CAPTURES / capture).stdout.split("\n\n")[1:]:
        assert entry.count("\n  On ") == 1


def test_names_stay_text(tmp_path):
    def rename(pods):
        for pod in pods["items"]:
            pod["metadata"]["name"] += HOSTILE

    outcome = command("workloads", "script", varied(tmp_path, pods=rename))
    assert "alert(1)" in outcome.stdout
    assert "\x1b" not in outcome.stdout
