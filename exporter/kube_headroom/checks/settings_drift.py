"""A kubelet's settings against those of its profile."""

from msgspec import Struct

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.assessment.reserve.expectation import Variant
from kube_headroom.checks.advised import advised_image_gc, advised_threshold
from kube_headroom.facts.node import Node
from kube_headroom.facts.other_settings import meaning, running_value
from kube_headroom.facts.settings import ImageGCSettings, KubeletSettings
from kube_headroom.facts.threshold import MEMORY_AVAILABLE, NODEFS_AVAILABLE, SETTABLE, Threshold
from kube_headroom.kubelet.change import GC_AGE, GC_HIGH, GC_LOW, OFF, Change, gc_changes, written_gc
from kube_headroom.text import listed, shorten
from kube_headroom.units.resources import CPU, MEMORY, NOISE, PODS, STORAGE, exact_quantity

SETTINGS_DRIFT = "settings_drift"

_GRACE = "1m30s"  # for a profile that states none; the example in the kubelet's docs

_RESOURCE_OF = {MEMORY_AVAILABLE: MEMORY, NODEFS_AVAILABLE: STORAGE}


class Difference(Struct, frozen=True):
    setting: str  # the kubelet's key
    signal: str = ""
    actual: str = ""
    expected: str = ""
    holds_back_less: bool = False


def settings_drift(reserve: Reserve) -> Finding | None:
    """The kubelet's settings differ from the profile's."""
    found = [each for each in differences(reserve) if not _is_advised(reserve, each)]
    if not found:
        return _not_compared(reserve)
    details = "; ".join(
        f"{f'{each.setting} {each.signal}'.strip()} is {each.actual}, not {each.expected}" for each in found
    )
    return Finding(
        SETTINGS_DRIFT,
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
    """Settings that the user's profile states, and that what was read of the kubelet leaves open."""
    running, variant = reserve.running, reserve.profile.variant
    if running is None or variant is None or not reserve.expectation.from_user:
        return None
    if not (keys := [key for key in variant.settings.other if running_value(running.other, key) is None]):
        return None
    return Finding(
        SETTINGS_DRIFT,
        "info",
        f"Not compared, since what was read of the kubelet's settings lacks them: {listed(keys)}.",
        "Check the live cluster, or save a new snapshot.",
    )


def differences(reserve: Reserve) -> list[Difference]:
    """Only of settings that are known on both sides."""
    node, running, variant = reserve.node, reserve.running, reserve.profile.variant
    if variant is None:
        return []
    if running is None:
        return _pod_limit_difference(node, variant.settings)
    expected, found = variant.settings, []
    for setting, actual, wanted in (
        ("evictionHard", running.eviction_hard or {}, expected.eviction_hard or {}),
        ("evictionSoft", running.eviction_soft, expected.eviction_soft),
    ):
        for signal in SETTABLE:
            has, wants = actual.get(signal), wanted.get(signal)
            unknown = (variant.partial and wants is None) or (has is None and predates(node, signal))
            if not unknown and _value(has) != _value(wants):
                less = setting == "evictionHard" and _held(node, signal, has) < _held(node, signal, wants)
                # Between two variants, the other one may have the lower threshold.
                less = less and _RESOURCE_OF[signal] not in reserve.profile.between
                found.append(Difference(setting, signal, _text(has), _text(wants), less))
    if running.image_gc and expected.image_gc:
        found += _image_gc_differences(running.image_gc, expected.image_gc)
    if reserve.expectation.from_user:
        found += _reserve_differences(running, variant)
    for key, stated in expected.other.items():
        value = running_value(running.other, key)
        if value is not None and meaning(value) != meaning(stated):
            setting, _, entry = key.partition(".")
            found.append(Difference(setting, entry, shorten(value) or "not set", shorten(stated) or "not set"))
    return found


def as_profile_says(reserve: Reserve, *, signals: tuple[str, ...] = (), image_gc: bool = False) -> bool:
    """Whether the profile knows these hard thresholds, and the image GC trigger if asked, and the kubelet has them."""
    variant = reserve.profile.variant
    if variant is None or (image_gc and variant.settings.image_gc is None):
        return False
    if variant.partial and not all(signal in (variant.settings.eviction_hard or {}) for signal in signals):
        return False
    asked = {(key, signal) for signal in signals for key in ("evictionHard", "evictionSoft")}
    if image_gc:
        asked |= {(GC_HIGH, ""), (GC_AGE, "")}
    return not any((each.setting, each.signal) in asked for each in differences(reserve))


def predates(node: Node, signal: str) -> bool:
    """Older kubelets have one default fewer."""
    return signal == "imagefs.inodesFree" and (node.version or (0, 0)) < (1, 31)


def _pod_limit_difference(node: Node, expected: KubeletSettings) -> list[Difference]:
    """The Node's capacity shows maxPods, unless podsPerCore lowers it."""
    wanted, capacity = int(expected.other.get("maxPods", 0)), node.capacity.get(PODS)
    if not wanted or capacity in (None, wanted) or expected.other.get("podsPerCore", "0") != "0":
        return []
    return [Difference("maxPods", "", str(capacity), str(wanted))]


def _reserve_differences(running: KubeletSettings, variant: Variant) -> list[Difference]:
    """Where the profile gives no total to hold against allocatable, the parts that it does give."""
    return [
        Difference(key, resource, exact_quantity(resource, has), exact_quantity(resource, wanted[resource]))
        for key, actual, wanted in (
            ("kubeReserved", running.kube_reserved, variant.settings.kube_reserved),
            ("systemReserved", running.system_reserved, variant.settings.system_reserved),
        )
        for resource in variant.unknown
        if resource in wanted and not (resource == CPU and running.reserved_cpus)
        if abs(int(has := actual.get(resource, 0)) - int(wanted[resource])) >= NOISE[resource]
    ]


def _image_gc_differences(actual: ImageGCSettings, expected: ImageGCSettings) -> list[Difference]:
    has, wants = written_gc(actual), written_gc(expected)
    # A profile that lowers only the high mark can inherit a low one that no kubelet would start with.
    keys = (GC_HIGH, GC_AGE, GC_LOW) if expected.low_percent < expected.high_percent else (GC_HIGH, GC_AGE)
    return [Difference(key, "", has[key], wants[key]) for key in keys if has[key] != wants[key]]


def _value(threshold: Threshold | None) -> tuple[int | None, float] | None:
    return (threshold.fixed, threshold.share) if threshold else None


def _text(threshold: Threshold | None) -> str:
    return threshold.text if threshold else "off"


def _held(node: Node, signal: str, threshold: Threshold | None) -> int:
    return threshold.of(node.capacity.get(_RESOURCE_OF[signal], 0)) if threshold and signal in _RESOURCE_OF else 0
