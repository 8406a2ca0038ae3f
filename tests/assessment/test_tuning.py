"""Which profile a node should have. The cases follow pkg/operator/profilecalculator.go and mc.go of the operator."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_headroom.demo.machines import OPENSHIFT
from kube_headroom.demo.objects import node_object, pod_object
from kube_headroom.demo.openshift import MACHINE_CONFIG_ROLE, ROLE, default_tuned, machine_config_pool, tuned_object
from kube_headroom.demo.workloads import finished
from kube_headroom.facts.label_selector import LabelSelector, Requirement
from support.saved_objects import Checked, check_objects, read_objects

ELASTICSEARCH = "tuned.openshift.io/elasticsearch"
STOCK_POOLS = [machine_config_pool("master"), machine_config_pool("worker")]


def node(*roles, name="n", labels=None, **machine):
    labels = {ROLE + role: "" for role in roles} | (labels or {})
    return node_object(name, replace(OPENSHIFT, labels=labels, **machine), "")


def pod(labels, name="p", on="n"):
    made = pod_object(name, on)
    made["metadata"]["labels"] = labels
    return made


def custom(name="custom", priority=20, **entry):
    return tuned_object(name, {"profile": name, "priority": priority, **entry})


def hosted(tuned, node_pool):
    tuned["metadata"]["labels"] = {"hypershift.openshift.io/nodePoolName": node_pool}
    return tuned


def tuning(*objects):
    return check_objects(*objects, default_tuned(), pod({}, "bystander")).nodes["n"].tuning


@pytest.mark.parametrize(
    ("role", "runs_elasticsearch", "expected"),
    [
        ("master", True, "openshift-control-plane-es"),
        ("infra", True, "openshift-control-plane-es"),
        ("master", False, "openshift-control-plane"),
        ("infra", False, "openshift-control-plane"),
        ("worker", True, "openshift-node"),
        ("worker", False, "openshift-node"),
    ],
)
def test_elasticsearch_on_a_master_or_infra_node(role, runs_elasticsearch, expected):
    roles = [{"label": f"{ROLE}master"}, {"label": f"{ROLE}infra"}]
    rules = tuned_object(
        "default",
        {
            "profile": "openshift-control-plane-es",
            "priority": 10,
            "match": [{"label": ELASTICSEARCH, "type": "pod", "match": roles}],
        },
        {"profile": "openshift-control-plane", "priority": 20, "match": roles},
        {"profile": "openshift-node", "priority": 30},
    )
    pods = [pod({ELASTICSEARCH: ""}, on="n" if runs_elasticsearch else "other"), pod({"app": "web"}, "web")]
    checked = check_objects(node(role), node("infra", name="other"), rules, *pods)
    assert checked.series.labels("tuned_profile_info", "expected", node="n") == {expected}
    assert checked.found("tuned") == []


@pytest.mark.parametrize(
    ("match", "applies"),
    [
        ([{"label": "disk"}], True),
        ([{"label": "disk", "value": "ssd"}], True),
        ([{"label": "disk", "value": ""}], False),
        ([{"label": "gpu"}, {"label": "disk"}], True),
        ([{"label": "disk", "match": [{"label": "gpu"}]}], False),
        ([{"label": "disk", "match": []}], True),
        ([{"label": "disk", "match": [{"value": "no label, so it holds"}]}], True),
        ([{"label": "app"}], False),
        ([{"label": "disk", "type": "pod"}], False),
        ([{"label": "app", "type": "pod", "value": "db"}], True),
        ([{"label": "app", "type": "pod", "value": "db", "match": [{"label": "job", "type": "pod"}]}], True),
        ([{"label": "disk", "match": [{"label": "app", "type": "Pod"}]}], False),
        ([{"label": "disk", "match": [{"label": "disk", "contains": "a key of policies only"}]}], True),
        ([], True),
    ],
)
def test_match(match, applies):
    pods = [pod({"app": "web"}, "web"), pod({"app": "db"}, "db"), finished(pod({"job": "x"}, "done"))]
    found = tuning(node(labels={"disk": "ssd"}), custom(match=match), *pods)
    assert found.expected == ("custom" if applies else "openshift-node")


@pytest.mark.parametrize(
    ("roles", "version", "selected_by"),
    [
        (["worker"], "v1.33.2", {"worker"}),
        (["master"], "v1.33.2", {"master"}),
        (["master", "worker"], "v1.33.2", {"master"}),
        (["worker", "rt"], "v1.33.2", {"worker", "rt"}),
        (["rt"], "v1.33.2", {"worker", "rt"}),  # the custom pool takes the workers' MachineConfigs too
        (["worker", "rt", "gpu"], "v1.33.2", set()),
        (["master", "rt"], "v1.27.4", {"master"}),
        (["master", "worker", "rt"], "v1.27.4", {"master", "worker"}),
        (["master", "worker", "rt"], "v1.26.9", set()),
        ([], "v1.33.2", set()),
    ],
)
def test_machine_config_labels_go_through_the_nodes_pools(roles, version, selected_by):
    pools = [*STOCK_POOLS, machine_config_pool("rt"), machine_config_pool("gpu")]
    for role in ("master", "worker", "rt", "gpu"):
        found = tuning(node(*roles, version=version), custom(machineConfigLabels={MACHINE_CONFIG_ROLE: role}), *pools)
        assert (found.expected == "custom") == (role in selected_by), role


@pytest.mark.parametrize(
    ("entry", "applies"),
    [
        ({"machineConfigLabels": {}}, False),
        ({"machineConfigLabels": {f"{ROLE}worker": ""}}, False),  # never compared with the node's labels
        ({"machineConfigLabels": {"a": "b"}, "match": []}, True),
        ({"machineConfigLabels": {"a": "b"}, "match": [{"label": f"{ROLE}worker"}]}, True),
        ({"machineConfigLabels": {MACHINE_CONFIG_ROLE: "worker"}, "match": [{"label": "gpu"}]}, True),
        ({"machineConfigLabels": {"a": "b"}, "match": [{"label": "gpu"}]}, False),
    ],
)
def test_either_condition_is_enough(entry, applies):
    assert (tuning(node("worker"), custom(**entry), *STOCK_POOLS).expected == "custom") == applies


@pytest.mark.parametrize(
    ("key", "operator", "values", "selects"),
    [
        ("a", "In", ("1", "2"), True),
        ("a", "In", ("2",), False),
        ("b", "In", ("",), False),
        ("a", "NotIn", ("1",), False),
        ("a", "NotIn", ("2",), True),
        ("b", "NotIn", ("1",), True),
        ("a", "Exists", None, True),
        ("b", "Exists", None, False),
        ("a", "DoesNotExist", None, False),
        ("b", "DoesNotExist", (), True),
        ("a", "NotIn", (), False),
        ("a", "Exists", ("1",), False),
        ("a", "Gt", ("0",), False),
    ],
)
def test_selector_expressions(key, operator, values, selects):
    assert LabelSelector(match_expressions=(Requirement(key, operator, values),)).selects({"a": "1"}) == selects


def test_an_empty_selector_selects_nothing():
    assert not LabelSelector({}, ()).selects({"a": "1"})


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from("Zaez"), st.integers(38, 41), st.booleans()), max_size=6))
def test_the_winner_is_first_by_priority_then_object_name_then_position(entries):
    lists, applying = {}, [(40, "default", 0, "openshift-node")]
    for position, (name, priority, applies) in enumerate(entries):
        match = [{"label": f"{ROLE}{'worker' if applies else 'infra'}"}]
        lists.setdefault(name, []).append({"profile": f"p{position}", "priority": priority, "match": match})
        applying += [(priority, name, position, f"p{position}")] * applies
    found = tuning(node("worker"), *(tuned_object(name, *each) for name, each in lists.items()))
    first, *rest = sorted(applying)
    assert found.expected == first[3]
    assert [rule.profile for rule in found.selection.ties] == [each[3] for each in rest if each[0] == first[0]]


@pytest.mark.parametrize(("node_pool", "expected"), [("a", "for-a"), ("b", "for-b"), ("c", "openshift-node")])
def test_hosted_control_planes_count_only_the_nodes_own_node_pool(node_pool, expected):
    objects = [
        hosted(custom("for-a", machineConfigLabels={"ignored": "here"}), "a"),
        hosted(custom("for-b", match=[{"label": f"{ROLE}worker"}]), "b"),
        custom("made-in-the-guest", priority=1),
    ]
    found = tuning(node("worker", labels={"hypershift.openshift.io/nodePool": node_pool}), *objects)
    assert (found.expected, found.selection.ties) == (expected, ())


def test_either_label_shows_a_hosted_control_plane():
    assert tuning(node(labels={"hypershift.openshift.io/nodePool": "a"}), custom()).expected == "openshift-node"
    assert tuning(node(), hosted(custom(), "a")).expected == "openshift-node"


def test_objects_in_other_namespaces_do_not_count():
    elsewhere = custom()
    elsewhere["metadata"]["namespace"] = "default"
    assert tuning(node(), elsewhere).expected == "openshift-node"


def test_unknown_pods_matter_only_where_they_could_change_the_winner():
    rule = custom(match=[{"label": ELASTICSEARCH, "type": "pod", "match": [{"label": f"{ROLE}infra"}]}])
    cluster = read_objects(node("infra"), node("worker", name="w"), rule, default_tuned())
    assert cluster.nodes["n"].pods is None
    checked = Checked(cluster)
    assert checked.series.select("tuned_profile_info", node="n") == []
    assert "pods, which are not known" in checked.nodes["n"].tuning.selection.why
    assert checked.nodes["w"].tuning.expected == "openshift-node"


def test_without_pools_an_entry_that_needs_them_leaves_the_profile_unknown():
    found = tuning(node("worker"), custom(machineConfigLabels={MACHINE_CONFIG_ROLE: "rt"}))
    assert found.expected == ""
    assert "MachineConfigPools, which are not known" in found.selection.why


@pytest.mark.parametrize(("depth", "expected"), [(16, "custom"), (17, ""), (100, "")])
def test_nesting_past_the_limit_leaves_the_profile_unknown(depth, expected):
    match = []
    for _ in range(depth):
        match = [{"label": f"{ROLE}worker", "match": match}]
    assert tuning(node("worker"), custom(match=match)).expected == expected


def test_pods_keep_only_the_labels_that_a_rule_tests():
    rule = custom(match=[{"label": "zone", "match": [{"label": "tested", "type": "pod"}]}])
    cluster = read_objects(node(), rule, pod({"tested": "1", "zone": "a", "other": "b"}))
    assert [each.labels for each in cluster.pods["n"].values()] == [(("tested", "1"),)]


def test_windows_nodes_are_not_tuned():
    assert tuning(node(labels={"kubernetes.io/os": "windows"})) is None


@pytest.mark.parametrize(("provider_id", "profile"), [("aws:///zone-a/i-0", "provider-aws"), ("gce://p/z/n", "")])
def test_the_provider_profile_shows_where_it_is_defined_and_never_changes_the_name(provider_id, profile):
    found = tuning(node(provider_id=provider_id), tuned_object("cloud", defines=["provider-aws"]))
    assert (found.provider_profile, found.expected) == (profile, "openshift-node")
