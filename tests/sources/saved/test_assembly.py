"""Files and folders put together into one cluster."""

import copy
import json
import shutil
from datetime import UTC, datetime

import pytest

from support.captures import CAPTURES, read, varied
from support.command import command, refusal, report, words
from support.saved_objects import read_paths


def write(path, content):
    path.write_text(json.dumps(content))
    return path


@pytest.fixture
def two_nodes(tmp_path):
    items = [read("before-eviction", "node"), read("odd-config", "node")]
    return write(tmp_path / "nodes.json", {"kind": "List", "items": items})


def test_each_folder_keeps_its_own_kubelet(tmp_path):
    for capture in ("image-gc", "odd-config"):
        shutil.copytree(CAPTURES / capture, tmp_path / capture)
    (tmp_path / "README.md").write_text("# Notes\nName: whoever\n")
    (tmp_path / "screen.png").write_bytes(b"\x89PNG\r\n\x1a\n\xff\xfe")
    nodes = read_paths([tmp_path]).nodes
    assert {name: bool(facts.settings.reserved_cpus) for name, facts in nodes.items()} == {"node1": 0, "node2": 1}
    assert nodes["node2"].pods == {}


def test_saved_figures_have_their_own_time():
    seen = datetime.fromtimestamp(read_paths([CAPTURES / "before-eviction"]).nodes["node1"].saved_at, UTC)
    assert seen == datetime(2027, 1, 1, 9, 51, 15, tzinfo=UTC)  # the lease in describe.txt


def test_one_nodes_pods_leave_the_others_unknown(two_nodes):
    result = report(two_nodes, CAPTURES / "before-eviction" / "pods.json")
    requests = {node["name"]: node["requests"] and node["requests"]["cpu"] for node in result["nodes"]}
    assert requests == {"node1": 420, "node2": None}
    assert result["totals"]["requests"]["cpu"] == {"amount": 420, "of": 1930, "nodes": 1}


def test_pods_of_one_namespace_are_pointed_out(tmp_path, two_nodes):
    pods = read("before-eviction", "pods")
    pods["items"][0]["spec"]["nodeName"] = "node2"
    assert "--all-namespaces" in words(command("check", two_nodes, write(tmp_path / "pods.json", pods)).stdout)


def test_the_same_pods_twice_count_once(tmp_path):
    folder = varied(tmp_path)
    shutil.copy(folder / "pods.json", folder / "pods-again.json")
    assert report(folder)["nodes"][0]["requests"]["cpu"] == 420


def test_two_moments_of_one_node_are_not_mixed():
    assert "two versions of the summary of node1" in refusal(
        "check", CAPTURES / "before-eviction", CAPTURES / "after-eviction"
    )


def test_a_configz_is_not_given_to_a_node_by_guess(two_nodes):
    assert "nothing shows which node" in refusal("check", two_nodes, CAPTURES / "odd-config" / "configz.json")


def test_a_summary_is_not_given_to_another_node():
    paths = (CAPTURES / "image-gc" / "node.json", CAPTURES / "odd-config" / "summary.json")
    assert "the summary of node2" in refusal("check", *paths)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda node: node["metadata"].update(name=7), "items[1].metadata.name: Expected `str`"),
        (lambda node: node["status"]["capacity"].update(memory="8GB"), "status.capacity.memory: '8GB' is not a"),
    ],
)
def test_one_bad_node_leaves_the_others_their_figures(tmp_path, edit, cause):
    good = read("before-eviction", "node")
    bad = copy.deepcopy(good)
    bad["metadata"]["name"] = "bad"
    edit(bad)
    path = write(tmp_path / "nodes.json", {"kind": "NodeList", "items": [good, bad]})
    assert cause in (message := refusal("check", path))
    assert str(path) in message
    assert {node["name"]: node for node in report(path)["nodes"]}["node1"]["allocatable"]["cpu"] == 1930
