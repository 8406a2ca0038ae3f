"""Dumps and bundles. Those in `dumps` are the output of `kubectl cluster-info dump -A` 1.34, with one real pod."""

import copy
import gzip
import json
import re
import tracemalloc
from pathlib import Path

import pytest
import yaml

from kube_headroom.demo.openshift import machine_config_pool, profile_object
from kube_headroom.sources.saved.contents import read_contents
from kube_headroom.sources.saved.files import SavedFile
from support.captures import CAPTURES, read
from support.command import refusal, report

MI = 1024**2
DUMPS = Path(__file__).parent / "dumps"
NODE = read("before-eviction", "node")
PODS = [{"apiVersion": "v1", "kind": "Pod"} | pod for pod in read("before-eviction", "pods")["items"]]
SUMMARY = read("before-eviction", "summary")
REQUESTED = 1186 * MI  # by kubectl describe
NOT_IN_THE_CLUSTER = json.dumps(PODS[0] | {"metadata": {"name": "planned"}})

STRAYS = {
    "apps/installer/logs.txt": "==== START logs for container a of pod apps/installer ====\n"
    f"{NOT_IN_THE_CLUSTER}\nTry this:\n  kind: Service\nor: [\n"
    "==== END logs for container a of pod apps/installer ====\n",
    "pods/installer/logs/current.log": f"{NOT_IN_THE_CLUSTER}\nwritten\n",
    "operator.txt": '{"level":"info","kind":"Pod","name":"a"}\n{"node":"worker-1","items":3}\n{"cut',
    "topology.json": '{"node": {"name": "rack-1"}}',
    "audit.json": '{"kind":"Event","apiVersion":"audit.k8s.io/v1","objectRef":{"kind": "Pod", "name": "a"',
    "chart.yaml": "kind: Deployment\nmetadata:\n  name: {{ .Release.Name }}: x\n",
    "metrics.k8s.io/nodes.json": '{"kind": "NodeMetricsList", "apiVersion": "metrics.k8s.io/v1beta1", "items": []}',
    "config.openshift.io/nodes.yaml": "apiVersion: config.openshift.io/v1\nkind: Node\nmetadata: {name: cluster}\n",
    "oc_cmds/nodes": "NAME STATUS\nnode1 Ready\n",
    "summary.txt": "All is well.\n",
    "audit.gz": gzip.compress(b"audit"),
    "deep.json": '{"a":' * 100_000,
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def requested(path):
    (node,) = report(path)["nodes"]
    return node["requests"] and node["requests"]["memory"]


@pytest.mark.parametrize("form", ["json", "yaml"])
@pytest.mark.parametrize("ending", [b"", b"Cluster info dumped to standard output\n"])
def test_a_real_dump_in_one_file(tmp_path, form, ending):
    write(tmp_path, {"dump": (DUMPS / f"{form}.txt").read_bytes() + ending})
    assert requested(tmp_path / "dump") == 64 * MI


@pytest.mark.parametrize("form", ["json", "yaml"])
def test_a_log_may_hold_any_bytes_and_lack_its_last_line_end(tmp_path, form):
    dump = (DUMPS / f"{form}.txt").read_bytes().replace(b"\n==== END", b"\n\xff\x00\x1b[0m==== END")
    assert requested(write(tmp_path, {"dump": dump}) / "dump") == 64 * MI


def with_long_log(form):
    log = "started \N{ROCKET}\n" + "GET /healthz 200, answered from the cache within a millisecond\n" * 200_000
    return (DUMPS / f"{form}.txt").read_text().replace("==== END", log + "==== END", 1)


def many_pods():
    pod = PODS[0] | {"metadata": {"name": "a", "annotations": {"note": "\N{ROCKET}\xa0"}}}
    return json.dumps({"kind": "PodList", "items": [pod] * 2000}, indent=4, ensure_ascii=False)


LARGE = {
    "in a JSON dump's log": lambda: with_long_log("json"),
    "in a YAML dump's log": lambda: with_long_log("yaml"),
    "in a pod": many_pods,
    "in a pod, after a prompt": lambda: f"\u276f kubectl get pods -A -o json\n{many_pods()}\n\u276f ",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("where", LARGE)
def test_a_file_with_an_emoji_takes_at_most_twice_its_size(tmp_path, where, encoding):
    (path := tmp_path / "dump").write_text(LARGE[where](), encoding)
    tracemalloc.start()
    try:
        contents = read_contents(SavedFile(path, named=True))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert contents.objects["pods"]
    assert peak < 2 * path.stat().st_size


@pytest.mark.parametrize("form", ["json", "yaml"])
@pytest.mark.parametrize("before", [b"qosClass", b"==== END", b"involvedObject"])
def test_a_dump_that_was_cut_short_is_refused(tmp_path, form, before):
    whole = (DUMPS / f"{form}.txt").read_bytes()
    write(tmp_path, {"dump": whole[: whole.rindex(b"\n", 0, whole.index(before)) + 1]})
    assert "cut short" in refusal("check", tmp_path)


@pytest.mark.parametrize(("form", "between"), [("json", "(?m)^{\n(?= )"), ("yaml", "(?m)^---\n")])
def test_a_dump_that_stops_between_two_lists_of_a_namespace_is_refused(tmp_path, form, between):
    whole = (DUMPS / f"{form}.txt").read_text()
    after_first_namespace = [each.start() for each in re.finditer(between, whole) if each.start() > whole.index("END")]
    for end in after_first_namespace[1:7]:
        assert "cut short" in refusal("check", write(tmp_path, {"dump": whole[:end]}))


def test_a_dump_whose_last_folder_has_no_pods_is_refused(tmp_path):
    def empty(kind):
        return json.dumps({"kind": f"{kind}List", "apiVersion": "v1", "items": []})

    files = {"nodes.json": json.dumps(NODE), "a/pods.json": json.dumps(PODS)}
    files |= {f"{name}/replication-controllers.json": empty("ReplicationController") for name in "ab"}
    assert "b: the dump is cut short" in refusal("check", write(tmp_path, files))
    assert requested(write(tmp_path, {"b/pods.json": empty("Pod")})) == REQUESTED


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.9])
@pytest.mark.parametrize("form", ["API server", "kubectl json", "kubectl yaml"])
def test_events_that_were_cut_do_not_pass_for_none(tmp_path, form, share):
    items = read("after-incidents", "events")["items"]
    listed = {"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "Event"} | e for e in items]}
    whole = {
        "API server": json.dumps({"kind": "EventList", "apiVersion": "v1", "items": items}),
        "kubectl json": json.dumps(listed, indent=4, sort_keys=True),
        "kubectl yaml": yaml.safe_dump(listed),
    }[form]
    name = "warnings.txt" if share else "events.json"
    assert name in refusal("check", write(tmp_path, support_bundle() | {name: whole[: int(len(whole) * share)]}))


def must_gather():
    pods = {f"namespaces/a/pods/{number}/pod.yaml": yaml.safe_dump(pod) for number, pod in enumerate(PODS)}
    listed = yaml.safe_dump({"apiVersion": "v1", "kind": "PodList", "items": PODS})
    node = yaml.safe_dump(NODE, explicit_start=True)
    return pods | {"cluster-scoped-resources/core/nodes/node1.yaml": node, "namespaces/a/core/pods.yaml": listed}


def support_bundle():
    """Items name no kind where they were lifted out of the API server's list."""
    node, *pods = ({key: each[key] for key in ("metadata", "spec", "status")} for each in [NODE, *PODS])
    return {
        "cluster-resources/nodes.json": json.dumps([node]),
        "cluster-resources/pods/a.json": json.dumps(pods[:3]),
        "cluster-resources/pods/b.json": json.dumps(pods[3:]),
        "node-metrics/node1.json": json.dumps(SUMMARY),
    }


@pytest.mark.parametrize("layout", [must_gather, support_bundle])
def test_stray_files_are_counted_and_change_nothing(tmp_path, layout):
    assert requested(write(tmp_path, layout() | STRAYS)) == REQUESTED
    assert any(note.startswith(f"Skipped {len(STRAYS)} files") for note in report(tmp_path)["notes"])


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(NODE)[:-9],
        json.dumps(PODS, indent=2)[:300],
        json.dumps(SUMMARY, indent=1)[:300],
        json.dumps(read("before-eviction", "configz"))[:300],
        yaml.safe_dump(PODS[0]) + "\tbroken",
        json.dumps(profile_object("node1", "openshift-node"))[:-9],
        json.dumps(machine_config_pool("worker"))[:-9],
        (CAPTURES / "before-eviction" / "describe.txt").read_text().replace("2026992Ki", "lots"),
    ],
    ids=["node", "pods", "summary", "configz", "yaml", "profile", "pool", "describe"],
)
def test_a_damaged_file_that_we_need_is_an_error(tmp_path, text):
    assert "other.txt" in refusal("check", write(tmp_path, support_bundle() | {"other.txt": text}))


