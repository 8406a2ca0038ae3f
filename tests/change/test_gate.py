"""`plan` says "harmless" only of a file that it understood."""

import contextlib
import json
import random
import re
import textwrap

import pytest

from kube_headroom.audit import audit_once
from kube_headroom.change.plan import plan_pools, verdict_of
from kube_headroom.errors import HeadroomError
from support.command import command, words
from support.gate import RUNNING, save_node
from support.nodes import BUILT_IN, policy_of
from support.saved_objects import read_paths

LABELS = {
    "karpenter.k8s.aws/ec2nodeclass": "web",
    "alpha.eksctl.io/nodegroup-name": "web",
    "eks.amazonaws.com/nodegroup": "web",
    "kops.k8s.io/instancegroup": "web",
}
KUBELET = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
RESERVE = "systemReserved:\n  memory: 12Gi\n"
NODE_CONFIG = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  cluster:\n    name: prod\n  kubelet:\n"
CLASS = "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata:\n  name: web\nspec:\n  tags:\n    team: a\n"
EKSCTL = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata:\n  name: prod\n"
TOML = '[settings.kubernetes.node-labels]\nteam = "a"\n[settings.kubernetes.system-reserved]\nmemory = "12Gi"\n'
OPENSHIFT = """\
apiVersion: machineconfiguration.openshift.io/v1
kind: KubeletConfig
metadata:
  name: worker
spec:
  machineConfigPoolSelector:
    matchLabels:
      pools.operator.machineconfiguration.openshift.io/worker: ""
  kubeletConfig:
    maxPods: 110
"""
TALOS = "machine:\n  type: worker\n  kubelet:\n    nodeIP:\n      validSubnets: [10.0.0.0/8]\n    extraConfig:\n"
JOIN = (
    "apiVersion: kubeadm.k8s.io/v1beta4\nkind: JoinConfiguration\nnodeRegistration:\n  name: a\n  kubeletExtraArgs:\n"
)


def under(text, spaces):
    return textwrap.indent(text, " " * spaces)


NODEADM = f"{NODE_CONFIG}    config:\n{under(RESERVE, 6)}"
MIME = f'Content-Type: multipart/mixed; boundary="B"\n\n--B\nContent-Type: application/node.eks.aws\n\n{NODEADM}--B--\n'
HARMFUL = {
    "kubelet": f"{KUBELET}logging:\n  verbosity: 2\n{RESERVE}",
    "bare": f"maxPods: 110\n{RESERVE}",
    "configmap": f"apiVersion: v1\nkind: ConfigMap\ndata:\n  kubelet: |\n{under(KUBELET + RESERVE, 4)}",
    "openshift": OPENSHIFT + under(RESERVE, 4),
    "talos": TALOS + under(RESERVE, 6),
    "talos-document": f"apiVersion: v1alpha1\nkind: KubeletConfig\nconfig:\n{under(RESERVE, 2)}",
    "karpenter": f"{CLASS}  kubelet:\n{under(RESERVE, 4)}",
    "karpenter-toml": f"{CLASS}  userData: |\n{under(TOML, 4)}",
    "karpenter-mime": f"{CLASS}  userData: |\n{under(MIME, 4)}",
    "bottlerocket": TOML,
    "nodeadm": NODEADM,
    "nodeadm-mime": MIME,
    "nodeadm-flags": f'{NODE_CONFIG}    flags:\n      - --v=2\n      - --system-reserved="cpu=100m, memory=12Gi"\n',
    "nodeadm-space": f"{NODE_CONFIG}    flags:\n      - \"--system-reserved 'memory=12Gi'\"\n",
    "eksctl": f"{EKSCTL}nodeGroups:\n  - name: web\n    labels:\n      a: b\n    kubeletExtraConfig:\n"
    + under(RESERVE, 6),
    "eksctl-managed": f"{EKSCTL}managedNodeGroups:\n  - name: web\n    overrideBootstrapCommand: |\n"
    + under(NODEADM, 6),
    "kops": "apiVersion: kops.k8s.io/v1alpha2\nkind: InstanceGroup\nmetadata:\n  name: web\nspec:\n  kubelet:\n"
    + under(RESERVE, 4),
    "kubeadm": f"{JOIN}    - name: system-reserved\n      value: memory=12Gi\n---\n{KUBELET}",
    "kubeadm-v1beta3": f"{JOIN}    node-labels: a=b\n    system-reserved: memory=12Gi\n---\n{KUBELET}",
    "cluster-api": "apiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfig\nspec:\n  joinConfiguration:\n"
    "    nodeRegistration:\n      kubeletExtraArgs:\n        system-reserved: memory=12Gi\n",
    "k3s": "node-label:\n  - a=b\nkubelet-arg:\n  - system-reserved=memory=12Gi\n",
    "gke": "kubeletConfig:\n  crashLoopBackOff:\n    maxContainerRestartPeriod: 60s\n  reservedResourcesConfig:\n"
    "    memoryReservedMib: 12288\n",
    "aks": '{\n  "failSwapOn": true,\n  "kubeReserved": {\n    "memoryMB": 12288\n  }\n}\n',
    "policy": f"profile:\n  - name: a\n{under(RESERVE, 4)}recommend:\n  - profile: a\n",
}


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    return save_node(tmp_path_factory.mktemp("gate"), labels=LABELS)


