"""The kubelet's flags keep every dead container."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.reserve.budget import Reserve

NAME = "dead_containers_unlimited"


def check(reserve: Reserve) -> Finding | None:
    settings, source = reserve.container_gc
    if source != "kubelet" or settings.max_dead_per_container >= 0 or settings.max_dead_per_node >= 0:
        return None
    return Finding(
        NAME,
        "warning",
        "--maximum-dead-containers-per-container and --maximum-dead-containers are both negative, so a pod that "
        "keeps restarting fills the disk with dead containers.",
        "Set the flag --maximum-dead-containers-per-container back to 1. The configuration file has no such key. "
        "That ends no pod, but only the logs of each container's last restart stay.",
    )
