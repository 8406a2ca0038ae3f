"""What a user's policy means."""

import json

import pytest
import yaml

from kube_headroom.facts.pod import Pod
from kube_headroom.policy.loading import policy_files
from kube_headroom.policy.policy import load_policy
from kube_headroom.units.resources import GI, MI
from support.captures import CAPTURES, read
from support.nodes import BUILT_IN, EKS, GKE, assess, finding, make_node, policy_of
from support.saved_objects import read_paths

BATCH = """\
profile:
  - name: batch
    extends: eks            # optional
    kubeReserved: {cpu: 200m, memory: 2Gi}
    systemReserved: {memory: 256Mi}
    evictionHard: {memory.available: 500Mi, nodefs.available: 10%}
    imageGCHighThresholdPercent: 75
recommend:
  - profile: batch
    priority: 10
    match:
      - label: team.example/pool
        value: batch
"""
BATCH_NODE = make_node(type="m5.xlarge", labels={"team.example/pool": "batch"}, **EKS)


def settings_of(folder, profile, node=None):
    policy = policy_of(folder, yaml.safe_dump({"profile": [{"name": "mine"} | profile]}), profile="mine")
    return policy.expect(node or make_node(), None).variants[0].settings


def test_extends_merges_reserves_and_replaces_thresholds(tmp_path):
    expectation = policy_of(tmp_path, BATCH).expect(BATCH_NODE, None)
    (variant,) = expectation.variants
    assert (expectation.profile, expectation.platform.name, expectation.from_user) == ("batch", "eks", True)
    assert expectation.why == "rule in policy.yaml: label team.example/pool=batch"
    assert variant.settings.kube_reserved == {"cpu": 200, "memory": 2 * GI, "ephemeral-storage": GI}
    assert variant.settings.system_reserved == {"memory": 256 * MI}
    assert variant.settings.eviction_hard.keys() == {"memory.available", "nodefs.available"}
    assert (variant.settings.image_gc.high_percent, variant.settings.image_gc.low_percent) == (75, 80)


def test_other_nodes_keep_their_built_in_profile(tmp_path):
    expectation = policy_of(tmp_path, BATCH).expect(make_node(**GKE), None)
    assert (expectation.profile, expectation.from_user) == ("gke", False)


@pytest.mark.parametrize(
    ("profile", "windows", "expected"),
    [
        ({}, False, "100Mi 10% 15% 5% 5%"),
        ({}, True, "500Mi 10% 15%"),
        ({"evictionHard": {}}, False, ""),
        ({"evictionHard": {"memory.available": "1Gi"}}, False, "1Gi"),
        ({"evictionHard": {"nodefs.available": "0%"}, "mergeDefaultEvictionSettings": True}, False, "100Mi 15% 5% 5%"),
    ],
)
def test_thresholds_default_as_in_the_kubelet(tmp_path, profile, windows, expected):
    hard = settings_of(tmp_path, profile, make_node(windows=windows)).eviction_hard
    assert " ".join(each.text for each in hard.values()) == expected


@pytest.mark.parametrize("capture", ["odd-config", "image-gc", "before-eviction"])
def test_a_pasted_kubelet_configuration_predicts_the_real_node(tmp_path, capture):
    pasted = read(capture, "configz")["kubeletconfig"] | {"kind": "KubeletConfiguration", "apiVersion": "v1beta1"}
    policy = policy_of(tmp_path, yaml.safe_dump({"profile": [{"name": "pasted"} | pasted]}), profile="pasted")
    (facts,) = read_paths([CAPTURES / capture]).nodes.values()
    result = assess(facts.node, policy, settings=facts.settings)
    assert result.reserve.bases["profile"].expected.items() < facts.node.allocatable.items()
    assert len(result.reserve.bases["profile"].expected) == 3
    assert not finding(result, "settings_drift")


@pytest.mark.parametrize(
    ("formula", "mib"),
    [
        ({"of": "pods", "base": "255Mi", "each": "11Mi"}, 1465),
        ({"of": "cores", "each": "100Mi", "atLeast": "1Gi"}, 1024),
        ({"of": "memory", "share": "10%", "roundUp": "1Mi"}, 1639),
        ({"of": "memory", "share": "10%", "atMost": {"of": "cores", "each": "256Mi"}}, 1024),
        ({"of": "memory", "tiers": [{"upTo": "4Gi", "share": "25%"}, {"upTo": "8Gi", "share": "12.5%"}]}, 1536),
        ({"base": "1536Mi", "roundHalfUp": "1Gi"}, 2048),
        ({"base": "1536Mi", "roundHalfDown": "1Gi"}, 1024),
        ({"of": "cores", "cases": [{"below": 4, "use": "1Mi"}, {"from": 4, "upTo": 4, "use": "2Mi"}, {"use": 0}]}, 2),
    ],
)
def test_formulas(tmp_path, formula, mib):
    assert settings_of(tmp_path, {"kubeReserved": {"memory": formula}}).kube_reserved == {"memory": mib * MI}


