"""GKE and AKS take no kubelet file. These are the options that their API references offer in its place."""

import math

from msgspec import Struct

from kube_headroom.policy.layers import RESERVES
from kube_headroom.units.resources import CPU, MI, amount


class Option(Struct, frozen=True):
    name: str
    least: int = 0  # in millicores or MiB


class Service(Struct, frozen=True):
    title: str
    where: str
    options: dict[str, Option]  # by the kubelet's setting
    instead: dict[str, str]  # for a key whose entries have no option


OPTIONS = {
    "gke": Service(
        "GKE",
        "GKE takes these in the node pool's kubeletConfig. reservedResourcesConfig is a recent addition.",
        {
            "kubeReserved.cpu": Option("reservedResourcesConfig.cpuReservedMillicore"),
            "kubeReserved.memory": Option("reservedResourcesConfig.memoryReservedMib"),
        },
        {
            "systemReserved": "Add as much to kubeReserved.",
            "evictionHard": "The nearest is evictionSoft, with an evictionSoftGracePeriod.",
        },
    ),
    "aks": Service(
        "AKS",
        "AKS takes these in the kubeletConfig of a Linux node pool, in preview versions of its API.",
        {
            "kubeReserved.cpu": Option("kubeReserved.cpuMillicores", 140),
            "kubeReserved.memory": Option("kubeReserved.memoryMB", 750),
            "evictionHard.memory.available": Option("hardEvictionThreshold.memoryAvailable"),
            "evictionHard.nodefs.available": Option("hardEvictionThreshold.nodeFsAvailable"),
            "evictionHard.nodefs.inodesFree": Option("hardEvictionThreshold.nodeFsInodesFree"),
        },
        {"systemReserved": "Add as much to kubeReserved."},
    ),
}


def options_for(name: str, changes: dict[str, dict[str, str]]) -> list[str]:
    """One sentence for each setting."""
    service = OPTIONS[name]
    lines = [service.where]
    for key, entries in changes.items():
        for entry, value in entries.items():
            option = service.options.get(f"{key}.{entry}")
            if option is None:
                answer = f"{service.title} has no option for it. {service.instead.get(key, '')}".strip()
            elif key in RESERVES:
                number = math.ceil(amount(entry, value) / (1 if entry == CPU else MI))
                least = ", the least that it takes" if number < option.least else ""
                answer = f"set {option.name} to {max(number, option.least)}{least}."
            else:
                answer = f"set {option.name} to {value}."
            lines.append(f"{key}.{entry} of {value}: {answer}")
    return lines
