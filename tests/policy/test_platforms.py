"""Each platform's published rule, on machines for which no real Node is at hand."""

import re
from pathlib import Path

import pytest

from kube_headroom.policy.inputs import instance_type
from kube_headroom.units.resources import GI, MI
from support.nodes import AKS, BUILT_IN, EKS, GKE, OPENSHIFT, assess, drift, make_node

CONTROL_PLANE = {"node-role.kubernetes.io/control-plane": ""}
LEVEL = "cloud.google.com/gke-memory-gb-scaling-level"
SKU_MEMORY = "kubernetes.azure.com/sku-memory"
KARPENTER = {"karpenter.sh/nodepool": "spot"}


def reserves(profile, resource, *, cpu="4", memory="16Gi", disk="100Gi", pods="110", **traits):
    """What the variants reserve, in millicores or MiB. A range is a pair, and an unknown its reason."""
    unit = 1 if resource == "cpu" else MI
    found = set()
    for each in BUILT_IN.library.profile(profile).variants(make_node((cpu, memory, disk, pods), **traits)):
        if each.pins_cpus:
            continue
        least = each.settings.kube_reserved.get(resource, 0) + each.settings.system_reserved.get(resource, 0)
        span = (least / unit, (least + each.leeway[resource]) / unit) if resource in each.leeway else least / unit
        found.add(each.unknown.get(resource, span))
    return found


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        *(
            ({"cpu": str(cores)}, {size})
            for cores, size in {1: 60, 2: 70, 3: 75, 4: 80, 5: 82, 16: 110, 96: 310}.items()
        ),
        ({"cpu": "2", "type": "e2-small"}, {1060}),
        ({"cpu": "2", "type": "e2-micro", "pods": "111"}, {1460}),
        ({"cpu": "8", "pods": "256"}, {490}),
        ({"cpu": "88", "type": "h3-standard-88"}, {290, 180}),
        ({"cpu": "416", "version": "v1.36.0"}, {1110}),
        ({"cpu": "416", "version": "v1.37.0"}, {1110, 1000}),
        ({"cpu": "2", "type": "e2-medium", "version": "v1.37.0"}, {1060}),
    ],
)
def test_gke_cpu(machine, expected):
    assert reserves("gke", "cpu", **machine, **GKE) == expected


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        ({"memory": "590Mi", "type": "f1-micro"}, {255}),
        ({"memory": "970Mi", "also": {LEVEL: "1"}}, {256}),
        ({"memory": "7950Mi", "also": {LEVEL: "8"}}, {1819}),
        ({"memory": "7950Mi"}, {1819}),
        ({"memory": "32100Mi", "also": {LEVEL: "32", "cloud.google.com/gke-gcfs": "true"}}, {3606 + 144}),
        ({"memory": "32100Mi", "also": {LEVEL: "32", "cloud.google.com/gke-gcfs": "false"}}, {3606}),
        ({"memory": "28900Mi", "type": "n1-highcpu-32", "also": {LEVEL: "29"}}, {3409}),  # 28.8 GiB, not 29
        ({"memory": "5200Mi", "type": "e2-custom-2-5376"}, {1275}),
        ({"memory": "7450Mi", "also": {LEVEL: "7"}}, {(1690, 1799)}),  # no whole GiB fits
        ({"memory": "7950Mi", "also": {LEVEL: "900"}}, {1819}),  # a label that cannot be true
        ({"memory": "32100Mi", "version": "v1.37.1"}, {3606, 2150}),
        ({"memory": "7950Mi", "version": "v1.37.1"}, {1819}),
        (
            {
                "memory": "32100Mi",
                "version": "v1.37.1",
                "also": {
                    "cloud.google.com/gke-os-distribution": "ubuntu",
                    "cloud.google.com/gke-image-streaming": "true",
                },
            },
            {3750, 2150 + 200 + 144},
        ),
    ],
)
def test_gke_memory(machine, expected):
    assert reserves("gke", "memory", **machine, **GKE) == expected


@pytest.mark.parametrize(("size", "gib"), [(10, 5), (30, 15), (100, 41), (179, 68), (180, 68), (181, 69), (500, 100)])
def test_gke_boot_disk(size, gib):
    cos, ubuntu = int((size * 0.984365 - 4.148) * GI), int((size * 0.96917 - 0.171) * GI)
    assert reserves("gke", "ephemeral-storage", disk=str(cos), **GKE) == {gib * 1024}
    assert reserves("gke", "ephemeral-storage", disk=str(ubuntu), image="Ubuntu 24.04.1 LTS") == {gib * 1024}
    assert reserves("gke", "ephemeral-storage", disk=str(cos), image="Other") == {"unknown_disk"}


@pytest.mark.parametrize(("disk", "gib"), [("368Gi", 50), ("737Gi", 75), ("1475Gi", 100)])
def test_gke_local_ssds(disk, gib):
    label = {"cloud.google.com/gke-ephemeral-storage-local-ssd": "true"}
    assert reserves("gke", "ephemeral-storage", disk=disk, also=label, **GKE) == {gib * 1024}


