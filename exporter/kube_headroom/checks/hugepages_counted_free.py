"""memory.available counts hugepages as free, so memory runs out before the threshold is met."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.checks.profile_settings import as_profile_says
from kube_headroom.facts.threshold import MEMORY_AVAILABLE
from kube_headroom.kubelet.change import changes_to, in_whole_mi
from kube_headroom.kubelet.default_thresholds import default_thresholds
from kube_headroom.kubelet.eviction import thresholds_of
from kube_headroom.units.resources import MEMORY, format_bytes

NAME = "hugepages_counted_free"

_AWARE_FROM = (1, 37)
_SETTING = f"evictionHard.{MEMORY_AVAILABLE}"


def check(reserve: Reserve) -> Finding | None:
    node, running = reserve.node, reserve.running
    if not node.hugepages or MEMORY not in node.capacity:
        return None
    aware = running.hugepage_aware_eviction if running else None
    if aware or (aware is None and (node.version is None or node.version >= _AWARE_FROM)):
        return None
    pages = format_bytes(node.hugepages)
    message = f"memory.available counts {pages} of hugepages as free."
    fix = "Or run Kubernetes 1.37 or later with the gate HugepageAwareEviction on, which costs no allocatable."
    if running is None:
        fix = f"A memory threshold must be above {pages}. Preview that with `kube-headroom plan`. {fix}"
        return Finding(NAME, "info", f"{message} The kubelet's threshold is not known.", fix)
    threshold = max(thresholds_of(MEMORY_AVAILABLE, node.capacity[MEMORY], running).values(), default=0)
    if threshold > node.hugepages:
        return None
    guard = f"its threshold of {format_bytes(threshold)}" if threshold else "any threshold"
    hard = (running.eviction_hard or {}).get(MEMORY_AVAILABLE) or default_thresholds(node.is_windows)[MEMORY_AVAILABLE]
    return Finding(
        NAME,
        "info" if as_profile_says(reserve, signals=(MEMORY_AVAILABLE,)) else "warning",
        f"{message} It never falls below {guard}, so the OOM killer comes before eviction.",
        fix,
        changes=changes_to(running, {_SETTING: in_whole_mi(node.hugepages + hard.of(node.capacity[MEMORY]))}),
    )
