"""What each platform lets its users set, and by which names. Every fix and all advice goes through this table."""

import math
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.facts.node import Node
from kube_headroom.kubelet.change import TOTAL, Change
from kube_headroom.text import listed
from kube_headroom.units import quantity

SET_BY_K3S = ("evictionHard", "evictionMinimumReclaim")  # as flags, until it came to write a file in 1.32


class Option(Struct, frozen=True):
    setting: str  # the kubelet's key, or KEY.ENTRY
    unit: str = ""  # of an option that is a bare number
    least: str = ""  # an amount, a share, or "AMOUNT or SHARE"
    most: str = ""

    def value_for(self, text: str) -> int | str:
        """From the kubelet's spelling."""
        return math.ceil(quantity.parse(text) / quantity.parse(f"1{self.unit}")) if self.unit else text

    def nearest(self, text: str) -> str:
        """The value itself if it is taken, or else the bound that it is past."""
        for bounds, sign in ((self.least, 1), (self.most, -1)):
            bound = bounds.split(" or ")[-1 if text.endswith("%") else 0]
            if bound and (bound.endswith("%") != text.endswith("%") or sign * (_number(text) - _number(bound)) < 0):
                return bound
        return text

    @property
    def range(self) -> str:
        return " and ".join(
            filter(None, (self.least and f"at least {self.least}", self.most and f"at most {self.most}"))
        )


def _number(text: str) -> float:
    return float(quantity.parse(text.removesuffix("%")))


# NodeKubeletConfig in GKE's REST reference, with the least soft threshold of each signal.
_GKE_SIGNALS = {
    "memoryAvailable": ("memory.available", "100Mi", ""),
    "nodefsAvailable": ("nodefs.available", "10%", "50%"),
    "nodefsInodesFree": ("nodefs.inodesFree", "5%", "50%"),
    "imagefsAvailable": ("imagefs.available", "15%", "50%"),
    "imagefsInodesFree": ("imagefs.inodesFree", "5%", "50%"),
    "pidAvailable": ("pid.available", "10%", "50%"),
}
_GKE = {
    "reservedResourcesConfig.cpuReservedMillicore": Option("kubeReserved.cpu", "m"),
    "reservedResourcesConfig.memoryReservedMib": Option("kubeReserved.memory", "Mi"),
    "reservedSystemCpus": Option("reservedSystemCPUs"),
    "podPidsLimit": Option("podPidsLimit", "", "1024", "4194303"),
    "imageGcHighThresholdPercent": Option("imageGCHighThresholdPercent", "", "10", "85"),
    "imageGcLowThresholdPercent": Option("imageGCLowThresholdPercent", "", "10", "85"),
    "imageMinimumGcAge": Option("imageMinimumGCAge"),
    "imageMaximumGcAge": Option("imageMaximumGCAge"),
    "containerLogMaxFiles": Option("containerLogMaxFiles", "", "2", "10"),
    "containerLogMaxSize": Option("containerLogMaxSize", "", "10Mi", "500Mi"),
    "evictionMaxPodGracePeriodSeconds": Option("evictionMaxPodGracePeriod", "", "0", "300"),
    "cpuManagerPolicy": Option("cpuManagerPolicy"),
    "cpuCFSQuota": Option("cpuCFSQuota"),
    "memoryManager.policy": Option("memoryManagerPolicy"),
    "topologyManager.policy": Option("topologyManagerPolicy"),
    "singleProcessOomKill": Option("singleProcessOOMKill"),
} | {
    f"{key}.{name}": Option(f"{key}.{signal}", "", *bounds)
    for name, (signal, *soft) in _GKE_SIGNALS.items()
    for key, bounds in (
        ("evictionSoft", soft),
        ("evictionSoftGracePeriod", []),
        ("evictionMinimumReclaim", ["", "10%"]),
    )
}
GKE_OPTIONS = {f"kubeletConfig.{name}": option for name, option in _GKE.items()}

# KubeletConfig in AKS's API reference. Reserves and thresholds are in preview.
AKS_OPTIONS = {
    "kubeReserved.cpuMillicores": Option("kubeReserved.cpu", "m", "140m"),
    "kubeReserved.memoryMB": Option("kubeReserved.memory", "Mi", "750Mi"),
    "podMaxPids": Option("podPidsLimit"),
    "imageGcHighThreshold": Option("imageGCHighThresholdPercent"),
    "imageGcLowThreshold": Option("imageGCLowThresholdPercent"),
    "containerLogMaxFiles": Option("containerLogMaxFiles"),
    "containerLogMaxSizeMB": Option("containerLogMaxSize", "M"),
    "evictionMaxPodGracePeriodInSeconds": Option("evictionMaxPodGracePeriod"),
    "cpuManagerPolicy": Option("cpuManagerPolicy"),
    "cpuCfsQuota": Option("cpuCFSQuota"),
    "topologyManagerPolicy": Option("topologyManagerPolicy"),
    "failSwapOn": Option("failSwapOn"),
} | {
    f"{option}.{name}": Option(f"{key}.{signal}", "", "" if "Grace" in key else least)
    for option, key in (
        ("hardEvictionThreshold", "evictionHard"),
        ("softEvictionThreshold", "evictionSoft"),
        ("softEvictionGracePeriod", "evictionSoftGracePeriod"),
    )
    for name, signal, least in (
        ("memoryAvailable", "memory.available", "100Mi or 2%"),
        ("nodeFsAvailable", "nodefs.available", "1Ki or 10%"),
        ("nodeFsInodesFree", "nodefs.inodesFree", "1 or 5%"),
    )
}