@pytest.mark.parametrize(
    ("name", "pods"),
    [("t3.medium", 17), ("i4i.large", 29), ("c5a.4xlarge", 234), ("p4d.24xlarge", 737), ("i7ie.48xlarge", 737)],
)
def test_eks_pod_limits(name, pods):
    assert instance_type(name).pods == pods


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        ({"type": "c5a.4xlarge", "image": "Amazon Linux 2"}, {2829}),
        ({"type": "c5a.4xlarge", "image": "Amazon Linux 2023.7.20250609"}, {2829}),
        ({"type": "c5a.4xlarge", "image": "Amazon Linux 2023.10.20260105"}, {2829, 1465}),
        ({"type": "c5a.4xlarge", "image": "Bottlerocket OS 1.42.0"}, {1465}),
        ({"type": "z99.large", "image": "Amazon Linux 2"}, {"unknown_instance_type"}),
        ({"type": "m5.large", "windows": True}, {"unknown_thresholds"}),
    ],
)
def test_eks_memory(machine, expected):
    assert reserves("eks", "memory", **machine) == expected


def test_new_eks_instance_type_loses_only_its_memory():
    node = make_node(held=("80m", "1565Mi", "11Gi"), type="z99.xlarge", **EKS | {"image": "Amazon Linux 2023.12.2026"})
    result = assess(node)
    assert drift(result) == {"cpu": 0, "ephemeral-storage": 0}
    assert result.reserve.profile.missing == {"memory": "unknown_instance_type"}


@pytest.mark.parametrize(("memory", "mib"), [("900Mi", 255), ("1900Mi", 0), ("2100Mi", 1024), ("15800Mi", 3072)])
def test_eks_hybrid_memory(memory, mib):
    assert reserves("eks-hybrid", "memory", memory=memory) == {mib}


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        *(({"cpu": str(cores)}, {size}) for cores, size in {1: 60, 2: 100, 3: 120, 4: 140, 8: 180, 64: 740}.items()),
        ({"cpu": "96", "type": "Standard_HB120-96rs_v3"}, {1300}),
        ({"cpu": "4", "type": "Standard_E8-4ds_v5"}, {180, 140}),
        ({"cpu": "4", "type": "Standard_DS13-4_v2"}, {180, 140}),  # a DS13 has 8 vCPUs
        ({"cpu": "1", "type": "Standard_DS11-1_v2"}, {100, 60}),  # a DS11 has 2
        ({"cpu": "8", "type": "Standard_GS5-8"}, {420, 180}),  # a GS5 has 32
    ],
)
def test_aks_cpu(machine, expected):
    assert reserves("aks", "cpu", **machine) == expected


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        ({"memory": "7940Mi", "also": {SKU_MEMORY: "8192"}}, {2048}),
        ({"memory": "7940Mi", "pods": "30"}, {650}),
        ({"memory": "15990Mi", "version": "v1.28.9"}, {2662}),
        ({"memory": "64300Mi", "version": "v1.28.9"}, {(5550, 5611)}),  # 63 or 64 GiB
        ({"memory": "64300Mi", "version": "v1.28.9", "also": {SKU_MEMORY: "65536"}}, {5611}),
        ({"memory": "15990Mi", "also": KARPENTER}, {2250, 2662}),
        ({"memory": "8191Mi", "version": "v1.28.9", "windows": True}, {3891}),
        ({"memory": "8191Mi", "pods": "30", "windows": True}, {650 + 2048, 3891}),
    ],
)
def test_aks_memory(machine, expected):
    assert reserves("aks", "memory", **machine) == expected


def test_self_hosted_karpenter_on_aks_has_no_disk_threshold():
    node = make_node(("4", "15990Mi", "100Gi", "110"), held=("140m", "3412Mi", "0"), also=KARPENTER, **AKS)
    assert not assess(node).reserve.bases["profile"].drifted


@pytest.mark.parametrize(
    ("version", "gib", "expected"),
    [
        *(("v1.31.0", gib, {1, size}) for gib, size in {7: 2, 15: 3, 31: 4, 62: 5}.items()),
        *(("v1.35.0", gib, {1, size}) for gib, size in {7: 1, 15: 1, 31: 2, 62: 4, 128: 8, 251: 10}.items()),
        ("v1.34.0", 31, {1, 2, 4}),
        ("v1.24.0", 24, {1, 3.08}),
    ],
)
def test_openshift_memory(version, gib, expected):
    found = reserves("openshift", "memory", memory=f"{gib * 1024 + 600}Mi", version=version)
    assert {round(float(each) / 1024, 2) for each in found} == expected


@pytest.mark.parametrize(
    ("version", "cores", "expected"),
    [
        ("v1.28.0", 5, {500, 83}),
        ("v1.31.0", 8, {500, 90, 140}),
        ("v1.31.0", 48, {500, 190, 620}),
        ("v1.33.0", 8, {500}),
        ("v1.33.0", 64, {500, 820}),
        ("v1.33.0", 256, {500, 710, 3120}),
    ],
)
def test_openshift_cpu(version, cores, expected):
    assert reserves("openshift", "cpu", cpu=str(cores), version=version) == expected


