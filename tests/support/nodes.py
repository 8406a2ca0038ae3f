"""Nodes and kubelet settings in a line or two, taken through the real decoders and the audit."""

import msgspec

from kube_headroom.audit import audit_once
from kube_headroom.change.fixes import fix_text
from kube_headroom.checks.registry import NAMES
from kube_headroom.facts.cluster import ClusterFacts, NodeFacts
from kube_headroom.policy.policy import load_policy
from kube_headroom.sources.decode.configz import Configz, to_settings
from kube_headroom.sources.decode.node import NodeObject, to_node
from kube_headroom.sources.decode.summary import Summary, to_stats
from kube_headroom.units.resources import RESERVABLE, RESOURCES, amount

BUILT_IN = load_policy(check_names=NAMES)

GKE = {"labels": {"cloud.google.com/gke-nodepool": "main"}, "image": "Container-Optimized OS from Google"}
AKS = {"labels": {"kubernetes.azure.com/cluster": "c", "kubernetes.azure.com/agentpool": "main"}}
EKS = {"version": "v1.32.3-eks-473151a", "provider": "aws", "image": "Amazon Linux 2023.7.20250609"}
OPENSHIFT = {"labels": {"node.openshift.io/os_id": "rhcos"}}

# The kubelet's defaults on Linux, as /configz shows them.
DEFAULT_HARD = {
    "memory.available": "100Mi",
    "nodefs.available": "10%",
    "nodefs.inodesFree": "5%",
    "imagefs.available": "15%",
    "imagefs.inodesFree": "5%",
}


def node_object(
    capacity=("4", "16Gi", "100Gi", "110"),
    allocatable=None,
    *,
    held=None,
    name="node",
    version="v1.34.1",
    image="",
    type="",
    provider="",
    windows=False,
    kubeadm=False,
    labels=None,
    also=None,
    hugepages=None,
):
    """Amounts are in the order CPU, memory, storage, pods. `held` is capacity minus allocatable; `also` adds labels."""
    has = dict(zip(RESOURCES, capacity, strict=False))
    gives = dict(zip(RESERVABLE, allocatable or (), strict=False))
    for resource, size in zip(RESERVABLE, held or (), strict=False):
        gives[resource] = f"{amount(resource, has[resource]) - amount(resource, size)}{'m' * (resource == 'cpu')}"
    typed = {"node.kubernetes.io/instance-type": type} if type else {}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {
            "name": name,
            "labels": (labels or {}) | (also or {}) | typed,
            "annotations": {"kubeadm.alpha.kubernetes.io/cri-socket": "unix:///run/cri.sock"} if kubeadm else {},
        },
        "spec": {"providerID": f"{provider}://{name}" if provider else ""},
        "status": {
            "capacity": has | (hugepages or {}),
            "allocatable": has | gives,
            "nodeInfo": {
                "kubeletVersion": version,
                "osImage": image,
                "operatingSystem": "windows" if windows else "linux",
            },
        },
    }


def make_node(*amounts, **traits):
    return to_node(msgspec.convert(node_object(*amounts, **traits), NodeObject))


def kubelet(**config):
    defaults = {
        "evictionHard": DEFAULT_HARD,
        "enforceNodeAllocatable": ["pods"],
        "imageGCHighThresholdPercent": 85,
        "imageGCLowThresholdPercent": 80,
    }
    return to_settings(msgspec.convert({"kubeletconfig": defaults | config}, Configz))


def summary(**node):
    return to_stats(msgspec.convert({"node": node}, Summary))


def assess_all(facts, policy=BUILT_IN):
    facts = [each if isinstance(each, NodeFacts) else NodeFacts(each) for each in facts]
    return audit_once(ClusterFacts({each.node.name: each for each in facts}), policy).assessments


def assess(node, policy=BUILT_IN, **facts):
    return assess_all([NodeFacts(node, **facts)], policy)[node.name]


def drift(assessment, basis="profile"):
    return assessment.reserve.bases[basis].drift


def finding(assessment, check):
    return next((each for each in assessment.findings if each.check == check), None)


def fix(assessment, check):
    """As it is shown."""
    found = finding(assessment, check)
    return found and fix_text(assessment, found)


def warnings(assessment):
    return {each.check for each in assessment.findings if each.severity == "warning"}


def policy_of(folder, text, **options):
    path = folder / "policy.yaml"
    path.write_text(text, encoding="utf-8")
    return load_policy([path], check_names=NAMES, **options)
