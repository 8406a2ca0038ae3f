"""Files that were written after public reports, each with the node that it is for."""

from pathlib import Path

import pytest

from support.command import command, words

CASES = Path(__file__).parent.parent / "cases"


@pytest.mark.parametrize(
    ("folder", "arguments", "code", "said"),
    [
        ("aks-file", "aks-kubelet-config.json aks-node", 1, "a threshold of 30Gi"),
        ("k3s-flags-win", "kubelet.yaml node", 2, "the flag that k3s and RKE2 set wins over this; use kubelet-arg"),
        ("reserve-removed", "kubelet.yaml node", 0, "read as a drop-in"),
        ("reserve-removed", "kubelet.yaml node", 0, "kubeReserved.cpu (100m) and remove kubeReserved.memory (1Gi)"),
        ("settings-formats", "bottlerocket.toml bottlerocket-node", 1, "would end apps/db"),
        ("settings-formats", "cluster-api.yaml node", 1, "would end apps/db"),
        ("settings-formats", "k3s-config.yaml node", 1, "would end apps/db"),
        ("settings-formats", "nodeadm-heredoc.sh node", 2, "this is a script"),
        ("openshift-plan", "openshift-reserved-cpus.yaml openshift-4.22", 0, "CPU 7500m 6"),
        ("openshift-plan", "openshift-autosizing-merged.yaml openshift-4.22", 1, "refuses systemReserved beside"),
    ],
)
def test_plan(folder, arguments, code, said):
    outcome = command("plan", *(CASES / folder / each for each in arguments.split()))
    assert outcome.code == code
    assert said in words(outcome.stdout + outcome.stderr)


def test_gke_gets_no_fix_that_it_does_not_take():
    text = words(command("explain", "g1", CASES / "managed-fixes", "--all").stdout)
    assert "GKE does not take a hard threshold on imagefs.available" in text
    assert "`kubeletConfig.evictionSoft`" in text
    assert "evictionHard.imagefs" not in text


def test_a_fix_does_not_ask_to_change_the_policy_that_asks_for_it():
    folder = CASES / "policy-fix-text"
    text = words(command("check", folder / "node.json", "--policy", folder / "kubelet.yaml").stdout)
    assert "`maxPods` is 110; set it to 58." in text
    assert "same change in your policy" not in text
