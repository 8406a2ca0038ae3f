"""Settings that a kubelet refuses to start with."""

from collections.abc import Iterator

from kube_headroom.facts.node import Node
from kube_headroom.facts.other_settings import meaning
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.kubelet.allocatable import held_back
from kube_headroom.units.resources import CPU, RESERVABLE, format_amount

_CGROUP_OF = {"kube-reserved": "kubeReservedCgroup", "system-reserved": "systemReservedCgroup"}
_COMPRESSIBLE_SINCE = (1, 32)


def why_refused(node: Node, settings: KubeletSettings) -> list[str]:
    """Each reason completes "The kubelet would not start: "."""
    return [*_thresholds(settings), *_reserves(node, settings), *_enforcement(node, settings), *_counts(settings)]


def newly_refused(node: Node, running: KubeletSettings, settings: KubeletSettings) -> list[str]:
    """This kubelet runs, so a reason that holds already shows only that its settings were read in part."""
    return [each for each in why_refused(node, settings) if each not in why_refused(node, running)]


def _thresholds(settings: KubeletSettings) -> Iterator[str]:
    for signal in settings.eviction_soft:
        if signal not in settings.eviction_soft_grace:
            yield f"evictionSoft has {signal}, and evictionSoftGracePeriod does not"
    if gc := settings.image_gc:
        if gc.low_percent >= gc.high_percent:
            yield (
                f"imageGCLowThresholdPercent ({gc.low_percent}) is not below "
                f"imageGCHighThresholdPercent ({gc.high_percent})"
            )
        minimum_age = meaning(settings.other.get("imageMinimumGCAge", "2m"))
        if isinstance(minimum_age, int | float) and 0 < gc.maximum_age <= minimum_age:
            yield "imageMaximumGCAge is not above imageMinimumGCAge"


def _reserves(node: Node, settings: KubeletSettings) -> Iterator[str]:
    for resource in RESERVABLE:
        if resource not in node.capacity:
            continue
        parts = held_back(node, settings, resource) or {}
        held, capacity = sum(parts.values()) - parts.get("hugepages", 0), node.capacity[resource]
        if held > capacity:
            wanted, has = format_amount(resource, held), format_amount(resource, capacity)
            threshold = parts.get("eviction", 0)
            part = f"; a threshold of {format_amount(resource, threshold)} counts too" if 2 * threshold > held else ""
            yield f"it holds back {wanted} of {resource}, and has {has}{part}"
        if resource == CPU and not held and settings.other.get("cpuManagerPolicy") == "static":
            yield "the static cpuManagerPolicy needs some CPU to be reserved"


def _enforcement(node: Node, settings: KubeletSettings) -> Iterator[str]:
    enforced = settings.other.get("enforceNodeAllocatable", "").split(",")
    known = ["", "none", "pods", *_CGROUP_OF]
    if (node.version or _COMPRESSIBLE_SINCE) >= _COMPRESSIBLE_SINCE:
        known += [f"{entry}-compressible" for entry in _CGROUP_OF]
    yield from (f"enforceNodeAllocatable cannot have {each}" for each in enforced if each not in known)
    if "none" in enforced and len(enforced) > 1:
        yield "enforceNodeAllocatable has none beside other entries"
    for entry, key in _CGROUP_OF.items():
        if not settings.other.get(key) and {entry, f"{entry}-compressible"} & set(enforced):
            yield f"enforceNodeAllocatable has {entry}, and {key} is not set"
        if settings.other.get(key) and settings.reserved_cpus:
            yield f"reservedSystemCPUs cannot be used with {key}"


def _counts(settings: KubeletSettings) -> Iterator[str]:
    for key, least in (("containerLogMaxFiles", 2), ("maxPods", 0), ("podsPerCore", 0)):
        if int(settings.other.get(key, least)) < least:
            yield f"{key} is below {least}"
