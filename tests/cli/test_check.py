"""`check` on saved files: the order, the grouping, the totals and the exit codes."""

import json

import pytest

from support.captures import CAPTURES, read, varied
from support.command import command, refusal, report, words
from support.series import Series

MI = 1024**2


def worker(name, pool, less=0, **labels):
    """Bizfly's published sample node, holding back `less` MiB too little."""
    return {
        "kind": "Node",
        "metadata": {"name": name, "labels": {"karpenter.sh/nodepool": pool, **labels}},
        "spec": {"providerID": "bizflycloud://1"},
        "status": {
            "capacity": {"cpu": "2", "memory": "2041040Ki", "pods": "110"},
            "allocatable": {"cpu": "1930m", "memory": f"{1428688 + less * 1024}Ki", "pods": "110"},
        },
    }


@pytest.fixture
def nodes(tmp_path):
    virtual = worker("a-virtual", "", type="virtual-kubelet")
    virtual["spec"] = {}
    virtual["status"] = {"capacity": {"cpu": "10k", "memory": "4Ti"}, "allocatable": {"cpu": "10k", "memory": "4Ti"}}
    items = [
        virtual,
        *(worker(f"b{number}", "web", zone=f"z{number}") for number in range(3)),
        worker("c-odd", "web", less=300, zone="z9"),
        *(worker(f"d{number}", "batch", less=400) for number in range(2)),
    ]
    (tmp_path / "nodes.json").write_text(json.dumps({"kind": "List", "items": items}))
    return tmp_path / "nodes.json"


def names(*arguments):
    return [node["name"] for node in report(*arguments)["nodes"]]


def test_the_worst_node_is_first_and_virtual_nodes_are_last(nodes):
    assert names(nodes) == ["c-odd", "d0", "d1", "b0", "b1", "b2", "a-virtual"]
    rows = command("check", nodes).stdout.partition("\nNode ")[2].splitlines()[1:8]
    assert [row.split()[0] for row in rows] == names(nodes)


@pytest.mark.parametrize(
    ("by", "first"), [("name", "a-virtual"), ("drift", "d0"), ("held", "b0"), ("pool", "a-virtual")]
)
def test_other_orders(nodes, by, first):
    assert names(nodes, "--sort", by)[0] == first


def test_findings_are_grouped_by_pool_with_their_fix(nodes):
    text = words(command("check", nodes).stdout)
    assert "warning profile_drift: pool batch, 2 nodes Holds back 400Mi less memory" in text
    assert "On d0, d1 Fix: " in text
    assert "warning pool_drift: pool web, 1 node" in text


def test_virtual_nodes_stay_out_of_the_totals(nodes):
    assert report(nodes)["totals"]["allocatable"]["cpu"] == {"amount": 6 * 1930, "of": 6 * 2000, "nodes": 6}


def test_totals_agree_with_kubectl_and_the_kubelet():
    text = words(command("check", CAPTURES / "before-eviction").stdout)
    assert "Requests 420m 21% 1186Mi 85% of allocatable Limits 0 0% 756Mi 54% of allocatable" in text
    memory = read("before-eviction", "summary")["node"]["memory"]
    totals = report(CAPTURES / "before-eviction")["totals"]
    assert totals["nodesUse"]["memory"]["amount"] == memory["workingSetBytes"]
    assert totals["withPageCache"]["memory"]["amount"] == memory["usageBytes"]


def test_what_is_unknown_is_not_shown_as_zero_or_as_fine():
    text = words(command("check", CAPTURES / "before-eviction" / "node.json").stdout)
    assert text.startswith("No node is measured")
    assert "Node State Allocatable Reserved node1 not measured 1.35Gi 30% " in text
    assert "1 node without kubelet data" in text


def test_assumed_thresholds_are_marked(tmp_path):
    def without_the_pods_cgroup(summary):
        summary["node"]["systemContainers"] = []

    saved = varied(tmp_path, configz=None, summary=without_the_pods_cgroup)
    assert "~67% memory" in words(command("check", saved, "--profile", "bizfly").stdout)


@pytest.mark.parametrize(
    ("selector", "chosen"),
    [
        ("zone=z1", ["b1"]),
        ("zone==z1", ["b1"]),
        ("zone in (z0, z2)", ["b0", "b2"]),
        ("zone,zone notin (z0,z9),zone!=z1", ["b2"]),
        ("!zone,karpenter.sh/nodepool!=batch", ["a-virtual"]),
    ],
)
def test_selectors(nodes, selector, chosen):
    assert names(nodes, "-l", selector, "--sort", "name") == chosen


