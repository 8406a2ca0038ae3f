"""Where each platform's file keeps its kubelet settings, and how they meet those that the node has."""

from collections.abc import Callable

from msgspec import Struct

from kube_headroom.facts.node import Node
from kube_headroom.policy.forms.naming import (
    CONTROL_PLANE,
    WORKERS,
    ByMachineConfigPool,
    ByName,
    ByTalosType,
    Naming,
)
from kube_headroom.policy.forms.paths import KeyPath
from kube_headroom.policy.layers import ALL_BUT_RESERVES, EVERY_MAP

Replaces = Callable[[Node], frozenset[str]]


class Form(Struct, frozen=True, kw_only=True, eq=False):
    name: str = ""  # for --format; a row without one is only read
    title: str
    api_version: str = ""  # any version of the same group is read
    kind: str = ""
    each_of: str = ""  # a list of node groups, to whose items the paths below refer
    settings: KeyPath | None = None
    flags: KeyPath | None = None  # the kubelet's command line, which wins over its file
    embedded: KeyPath | None = None  # text that can hold another of these files
    aliases: dict[str, str] = {}  # keys beside `settings` that stand for one of the kubelet's
    opaque: tuple[KeyPath, ...] = ()  # these change the kubelet's settings in a way that is not read
    naming: Naming = Naming()
    replaces: Replaces = lambda node: ALL_BUT_RESERVES  # the maps that it replaces whole; others merge by key
    completes: dict[str, dict[str, str]] = {}  # values for the entries that a given map leaves out
    maps_as_text: bool = False  # thresholds are written as on the command line
    has_expressions: bool = False
    only_last_counts: bool = False
    hint: str = ""  # where the written text goes


def _no_map(node: Node) -> frozenset[str]:
    return frozenset()


def _by_karpenter_image(node: Node) -> frozenset[str]:
    """Karpenter hands the settings to nodeadm, to Bottlerocket's API, or on other images to the command line."""
    if node.os_image.startswith("Amazon Linux 2023"):
        return frozenset()
    return EVERY_MAP if node.os_image == "Amazon Linux 2" or node.is_windows else ALL_BUT_RESERVES


KUBELET = Form(
    name="kubelet",
    title="KubeletConfiguration",
    api_version="kubelet.config.k8s.io/v1beta1",
    kind="KubeletConfiguration",
    settings=(),
    hint="Put these keys in the kubelet's configuration file, and restart the kubelet.",
)
# awslabs/amazon-eks-ami:nodeadm/internal/kubelet/config.go writes `config` as a drop-in file.
NODEADM = Form(
    name="nodeadm",
    title="NodeConfig",
    api_version="node.eks.aws/v1alpha1",
    kind="NodeConfig",
    settings=("spec", "kubelet", "config"),
    flags=("spec", "kubelet", "flags"),
    opaque=(("spec", "kubelet", "maxPodsExpression"),),
    replaces=_no_map,
    hint="Merge this into the NodeConfig in the nodes' user data, and replace the nodes.",
)
# siderolabs/talos:internal/app/machined/pkg/controllers/k8s/kubelet_spec.go
TALOS = Form(
    name="talos",
    title="Talos configuration",
    settings=("machine", "kubelet", "extraConfig"),
    flags=("machine", "kubelet", "extraArgs"),
    naming=ByTalosType(),
    replaces=lambda node: EVERY_MAP,
    hint="Apply this to the pool's nodes with talosctl patch machineconfig.",
)

FORMS = (
    KUBELET,
    Form(title="ConfigMap", api_version="v1", kind="ConfigMap", embedded=("data", "kubelet")),
    # openshift/machine-config-operator:pkg/controller/kubelet-config/helpers.go
    Form(
        name="openshift",
        title="KubeletConfig",
        api_version="machineconfiguration.openshift.io/v1",
        kind="KubeletConfig",
        settings=("spec", "kubeletConfig"),
        opaque=(("spec", "autoSizingReserved"),),
        naming=ByMachineConfigPool(),
        completes={"systemReserved": {"cpu": "500m", "memory": "1Gi", "ephemeral-storage": "1Gi"}},
        only_last_counts=True,
        hint="Merge this into the pool's KubeletConfig, if any: only one counts. A custom pool needs the label.",
    ),
    # aws/karpenter-provider-aws:pkg/providers/amifamily/bootstrap
    Form(
        name="karpenter",
        title="EC2NodeClass",
        api_version="karpenter.k8s.aws/v1",
        kind="EC2NodeClass",
        settings=("spec", "kubelet"),
        embedded=("spec", "userData"),
        naming=ByName("karpenter.k8s.aws/ec2nodeclass"),
        replaces=_by_karpenter_image,
        has_expressions=True,
        hint="Merge this into the EC2NodeClass. Karpenter then replaces the nodes.",
    ),
    Form(
        title="NodePool",
        api_version="karpenter.sh/v1beta1",
        kind="NodePool",
        settings=("spec", "template", "spec", "kubelet"),
        naming=ByName("karpenter.sh/nodepool"),
        replaces=_by_karpenter_image,
    ),
    NODEADM,
    # eksctl-io/eksctl:pkg/nodebootstrap. Managed groups have no kubeletExtraConfig, and take a NodeConfig.
    *(
        Form(
            name="eksctl",
            title="ClusterConfig",
            api_version="eksctl.io/v1alpha5",
            kind="ClusterConfig",
            each_of=groups,
            settings=settings,
            embedded=("overrideBootstrapCommand",),
            aliases={"maxPodsPerNode": "maxPods"},
            opaque=(("bottlerocket", "settings", "kubernetes"),),
            naming=ByName(label, ("name",)),
            replaces=_no_map,
            hint="Merge this into the ClusterConfig. eksctl applies it only to a new node group.",
        )
        for groups, settings, label in (
            ("nodeGroups", ("kubeletExtraConfig",), "alpha.eksctl.io/nodegroup-name"),
            ("managedNodeGroups", None, "eks.amazonaws.com/nodegroup"),
        )
    ),
    TALOS,
    Form(
        title=TALOS.title,
        api_version="v1alpha1",
        kind="KubeletConfig",  # a document of its own from Talos 1.14
        settings=("config",),
        flags=("extraArgs",),
        naming=TALOS.naming,
        replaces=TALOS.replaces,
    ),
    # kubernetes/kops:upup/pkg/fi/cloudup/populate_instancegroup_spec.go
    *(
        Form(
            name=name,
            title=f"kOps {kind}",
            api_version="kops.k8s.io/v1alpha2",
            kind=kind,
            settings=("spec", key),
            naming=naming,
            maps_as_text=True,
            hint="Merge this into the InstanceGroup, then update the cluster and roll the group.",
        )
        for name, kind, key, naming in (
            ("kops", "InstanceGroup", "kubelet", ByName("kops.k8s.io/instancegroup")),
            ("", "Cluster", "kubelet", Naming(WORKERS)),
            ("", "Cluster", "masterKubelet", Naming(CONTROL_PLANE)),
            ("", "Cluster", "controlPlaneKubelet", Naming(CONTROL_PLANE)),
        )
    ),
)
