"""A kubelet's eviction and image GC settings against those of its profile."""

from msgspec import Struct

from kube_headroom.assessment.reserve import Reserve
from kube_headroom.model.node import Node
from kube_headroom.model.resources import MEMORY, STORAGE
from kube_headroom.model.settings import ImageGCSettings
from kube_headroom.model.threshold import MEMORY_AVAILABLE, NODEFS_AVAILABLE, SIGNALS, Threshold

_RESOURCE_OF = {MEMORY_AVAILABLE: MEMORY, NODEFS_AVAILABLE: STORAGE}
_SETTABLE = [signal for signal in SIGNALS if not signal.startswith("containerfs")]


class Difference(Struct, frozen=True):
    setting: str  # the kubelet's key
    signal: str = ""
    actual: str = ""
    expected: str = ""
    holds_back_less: bool = False


def differences(reserve: Reserve) -> list[Difference]:
    """Empty unless both sides are known."""
    running, variant = reserve.running, reserve.profile.variant
    if running is None or variant is None:
        return []
    expected, found = variant.settings, []
    for setting, actual, wanted in (
        ("evictionHard", running.eviction_hard or {}, expected.eviction_hard or {}),
        ("evictionSoft", running.eviction_soft, expected.eviction_soft),
    ):
        for signal in _SETTABLE:
            has, wants = actual.get(signal), wanted.get(signal)
            unknown = (variant.partial and wants is None) or (has is None and predates(reserve.node, signal))
            if not unknown and _value(has) != _value(wants):
                less = setting == "evictionHard" and _held(reserve.node, signal, has) < _held(
                    reserve.node, signal, wants
                )
                found.append(Difference(setting, signal, _text(has), _text(wants), less))
    if running.image_gc and expected.image_gc:
        found += _image_gc_differences(running.image_gc, expected.image_gc)
    return found


def as_profile_says(reserve: Reserve, *, signals: tuple[str, ...] = (), image_gc: bool = False) -> bool:
    """Whether the profile knows these hard thresholds, and the image GC trigger if asked, and the kubelet has them."""
    variant = reserve.profile.variant
    if variant is None or (image_gc and variant.settings.image_gc is None):
        return False
    if variant.partial and not all(signal in (variant.settings.eviction_hard or {}) for signal in signals):
        return False
    asked = {("evictionHard", signal) for signal in signals}
    if image_gc:
        asked |= {("imageGCHighThresholdPercent", ""), ("imageMaximumGCAge", "")}
    return not any((each.setting, each.signal) in asked for each in differences(reserve))


def predates(node: Node, signal: str) -> bool:
    """Older kubelets have one default fewer."""
    return signal == "imagefs.inodesFree" and (node.version or (0, 0)) < (1, 31)


def _image_gc_differences(actual: ImageGCSettings, expected: ImageGCSettings) -> list[Difference]:
    pairs = {
        "imageGCHighThresholdPercent": (str(actual.high_percent), str(expected.high_percent)),
        "imageMaximumGCAge": (f"{actual.maximum_age:.0f}s", f"{expected.maximum_age:.0f}s"),
    }
    # A profile that lowers only the high mark can inherit a low one that no kubelet would start with.
    if expected.low_percent < expected.high_percent:
        pairs["imageGCLowThresholdPercent"] = (str(actual.low_percent), str(expected.low_percent))
    return [Difference(setting, "", has, wants) for setting, (has, wants) in pairs.items() if has != wants]


def _value(threshold: Threshold | None) -> tuple[int | None, float] | None:
    return (threshold.fixed, threshold.share) if threshold else None


def _text(threshold: Threshold | None) -> str:
    return threshold.text if threshold else "off"


def _held(node: Node, signal: str, threshold: Threshold | None) -> int:
    return threshold.of(node.capacity.get(_RESOURCE_OF[signal], 0)) if threshold and signal in _RESOURCE_OF else 0
