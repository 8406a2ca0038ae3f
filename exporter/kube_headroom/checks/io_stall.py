"""The node spends much of its time waiting for its disks."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment

NAME = "io_stall"

_STALLING_SHARE = 0.5  # a single image pull or backup reaches a quarter on a node that is otherwise idle


def check(assessment: Assessment) -> Finding | None:
    share = assessment.pressure.stats.stalls.get("io", 0) if assessment.pressure else 0
    if share < _STALLING_SHARE:
        return None
    return Finding(
        NAME,
        "warning",
        f"For {share:.0%} of the last minute, every task that had work was waiting for a disk. "
        "The kubelet and the runtime wait too, so the node can turn NotReady.",
        "Move the pod that writes or reads most, or give the node a disk with more IOPS.",
    )