@pytest.fixture
def plan(tmp_path, node):
    def run(text):
        (tmp_path / "proposed").write_text(text)
        outcome = command("plan", tmp_path / "proposed", node)
        return outcome.code, words(outcome.stdout + outcome.stderr)

    return run


@pytest.mark.parametrize("name", HARMFUL)
def test_each_form_is_read(plan, name):
    code, text = plan(HARMFUL[name])
    assert (code, "would end apps/db" in text) == (1, True), text
    code, text = plan(HARMFUL[name].replace("12Gi", "1Gi").replace("12288", "2048"))
    assert code == 0, text


PROFILE = """\
apiVersion: performance.openshift.io/v2
kind: PerformanceProfile
spec: {hugepages: {pages: [{size: 1G, count: 12}]}}
"""
SCRIPT = "    preBootstrapCommands:\n      - sed -i s/1Gi/12Gi/ /etc/kubernetes/kubelet/config.json\n"
INIT = JOIN.replace("Join", "Init")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            f"{EKSCTL}nodeGroups:\n  - name: web\n{SCRIPT}",
            "line 7, nodeGroups[0].preBootstrapCommands: this is a script",
        ),
        (OPENSHIFT + under(RESERVE, 2), "line 11, spec.systemReserved"),
        (TALOS + under(RESERVE, 4), "line 7, machine.kubelet.systemReserved"),
        (f"{OPENSHIFT}---\n{PROFILE}", "line 12: this PerformanceProfile is not read"),
        (f"{KUBELET}cgroupsPerQOS: false", "line 3, cgroupsPerQOS"),
        (f"{KUBELET}cgroupDriver: systemd", "line 3, cgroupDriver"),
        (f'{KUBELET}staticPodPath: ""', "line 3, staticPodPath"),
        (f"{KUBELET}featureGates: {{ComponentFlagz: false}}", "line 3, featureGates.ComponentFlagz"),
        (f"{KUBELET}reserveEverything: true", "line 3, reserveEverything"),
        (f"{KUBELET}evictionMinimumReclaim: {{memory.available: 15Gi}}", "line 3, evictionMinimumReclaim"),
        (f"{KUBELET}containerLogMaxSize: 50Gi", "line 3, containerLogMaxSize"),
        (f"{KUBELET}kubeReserved: {{cpu: 1}}", "line 3, kubeReserved.cpu: a kubelet takes this number only in quotes"),
        (f'{KUBELET}failSwapOn: "true"', "line 3, failSwapOn: a kubelet takes only"),
        (f"{JOIN}    config-dir: /etc/more", "line 6, nodeRegistration.kubeletExtraArgs.config-dir"),
        (f"{KUBELET}{RESERVE}---\n{KUBELET}systemReserved: {{memory: 1Gi}}", "line 1 may be for the same nodes"),
        (f"{INIT}    system-reserved: memory=12Gi\n---\n{JOIN}    system-reserved: memory=1Gi", "may be for the same"),
        (f"{OPENSHIFT.replace('pools.operator.', '')}{under(RESERVE, 4)}---\n{OPENSHIFT}", "may be for the same"),
        (f"{CLASS.replace('web', 'wbe')}  kubelet:\n{under(RESERVE, 4)}---\n{CLASS}", "=wbe, and there are none"),
        (MIME.replace("12Gi", "1Gi").replace("--B--", "--B\n\n#!/bin/sh\nreboot\n--B--"), "line 18: this is a script"),
        (f"#!/bin/bash\ncat > node.yaml <<EOF\n{NODEADM}EOF", "this is a script"),
        ('resource "aws_launch_template" "a" {\n  user_data = ""\n}', "looks like Terraform"),
        (f"{KUBELET}{{{{- if .Values.reserve }}}}\n{RESERVE}{{{{- end }}}}", "looks like a template"),
    ],
)
def test_what_is_not_understood_is_named(plan, text, said):
    code, output = plan(text)
    assert (code, said in output) == (2, True), output


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('reservedSystemCPUs: "40-41"', "has CPU 41, and the node's 4 are numbered from 0"),
        ("enforceNodeAllocatable: [pods, everything]", "cannot have everything"),
        (
            "{evictionSoft: {nodefs.available: 25%}, evictionSoftGracePeriod: {nodefs.available: 1m}}",
            "image_gc_after_eviction would warn",
        ),
        ("kubeletConfig: {podPidsLimit: 300}", "podPidsLimit must be at least 1024"),
        ("hardEvictionThreshold: {memoryAvailable: 1%}", "memoryAvailable must be at least 100Mi or 2%"),
        (
            f"{EKSCTL}managedNodeGroups: [{{name: web, amiFamily: Ubuntu2404, overrideBootstrapCommand: x}}]",
            "eksctl refuses",
        ),
        (
            f"{TALOS}      maxPods: 110\n---\n{{apiVersion: v1alpha1, kind: KubeletConfig}}",
            "Talos refuses machine.kubelet",
        ),
    ],
)
def test_harm_that_is_no_reserve(plan, text, said):
    code, output = plan(text)
    assert (code, said in output) == (1, True), output


