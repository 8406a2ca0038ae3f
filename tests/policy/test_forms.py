"""Kubelet settings in each platform's own file. The merging is that of the sources named in forms/table.py."""

import json
from pathlib import Path
from unittest.mock import ANY

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_headroom.errors import HeadroomError
from kube_headroom.policy.forms.table import FORMS
from kube_headroom.policy.forms.writing import FORMATS, stand_in, write_settings
from kube_headroom.units.resources import GI, RESERVABLE, exact_amount
from support.command import command, report, words
from support.nodes import BUILT_IN, EKS, GKE, OPENSHIFT, assess, finding, kubelet, make_node, policy_of

CASES = Path(__file__).parents[1] / "cases"
ROLE = "node-role.kubernetes.io/"
CLASS = "karpenter.k8s.aws/ec2nodeclass"

BODY = "{kubeReserved: {memory: 2Gi}, evictionHard: {memory.available: 1Gi}}"
NODE_CONFIG = f"apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {{kubelet: {{config: {BODY}}}}}\n"
KARPENTER = (
    f"{{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {{name: a}}, spec: {{kubelet: {BODY}}}}}"
)
MIME = f"""\
MIME-Version: 1.0
Content-Type: multipart/mixed; boundary="B"

--B
Content-Type: application/node.eks.aws

---
{NODE_CONFIG}
--B
Content-Type: text/x-shellscript

#!/bin/bash
--B--
"""
LABELS = {
    CLASS: "a",
    "alpha.eksctl.io/nodegroup-name": "a",
    "kops.k8s.io/instancegroup": "a",
    f"{ROLE}worker": "",
}
RUNNING = kubelet(
    kubeReserved={"cpu": "80m", "memory": "1Gi"}, systemReserved={"cpu": "1", "memory": "3Gi", "pid": "100"}
)


def eksctl(groups, **group):
    return json.dumps({"apiVersion": "eksctl.io/v1alpha5", "kind": "ClusterConfig", groups: [{"name": "a"} | group]})


def openshift(pool, body):
    selector = {"matchLabels": {f"pools.operator.machineconfiguration.openshift.io/{pool}": ""}}
    spec = {"machineConfigPoolSelector": selector, "kubeletConfig": body}
    return json.dumps({"apiVersion": "machineconfiguration.openshift.io/v1", "kind": "KubeletConfig", "spec": spec})


def proposed(folder, text, running=RUNNING, **traits):
    return policy_of(folder, text).propose(make_node(**{"labels": LABELS} | traits), None, running)


def texts(thresholds):
    return {signal: each.text for signal, each in thresholds.items()}


@pytest.mark.parametrize("name", ["kubelet", "karpenter", "openshift"])
def test_each_file_shows_the_reserve_that_the_node_lacks(name):
    folder = CASES / "settings-files"
    outcome = command("check", folder / "node.json", "--policy", folder / f"{name}.yaml")
    assert outcome.code == 1
    assert "200m less cpu (0 against 200m) and 1Gi less memory" in words(outcome.stdout)
    assert f"in {name}.yaml applies to all selected nodes" in words(outcome.stdout)
    explained = command("explain", folder / "node.json", "--policy", folder / f"{name}.yaml")
    assert f"in {name}.yaml, for all selected nodes" in words(explained.stdout)


