"""`adopt`: afterwards no node drifts from its profile."""

import tempfile
from pathlib import Path

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_headroom.model.facts import NodeFacts
from kube_headroom.model.resources import GI, MI
from kube_headroom.policy_writer.text import policy_text
from support.captures import CAPTURES
from support.nodes import AKS, BUILT_IN, EKS, GKE, OPENSHIFT, assess, assess_all, drift, kubelet, make_node, policy_of
from support.program import run_program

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


async def test_check_accepts_what_adopt_prints(tmp_path):
    captures = [CAPTURES / "odd-config", CAPTURES / "image-gc"]
    (tmp_path / "policy.yaml").write_text((await run_program("adopt", *captures)).stdout)
    checked = await run_program("check", *captures, "--policy", tmp_path / "policy.yaml", "-o", "prometheus")
    drifts = [line for line in checked.stdout.splitlines() if "reserve_drift{" in line and 'basis="profile"' in line]
    assert [float(line.split()[-1]) for line in drifts] == [0] * 6
    assert 'check="settings_drift"' not in checked.stdout


async def test_adopt_reads_a_live_cluster_with_its_kubelets(site, tmp_path):
    await site.add_node("worker")
    access = ("--kubeconfig", site.kubeconfig())
    printed = await run_program("adopt", *access)
    assert (printed.code, "were not read" in printed.stdout) == (0, False), printed.stderr
    (tmp_path / "policy.yaml").write_text(printed.stdout)
    checked = await run_program("check", *access, "--policy", tmp_path / "policy.yaml", "-o", "prometheus")
    assert f'profile="{yaml.safe_load(printed.stdout)["profile"][0]["name"]}"' in checked.stdout
    assert '_drift"' not in checked.stdout
