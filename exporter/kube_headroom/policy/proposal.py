"""The settings that a kubelet would have after a change."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction

from msgspec import Struct, structs

from kube_headroom.assessment.reserve.expectation import MISSING, Variant
from kube_headroom.facts.node import Node
from kube_headroom.facts.other_settings import entries
from kube_headroom.facts.settings import KubeletSettings, Reservation
from kube_headroom.facts.threshold import parse_reclaims
from kube_headroom.kubelet.allocatable import held_back
from kube_headroom.kubelet.refusal import newly_refused
from kube_headroom.policy.forms.coverage import Doubt
from kube_headroom.policy.layers import Layer
from kube_headroom.policy.overlay import Overlay
from kube_headroom.policy.source_location import SourceLocation
from kube_headroom.policy.validation import LocatedAmount
from kube_headroom.units.notation import parse_duration
from kube_headroom.units.resources import CPU, MEMORY

_OPENSHIFT = "node.openshift.io/os_id"


class Proposal(Struct, frozen=True):
    settings: KubeletSettings | None  # None if they cannot be told
    why: str  # what was laid over the node's settings, or why they cannot be told
    refusals: list[str] = []  # reasons that the kubelet would not start
    overlays: Sequence[Overlay] = ()
    doubts: Sequence[Doubt] = ()  # those that hold for this node alone
    locations: dict[str, SourceLocation] = {}  # by the kubelet's key


def layer_of(running: KubeletSettings) -> Layer:
    gc = running.image_gc
    # Settings that were not read from /configz have these only as figures.
    other = {
        f"evictionSoftGracePeriod.{signal}": f"{seconds:f}s" for signal, seconds in running.eviction_soft_grace.items()
    }
    other |= {f"evictionMinimumReclaim.{signal}": each.text for signal, each in running.minimum_reclaim.items()}
    return Layer(
        kube_reserved=_as_amounts(running.kube_reserved),
        system_reserved=_as_amounts(running.system_reserved),
        reserved_cpus=running.reserved_cpus,
        eviction_hard=None if running.eviction_hard is None else dict(running.eviction_hard),
        eviction_soft=dict(running.eviction_soft),
        enforces_pods=running.enforces_pods,
        image_gc_high=gc.high_percent if gc else None,
        image_gc_low=gc.low_percent if gc else None,
        image_maximum_age=gc.maximum_age if gc else 0,
        partial=True,
        other=other | running.other,
    )


def proposal(node: Node, running: KubeletSettings, variants: Sequence[Variant], why: str, cpu_set: str) -> Proposal:
    """`variants` were worked out from `layer_of(running)`, and have only the size of `cpu_set`."""
    variants = [each for each in variants if not each.pins_cpus]
    if len(variants) != 1:
        return Proposal(None, f"{why} has {len(variants)} variants for this node, and one is needed")
    variant = variants[0]
    if variant.unknown:
        resource, reason = next(iter(variant.unknown.items()))
        return Proposal(None, f"{why} gives no figure for {resource}: {MISSING[reason]}")
    if variant.leeway:
        return Proposal(None, f"{why} gives only a range for this node")
    settings = with_other_settings(_as_platform_applies(node, variant.settings), running)
    return Proposal(settings, why, [*kubelet_refusals(node, running, settings), *_cpu_set_refusals(node, cpu_set)])


def _as_platform_applies(node: Node, settings: KubeletSettings) -> KubeletSettings:
    """OpenShift and Bottlerocket take the reserves' cgroups away when CPUs are reserved, so that the kubelet starts."""
    if not settings.reserved_cpus or not (_OPENSHIFT in node.labels or node.os_image.startswith("Bottlerocket")):
        return settings
    cleared = ["systemReservedCgroup"] if _OPENSHIFT in node.labels else ["systemReservedCgroup", "kubeReservedCgroup"]
    other = {key: value for key, value in settings.other.items() if key not in cleared}
    enforced = {each for each in other.get("enforceNodeAllocatable", "").split(",") if each.startswith("kube-")}
    other["enforceNodeAllocatable"] = ",".join(sorted({"pods", *enforced}))
    return structs.replace(settings, enforces_pods=True, other=other)


def _cpu_set_refusals(node: Node, cpu_set: str) -> Iterator[str]:
    last, cpus = max(map(int, re.findall("[0-9]+", cpu_set)), default=-1), node.capacity.get(CPU, 0) // 1000
    if last >= cpus > 0:
        yield f"reservedSystemCPUs has CPU {last}, and the node's {cpus} are numbered from 0"


def with_other_settings(settings: KubeletSettings, running: KubeletSettings) -> KubeletSettings:
    other = settings.other
    enforced = other.get("enforceNodeAllocatable", "").split(",")
    return structs.replace(
        settings,
        max_pods=int(other["maxPods"]) if "maxPods" in other else running.max_pods,
        pods_per_core=int(other.get("podsPerCore", running.pods_per_core)),
        eviction_soft_grace={
            signal: parse_duration(text) for signal, text in entries(other, "evictionSoftGracePeriod").items()
        },
        minimum_reclaim=parse_reclaims(entries(other, "evictionMinimumReclaim")),
        enforces_kube_reserved="kube-reserved" in enforced,
        enforces_system_reserved="system-reserved" in enforced,
        hugepage_aware_eviction=running.hugepage_aware_eviction,
    )


def kubelet_refusals(node: Node, running: KubeletSettings, settings: KubeletSettings) -> Iterator[str]:
    yield from newly_refused(node, running, settings)
    if settings.other.get("memoryManagerPolicy") == "Static" and MEMORY in node.capacity:
        before, after = (sum((held_back(node, each, MEMORY) or {}).values()) for each in (running, settings))
        if before != after:
            yield "with the Static memoryManagerPolicy, reservedMemory must change by as much"


def _as_amounts(reservation: Reservation) -> dict[str, LocatedAmount]:
    """An assumed reserve is below zero on a node that holds back less than its assumed thresholds."""
    return {
        resource: LocatedAmount(
            f"{round(Fraction(max(0, value)) * (10**6 if resource == CPU else 10**9))}n",
            SourceLocation("/configz", "{}"),
        )
        for resource, value in reservation.items()
    }