def test_a_broken_snippet_in_a_ticket_is_passed_over(tmp_path):
    ticket = f"```\nkind: Service\nspec: [\n```\nand the node:\n```\n{json.dumps(NODE)}\n```\n"
    result = report(write(tmp_path, {"ticket": ticket}) / "ticket")
    assert result["nodes"][0]["allocatable"]["cpu"] == 1930
    assert any("a part of" in note for note in result["notes"])


def test_pods_that_the_summary_shows_to_be_a_part_give_no_requests(tmp_path):
    assert requested(write(tmp_path, support_bundle() | {"cluster-resources/pods/b.json": "[]"})) is None


@pytest.mark.parametrize("others", ["repeated", "finished"])
def test_neither_copies_nor_finished_pods_make_up_for_those_that_are_missing(tmp_path, others):
    done = {"status": {"phase": "Succeeded"}}
    finished = [PODS[0] | done | {"metadata": {"name": f"job-{number}"}} for number in range(len(PODS))]
    files = {"cluster-resources/pods/b.json": json.dumps(finished if others == "finished" else PODS[:3])}
    assert requested(write(tmp_path, support_bundle() | files)) is None


def test_a_node_that_no_saved_pod_names_has_unknown_requests(tmp_path):
    objects = [copy.deepcopy(each) for each in (NODE, NODE, NODE, *PODS[:2])]
    for number, node in enumerate(objects[:3], start=1):
        node["metadata"]["name"] = f"node{number}"
    objects[-1]["spec"]["nodeName"] = "node2"
    result = report(write(tmp_path, {"all.json": json.dumps(objects)}))
    assert [node["name"] for node in result["nodes"] if node["requests"] is None] == ["node3"]
    assert "1 node without pods (requests, limits)." in result["notes"]


def test_a_configz_belongs_to_the_node_that_its_path_names(tmp_path):
    nodes = json.dumps([NODE, read("odd-config", "node")])
    write(tmp_path, {"nodes.json": nodes, "configz/node2.json": json.dumps(read("odd-config", "configz"))})
    assert [node["name"] for node in report(tmp_path)["nodes"] if "config" in node["drift"]] == ["node2"]


@pytest.mark.parametrize(("reply", "name"), [("summary", "node1"), ("configz", "NAME")])
def test_a_reply_alone_gets_the_command_that_saves_its_node(reply, name):
    assert f"kubectl get node {name} -o json" in refusal("check", CAPTURES / "before-eviction" / f"{reply}.json")


@pytest.mark.parametrize("value", ["*s3cret", "{s3cret: 1, s3cret: 2}"])
def test_a_yaml_error_does_not_quote_an_env_value(tmp_path, value):
    pod = f"kind: Pod\nmetadata: {{name: a}}\nspec:\n  containers:\n  - env:\n    - value: {value}\n"
    message = refusal("check", write(tmp_path, {"pod.yaml": pod}))
    assert "line 6" in message
    assert "s3cret" not in message