@pytest.mark.parametrize(
    ("text", "image", "keeps_cpu", "keeps_thresholds"),
    [
        (BODY, "", True, False),
        (f"kubeletconfig: {BODY}", "", True, False),
        (f"kind: ClusterConfiguration\n---\n{BODY}", "", True, False),
        (
            json.dumps({"kind": "ConfigMap", "data": {"kubelet": "{kind: KubeletConfiguration, " + BODY[1:]}}),
            "",
            True,
            False,
        ),
        (NODE_CONFIG, "", True, True),
        (MIME, "", True, True),
        (
            f"machine: {{type: worker}}\n---\n{{apiVersion: v1alpha1, kind: KubeletConfig, config: {BODY}}}",
            "",
            False,
            False,
        ),
        (KARPENTER, "Amazon Linux 2023.7", True, True),
        (f"{{kind: List, items: [{KARPENTER}]}}", "Bottlerocket OS 1.40", True, False),
        (KARPENTER, "Amazon Linux 2", False, False),
        (json.dumps({"kind": "EC2NodeClass", "metadata": {"name": "a"}, "spec": {"userData": MIME}}), "", True, True),
        (f"{{kind: ClusterConfig, nodeGroups: [{{name: a, kubeletExtraConfig: {BODY}}}]}}", "", True, True),
        (eksctl("nodeGroups", overrideBootstrapCommand=NODE_CONFIG), "", True, True),
        (f"{{version: v1alpha1, machine: {{type: worker, kubelet: {{extraConfig: {BODY}}}}}}}", "", False, False),
        (
            "machine: {kubelet: {extraArgs: {kube-reserved: memory=2Gi, eviction-hard: memory.available<1Gi}}}",
            "",
            False,
            False,
        ),
        (
            "{kind: NodeConfig, spec: {kubelet: {flags: "
            "[--kube-reserved=memory=2Gi, --eviction-hard memory.available<1Gi]}}}",
            "",
            False,
            False,
        ),
        (
            "{apiVersion: kops.k8s.io/v1alpha2, kind: InstanceGroup, metadata: {name: a}, "
            "spec: {kubelet: {kubeReserved: {memory: 2Gi}, evictionHard: memory.available<1Gi}}}",
            "",
            True,
            False,
        ),
    ],
    ids=range(17),
)
def test_each_form_merges_as_its_platform_does(tmp_path, text, image, keeps_cpu, keeps_thresholds):
    after = proposed(tmp_path, text, image=image).settings
    assert after.kube_reserved == {"memory": 2 * GI} | ({"cpu": 80} if keeps_cpu else {})
    assert after.system_reserved == RUNNING.system_reserved
    others = texts(RUNNING.eviction_hard) if keeps_thresholds else {}
    assert texts(after.eviction_hard) == others | {"memory.available": "1Gi"}


def test_a_file_lies_over_the_platforms_formula(tmp_path):
    node = make_node(type="m5.xlarge", **EKS)
    (variant,) = policy_of(tmp_path, NODE_CONFIG).expect(node, None).variants
    assert variant.settings.kube_reserved == {"cpu": 80, "memory": 2 * GI, "ephemeral-storage": GI}
    assert list(texts(variant.settings.eviction_hard).values()) == ["1Gi", "10%", "5%"]


def test_a_reserve_is_compared_on_a_platform_with_no_formula(tmp_path):
    node = make_node(labels={"doks.digitalocean.com/node-id": "1"})
    result = assess(node, policy_of(tmp_path, "systemReserved: {memory: 1Gi}"), settings=RUNNING)
    assert "systemReserved memory is 3Gi, not 1Gi" in finding(result, "settings_drift").message


def test_a_named_group_leaves_other_nodes_alone(tmp_path):
    nodes = [make_node(labels={CLASS: "a"}), make_node(labels={CLASS: "b"}), make_node()]
    policy = policy_of(tmp_path, KARPENTER).among(nodes)
    assert [policy.expect(node, None).from_user for node in nodes] == [True, False, False]
    assert policy.notes() == [f"The EC2NodeClass in policy.yaml applies to the nodes labelled {CLASS}=a."]


def test_a_class_with_no_nodes_does_not_fall_on_another_pool(tmp_path):
    node = make_node(also={"eks.amazonaws.com/nodegroup": "system"}, **EKS)
    assert not policy_of(tmp_path, KARPENTER).among([node]).expect(node, None).from_user


def test_openshift_takes_one_config_a_pool_and_ends_automatic_sizing(tmp_path):
    text = "\n---\n".join(
        [
            openshift("infra", {"systemReserved": {"memory": "4Gi"}}),
            openshift("worker", {"kubeReserved": {"memory": "5Gi"}}),
        ]
    )
    infra, worker, master = (
        proposed(tmp_path, text, also={f"{ROLE}{role}": ""}) for role in ("infra", "worker", "master")
    )
    assert infra.settings.system_reserved == {"cpu": 500, "memory": 4 * GI, "ephemeral-storage": GI}
    assert (infra.settings.kube_reserved["memory"], worker.settings.kube_reserved["memory"], master) == (
        GI,
        5 * GI,
        None,
    )


