"""The names that GKE, AKS and Bottlerocket give to kubelet settings, and the values that they take."""

import math

from msgspec import Struct

from kube_headroom.units import quantity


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