def test_novas_three_numbers_can_be_changed(tmp_path):
    profile = {"extends": "nova", "parameters": {"firstCore": "100m", "furtherCore": "20m", "master": "500m"}}
    master = make_node(labels={"node-role.kubernetes.io/control-plane": ""})
    assert settings_of(tmp_path, profile, master).kube_reserved["cpu"] == 100 + 3 * 20 + 500


def test_a_reserve_fills_in_what_the_parent_does_not_know(tmp_path):
    profile = {"extends": "eks", "kubeReserved": {"memory": "1Gi"}}
    assert settings_of(tmp_path, profile, make_node(type="z99.large", **EKS)).kube_reserved["memory"] == GI


def test_files_merge_by_priority_and_then_by_name(tmp_path):
    (tmp_path / "a.yaml").write_text("recommend: [{profile: kops, priority: 20}, {profile: kind}]")
    (tmp_path / "b.yml").write_text("recommend: [{profile: k3s, priority: 20}]\n---\nprofile: [{name: small}]")
    (tmp_path / "c.json").write_text(
        json.dumps({"recommend": [{"profile": "small", "priority": 5, "match": [{"label": "s"}]}]})
    )
    (tmp_path / "README.md").write_text("not a policy: [")
    for paths in ([tmp_path], [tmp_path / "c.json", tmp_path / "b.yml", tmp_path / "a.yaml", tmp_path]):
        policy = load_policy(paths)
        assert policy.expect(make_node(**GKE), None).profile == "kops"
        assert policy.expect(make_node(labels={"s": ""}), None).profile == "small"


def test_a_pod_rule_is_undecided_while_pods_are_unknown(tmp_path):
    policy = policy_of(tmp_path, "recommend: [{profile: nova, match: [{label: app, value: db, type: pod}]}]")
    node = make_node(**GKE)
    database = Pod(uid="1", namespace="a", name="db", node="node", demand=None, labels=(("app", "db"),))
    assert policy.pod_label_keys == {"app"}
    assert policy.expect(node, [database]).profile == "nova"
    assert policy.expect(node, []).profile == "gke"
    assert set(assess(node, policy).reserve.profile.missing.values()) == {"pods_unknown"}


@pytest.mark.parametrize("value", ["true", "1.30", "010", "2024-01-01", "no"])
def test_a_label_value_is_read_as_written(tmp_path, value):
    policy = policy_of(tmp_path, f"recommend: [{{profile: nova, match: [{{label: a, value: {value}}}]}}]")
    assert policy.expect(make_node(labels={"a": value}), None).profile == "nova"


def test_a_named_profile_beats_every_rule_but_spares_virtual_nodes(tmp_path):
    policy = policy_of(tmp_path, BATCH, profile="nova")
    assert policy.expect(BATCH_NODE, None).profile == "nova"
    assert policy.expect(make_node(labels={"type": "virtual-kubelet"}), None).profile == "virtual"


def test_the_pool_label_comes_first_where_a_node_has_it():
    policy = load_policy(pool_label="team")
    assert policy.recognise(make_node(also={"team": "a"}, **GKE)).pool == "a"
    assert policy.recognise(make_node(**GKE)).pool == "main"


def test_a_profile_can_switch_a_check_off(tmp_path):
    text = "profile: [{name: a, extends: kubeadm, disabledChecks: [nothing_reserved]}, {name: b, extends: a}]"
    node = make_node(held=("0", "100Mi", "10Gi"), kubeadm=True)
    assert finding(assess(node), "nothing_reserved")
    assert not assess(node, policy_of(tmp_path, text, profile="b")).findings


@pytest.mark.parametrize("text", ["{}", "# nothing yet\n", "---\n...\n", "version: 1\nprofile:\nrecommend: []\n"])
def test_an_empty_policy_changes_nothing(tmp_path, text):
    node = BATCH_NODE
    assert policy_of(tmp_path, text).expect(node, None) == BUILT_IN.expect(node, None)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_policy_saved_on_windows(tmp_path, encoding):
    path = tmp_path / "policy.txt"
    path.write_bytes(("# Größe\n" + BATCH).replace("\n", "\r\n").encode(encoding))
    assert load_policy([path]).expect(BATCH_NODE, None).variants[0].settings.kube_reserved["cpu"] == 200


def test_a_mounted_configmap_is_read_once_and_follows_its_swap(tmp_path):
    for version, cpu in (("..2027_1", "200m"), ("..2027_2", "300m")):
        (tmp_path / version).mkdir()
        (tmp_path / version / "policy.yaml").write_text(BATCH.replace("200m", cpu))
    (tmp_path / "..data").symlink_to("..2027_1")
    (tmp_path / "policy.yaml").symlink_to("..data/policy.yaml")
    (tmp_path / "removed.yaml").symlink_to("..data/removed.yaml")  # the kubelet deletes such a link after the swap
    files = policy_files([tmp_path])
    assert files == [tmp_path / "policy.yaml"]
    (tmp_path / "..data_tmp").symlink_to("..2027_2")
    (tmp_path / "..data_tmp").replace(tmp_path / "..data")
    assert load_policy(files).expect(BATCH_NODE, None).variants[0].settings.kube_reserved["cpu"] == 300