# bottlerocket-os/bottlerocket-core-kit:packages/kubernetes-1.31/kubelet-config
_BOTTLEROCKET = """
kube-reserved=kubeReserved system-reserved=systemReserved reserved-cpus=reservedSystemCPUs max-pods=maxPods
eviction-hard=evictionHard eviction-soft=evictionSoft eviction-soft-grace-period=evictionSoftGracePeriod
eviction-max-pod-grace-period=evictionMaxPodGracePeriod pod-pids-limit=podPidsLimit cpu-manager-policy=cpuManagerPolicy
image-gc-high-threshold-percent=imageGCHighThresholdPercent image-gc-low-threshold-percent=imageGCLowThresholdPercent
container-log-max-size=containerLogMaxSize container-log-max-files=containerLogMaxFiles
cpu-cfs-quota-enforced=cpuCFSQuota topology-manager-policy=topologyManagerPolicy
"""
BOTTLEROCKET_OPTIONS = {
    f"settings.kubernetes.{name}": Option(key) for name, key in (pair.split("=") for pair in _BOTTLEROCKET.split())
}


class Settable(Struct, frozen=True, kw_only=True):
    form: str = "kubelet"  # its name for --format
    title: str = ""
    options: dict[str, Option] | None = None  # None where any setting can be made
    reserve: str = ""  # the one that is to hold both the kubelet and the system
    instead: dict[str, str] = {}  # what can be set where a setting cannot, by the start of its name
    notes: dict[str, str] = {}  # by the start of a setting's name

    def option(self, setting: str) -> tuple[str, Option] | None:
        setting = setting.replace(TOTAL, "kubeReserved")
        return next((each for each in (self.options or {}).items() if each[1].setting == setting), None)

    def how(self, changes: Sequence[Change]) -> list[str]:
        """Sentences on where these are set."""
        if names := [f"`{found[0]}`" for each in changes if (found := self.option(each.setting))]:
            return [f"On {self.title}, that is {listed(names)} of the node pool."]
        return [note for start, note in self.notes.items() if any(each.setting.startswith(start) for each in changes)]


_K3S = Settable(form="k3s", notes={"": "On k3s and RKE2, give that as a flag under `kubelet-arg` in config.yaml."})
PLATFORMS = {
    "gke": Settable(
        form="gke",
        title="GKE",
        options=GKE_OPTIONS,
        reserve="kubeReserved",
        instead={
            "evictionHard": "It takes soft ones: `kubeletConfig.evictionSoft`, with `evictionSoftGracePeriod`.",
            "maxPods": "It takes `--max-pods-per-node` for a new node pool.",
            "": "It takes one reserve of CPU and memory, soft thresholds, image GC and a limit of processes.",
        },
    ),
    "aks": Settable(
        form="aks",
        title="AKS",
        options=AKS_OPTIONS,
        reserve="kubeReserved",
        instead={
            "evictionHard.imagefs": "It takes one on the root disk, which as a rule holds the images too.",
            "maxPods": "It takes `--max-pods` for a new node pool.",
            "": "It takes one reserve of CPU and memory, thresholds on memory and the root disk, image GC and a "
            "limit of processes.",
        },
    ),
    "openshift": Settable(
        form="openshift",
        reserve="systemReserved",
        notes={
            "systemReserved": "In the pool's KubeletConfig, list the other entries of `systemReserved` too, and take "
            "`autoSizingReserved` out."
        },
    ),
    "talos": Settable(
        form="talos", notes={"systemReserved": "It replaces Talos's own, so keep the other entries, `pid` among them."}
    ),
    "k3s": _K3S,
    "rke2": _K3S,
}


def settable_on(platform: str) -> Settable:
    return PLATFORMS.get(platform) or Settable()


def own_flags_win(platform: str, node: Node) -> bool:
    return PLATFORMS.get(platform) is _K3S and (node.version or (0, 0)) < (1, 32)


def accepted(platform: Settable, changes: Sequence[Change], *, exact: bool) -> tuple[list[Change], list[str]]:
    """The nearest changes that can be made, and sentences on the rest. If `exact`, nothing near will do."""
    if platform.options is None:
        return list(changes), []
    kept, sentences = [], []
    for change in changes:
        key, _, entry = change.setting.partition(".")
        if (found := platform.option(change.setting)) is None:
            what = f"a hard threshold on {entry}" if key == "evictionHard" else f"`{change.setting}`"
            what = f"a reserve of {entry}" if key == TOTAL else what
            instead = next(text for start, text in platform.instead.items() if change.setting.startswith(start))
            sentences.append((what, instead))
            continue
        name, option = found
        nearest = change.value if key == TOTAL or change.value in ("", "0%") else option.nearest(change.value)
        if nearest == change.value or not (exact or nearest == change.now):
            kept.append(replace(change, value=nearest))
        else:
            back = "Leave that option out to get its default." if exact else ""
            sentences.append((f"`{name}` at {change.value}, since it must be {option.range}", back))
    if not sentences:
        return kept, []
    lacking, offers = (dict.fromkeys(each) for each in zip(*sentences, strict=True))
    return kept, [f"{platform.title} does not take {' or '.join(lacking)}.", *filter(None, offers)]
