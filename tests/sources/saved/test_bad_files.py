"""What cannot be read gets the file, the place and the cause."""

import json
import resource
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kube_headroom.sources.saved.files import MAX_FILE_BYTES
from support.captures import read, varied
from support.command import command, refusal
from support.program import PATIENCE, PROGRAM

ALIASES = "kind: Node\na0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"\x1f\x8b\x08\x00\xff\xff", "is not text"),
        (b"NAME    STATUS   ROLES\nnode1   Ready    <none>\n", "a table of nodes. Save"),
        (b"Hello\n", "nothing that can be checked"),
        (b'Error from server (Forbidden): nodes is forbidden: User "me"', "kubectl's error"),
        (b'$ kubectl get\n{\n  "kind": "Node",\n  "metadata": oops\n}', "line 4, column 15"),
        (b'{\n  "kind": "Node",\n  "metadata": {"name": "a"}\n', "line 3: the JSON is cut short"),
        (b"$ kubectl get\nkind: Node\nmetadata:\n  name: [a\n", "line 5"),
        (b"kind: Node\nmetadata: {name: a}\n---\nkind: Pod\nmetadata: {name: [b]}\n", "document 2: metadata.name"),
        (b'{"kind": "Service", "metadata": {"name": "a"}}', "'Service'"),
        (b'{"kind": "PodList", "items": []}', "no Node"),
        (b'{"kind": "NodeList", "metadata": {"continue": "x"}, "items": []}', "one page of a longer list"),
        (b'{"kubeletconfig": {"evictionHard": {"memory.available": "lots"}}}', "'lots' is not a quantity"),
        (b'{"kubeletconfig": {"failSwapOn": "false"}}', "failSwapOn: Expected `bool"),
        (b'kubeletconfig:\n  featureGates: {HugepageAwareEviction: "false"}', "featureGates[...]: Expected `bool"),
        (b'{"kind": "Node", "x": ' + b"[" * 1_000_000, "nesting is past the limit"),
        (b"kind: Node\nx: " + b"[" * 1_000_000, "nesting"),
        (ALIASES.encode(), "aliases repeat more than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_message(tmp_path_factory, content, cause):
    (path := tmp_path_factory.mktemp("bad") / "saved").write_bytes(content)
    message = refusal("check", path)
    assert message.startswith(f"kube-headroom: {path}: ")
    assert cause in message


def test_yaml_has_a_lower_limit(tmp_path):
    (tmp_path / "large").write_text("kind: List\nitems:\n" + "- kind: Pod\n" * 6_000_000)
    assert "limit of 64Mi for YAML" in refusal("check", tmp_path / "large")


def test_paths_that_give_nothing(tmp_path):
    assert "No such file" in refusal("check", tmp_path / "missing")
    assert "no Node" in refusal("check", tmp_path)


def test_a_file_given_by_mistake_is_not_quoted(tmp_path):
    (tmp_path / "token").write_text("s3cret")
    assert "s3cret" not in refusal("check", tmp_path / "token")


def test_a_failed_capture_in_a_folder_is_not_passed_over(tmp_path):
    folder = varied(tmp_path)
    (folder / "pods.json").write_text("")
    assert "pods.json: it is empty" in refusal("check", folder)


@pytest.mark.parametrize("through", ["file", "pipe"])
def test_too_large_is_refused_within_a_gibibyte(tmp_path, through):
    with (path := tmp_path / "huge").open("wb") as sparse:
        sparse.truncate(MAX_FILE_BYTES + 1)
    script = '"$@" "$0"' if through == "file" else 'cat "$0" | "$@" -'
    child = subprocess.run(
        ["sh", "-c", script, path, *PROGRAM, "check"],
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
    )
    assert (child.returncode, "larger than the limit of 768Mi" in child.stderr) == (2, True), child.stderr


def _places(value, path=()):
    yield path
    children = value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
    for key, child in children:
        if key != "managedFields":
            yield from _places(child, (*path, key))


PLACES = [
    (part, path) for part in ("node", "pods", "summary", "configz") for path in _places(read("image-gc", part)) if path
]
ODD_VALUES = [None, 0, -1, 2**64, 1e300, "", "0", "-5", "1e100", "9999-12-31T23:59:59-23:00", True, [], {}, [None]]


@given(st.sampled_from(PLACES), st.sampled_from(ODD_VALUES))
def test_any_odd_field_gives_a_report_or_one_message(tmp_path_factory, place, value):
    part, (*parents, last) = place

    def edit(content):
        for key in parents:
            content = content[key]
        content[last] = value

    folder = varied(tmp_path_factory.mktemp("odd"), "image-gc", **{part: edit})
    outcome = command("check", folder, "--profile", "bizfly", "-o", "json")
    assert outcome.stderr.count("\n") == 1 if outcome.code == 2 else json.loads(outcome.stdout)["nodes"]
    assert command("explain", "", folder, "--profile", "bizfly").code in (0, 2)
