"""`explain` against what the captured kubelets did."""

import re

import pytest

from support.captures import CAPTURES, read, varied
from support.command import command, refusal, words

CASES = CAPTURES.parent / "cases"


def explain(capture, *flags, node="node1"):
    outcome = command("explain", node, CAPTURES / capture, "--all", *flags)
    assert outcome.code == 0, outcome.stderr
    return words(outcome.stdout)


def test_every_byte_from_capacity_to_allocatable():
    text = explain("before-eviction")
    assert f"capacity 1.93Gi 100.0% {2026992 * 1024:,} ▓ kubeReserved -498Mi" in text
    assert "░ eviction at 100Mi -100Mi" in text
    assert f"█ allocatable 1.35Gi 69.8% {1414640 * 1024:,}" in text


def test_reserved_cores_and_hugepages_are_named():
    text = explain("odd-config", node="node2")
    assert "reservedSystemCPUs" in text
    assert "H hugepages" in text
    assert "2,191,864,977" in text


def test_the_formula_and_why_this_profile():
    text = explain("before-eviction", "--profile", "bizfly")
    assert re.search(r"Profile bizfly: [^.]*--profile", text)
    assert re.search(r"6% of the first[^%]* 60m 1% of the next[^%]* 10m", text)


def test_the_order_is_the_kubelets_own():
    text = explain("before-eviction", "--pods", 0).partition("Who is evicted next")[2].partition("Headroom")[0]
    assert re.findall(r"default/\S+", text) == read("before-eviction", "ranking")
    assert "3 more pods" in explain("before-eviction", "--pods", 4)


def test_what_image_gc_wanted_to_free():
    assert f"Image GC will not save this disk: it wants {135194214 / 2**20:.1f}Mi" in explain("image-gc")


def test_unknown_thresholds_are_not_shown_as_none(tmp_path):
    text = explain(varied(tmp_path, configz=None, flagz=None))
    assert "a dash is an unknown threshold" in text
    assert " none " not in text
    assert "? unexplained -598Mi" in text
    assert "(assumed: the kubelet's defaults)" in text


def test_finding_the_node():
    folders = (CAPTURES / "image-gc", CAPTURES / "odd-config")
    assert explain("image-gc", node="node/no").startswith("node1 ")
    assert command("explain", CAPTURES / "image-gc" / "describe.txt").stdout.startswith("node1 ")
    assert "name one" in refusal("explain", "", *folders)
    assert "2 names begin with 'node'" in refusal("explain", "node", *folders)
    assert "no node is named 'nod2'; try node2" in refusal("explain", "nod2", *folders)


@pytest.mark.parametrize(
    ("inside", "arguments"),
    [("image-gc", ["."]), ("", ["image-gc"]), ("", ["image-gc/"]), ("image-gc", ["node.json", "summary.json"])],
)
def test_paths_alone_are_read_and_not_taken_for_a_name(monkeypatch, inside, arguments):
    monkeypatch.chdir(CAPTURES / inside)
    outcome = command("explain", *arguments)
    assert outcome.code == 0, outcome.stderr
    assert "Headroom until eviction" in outcome.stdout


def test_the_answer_comes_first_and_only_once():
    text = words(command("explain", CASES / "disk-order").stdout)
    answer = text.partition("Who is evicted next")[0]
    assert answer.startswith("worker-1 is evicting pods to free disk space")
    assert re.search("must go.* Suspect .* Goes first apps/log-writer What to do ", answer)
    assert [text.count(phrase) for phrase in ("must go", "DiskPressure", "One look cannot")] == [1, 1, 1]


def test_a_healthy_node_fits_one_screen_and_a_flag_gives_the_rest():
    arguments = ("explain", "healthy-1", CAPTURES.parent / "sources/saved/snapshot-v1")
    lines = command(*arguments).stdout.splitlines()
    assert lines[0] == "healthy-1 is not full (growth is unknown)"
    assert len(lines) <= 24
    assert "--all" in words(" ".join(lines[-2:]))
    assert "Eviction signals" in command(*arguments, "--all").stdout


def test_a_second_resource_that_is_short_gets_an_answer_too(tmp_path):
    def exhausted(summary):
        summary["node"]["fs"]["inodesFree"] = 10
        summary["node"]["rlimit"]["curproc"] = summary["node"]["rlimit"]["maxpid"] - 10

    text = words(command("explain", varied(tmp_path, summary=exhausted)).stdout)
    assert text.startswith("node1 is evicting pods to free inodes")
    assert "And it is nearly out of process IDs" in text


def test_high_use_now_comes_before_an_older_eviction(tmp_path):
    def with_an_eviction(pods):
        (evicted,) = [each for each in read("after-eviction", "pods")["items"] if each["status"].get("reason")][:1]
        evicted["metadata"] |= {"name": "earlier", "uid": "earlier"}
        pods["items"].append(evicted)

    text = words(command("explain", varied(tmp_path, pods=with_an_eviction)).stdout)
    assert text.startswith("node1 is at 80% of its usable memory (growth is unknown)")
    assert "Earlier, it evicted a pod" in text