def test_a_kops_group_lies_over_its_cluster(tmp_path):
    text = """\
{kind: InstanceGroup, metadata: {name: a}, spec: {kubelet: {kubeReserved: {memory: 2Gi}}}}
---
{kind: Cluster, spec: {kubelet: {kubeReserved: {cpu: 300m, memory: 5Gi}}, masterKubelet: {kubeReserved: {cpu: 1}}}}
"""
    assert proposed(tmp_path, text).settings.kube_reserved == {"cpu": 300, "memory": 2 * GI}
    assert proposed(tmp_path, text, labels={f"{ROLE}control-plane": ""}).settings.kube_reserved["cpu"] == 1000


@pytest.mark.parametrize(("version", "count"), [("v1.32.9", 1), ("v1.33.0", 5)])
def test_defaults_are_merged_only_by_kubelets_that_know_the_key(tmp_path, version, count):
    text = "{evictionHard: {memory.available: 1Gi}, mergeDefaultEvictionSettings: true}"
    assert len(proposed(tmp_path, text, version=version).settings.eviction_hard) == count


def test_a_policy_is_laid_over_running_settings_too(tmp_path):
    text = """\
profile: [{name: more, extends: gke, systemReserved: {memory: {of: cores, each: 1Gi}}, maxPods: 30}]
recommend: [{profile: more}]
"""
    after = proposed(tmp_path, text, **GKE).settings
    assert (after.kube_reserved, after.system_reserved["memory"], after.max_pods) == (RUNNING.kube_reserved, 4 * GI, 30)


def test_what_a_file_leaves_out_stays_as_it_runs(tmp_path):
    running = kubelet(
        kubeReserved={"cpu": "0.0805", "memory": "1.1Gi"},
        evictionSoft={"memory.available": "1Gi"},
        evictionSoftGracePeriod={"memory.available": "1m30s"},
        evictionMinimumReclaim={"nodefs.available": "5Gi", "memory.available": "0Mi"},
        enforceNodeAllocatable=["pods", "kube-reserved"],
        imageMinimumGCAge="5m0s",
        maxPods=58,
    )
    proposal = proposed(tmp_path, "kind: KubeletConfiguration", running)
    assert (proposal.settings, proposal.refusals) == (running, [])


@pytest.mark.parametrize(
    ("text", "running", "reason"),
    [
        ("imageGCHighThresholdPercent: 75", {}, "imageGCLowThresholdPercent (80) is not below"),
        ("evictionSoft: {memory.available: 1Gi}", {}, "evictionSoftGracePeriod does not"),
        ("imageMaximumGCAge: 1m", {}, "not above imageMinimumGCAge"),
        ("kubeReserved: {memory: 16Gi}", {}, "of memory, and has 16Gi"),
        ("enforceNodeAllocatable: [pods, kube-reserved]", {}, "kubeReservedCgroup is not set"),
        ("reservedSystemCPUs: 0-1", {"systemReservedCgroup": "/system"}, "cannot be used with systemReservedCgroup"),
        ("cpuManagerPolicy: static", {}, "needs some CPU"),
        ("kubeReserved: {memory: 1Gi}", {"memoryManagerPolicy": "Static"}, "reservedMemory must change"),
    ],
)
def test_settings_that_stop_the_kubelet_are_named(tmp_path, text, running, reason):
    (refusal,) = proposed(tmp_path, text, kubelet(**running)).refusals
    assert reason in refusal


