"""The node has swap, and little of it is left."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.units.resources import format_bytes

NAME = "swap_nearly_full"

_NEARLY_FULL = 0.9


def check(assessment: Assessment) -> Finding | None:
    swap = assessment.pressure.stats.swap if assessment.pressure else None
    if swap is None or swap.used < _NEARLY_FULL * swap.capacity:
        return None
    return Finding(
        NAME,
        "warning",
        f"{format_bytes(swap.used)} of {format_bytes(swap.capacity)} of swap is in use. No eviction signal counts "
        "swap, so memory will fill faster than it has so far.",
        "Move pods off the node, or give it more memory or swap.",
    )
