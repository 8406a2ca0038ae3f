"""`kubectl describe node` text, cut and mangled."""

import textwrap
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.decode.node import to_node
from kube_headroom.sources.saved.command_output import find_command_outputs
from kube_headroom.sources.saved.describe import parse_describe
from support.captures import CAPTURES
from support.command import refusal, report
from support.saved_objects import read_paths

TEXT = (CAPTURES / "before-eviction" / "describe.txt").read_text()
LINES = TEXT.splitlines()
BLOCKS = TEXT[TEXT.index("Capacity:") : TEXT.index("System Info:")]
AS_YAML = 'allocatable:\n  cpu: 1930m\n  memory: 1414640Ki\ncapacity:\n  cpu: "2"\n  memory: 2026992Ki\n'


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "ticket.txt").write_text(text)
        return tmp_path / "ticket.txt"

    return save


@pytest.mark.parametrize(
    "text",
    [
        BLOCKS,
        "\n".join(line.strip() for line in BLOCKS.splitlines()),
        BLOCKS.replace("Allocatable:", "--\nAllocatable:"),
        BLOCKS.replace("\n", "\n\n").replace("  ", "\t"),
        f"...\n{BLOCKS}...\nNote: it was fine last week.",
        "On Monday you wrote:\n" + textwrap.indent(BLOCKS, "> > ") + "\nIs that normal?",
        textwrap.indent("kubectl describe node\n" + BLOCKS, "# "),
        AS_YAML,
        AS_YAML.replace("\n", "\r\n"),
        "$ kubectl get node -o yaml\nstatus:\n" + textwrap.indent(AS_YAML, "  "),
        '{"allocatable": {"memory": "1414640Ki"}, "capacity": {"memory": "2026992Ki"}}',
    ],
    ids=[
        "cut",
        "no indentation",
        "grep",
        "double spacing",
        "prose",
        "quoted",
        "comment",
        "yaml",
        "crlf",
        "status",
        "jq",
    ],
)
def test_only_capacity_and_allocatable(saved, text):
    (node,) = report(saved(text))["nodes"]
    assert node["name"] == "ticket"
    assert node["capacity"]["memory"] - node["allocatable"]["memory"] == 598 * 1024**2
    assert node["requests"] is None


def test_several_nodes(saved):
    assert list(read_paths([saved(TEXT + "\n\n" + TEXT.replace("node1", "node2"))]).nodes) == ["node1", "node2"]
    assert list(read_paths([saved(BLOCKS * 2)]).nodes) == ["ticket-1", "ticket-2"]


def test_the_provider_chooses_the_profile(saved):
    text = TEXT.replace("Non-terminated", "ProviderID:   bizflycloud://1234\nNon-terminated")
    assert report(saved(text))["nodes"][0]["profile"] == "bizfly"


def test_annotations_are_not_taken_for_headings(saved):
    pad = " " * 20
    extra = f"{pad}notes:\n{pad}  Name: other\n{pad}  Capacity:\n{pad}    cpu: 99\n"
    extra += f"{pad}a.example/empty:\n{pad}oci.oraclecloud.com/node-pool-id:\n{pad}  ocid1.nodepool.long\n"
    (facts,) = read_paths([saved(TEXT.replace("CreationTimestamp:", extra + "CreationTimestamp:"))]).nodes.values()
    assert (facts.node.name, facts.node.capacity["cpu"]) == ("node1", 2000)
    assert facts.node.annotations == {"oci.oraclecloud.com/node-pool-id": "ocid1.nodepool.long"}


def blocks(capacity, allocatable):
    return "".join(
        f"{title}:\n  cpu: {cpu}\n  ephemeral-storage: {disk}\n  memory: {memory}\n  pods: 110\n"
        for title, (cpu, memory, disk) in {"Capacity": capacity, "Allocatable": allocatable}.items()
    )


