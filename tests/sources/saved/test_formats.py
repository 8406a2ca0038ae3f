"""However a node was saved, it gives the figures that its real kubelet and kubectl gave."""

import json
import textwrap

import pytest
import yaml

from support.captures import CAPTURES, NAMES, read
from support.command import report
from support.program import run_program
from support.saved_objects import read_paths

MI = 1024**2
CAPACITY = {"cpu": 2000, "memory": 2026992 * 1024, "ephemeral-storage": 3021608 * 1024, "pods": 110}
ALLOCATABLE = {"cpu": 1930, "memory": 1414640 * 1024, "ephemeral-storage": 2784713929, "pods": 110}
REQUESTS = {"cpu": 420, "memory": 1186 * MI, "ephemeral-storage": 0, "pods": 7}
LIMITS = {"cpu": 0, "memory": 756 * MI, "ephemeral-storage": 0}

NODE = read("before-eviction", "node")
POD_LIST = read("before-eviction", "pods")
OBJECTS = [NODE, *({"apiVersion": "v1", "kind": "Pod"} | pod for pod in POD_LIST["items"])]
LIST = {"apiVersion": "v1", "items": OBJECTS, "kind": "List"}
DESCRIBE = (CAPTURES / "before-eviction" / "describe.txt").read_text()

FORMATS = {
    "json list": json.dumps(LIST, indent=4),
    "json array": json.dumps(OBJECTS, indent=2),
    "json from jq": "\n".join(json.dumps(each, indent=2) for each in OBJECTS),
    "json lines": "\n".join(map(json.dumps, [NODE, POD_LIST])),
    "yaml list": yaml.safe_dump(LIST),
    "yaml sequence": yaml.safe_dump(OBJECTS),
    "yaml documents": yaml.safe_dump_all(OBJECTS, explicit_start=True),
    "describe": DESCRIBE,
}
HANDLINGS = {
    "as it is": lambda text: text.encode(),
    "CRLF and a BOM": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: f"PS C:\\Users\\me> kubectl get\n{text}\n".replace("\n", "\r\n").encode("utf-16"),
    "indented": lambda text: textwrap.indent(text, "    ").encode(),
    "between prompts": lambda text: f"[root@host ~]# kubectl get nodes\n{text}\nme@host:~/work$ ".encode(),
    "in a ticket": lambda text: f"Hi, this is the node:\n\n```\n$ kubectl get\n{text}\n```\nAny idea why?\n".encode(),
    "from a web page": lambda text: textwrap.indent(text, "\xa0\xa0").encode(),
}


def figures(node):
    return [node[key] for key in ("name", "capacity", "allocatable", "requests", "limits")]


@pytest.mark.parametrize("handling", HANDLINGS)
@pytest.mark.parametrize("form", FORMATS)
def test_every_format_gives_the_same_figures(tmp_path, form, handling):
    path = tmp_path / "saved.log"
    path.write_bytes(HANDLINGS[handling](FORMATS[form]))
    (node,) = report(path)["nodes"]
    assert figures(node) == ["node1", CAPACITY, ALLOCATABLE, REQUESTS, LIMITS]


async def test_standard_input():
    outcome = await run_program("check", "-", "-o", "json", stdin=DESCRIBE.encode("utf-16"))
    assert figures(json.loads(outcome.stdout)["nodes"][0]) == ["node1", CAPACITY, ALLOCATABLE, REQUESTS, LIMITS]


@pytest.mark.parametrize("capture", NAMES)
def test_describe_text_agrees_with_the_objects(capture):
    folder = CAPTURES / capture
    paths = ([folder / "describe.txt"], [folder / "node.json", folder / "pods.json"])
    assert figures(report(*paths[0])["nodes"][0]) == figures(report(*paths[1])["nodes"][0])
    described, whole = (next(iter(read_paths(each).nodes.values())).node for each in paths)
    for field in ("labels", "hugepages", "kubelet_version", "os_image", "ready", "created", "address", "boot_id"):
        assert getattr(described, field) == getattr(whole, field)


@pytest.mark.parametrize(("prose", "form"), [("node: worker-3", "describe"), ("Name: Pat", "json list")])
def test_prose_that_looks_like_another_format(tmp_path, prose, form):
    (tmp_path / "ticket").write_text(f"{prose}\n\n{FORMATS[form]}\nThanks [1]\n")
    assert report(tmp_path / "ticket")["nodes"][0]["requests"] == REQUESTS


def test_several_commands_in_one_paste(tmp_path):
    outputs = [(CAPTURES / "before-eviction" / name).read_text() for name in ("node.json", "configz.json", "flagz.txt")]
    (tmp_path / "paste").write_text("".join(f"$ kubectl get --raw something\n{each}\n" for each in outputs))
    facts = read_paths([tmp_path / "paste"]).nodes["node1"]
    assert facts.settings.kube_reserved["memory"] == 498 * MI
    assert facts.flags.container_gc.max_dead_per_node == 100


def test_a_prompt_in_a_pods_script_does_not_end_the_yaml(tmp_path):
    script = "kind: Pod\nmetadata:\n  name: a\n  annotations:\n    how: |\n      $ kubectl get pods\n      ```\n"
    spec = "spec:\n  nodeName: node1\n  containers:\n  - resources: {requests: {cpu: 0.25}}\n"
    (tmp_path / "all.yaml").write_text(f"{script}{spec}---\n{yaml.safe_dump(NODE)}")
    assert report(tmp_path / "all.yaml")["nodes"][0]["requests"]["cpu"] == 250
