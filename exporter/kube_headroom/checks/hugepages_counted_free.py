"""memory.available counts hugepages as free, so memory runs out before the threshold is met."""

from kube_headroom.assessment.reserve import Reserve
from kube_headroom.checks.profile_settings import as_profile_says
from kube_headroom.model.eviction import thresholds_of
from kube_headroom.model.finding import Finding
from kube_headroom.model.resources import MEMORY, format_bytes
from kube_headroom.model.threshold import MEMORY_AVAILABLE

NAME = "hugepages_counted_free"

_AWARE_FROM = (1, 37)


def check(reserve: Reserve) -> Finding | None:
    node, running = reserve.node, reserve.running
    if not node.hugepages or MEMORY not in node.capacity:
        return None
    aware = running.hugepage_aware_eviction if running else None
    if aware or (aware is None and (node.version is None or node.version >= _AWARE_FROM)):
        return None
    pages = format_bytes(node.hugepages)
    message = f"memory.available counts {pages} of hugepages as free."
    fix = (
        f"Raise evictionHard memory.available above {pages}, which lowers allocatable by as much, or run "
        "Kubernetes 1.37 or later with the gate HugepageAwareEviction on."
    )
    if running is None:
        return Finding(NAME, "info", f"{message} The kubelet's threshold is not known.", fix)
    threshold = max(thresholds_of(MEMORY_AVAILABLE, node.capacity[MEMORY], running).values(), default=0)
    if threshold > node.hugepages:
        return None
    guard = f"its threshold of {format_bytes(threshold)}" if threshold else "any threshold"
    return Finding(
        NAME,
        "info" if as_profile_says(reserve, signals=(MEMORY_AVAILABLE,)) else "warning",
        f"{message} It never falls below {guard}, so the OOM killer comes before eviction.",
        fix,
    )
