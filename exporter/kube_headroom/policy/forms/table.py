"""Where each platform's file keeps its kubelet settings, and how they meet those that the node has."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from msgspec import Struct, structs

from kube_headroom.facts.node import Node
from kube_headroom.policy.forms import harmless
from kube_headroom.policy.forms.naming import CONTROL_PLANE, WORKERS, ByMachineConfigPool, ByName, ByTalosType, Naming
from kube_headroom.policy.forms.settable import AKS_OPTIONS, BOTTLEROCKET_OPTIONS, GKE_OPTIONS, Option
from kube_headroom.policy.layers import ALL_BUT_RESERVES, EVERY_MAP
from kube_headroom.yaml_text import KeyPath, Tree, split, value_at

_NOT_ON_OPENSHIFT = "cgroupDriver clusterDNS clusterDomain featureGates failSwapOn memorySwap staticPodPath"
_NOT_ON_TALOS = """
apiVersion authentication authorization cgroupRoot kind kubeletCgroups port protectKernelDefaults resolvConf
rotateCertificates systemCgroups staticPodPath seccompDefault
"""


class Form(Struct, frozen=True, kw_only=True, eq=False):
    name: str = ""  # for --format; a row without one is only read
    title: str
    api_version: str = ""  # any version of the same group is read
    kind: str = ""
    marks: tuple[str, ...] = ()  # for a file without a kind: dotted paths, any one of which tells it
    each_of: str = ""  # a list of node groups, to whose items the paths below refer
    settings: KeyPath | None = None
    flags: KeyPath | None = None  # the kubelet's command line, which wins over its file
    options: dict[str, Option] = {}  # by dotted path: the platform's own names for settings
    embedded: tuple[KeyPath, ...] = ()  # scripts, or text that holds another of these files
    auto_sizing: KeyPath = ()  # a switch that sizes systemReserved, unless that is given
    harmless: dict[str, str] = {}
    refuses: Callable[[Tree, Tree], Iterable[str]] = lambda group, settings: ()  # before any kubelet sees the file
    naming: Naming = Naming()
    replaces: Callable[[Node], frozenset[str]] = lambda node: ALL_BUT_RESERVES  # whole; other maps merge by key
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


def _refused_by_openshift(document: Tree, settings: Tree) -> Iterator[str]:
    if settings.get("systemReserved") and str(value_at(document, ("spec", "autoSizingReserved"))).lower() == "true":
        yield "the operator refuses systemReserved beside autoSizingReserved"
    yield from (f"the operator refuses {key}" for key in settings if key in _NOT_ON_OPENSHIFT.split() and settings[key])


def _refused_by_talos(document: Tree, settings: Tree) -> Iterator[str]:
    if "kind" in document and value_at(document, ("machine", "kubelet")) is not None:
        yield "Talos refuses machine.kubelet beside a KubeletConfig document"
    yield from (f"Talos refuses {key}" for key in settings if key in _NOT_ON_TALOS.split())


def _refused_by_eksctl(group: Tree, settings: Tree, *, managed: bool) -> Iterator[str]:
    family = str(group.get("amiFamily") or "AmazonLinux2023")
    is_windows, is_bottlerocket = family.lower().startswith("windows"), family.lower().startswith("bottlerocket")
    stock = not group.get("ami") and family.lower() != "amazonlinux2023"
    if group.get("overrideBootstrapCommand") and (is_bottlerocket or (managed and (is_windows or stock))):
        yield f"eksctl refuses overrideBootstrapCommand in this group of {family}"
    if group.get("kubeletExtraConfig") and (managed or is_windows or is_bottlerocket):
        yield f"eksctl refuses kubeletExtraConfig in {'a managed group' if managed else f'a group of {family}'}"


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
    harmless=harmless.NODEADM,
    replaces=_no_map,
    hint="Merge this into the NodeConfig in the nodes' user data, and replace the nodes.",
)
# siderolabs/talos:internal/app/machined/pkg/controllers/k8s/kubelet_spec.go
TALOS = Form(
    name="talos",
    title="Talos configuration",
    marks=("machine",),
    harmless=harmless.TALOS,
    refuses=_refused_by_talos,
    settings=("machine", "kubelet", "extraConfig"),
    flags=("machine", "kubelet", "extraArgs"),
    naming=ByTalosType(),
    replaces=lambda node: EVERY_MAP,
    hint="Apply this with talosctl patch machineconfig. If the nodes have a KubeletConfig document, use its config.",
)
TALOS_DOCUMENT = structs.replace(  # from Talos 1.14
    TALOS,
    api_version="v1alpha1",
    kind="KubeletConfig",
    marks=(),
    settings=("config",),
    flags=("extraArgs",),
    hint="Apply this with talosctl patch machineconfig. If the nodes still have machine.kubelet, use its extraConfig.",
)
BOTTLEROCKET = Form(
    title="Bottlerocket configuration",
    marks=("settings",),
    options=BOTTLEROCKET_OPTIONS,
    harmless=harmless.BOTTLEROCKET,
)
# eksctl-io/eksctl:pkg/nodebootstrap. Managed groups have no kubeletExtraConfig, and take a NodeConfig.
EKSCTL, EKSCTL_MANAGED = (
    Form(
        name="eksctl",
        title="ClusterConfig",
        api_version="eksctl.io/v1alpha5",
        kind="ClusterConfig",
        each_of=groups,
        settings=settings,
        embedded=(("overrideBootstrapCommand",), ("preBootstrapCommands",), ("bottlerocket",)),
        options={"maxPodsPerNode": Option("maxPods")},
        harmless=harmless.EKSCTL,
        refuses=partial(_refused_by_eksctl, managed=settings is None),
        naming=ByName(label, ("name",)),
        replaces=_no_map,
        hint="Merge this into the ClusterConfig. eksctl applies it only to a new node group.",
    )
    for groups, settings, label in (
        ("nodeGroups", ("kubeletExtraConfig",), "alpha.eksctl.io/nodegroup-name"),
        ("managedNodeGroups", None, "eks.amazonaws.com/nodegroup"),
    )
)
GKE = Form(
    name="gke",
    title="GKE system configuration",
    marks=("kubeletConfig", "linuxConfig"),
    options=GKE_OPTIONS,
    harmless=harmless.GKE,
    replaces=_no_map,
    hint="Merge this into the node pool's file for --system-config-from-file. If your gcloud does not know "
    "reservedResourcesConfig yet, set it through GKE's API.",
)
AKS = Form(
    name="aks",
    title="AKS kubelet configuration",
    marks=tuple(name for name, option in AKS_OPTIONS.items() if name != option.setting),
    options=AKS_OPTIONS,
    harmless=harmless.AKS,
    replaces=_no_map,
    hint="Merge the JSON, without these comments, into the file for az aks nodepool add --kubelet-config. Reserves "
    "and thresholds need the feature CustomNodeConfigPreview.",
)
K3S = Form(
    name="k3s",
    title="k3s or RKE2 configuration",
    marks=("kubelet-arg", "kubelet-arg+", "disable", "server", "tls-san", "token"),
    flags=("kubelet-arg",),
    harmless=harmless.K3S,
    replaces=lambda node: EVERY_MAP,
    hint="Put these under kubelet-arg in the nodes' config.yaml, and restart k3s or RKE2.",
)

_EXTRA_ARGS = ("nodeRegistration", "kubeletExtraArgs")

FORMS = (
    KUBELET,
    Form(title="ConfigMap", api_version="v1", kind="ConfigMap", embedded=(("data", "kubelet"),)),
    # openshift/machine-config-operator:pkg/controller/kubelet-config/helpers.go
    Form(
        name="openshift",
        title="KubeletConfig",
        api_version="machineconfiguration.openshift.io/v1",
        kind="KubeletConfig",
        settings=("spec", "kubeletConfig"),
        auto_sizing=("spec", "autoSizingReserved"),
        harmless=harmless.OPENSHIFT,
        refuses=_refused_by_openshift,
        naming=ByMachineConfigPool(),
        completes={"systemReserved": {"cpu": "500m", "memory": "1Gi", "ephemeral-storage": "1Gi"}},
        only_last_counts=True,
        hint="Merge this into the pool's KubeletConfig, if any, since only one counts, and take autoSizingReserved out "
        "of it. A custom pool needs the label.",
    ),
    # aws/karpenter-provider-aws:pkg/providers/amifamily/bootstrap
    Form(
        name="karpenter",
        title="EC2NodeClass",
        api_version="karpenter.k8s.aws/v1",
        kind="EC2NodeClass",
        settings=("spec", "kubelet"),
        embedded=(("spec", "userData"),),
        harmless=harmless.KARPENTER,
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
        harmless=harmless.NODE_POOL,
        naming=ByName("karpenter.sh/nodepool"),
        replaces=_by_karpenter_image,
    ),
    *(NODEADM, BOTTLEROCKET, EKSCTL, EKSCTL_MANAGED, TALOS, TALOS_DOCUMENT, GKE, AKS, K3S),
    structs.replace(K3S, name="", flags=("kubelet-arg+",)),  # in a drop-in file, it adds to the other files' list
    *(
        Form(title=kind, api_version="kubeadm.k8s.io", kind=kind, flags=_EXTRA_ARGS, harmless={"": harmless.KUBEADM})
        for kind in ("InitConfiguration", "JoinConfiguration")
    ),
    *(
        Form(
            title=kind,
            api_version=f"{group}.cluster.x-k8s.io",
            kind=kind,
            flags=(*split(spec), part, *_EXTRA_ARGS),
            embedded=((*split(spec), commands),),
            harmless=harmless.CLUSTER_API_OBJECT | {f"{spec}.{part}": harmless.KUBEADM, spec: harmless.CLUSTER_API},
            naming=Naming(CONTROL_PLANE if group == "controlplane" else WORKERS),
        )
        for group, kind, spec in (
            ("bootstrap", "KubeadmConfig", "spec"),
            ("bootstrap", "KubeadmConfigTemplate", "spec.template.spec"),
            ("controlplane", "KubeadmControlPlane", "spec.kubeadmConfigSpec"),
            ("controlplane", "KubeadmControlPlaneTemplate", "spec.template.spec.kubeadmConfigSpec"),
        )
        for part, commands in (
            ("initConfiguration", "preKubeadmCommands"),
            ("joinConfiguration", "postKubeadmCommands"),
        )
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
            harmless=harmless.KOPS,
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