def test_openshift_matches_a_variant_only_as_a_whole():
    static_memory_with_auto_cpu = make_node(held=("80m", "1124Mi", "11Gi"), version="v1.28.0", **OPENSHIFT)
    assert assess(static_memory_with_auto_cpu).reserve.profile.between


@pytest.mark.parametrize(
    ("profile", "machine", "expected"),
    [
        ("openshift", {"windows": True, "version": "v1.31.0"}, {1024}),
        ("openshift", {"windows": True, "version": "v1.32.0"}, {2048}),
        ("talos", {"image": "Talos (v1.7.6)"}, {192}),
        ("talos", {"image": "Talos (v1.10.0)"}, {384}),
        ("talos", {"image": "Talos (v1.8.0)", "labels": CONTROL_PLANE}, {512}),
        ("kubespray", {}, {768, 256, 0}),
        ("kubespray-2.26", {"labels": CONTROL_PLANE}, {512}),
        ("kubespray-2.27", {}, {768}),
        ("bizfly", {"memory": "900Mi"}, {255}),
        ("bizfly", {"memory": "200Gi"}, {11018}),
        ("nova", {"memory": "31.5Gi"}, {4096}),  # 4.5 GiB, and ties go down
        ("rke2", {"windows": True}, {"unknown_thresholds"}),
    ],
)
def test_memory_elsewhere(profile, machine, expected):
    assert reserves(profile, "memory", **machine) == expected


def test_gardener_accepts_its_gke_formula():
    pool = {"worker.gardener.cloud/pool": "a"}
    node = make_node(("8", "31500Mi", "100Gi"), held=("90m", "3745Mi", "5Gi"), labels=pool)
    assert not assess(node).reserve.bases["profile"].drifted


@pytest.mark.parametrize(
    ("traits", "platform", "pool"),
    [
        ({"labels": {"type": "virtual-kubelet"} | AKS["labels"]}, "virtual", ""),
        ({"provider": "kind", "kubeadm": True}, "kind", ""),
        ({"version": "v1.31.3+k3s1", "provider": "aws", "also": KARPENTER}, "k3s", "spot"),
        (
            {"also": {"node-role.kubernetes.io/worker": "", "node-role.kubernetes.io/infra": ""}} | OPENSHIFT,
            "openshift",
            "infra,worker",
        ),
        ({"also": {"hypershift.openshift.io/nodePool": "a"} | CONTROL_PLANE} | OPENSHIFT, "openshift", "a"),
        ({"version": "v1.30.1-gke.100", "provider": "gce"}, "gke", ""),
        ({"version": "v1.30.1-gke.100", "provider": "vsphere"}, "", ""),
        (AKS, "aks", "main"),
        (EKS | {"labels": {"eks.amazonaws.com/nodegroup": "a", "alpha.eksctl.io/nodegroup-name": "b"}}, "eks", "a"),
        (EKS | {"labels": {"eks.amazonaws.com/compute-type": "auto"} | KARPENTER}, "eks-auto", "spot"),
        (EKS | {"provider": "eks-hybrid", "labels": {"eks.amazonaws.com/compute-type": "hybrid"}}, "eks-hybrid", ""),
        (EKS | {"provider": "", "labels": {"eks.amazonaws.com/nodegroup": "a"}}, "eks", "a"),
        (EKS | {"image": "Ubuntu 22.04"}, "eks-other-image", ""),
        ({"provider": "aws", "image": "Amazon Linux 2", "labels": KARPENTER}, "", "spot"),
        ({"labels": {"doks.digitalocean.com/node-id": "1", "doks.digitalocean.com/node-pool": "a"}}, "doks", "a"),
    ],
)
def test_recognition(traits, platform, pool):
    found = BUILT_IN.recognise(make_node(**traits))
    assert (found.name, found.pool, found.virtual) == (platform, pool, platform == "virtual")


@pytest.mark.parametrize("name", BUILT_IN.library.entries)
def test_every_profile_is_documented_and_survives_an_empty_node(name):
    assert re.search(rf"`{re.escape(name)}`", (Path(__file__).parents[2] / "docs/platforms.md").read_text())
    for capacity in ((), ("0", "0", "0", "0"), ("1m", "1", "1", "1"), ("1P", "7Ei", "7Ei", "1E")):
        for variant in BUILT_IN.library.profile(name).variants(make_node(capacity, version="")):
            steps = [step for resource in ("cpu", "memory", "ephemeral-storage") for step in variant.steps(resource)]
            assert all(step.amount >= 0 for step in steps if not step.depth)


def test_microshift_is_not_held_to_openshifts_reserve():
    """Its kubelet.yaml sets no reserve and no threshold, and pkg/node/kubelet.go sets both labels."""
    result = assess(make_node(held=("0", "100Mi", "10Gi"), type="rhde", **OPENSHIFT))
    assert drift(result) == {"cpu": 0, "memory": 0, "ephemeral-storage": 0}
    assert [(each.check, each.severity) for each in result.findings] == [("nothing_reserved", "info")]
