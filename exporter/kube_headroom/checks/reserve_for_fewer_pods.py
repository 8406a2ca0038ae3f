"""The memory reserve follows a pod limit that is below the number of pods the node accepts."""

from kube_headroom.assessment.reserve import Reserve
from kube_headroom.model.finding import Finding
from kube_headroom.model.resources import MEMORY, NOISE, PODS, format_bytes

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
    reserved = int(settings.kube_reserved.get(MEMORY, 0) + settings.system_reserved.get(MEMORY, 0))
    if sizing.needed - reserved < NOISE[MEMORY]:
        return None
    accepted = reserve.node.capacity[PODS]
    return Finding(
        NAME,
        "warning" if (drift or 0) < 0 else "info",
        f"Reserves {format_bytes(reserved)} of memory. The platform sizes that for {sizing.sized_for} pods, but the "
        f"node accepts {accepted}, for which the same formula gives {format_bytes(sizing.needed)}.",
        f"Set kubeReserved.memory to {format_bytes(sizing.needed)}, or lower maxPods to {sizing.sized_for}.",
    )
