"""A signal that the kubelet guards by default has no hard threshold."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.checks.profile_settings import predates
from kube_headroom.kubelet.change import Change
from kube_headroom.kubelet.default_thresholds import default_thresholds
from kube_headroom.kubelet.eviction import hard_thresholds
from kube_headroom.text import listed

NAME = "unguarded_signal"


def check(reserve: Reserve) -> Finding | None:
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
        NAME,
        "warning" if serious else "info",
        f"No hard eviction threshold guards {listed(unguarded)}. An evictionHard that lists only some signals "
        "switches the others off.",
        "",
        changes=tuple(Change(f"evictionHard.{signal}", "", values[signal].text) for signal in unguarded),
    )
