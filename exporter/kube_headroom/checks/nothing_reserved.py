"""Pods may take all CPU and memory, leaving none for the kubelet, the runtime and the system."""

from kube_headroom.assessment.reserve import Reserve
from kube_headroom.model.finding import Finding
from kube_headroom.model.resources import CPU, MEMORY, MI, format_bytes
from kube_headroom.model.settings import KubeletSettings

NAME = "nothing_reserved"

# The default threshold. Even if all of it were a reserve, it would not cover a kubelet and a runtime.
_NEXT_TO_NOTHING = 100 * MI


def check(reserve: Reserve) -> Finding | None:
    node, variant = reserve.node, reserve.profile.variant
    if reserve.running:
        if _reserves(reserve.running):
            return None
        message = "Neither CPU nor memory is reserved"
    else:
        if not {CPU, MEMORY} <= reserve.budgets.keys() or node.capacity[CPU] != node.allocatable[CPU]:
            return None
        held = node.capacity[MEMORY] - node.allocatable[MEMORY] - node.hugepages
        if not 0 <= held <= _NEXT_TO_NOTHING:
            return None
        message = f"No CPU and {f'only {format_bytes(held)} of' if held else 'no'} memory is held back"
    return Finding(
        NAME,
        "warning" if variant and _reserves(variant.settings) else "info",
        f"{message}, so pods can starve the kubelet, the runtime and the system.",
        "Set cpu and memory in kubeReserved or systemReserved. `kube-headroom advise` sizes them from real use.",
    )


def _reserves(settings: KubeletSettings) -> bool:
    reservations = (settings.kube_reserved, settings.system_reserved)
    return bool(settings.reserved_cpus) or any(each.get(name) for each in reservations for name in (CPU, MEMORY))
