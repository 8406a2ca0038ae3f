"""What a platform refuses in its own file, before any kubelet sees it. Each reason follows the file's title."""

from collections.abc import Iterator

from kube_headroom.policy.forms.paths import Tree, value_at

_NOT_ON_OPENSHIFT = "cgroupDriver clusterDNS clusterDomain featureGates failSwapOn memorySwap staticPodPath"
_NOT_ON_TALOS = """
apiVersion authentication authorization cgroupRoot kind kubeletCgroups port protectKernelDefaults resolvConf
rotateCertificates systemCgroups staticPodPath seccompDefault
"""


def by_openshift(document: Tree, settings: Tree) -> Iterator[str]:
    if settings.get("systemReserved") and str(value_at(document, ("spec", "autoSizingReserved"))).lower() == "true":
        yield "the operator refuses systemReserved beside autoSizingReserved"
    yield from (f"the operator refuses {key}" for key in settings if key in _NOT_ON_OPENSHIFT.split() and settings[key])


def by_talos(document: Tree, settings: Tree) -> Iterator[str]:
    if "kind" in document and value_at(document, ("machine", "kubelet")) is not None:
        yield "Talos refuses machine.kubelet beside a KubeletConfig document"
    yield from (f"Talos refuses {key}" for key in settings if key in _NOT_ON_TALOS.split())


def by_eksctl(group: Tree, settings: Tree, *, managed: bool) -> Iterator[str]:
    family = str(group.get("amiFamily") or "AmazonLinux2023")
    is_windows, is_bottlerocket = family.lower().startswith("windows"), family.lower().startswith("bottlerocket")
    stock = not group.get("ami") and family.lower() != "amazonlinux2023"
    if group.get("overrideBootstrapCommand") and (is_bottlerocket or (managed and (is_windows or stock))):
        yield f"eksctl refuses overrideBootstrapCommand in this group of {family}"
    if group.get("kubeletExtraConfig") and (managed or is_windows or is_bottlerocket):
        yield f"eksctl refuses kubeletExtraConfig in {'a managed group' if managed else f'a group of {family}'}"
