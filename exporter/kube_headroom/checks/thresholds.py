"""Eviction thresholds that would not act."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.checks.settings_drift import as_profile_says, predates
from kube_headroom.facts.threshold import MEMORY_AVAILABLE
from kube_headroom.kubelet.change import Change, changes_to, in_whole_mi
from kube_headroom.kubelet.default_thresholds import default_thresholds
from kube_headroom.kubelet.eviction import hard_thresholds, thresholds_of
from kube_headroom.text import listed
from kube_headroom.units.resources import MEMORY, format_bytes

UNGUARDED_SIGNAL = "unguarded_signal"
_HUGEPAGE_AWARE_FROM = (1, 37)
_MEMORY_THRESHOLD = f"evictionHard.{MEMORY_AVAILABLE}"


def unguarded_signal(reserve: Reserve) -> Finding | None:
    """A signal that the kubelet guards by default has no hard threshold."""
    running, node, variant = reserve.running, reserve.node, reserve.profile.variant
    if running is None:
        return None
    defaults = default_thresholds(node.is_windows)
    hard = {signal: found[0] for signal in defaults if (found := hard_thresholds(signal, running))}
    unguarded = [signal for signal in defaults if signal not in hard and not predates(node, signal)]
    if not unguarded:
        return None
    in_profile = (variant.settings.eviction_hard or {}) if variant else {}
    # Most nodes keep images on the root disk, and several platforms leave imagefs to the thresholds of nodefs.
    # A threshold that a profile does not know of may be one that its platform never sets.
    serious = any(
        signal in in_profile or not reserve.expectation.profile
        for signal in unguarded
        if not signal.startswith("imagefs") or signal.replace("imagefs", "nodefs") not in hard
    )
    # On a single disk, the threshold that guards it already changes nothing under a second name.
    twins = {signal: hard[twin] for signal in unguarded if (twin := signal.replace("imagefs", "nodefs")) in hard}
    values = defaults | twins | in_profile
    return Finding(
        UNGUARDED_SIGNAL,
        "warning" if serious else "info",
        f"No hard eviction threshold guards {listed(unguarded)}. An evictionHard that lists only some signals "
        "switches the others off.",
        "",
        changes=tuple(Change(f"evictionHard.{signal}", "", values[signal].text) for signal in unguarded),
    )


def hugepages_counted_free(reserve: Reserve) -> Finding | None:
    """memory.available counts hugepages as free, so memory runs out before the threshold is met."""
    node, running = reserve.node, reserve.running
    if not node.hugepages or MEMORY not in node.capacity:
        return None
    aware = running.hugepage_aware_eviction if running else None
    if aware or (aware is None and (node.version is None or node.version >= _HUGEPAGE_AWARE_FROM)):
        return None
    pages = format_bytes(node.hugepages)
    message = f"memory.available counts {pages} of hugepages as free."
    fix = "Or run Kubernetes 1.37 or later with the gate HugepageAwareEviction on, which costs no allocatable."
    if running is None:
        fix = f"A memory threshold must be above {pages}. Preview that with `kube-headroom plan`. {fix}"
        return Finding("hugepages_counted_free", "info", f"{message} The kubelet's threshold is not known.", fix)
    threshold = max(thresholds_of(MEMORY_AVAILABLE, node.capacity[MEMORY], running).values(), default=0)
    if threshold > node.hugepages:
        return None
    guard = f"its threshold of {format_bytes(threshold)}" if threshold else "any threshold"
    hard = (running.eviction_hard or {}).get(MEMORY_AVAILABLE) or default_thresholds(node.is_windows)[MEMORY_AVAILABLE]
    return Finding(
        "hugepages_counted_free",
        "info" if as_profile_says(reserve, signals=(MEMORY_AVAILABLE,)) else "warning",
        f"{message} It never falls below {guard}, so the OOM killer comes before eviction.",
        fix,
        changes=changes_to(running, {_MEMORY_THRESHOLD: in_whole_mi(node.hugepages + hard.of(node.capacity[MEMORY]))}),
    )
