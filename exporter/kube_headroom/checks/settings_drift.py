"""The kubelet's settings differ from the profile's."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.checks.advised import advised_image_gc, advised_threshold
from kube_headroom.checks.profile_settings import Difference, differences, not_shown
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.kubelet.change import GC_HIGH, GC_LOW, OFF, Change, gc_changes
from kube_headroom.text import listed

NAME = "settings_drift"

_GRACE = "1m30s"  # for a profile that states none; the example in the kubelet's docs


def check(reserve: Reserve) -> Finding | None:
    found = [each for each in differences(reserve) if not _is_advised(reserve, each)]
    if not found:
        return _not_compared(reserve)
    details = "; ".join(
        f"{f'{each.setting} {each.signal}'.strip()} is {each.actual}, not {each.expected}" for each in found
    )
    return Finding(
        NAME,
        "warning" if reserve.expectation.from_user or any(each.holds_back_less for each in found) else "info",
        f"The kubelet differs from profile {reserve.expectation.profile}: {details}.",
        "If the present value is meant, put it in a policy.",
        changes=_changes(reserve, found),
    )


def _is_advised(reserve: Reserve, difference: Difference) -> bool:
    if difference.setting == "evictionHard":
        return advised_threshold(reserve, difference.signal)
    return difference.setting in (GC_HIGH, GC_LOW) and advised_image_gc(reserve)


def _changes(reserve: Reserve, found: list[Difference]) -> tuple[Change, ...]:
    """With what a kubelet needs beside them in order to start."""
    running, changes = reserve.running or KubeletSettings(), dict[str, Change]()
    for each in found:
        setting = ".".join(filter(None, (each.setting, each.signal)))
        now = "" if each.actual in ("off", "not set") else each.actual
        changes[setting] = Change(setting, now, {"off": OFF, "not set": ""}.get(each.expected, each.expected))
        if each.setting == "evictionSoft" and each.signal not in running.eviction_soft_grace and not now:
            grace = f"evictionSoftGracePeriod.{each.signal}"
            changes.setdefault(grace, Change(grace, "", _GRACE))
        if each.setting == GC_HIGH and running.image_gc:
            changes |= {change.setting: change for change in gc_changes(running.image_gc, int(each.expected))}
    return tuple(changes.values())


def _not_compared(reserve: Reserve) -> Finding | None:
    if not (keys := not_shown(reserve)):
        return None
    return Finding(
        NAME,
        "info",
        f"Not compared, since what was read of the kubelet's settings lacks them: {listed(keys)}.",
        "Check the live cluster, or save a new snapshot.",
    )
