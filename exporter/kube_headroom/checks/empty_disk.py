"""The kubelet reports a disk with a capacity of 0."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.text import listed

NAME = "empty_disk"


def check(assessment: Assessment) -> Finding | None:
    disks = assessment.pressure.stats.empty_disks if assessment.pressure else ()
    if not disks:
        return None
    figures = "eviction and image GC figures" if "imagefs" in disks else "eviction figures"
    return Finding(
        NAME,
        "info",
        f"The kubelet reports a capacity of 0 for {listed(disks)}, so the {figures} that rest on it are left out.",
        "If it lasts beyond the kubelet's start, check the mount point that the runtime or its snapshotter reports "
        "(`crictl imagefsinfo`).",
    )
