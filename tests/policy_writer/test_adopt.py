"""`adopt`: afterwards no node drifts from its profile."""

import json
import tempfile
from pathlib import Path

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.policy_writer.policy_file import policy_text
from kube_headroom.units.resources import GI, MI
from support.captures import CAPTURES
from support.command import command, live_command, refusal, report
from support.nodes import AKS, BUILT_IN, EKS, GKE, OPENSHIFT, assess, assess_all, drift, kubelet, make_node, policy_of

M5_LARGE = {"capacity": ("2", "7670Mi", "100Gi", "29"), "type": "m5.large"} | EKS


def adopted(facts):
    return policy_text([each.reserve for each in assess_all(facts).values()], BUILT_IN)


def in_group(group, name, memory):
    return make_node(held=("70m", memory, "11Gi"), name=name, labels={"eks.amazonaws.com/nodegroup": group}, **M5_LARGE)


def test_one_profile_a_pool_with_only_what_differs(tmp_path):
    text = adopted([in_group("web", "a", "674Mi"), in_group("web", "b", "674Mi"), in_group("gke", "c", "1124Mi")])
    assert yaml.safe_load(text)["profile"] == [
        {"name": "gke-2", "extends": "eks", "kubeReserved": {"memory": "1Gi"}},
        {"name": "web", "extends": "eks"},
    ]
    assert drift(assess(in_group("gke", "later", "674Mi"), policy_of(tmp_path, text)))["memory"] == -450 * MI


PLATFORMS = [
    {},
    GKE,
    AKS,
    EKS,
    OPENSHIFT | {"also": {"node-role.kubernetes.io/worker": ""}},
    OPENSHIFT | {"also": {"node-role.kubernetes.io/worker": "", "node-role.kubernetes.io/infra": ""}},
    EKS | {"windows": True, "also": {"karpenter.sh/nodepool": "a"}},
    {"version": "v1.31.0+k3s1", "also": {"karpenter.sh/nodepool": 'null: "\x1b'}},
    {"provider": "bizflycloud"},
]
KUBELETS = [
    None,
    None,
    kubelet(),
    kubelet(kubeReserved={"memory": "1.1Gi"}, reservedSystemCPUs="0", evictionHard={"memory.available": "5%"}),
    kubelet(systemReserved={"cpu": "70m"}, evictionSoft={"memory.available": "1Gi"}, imageGCHighThresholdPercent=99),
]
NODES = st.tuples(
    st.sampled_from(PLATFORMS),
    st.sampled_from(["", "m5.large", "z99.large"]),
    st.tuples(
        st.sampled_from(["0", "70m", "80m", "1"]),
        st.sampled_from([0, 100 * MI, 674 * MI, 2 * GI + 12345]),
        st.sampled_from([0, 5 * GI, 11 * GI, 50 * GI + 1]),
    ),
    st.sampled_from(KUBELETS),
)


@settings(max_examples=100)
@given(st.lists(NODES, min_size=1, max_size=5))
def test_any_cluster_is_accepted(drawn):
    facts = [
        NodeFacts(make_node(held=held, name=f"n{index}", type=kind, **platform), settings=running)
        for index, (platform, kind, held, running) in enumerate(drawn)
    ]
    text = adopted(facts)
    assert text.isascii() and "\x1b" not in text
    with tempfile.TemporaryDirectory() as folder:
        after = assess_all(facts, policy_of(Path(folder), text))
    for each in after.values():
        assert drift(each) == {"cpu": 0, "memory": 0, "ephemeral-storage": 0}, text
        found = {finding.check for finding in each.findings}
        assert "config_drift" in found or "settings_drift" not in found, text


def test_check_accepts_what_adopt_prints(tmp_path):
    captures = [CAPTURES / "odd-config", CAPTURES / "image-gc"]
    (tmp_path / "policy.yaml").write_text(command("adopt", *captures).stdout)
    checked = command("check", *captures, "--policy", tmp_path / "policy.yaml", "-o", "prometheus")
    drifts = [line for line in checked.stdout.splitlines() if "reserve_drift{" in line and 'basis="profile"' in line]
    assert [float(line.split()[-1]) for line in drifts] == [0] * 6
    assert 'check="settings_drift"' not in checked.stdout


async def test_adopt_reads_a_live_cluster_with_its_kubelets(site, tmp_path):
    await site.add_node("worker")
    access = ("--kubeconfig", site.kubeconfig())
    printed = await live_command("adopt", *access)
    assert (printed.code, "were not read" in printed.stdout) == (0, False), printed.stderr
    (tmp_path / "policy.yaml").write_text(printed.stdout)
    checked = await live_command("check", *access, "--policy", tmp_path / "policy.yaml", "-o", "prometheus")
    assert f'profile="{yaml.safe_load(printed.stdout)["profile"][0]["name"]}"' in checked.stdout
    assert '_drift"' not in checked.stdout


def one_node_a_pool(path, pools):
    status = {"capacity": {"cpu": "2", "memory": "8Gi"}, "allocatable": {"cpu": "1900m", "memory": "7Gi"}}
    names = (f"pool-{number}" for number in range(pools))
    nodes = [
        {"metadata": {"name": name, "labels": {"karpenter.sh/nodepool": name}}, "status": status} for name in names
    ]
    path.write_text(json.dumps({"kind": "NodeList", "items": nodes}))
    return path


def test_the_policy_for_2000_pools_loads(tmp_path):
    nodes = one_node_a_pool(tmp_path / "nodes.json", 2000)
    (tmp_path / "policy.yaml").write_text(command("adopt", nodes).stdout)
    (node,) = report(nodes, "--policy", tmp_path / "policy.yaml", "-l", "karpenter.sh/nodepool=pool-1999")["nodes"]
    assert (node["profile"], node["drift"]["profile"]["memory"]) == ("pool-1999", 0)


def test_a_policy_past_the_limits_is_not_printed(tmp_path, monkeypatch):
    monkeypatch.setattr("kube_headroom.policy.loading.MAX_BYTES", 100_000)
    assert "would be refused" in refusal("adopt", one_node_a_pool(tmp_path / "nodes.json", 400))


def test_a_frozen_policy_shows_what_an_upgrade_changed(tmp_path):
    """On 8Gi with 30 pods, AKS holds back 1.8Gi and 750Mi up to 1.28, and 650Mi and 100Mi from 1.29."""

    def saved(version, held):
        capacity = {"cpu": "2", "memory": "8Gi", "pods": "30"}
        labels = {"kubernetes.azure.com/cluster": "c", "kubernetes.azure.com/agentpool": "web"}
        status = {"capacity": capacity, "allocatable": capacity | {"cpu": "1900m", "memory": f"{8192 - held}Mi"}}
        status["nodeInfo"] = {"kubeletVersion": version}
        node = {"kind": "Node", "metadata": {"name": version, "labels": labels}, "status": status}
        (tmp_path / version).write_text(json.dumps(node))
        return tmp_path / version

    before, after, policy = saved("v1.28.9", 1843 + 750), saved("v1.29.4", 750), tmp_path / "policy.yaml"
    assert [report(each)["nodes"][0]["drift"]["profile"]["memory"] for each in (before, after)] == [0, 0]
    policy.write_text(command("adopt", before, "--freeze").stdout)
    assert command("check", before, "--policy", policy, "--strict").code == 0
    assert command("check", after, "--policy", policy, "--strict").code == 1
    assert report(after, "--policy", policy)["nodes"][0]["drift"]["profile"]["memory"] == -1843 * MI
