"""Pods may take all CPU and memory, leaving none for the kubelet, the runtime and the system."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.checks.advised import reserves_something
from kube_headroom.checks.profile_drift import towards_profile
from kube_headroom.kubelet.change import Change, change_of_total, changes_to
from kube_headroom.units.resources import CPU, MEMORY, MI, PODS, exact_quantity, format_bytes

NAME = "nothing_reserved"

# The default threshold. Even if all of it were a reserve, it would not cover a kubelet and a runtime.
_NEXT_TO_NOTHING = 100 * MI
_FIRST_CPU = 100  # millicores


def check(reserve: Reserve) -> Finding | None:
    node, variant = reserve.node, reserve.profile.variant
    if reserve.running:
        if reserves_something(reserve.running):
            return None
        message = "Neither CPU nor memory is reserved"
    else:
        if not {CPU, MEMORY} <= reserve.budgets.keys() or node.capacity[CPU] != node.allocatable[CPU]:
            return None
        held = node.held_by_settings(MEMORY)
        if not 0 <= held <= _NEXT_TO_NOTHING:
            return None
        message = f"No CPU and {f'only {format_bytes(held)} of' if held else 'no'} memory is held back"
    return Finding(
        NAME,
        "warning" if variant and reserves_something(variant.settings) else "info",
        f"{message}, so pods can starve the kubelet, the runtime and the system.",
        "`kube-headroom advise` sizes the reserve from real use.",
        changes=_changes(reserve),
    )


def _changes(reserve: Reserve) -> tuple[Change, ...]:
    node, variant = reserve.node, reserve.profile.variant
    if variant and reserves_something(variant.settings):
        return towards_profile(reserve, [name for name in (CPU, MEMORY) if name not in variant.unknown]) or _start(
            reserve
        )
    return _start(reserve) if {CPU, MEMORY} <= node.capacity.keys() & node.allocatable.keys() else ()


def _start(reserve: Reserve) -> tuple[Change, ...]:
    """EKS's memory for so many pods, within AKS's cap of a quarter of the node."""
    node = reserve.node
    memory = min(255 + 11 * node.capacity.get(PODS, 110), node.capacity.get(MEMORY, 0) // 4 // MI) * MI
    amounts = {CPU: _FIRST_CPU, MEMORY: memory}
    if reserve.running is None:
        return tuple(change_of_total(node, name, amount) for name, amount in amounts.items())
    return changes_to(
        reserve.running, {f"kubeReserved.{name}": exact_quantity(name, amounts[name]) for name in amounts}
    )