@pytest.mark.parametrize(
    "text",
    [
        f"{KUBELET}maxPods: 0",
        f"{KUBELET}cgroupDriver: cgroupfs\nstaticPodPath: /etc/kubernetes/manifests\nclusterDomain: cluster.local",
        f"{JOIN}    cgroup-driver: cgroupfs",
        OPENSHIFT.replace("spec:", "spec:\n  autoSizingReserved: false") + "    systemReserved: {memory: 1Gi}",
        json.dumps({"kubeletconfig": RUNNING}),
    ],
)
def test_what_the_kubelet_has_already_is_harmless(plan, text):
    code, output = plan(text)
    assert code == 0, output


def test_a_folder_passes_only_if_all_of_it_is_read(tmp_path, node):
    (tmp_path / "kubelet.yaml").write_text(KUBELET)
    (tmp_path / "user-data.toml").write_text(TOML)
    outcome = command("plan", tmp_path, node)
    assert (outcome.code, "user-data.toml would not be read" in outcome.stderr) == (2, True)


def slips(text, rng):
    """Each line, and each with what lies under it, at another indent; and each key misspelt or swapped for another."""
    lines = text.splitlines()
    indents = [len(line) - len(line.lstrip()) for line in lines]
    for start, indent in enumerate(indents):
        block = next((end for end in range(start + 1, len(lines)) if indents[end] <= indent), len(lines))
        for end in {start + 1, block}:
            for shift in (shift for shift in (-4, -2, -1, 1, 2, 4) if indent + shift >= 0):
                moved = [" " * (indents[at] + shift) + lines[at].lstrip() for at in range(start, end)]
                yield "\n".join([*lines[:start], *moved, *lines[end:], ""])
    keys = list(re.finditer(r"[A-Za-z][\w-]+(?=\"?[:=.\]]| =)", text))
    for key in keys:
        word, cut = key[0], rng.randrange(len(key[0]))
        for other in {word[:cut] + word[cut + 1 :], word.swapcase(), f"{word}s", "other", rng.choice(keys)[0]} - {word}:
            yield text[: key.start()] + other + text[key.end() :]


@pytest.mark.parametrize("name", HARMFUL)
def test_no_slip_of_one_key_or_indent_makes_a_harmful_file_harmless(tmp_path, node, name):
    cluster = read_paths([node])
    assessments = audit_once(cluster, BUILT_IN).assessments.values()
    verdicts = {}
    for text in slips(HARMFUL[name], random.Random(23)):
        with contextlib.suppress(HeadroomError):
            policy = policy_of(tmp_path, text).among(facts.node for facts in cluster.nodes.values())
            previews = [each for pool in plan_pools(assessments, policy) for each in pool.previews]
            verdicts[text] = verdict_of(previews) if previews else "for no node"
    assert len(verdicts) > 3
    # The setting is gone only where its own key was swapped for another.
    passed = [text for text in verdicts if verdicts[text] == "harmless"]
    assert [text for text in passed if re.search("(?i)(system|kube|memory)-?reserved", text)] == []