def test_an_expression_is_not_guessed_at(tmp_path):
    text = KARPENTER.replace("2Gi", "'max_pods * 11 + 255'")
    assert proposed(tmp_path, text).settings is None
    assert "Not compared, in policy.yaml: spec.kubelet.kubeReserved.memory." in policy_of(tmp_path, text).notes()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "kind: KubeletConfiguration\nkubeReserverd: {}",
            "line 2, kubeReserverd: unknown key 'kubeReserverd'; did you",
        ),
        (NODE_CONFIG.replace("2Gi", "2GB"), "line 3, spec.kubelet.config.kubeReserved.memory: '2GB' is not a quantity"),
        ("evictionHard: {memory.available: 0}", "must be above zero"),
        (
            "{apiVersion: apps/v1, kind: Deployment}",
            "has no kubelet settings; they are read from: KubeletConfiguration",
        ),
        ("{apiVersion: kind.x-k8s.io/v1alpha4, kind: Cluster, spec: {kubelet: {}}}", "has no kubelet settings"),
        (KARPENTER.replace("kind: EC2NodeClass, ", ""), "has no kubelet settings"),
        (MIME.replace("2Gi", "2GB"), "line 10, spec.kubelet"),
        ("{kind: EC2NodeClass, spec: {kubelet: [a]}}", "expected a mapping"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(HeadroomError) as error:
        policy_of(tmp_path, text)
    assert message in str(error.value)


def test_keys_that_are_not_compared_are_named(tmp_path):
    path = tmp_path / "nodes.yaml"
    path.write_text(eksctl("managedNodeGroups", overrideBootstrapCommand="#!/bin/sh\nbootstrap.sh --max-pods=9"))
    pasted = tmp_path / "pasted.yaml"
    pasted.write_text(
        "profile: [{name: a, kind: KubeletConfiguration, clusterDNS: [a], maxPods: '{{ n }}', podsPerCore: 2}]"
    )
    notes = report(CASES / "settings-files/node.json", "--policy", tmp_path)["notes"]
    assert "Not compared, in nodes.yaml: managedNodeGroups[0].overrideBootstrapCommand." in notes
    assert "Not compared, in pasted.yaml: clusterDNS, maxPods." in notes


def test_parts_of_a_policy_that_reach_no_node_are_named(tmp_path):
    text = f"{KARPENTER}\n---\n{{profile: [{{name: a}}, {{name: b}}], recommend: [{{profile: a}}]}}"
    assert policy_of(tmp_path, text).among([make_node(labels={CLASS: "b"})]).notes()[1:] == [
        f"policy.yaml has settings for the nodes labelled {CLASS}=a, and there are none.",
        "No recommend rule names these profiles, so they apply to no node: b.",
    ]


_KEYS = st.sampled_from(
    sorted(
        {
            key
            for form in FORMS
            for key in (*(form.settings or ()), *(form.flags or ()), *sum(form.embedded, ()), form.each_of)
        }
        | {
            "kubeReserved",
            "evictionHard",
            "evictionSoftGracePeriod",
            "maxPods",
            "memory",
            "name",
            "metadata",
            "items",
            "machineConfigPoolSelector",
            "matchExpressions",
        }
    )
)
_TREES = st.recursive(
    st.sampled_from([None, "", "1Gi", "a=b", "-1", NODE_CONFIG]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(form=st.sampled_from(FORMS), part=st.sampled_from(["settings", "flags", "embedded", "options"]), value=_TREES)
def test_a_file_of_any_shape_is_read_or_refused(tmp_path_factory, form, part, value):
    paths = {"settings": form.settings, "flags": form.flags, "embedded": next(iter(form.embedded), ())}
    paths["options"] = next(iter(form.options), "").split(".")
    for key in reversed(paths[part] or ()):
        value = {key: value}
    document = {form.each_of: [value]} if form.each_of or not isinstance(value, dict) else value
    try:
        proposed(tmp_path_factory.mktemp("shape"), json.dumps(document | ({"kind": form.kind} if form.kind else {})))
    except HeadroomError as error:
        assert "policy.yaml" in str(error)


_SIZES = st.builds("{}{}".format, st.integers(1, 999), st.sampled_from(["Mi", "M", "Ki", "000"]))
_RESERVE = st.fixed_dictionaries(
    {}, optional={"cpu": st.sampled_from(["1", "0.5", "250m"]), "memory": _SIZES, "ephemeral-storage": _SIZES}
).filter(bool)
_HARD = st.dictionaries(
    st.sampled_from(["memory.available", "nodefs.available", "pid.available"]), _SIZES | st.just("7.5%"), min_size=1
)
_NODES = [
    make_node(labels=LABELS, image="Amazon Linux 2"),
    make_node(labels=LABELS, image="Amazon Linux 2023.9"),
    make_node(also=LABELS | {"eks.amazonaws.com/nodegroup": "1.30", f"{ROLE}infra": ""}, **OPENSHIFT),
    make_node(labels={"eks.amazonaws.com/nodegroup": "true", f"{ROLE}master": ""}),
]


@pytest.mark.parametrize("name", [name for name in FORMATS if name not in ("gke", "aks")])
@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    changes=st.fixed_dictionaries(
        {}, optional={"kubeReserved": _RESERVE, "systemReserved": _RESERVE, "evictionHard": _HARD}
    ),
    node=st.sampled_from(_NODES),
)
def test_what_is_written_reads_back_and_changes_nothing_else(tmp_path_factory, name, changes, node):
    text = write_settings(name, changes, node, RUNNING, BUILT_IN.recognise(node).pool)
    after = policy_of(tmp_path_factory.mktemp("form"), text).propose(node, None, RUNNING).settings
    for key, before, now in (
        ("kubeReserved", RUNNING.kube_reserved, after.kube_reserved),
        ("systemReserved", RUNNING.system_reserved, after.system_reserved),
    ):
        given = changes.get(key, {})
        assert now == before | {each: exact_amount(each, given[each]) for each in RESERVABLE if each in given}
    assert texts(after.eviction_hard) == texts(RUNNING.eviction_hard) | changes.get("evictionHard", {})
    assert after.other == RUNNING.other


@pytest.mark.parametrize(("name", "pool"), [("kops", "batch"), ("eksctl", "batch"), ("openshift", "batch,worker")])
def test_a_pool_known_only_by_name_is_named(tmp_path, name, pool):
    text = write_settings(name, {"kubeReserved": {"memory": "1Gi"}}, stand_in(pool), None, pool)
    assert policy_of(tmp_path, text).notes()[0].endswith("batch.")


@pytest.mark.parametrize(
    ("name", "image", "expected"),
    [
        ("gke", "", {"kubeletConfig": {"reservedResourcesConfig": {"memoryReservedMib": 800}}}),
        ("aks", "", {"kubeReserved": {"memoryMB": 800}, "hardEvictionThreshold": {"memoryAvailable": "1Gi"}}),
        ("k3s", "", {"kubelet-arg": ["kube-reserved=cpu=80m,memory=800Mi", "eviction-hard=memory.available<1Gi"]}),
        ("talos", "Talos (v1.13.2)", {"machine": ANY}),
        ("talos", "Talos (v1.14.0)", {"apiVersion": "v1alpha1", "kind": "KubeletConfig", "config": ANY}),
    ],
)
def test_each_platform_gets_its_own_names(name, image, expected):
    changes = {"kubeReserved": {"memory": "800Mi"}, "evictionHard": {"memory.available": "1Gi"}}
    running = kubelet(kubeReserved={"cpu": "80m"}, evictionHard={"memory.available": "100Mi"})
    assert yaml.safe_load(write_settings(name, changes, stand_in("a", image), running, "a")) == expected


def test_talos_keeps_its_reserve_of_process_ids():
    text = write_settings("talos", {"systemReserved": {"memory": "1Gi"}}, stand_in("a"), kubelet(), "a")
    reserved = yaml.safe_load(text)["machine"]["kubelet"]["extraConfig"]["systemReserved"]
    assert reserved == {"pid": "100", "memory": "1Gi"}


@pytest.mark.parametrize(
    ("image", "groups", "key"),
    [
        ("Amazon Linux 2023.9", "managedNodeGroups", "overrideBootstrapCommand"),
        ("Bottlerocket OS 1.40.0", "managedNodeGroups", "bottlerocket"),
        ("Amazon Linux 2", "nodeGroups", "kubeletExtraConfig"),
        ("Ubuntu 24.04 LTS", "nodeGroups", "kubeletExtraConfig"),
    ],
)
def test_eksctl_gets_no_bootstrap_command_where_it_refuses_one(image, groups, key):
    text = write_settings("eksctl", {"kubeReserved": {"memory": "1Gi"}}, stand_in("a", image), RUNNING, "a")
    assert yaml.safe_load(text)[groups][0].keys() - {"name", "amiFamily"} == {key}


@pytest.mark.parametrize("name", FORMATS)
def test_comments_fit_a_terminal_when_indented(name):
    text = write_settings(name, {"systemReserved": {"memory": "1Gi"}}, stand_in("batch"), None, "batch")
    assert max(len(f"  {line}") for line in text.splitlines() if line.startswith("#")) <= 80