def test_roles_stand_in_for_labels_that_were_cut(saved):
    """The figures are those of Nova's own sample of a master."""
    figures = blocks(("4", "8146180Ki", "67097580Ki"), ("2600m", "4898052Ki", "60763387802"))
    (node,) = report(saved(f"Name: m1\nRoles: control-plane,master\n...\n{figures}"), "--profile", "nova")["nodes"]
    assert node["drift"]["profile"] == {"cpu": 0, "memory": 0, "ephemeral-storage": 0}
    assert any("without labels" in note for note in report(saved(figures), "--profile", "nova")["notes"])


def test_a_shared_core_gke_node_without_its_labels_has_no_drift(saved):
    """The figures are those of a real node with 2 GiB, on 1.29."""
    figures = blocks(("2", "2024160Ki", "98831908Ki"), ("940m", "1397472Ki", "47060071478"))
    (node,) = report(saved(figures), "--profile", "gke")["nodes"]
    assert node["drift"]["profile"] == {"cpu": 0, "memory": 0}
    (larger,) = report(saved(blocks(("2", "7950Mi", "1Gi"), ("940m", "6031Mi", "1Gi"))), "--profile", "gke")["nodes"]
    assert larger["drift"]["profile"]["cpu"] == 1060 - 70


def test_a_described_pod_is_no_node(saved):
    pod = "Name:  web\nNamespace:  default\nLabels:  app=web\nContainers:\n  web:\n    Limits:\n      cpu: 7\n"
    (facts,) = read_paths([saved(pod + TEXT + pod)]).nodes.values()
    assert (facts.node.name, facts.node.capacity["cpu"], "app" in facts.node.labels) == ("node1", 2000, False)


def test_totals_in_one_row_as_old_kubectl_prints_them(saved):
    totals = "Allocated resources:\n CPU Requests  CPU Limits  Memory Requests  Memory Limits\n"
    (node,) = report(saved(BLOCKS + totals + " 910m (91%)  1 (100%)  1Gi (27%)  2Gi (54%)\n"))["nodes"]
    assert (node["requests"], node["limits"]) == ({"cpu": 910, "memory": 2**30}, {"cpu": 1000, "memory": 2**31})


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2026992Ki", "2026992KB", "line 31, under Capacity: '2026992KB' is not a quantity"),
        ("1930m", "-1", "line 34, under Allocatable: cpu '-1' is out of range"),
        ("Allocatable:\n", "", "line 33, under Capacity: cpu is listed twice"),
        ("756Mi (54%)", "", "line 65, under Allocated resources: 'memory 1186Mi (85%)' is not a row"),
    ],
)
def test_an_error_names_the_file_the_line_and_the_cause(saved, old, new, cause):
    path = saved(TEXT.replace(old, new))
    assert f"{path}: {cause}" in refusal("check", path)


def test_capacity_without_allocatable_is_refused(saved):
    assert "no Allocatable block" in refusal("check", saved(BLOCKS.partition("Allocatable:")[0]))
    assert "paste both" in refusal("check", saved(AS_YAML.partition("capacity:")[0]))


_spliced = st.builds(lambda line, cut, noise: line[:cut] + noise, st.sampled_from(LINES), st.integers(0, 60), st.text())


@given(st.lists(st.sampled_from(LINES) | _spliced | st.text(), max_size=40), st.integers(0, len(LINES)))
def test_any_text_gives_nodes_or_our_own_error(inserted, place):
    for text in ("\n".join(inserted), "\n".join([*LINES[:place], *inserted, *LINES[place:]])):
        with suppress(HeadroomError):
            for output in find_command_outputs(text.encode()):
                for described in parse_describe(output.text):
                    assert not to_node(described.node).problems


@pytest.mark.parametrize("word", ["True", "yes", "tru"])
def test_a_node_is_not_schedulable_by_a_slip(word):
    with pytest.raises(HeadroomError, match="under Unschedulable: expected true or false"):
        parse_describe(f"Name: a\nUnschedulable: {word}\n{BLOCKS}")
