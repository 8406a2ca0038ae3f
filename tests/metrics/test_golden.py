"""The real program's whole output. `UPDATE_GOLDEN=1 pytest tests/metrics/test_golden.py` rewrites the files."""

import os
import runpy
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from aiohttp import web

from kube_headroom.demo.machines import EKS
from kube_headroom.demo.scenario import Scenario
from support.captures import CAPTURES, NAMES, read, series_of, varied
from support.program import RunningExporter, run_program
from support.series import Series

GOLDEN = Path(__file__).parent / "golden"


@pytest.mark.parametrize("capture", NAMES)
async def test_check_prints_the_golden_exposition(capture):
    outcome = await run_program("check", CAPTURES / capture, "--profile", "bizfly", "-o", "prometheus")
    path = GOLDEN / f"{capture}.prom"
    if os.environ.get("UPDATE_GOLDEN"):
        path.write_text(outcome.stdout)
    assert outcome.stdout == path.read_text()
    assert 60 < len(Series(outcome.stdout).of_node(read(capture, "node")["metadata"]["name"])) <= 125


async def test_serve_exposes_what_check_prints(site, serve):
    files = {"/stats/summary": "summary.json", "/configz": "configz.json", "/flagz": "flagz.txt"}

    async def replay(request):
        name = files.get(request.match_info.get("path"))
        return web.Response(body=(CAPTURES / "before-eviction" / name).read_bytes()) if name else None

    def node_lines(text):
        return [line for line in text.splitlines() if "headroom_node_" in line and "stats_timestamp" not in line]

    site.api_fault = replay
    site.cluster.put("nodes", read("before-eviction", "node"))
    for pod in read("before-eviction", "pods")["items"]:
        site.cluster.put("pods", pod)
    series = await (await serve("--kubelet-access", "proxy", "--profile", "bizfly")).polled()
    assert node_lines(series.text) == node_lines((GOLDEN / "before-eviction.prom").read_text())


def test_a_node_past_every_threshold_on_three_disks_keeps_all_its_series(tmp_path):
    signals = ["memory.available", "pid.available"]
    signals += [f"{disk}.{what}" for disk in ("nodefs", "imagefs") for what in ("available", "inodesFree")]

    def everything(configz):
        configz["kubeletconfig"] |= {
            "evictionHard": dict.fromkeys(signals, "5%"),
            "evictionSoft": dict.fromkeys(signals, "50%"),
            "systemReserved": EKS.kubelet["kubeReserved"],
        }

    def third_disk(summary):
        summary["node"]["runtime"]["containerFs"]["capacityBytes"] += 4096

    series = series_of(varied(tmp_path, configz=everything, summary=third_disk), profile="bizfly")
    assert len(series.of_node("node1")) <= 149
    assert len(series.select("eviction_headroom")) == 17
    assert series.select("component_cpu_usage_cores")


def test_the_metrics_page_is_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "metrics_doc.py"))
    assert script["PAGE"].read_text() == script["page"](), "run `make generate`"


async def test_the_demo_tells_its_story():
    async with RunningExporter("demo") as demo:
        series = await demo.polled()
    assert len(series.select("info")) == 12
    assert max(Counter(each.labels["node"] for each in series.samples if "node" in each.labels).values()) <= 125
    assert {each.labels["node"] for each in series.select("reserve_drift") if each.value} == {"drifted"}
    assert series.labels("outlook_time_left_seconds", "node") == {"leaking", "disk-filling", "slow-leaks"}
    assert series.labels("outlook_info", "cause", node="leaking") == {"shop/Deployment/report-builder"}
    assert series.labels("outlook_info", "cause", node="disk-filling") == {"shop/StatefulSet/search-index"}
    assert series.labels("kubelet_error_info", "node") == {"kubelet-down"}
    assert series.labels("state", "node", state="recent_incident") == {"ran-out"}
    assert series.labels("incident_timestamp_seconds", "cause", kind="node_oom") == {"ml/Job/trainer"}
    assert series.labels("finding", "node", check="gc_fell_short") == {"disk-filling"}
    assert (
        series.value("unused_images_bytes", node="gc-working")
        > series.value("image_gc_to_free_bytes", node="gc-working")
        > 0
    )
    assert not series.select("finding", node="healthy-1", severity="warning")


def test_in_the_demo_a_pod_is_evicted():
    scenario = Scenario(4)
    for _ in range(300):
        scenario.advance()
    assert any(b'"Evicted"' in pod for pod in scenario.cluster.tables["pods"].objects.values())


@pytest.mark.programs
async def test_promtool_accepts_the_golden_files_and_the_demo():
    async with RunningExporter("demo") as demo:
        live = (await demo.polled()).text
    for text in (live, *((GOLDEN / f"{capture}.prom").read_text() for capture in NAMES)):
        result = subprocess.run(["promtool", "check", "metrics"], input=text, text=True, capture_output=True)
        assert (result.returncode, result.stderr) == (0, "")