def test_a_selector_does_not_change_the_pool_verdict(nodes):
    (alone,) = report(nodes, "-l", "zone=z9")["nodes"]
    assert alone["drift"]["pool"]["memory"] == -300 * MI
    assert alone == report(nodes)["nodes"][0]


def test_bad_selectors(nodes):
    assert "no node matches" in refusal("check", nodes, "-l", "zone=nowhere")
    assert "is not like key=value" in refusal("check", nodes, "-l", "zone in z1")


def test_exit_codes(nodes):
    assert command("check", nodes).code == 1
    assert command("check", nodes, "--limit", 1, "--sort", "name").code == 1
    assert command("check", nodes, "--fail-on", "never").code == 0
    assert command("check", nodes, "-l", "zone=z1").code == 0
    assert command("check", CAPTURES / "before-eviction").code == 0
    assert command("check", CAPTURES / "before-eviction", "--fail-on", "info").code == 1
    assert "not both" in refusal("check", nodes, "--context", "prod")


def test_the_metrics_have_the_same_exit_code_and_selection(nodes):
    outcome = command("check", nodes, "-o", "prometheus", "-l", "zone=z9")
    assert (outcome.code, Series(outcome.stdout).labels("info", "node")) == (1, {"c-odd"})


def test_memory_in_thousandths_of_a_byte_is_a_typo(tmp_path):
    (tmp_path / "policy.yaml").write_text("profile: [{name: a, kubeReserved: {cpu: 500m, memory: 500m}}]")
    error = refusal("check", CAPTURES / "before-eviction", "--policy", tmp_path / "policy.yaml")
    assert "kubeReserved.memory: '500m' counts thousandths of a byte; did you mean '500Mi'?" in error


@pytest.mark.parametrize(("rules", "noted"), [("", True), ("recommend: [{profile: a}]", False)])
def test_a_policy_that_reaches_no_node_is_pointed_out(tmp_path, rules, noted):
    (tmp_path / "policy.yaml").write_text(f"profile: [{{name: a, kubeReserved: {{cpu: 70m}}}}]\n{rules}")
    notes = report(CAPTURES / "before-eviction", "--policy", tmp_path / "policy.yaml")["notes"]
    assert any("policy" in note and "--profile" in note for note in notes) == noted
    strict = command("check", CAPTURES / "before-eviction", "--policy", tmp_path / "policy.yaml", "--strict")
    assert (strict.code == 2, "applies to none" in strict.stderr) == (noted, noted)


def test_the_answer_comes_first_and_only_once():
    text = words(command("check", CAPTURES.parent / "cases" / "disk-order").stdout)
    assert text.startswith("worker-1 is evicting pods to free disk space")
    assert "Goes first apps/log-writer What to do" in text.partition("Node State")[0]
    assert text.count("must go") == 1
    assert text.endswith("1 node: 1 evicting.")


def test_the_column_that_is_sorted_by_is_shown():
    assert "Reserved" not in command("check", CAPTURES / "before-eviction").stdout.partition("At 100%")[0]
    assert "Reserved" in command("check", CAPTURES / "before-eviction", "--sort", "held").stdout.partition("At 100%")[0]


def test_a_terminal_gets_a_short_list_and_a_pipe_all_of_it(tmp_path, monkeypatch):
    path = tmp_path / "nodes.json"
    path.write_text(json.dumps({"kind": "List", "items": [worker(f"worker-{number}", "web") for number in range(25)]}))

    def listed(*flags):
        text = command("check", path, *flags).stdout
        return sum(line.startswith("worker-") for line in text.splitlines()), "5 more." in text

    assert listed() == (25, False)
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    assert listed() == (20, True)
    assert listed("--limit", 0) == (25, False)


def test_one_look_is_never_green_and_says_if_a_node_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    calm = CAPTURES / "before-eviction"
    (broken := tmp_path / "broken.json").write_text('{"kind": "Node", "metadata": {"name": "b"}, "status": []}')
    whole = command("check", calm).stdout
    assert whole.startswith("\x1b[1mNo node is near eviction (growth is unknown)")
    assert "was not read" not in whole
    assert "Some of the cluster was not read" in command("check", calm, broken).stdout
