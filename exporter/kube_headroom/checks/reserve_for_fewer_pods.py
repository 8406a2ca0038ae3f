"""The memory reserve follows a pod limit that is below the number of pods the node accepts."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.checks.advised import reserved_memory
from kube_headroom.kubelet.change import change_of_total, changes_to, in_whole_mi
from kube_headroom.units.resources import MEMORY, NOISE, PODS, format_bytes

NAME = "reserve_for_fewer_pods"


def check(reserve: Reserve) -> Finding | None:
    variant, comparison = reserve.profile.variant, reserve.profile.comparison
    if variant is None or comparison is None or (sizing := variant.pod_sizing) is None:
        return None
    drift = comparison.drift.get(MEMORY)
    # Without the kubelet's word, the reserve is known only where the Node bears the formula out.
    settings = reserve.running or (variant.settings if drift == 0 else None)
    if settings is None:
        return None
    reserved = reserved_memory(settings)
    if sizing.needed - reserved < NOISE[MEMORY]:
        return None
    accepted, enough = reserve.node.capacity[PODS], sizing.needed - int(settings.system_reserved.get(MEMORY, 0))
    return Finding(
        NAME,
        "warning" if (drift or 0) < 0 else "info",
        f"Reserves {format_bytes(reserved)} of memory. The platform sizes that for {sizing.sized_for} pods, but the "
        f"node accepts {accepted}, for which the same formula gives {format_bytes(sizing.needed)}.",
        f"Or lower `maxPods` to {sizing.sized_for} on a drained node.",
        changes=changes_to(settings, {"kubeReserved.memory": in_whole_mi(enough)})
        if reserve.running
        else (change_of_total(reserve.node, MEMORY, sizing.needed - reserved),),
    )
