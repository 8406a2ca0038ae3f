"""The snapshot format. `snapshot-v1` was written by release 0.1.0 and must stay readable: never write it again."""

import json
import shutil
from pathlib import Path

import pytest

from support.captures import CAPTURES, NAMES, read
from support.command import command, refusal, report, words

VERSION_1 = Path(__file__).parent / "snapshot-v1"


def test_version_1_stays_readable():
    nodes = {node["name"]: node for node in report(VERSION_1)["nodes"]}
    assert nodes["drifted"]["drift"]["profile"]["memory"] == -600 * 1024**2
    assert nodes["drifted"]["eviction"]["source"] == "kubelet"
    assert nodes["down"]["kubeletErrors"] == {"summary": "unreachable", "configz": "unreachable"}
    assert "tuned_wrong_profile" in [finding["check"] for finding in nodes["openshift-mistuned"]["findings"]]
    assert "Deployment shop/checkout: deleted 45m ago" in words(command("check", VERSION_1).stdout)


@pytest.mark.parametrize("path", [*(CAPTURES / name for name in NAMES), CAPTURES / "image-gc/describe.txt", VERSION_1])
def test_a_snapshot_of_files_gives_their_result(tmp_path, path):
    if path.is_dir():  # without the files that would be counted as skipped
        path = shutil.copytree(path, tmp_path / "saved", ignore=shutil.ignore_patterns("ranking.*", "events.*"))
    assert command("snapshot", tmp_path / "new", path).code == 0
    for output in ("table", "json", "prometheus"):
        assert command("check", tmp_path / "new", "-o", output) == command("check", path, "-o", output)


def test_no_secret_is_saved(tmp_path):
    node, pods = read("before-eviction", "node"), read("before-eviction", "pods")
    node["metadata"]["annotations"]["bootstrap"] = "s3cret"
    pod = pods["items"][0]
    pod["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": "s3cret"}
    pod["spec"]["containers"][0] |= {"env": [{"name": "A", "value": "s3cret"}], "args": ["s3cret"], "image": "s3cret"}
    pod["status"]["message"] = "failed to run s3cret"
    folder = shutil.copytree(CAPTURES / "before-eviction", tmp_path / "in")
    (folder / "node.json").write_text(json.dumps(node))
    (folder / "pods.json").write_text(json.dumps(pods))
    for name, old in (("flagz.txt", "address="), ("configz.json", '"address":"')):
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, f"{old}s3cret"))

    assert command("snapshot", tmp_path / "out", folder).code == 0
    saved = "".join(path.read_text() for path in (tmp_path / "out").iterdir())
    assert "far-over-request" in saved
    assert "s3cret" not in saved


def test_a_part_of_a_snapshot_is_refused(tmp_path):
    folder = shutil.copytree(VERSION_1, tmp_path / "copy")
    (folder / "pods.json").unlink()
    assert "pods, but 0 can be read" in refusal("check", folder)


def test_a_snapshot_without_its_manifest_is_refused(tmp_path):
    assert command("snapshot", tmp_path, VERSION_1).code == 0
    assert report(tmp_path / "nodes.json")["nodes"]
    (tmp_path / "snapshot.json").unlink()
    assert "snapshot.json is missing" in refusal("check", tmp_path)


def test_a_newer_version_is_refused(tmp_path):
    (tmp_path / "snapshot.json").write_text('{"kind": "HeadroomSnapshot", "version": 2, "kubelets": []}')
    assert "version 2" in refusal("check", tmp_path)


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "nodes.json").write_text("mine")
    assert "is not empty" in refusal("snapshot", tmp_path, VERSION_1)
    assert "cannot write" in refusal("snapshot", tmp_path / "nodes.json", VERSION_1)
    assert (tmp_path / "nodes.json").read_text() == "mine"
