"""Kubelet settings that bear on resources, eviction or GC and are kept as text, to compare with a policy."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from kube_headroom.errors import HeadroomError
from kube_headroom.text import shorten
from kube_headroom.units import quantity
from kube_headroom.units.notation import parse_duration

# By the kubelet's key. An entry of a map is KEY.ENTRY, such as evictionMinimumReclaim.nodefs.available.
OtherSettings = dict[str, str]

MAX_ENTRIES = 16  # of one map; there are 9 signals
MAX_GATES = 32

MAPS = ("evictionMinimumReclaim", "evictionSoftGracePeriod", "qosReserved", "memorySwap")
COUNTS = ("maxPods", "podsPerCore", "podPidsLimit", "evictionMaxPodGracePeriod", "containerLogMaxFiles")

# /configz leaves these out when they have this value.
_WHEN_ABSENT = {
    "podsPerCore": "0",
    "evictionMaxPodGracePeriod": "0",
    "kernelMemcgNotification": "false",
    "singleProcessOOMKill": "false",
    "enforceNodeAllocatable": "none",
    "kubeReservedCgroup": "",
    "systemReservedCgroup": "",
    "kubeReserved.pid": "0",
    "systemReserved.pid": "0",
}
# In a file, a zero stands for the default.
_FOR_ZERO = {"maxPods": "110", "imageMinimumGCAge": "2m0s", "evictionPressureTransitionPeriod": "5m0s"}
# Every kubelet shows this one. Snapshots of 0.1.0 do not, and there an absent key says nothing.
_ALWAYS_SHOWN = "evictionPressureTransitionPeriod"

PLUMBING = """cgroupDriver cgroupRoot cgroupsPerQOS containerRuntimeEndpoint cpuCFSQuotaPeriod failCgroupV1
kubeletCgroups maxOpenFiles memoryThrottlingFactor oomScoreAdj podLogsDir protectKernelDefaults staticPodPath
systemCgroups topologyManagerScope"""

KEYS = frozenset(
    (
        *MAPS,
        *COUNTS,
        *(key for key in _WHEN_ABSENT if "." not in key),
        _ALWAYS_SHOWN,
        "cpuCFSQuota",
        "cpuManagerPolicy",
        "containerLogMaxSize",
        "failSwapOn",
        "imageMinimumGCAge",
        "localStorageCapacityIsolation",
        "memoryManagerPolicy",
        "topologyManagerPolicy",
    )
)


def other_settings(config: Mapping[str, object]) -> OtherSettings:
    """Those of KEYS in a KubeletConfiguration, and the reserved process IDs. A value of the wrong shape is left out."""
    flat: dict[str, object] = {}
    for key, value in config.items():
        if isinstance(value, dict) and key in MAPS:
            flat |= {f"{key}.{entry}": each for entry, each in islice(value.items(), MAX_ENTRIES)}
        elif isinstance(value, dict) and key in ("kubeReserved", "systemReserved"):
            flat[f"{key}.pid"] = value.get("pid")
        elif isinstance(value, list | tuple) and key == "enforceNodeAllocatable":
            flat[key] = ",".join(sorted(map(str, value))) or "none"
        elif key in KEYS and key not in MAPS and (key not in COUNTS or _is_count(str(value))):
            flat[key] = value
    return _as_text(flat)


def plumbing(config: Mapping[str, Any]) -> OtherSettings:
    """Settings whose change cannot be previewed. No policy is compared with them."""
    gates = islice((config.get("featureGates") or {}).items(), MAX_GATES)
    return _as_text({key: config.get(key) for key in PLUMBING.split()} | {f"gate.{name}": on for name, on in gates})


def _as_text(values: Mapping[str, object]) -> OtherSettings:
    return {
        shorten(key, 200): str(value).lower() if isinstance(value, bool) else shorten(str(value), 200)
        for key, value in values.items()
        if isinstance(value, str | int | float)
    }


def with_defaults(settings: OtherSettings) -> OtherSettings:
    return settings | {key: value for key, value in _FOR_ZERO.items() if meaning(settings.get(key, value)) == 0}


def entries(settings: OtherSettings, key: str) -> dict[str, str]:
    """One of MAPS."""
    return {each.removeprefix(f"{key}."): value for each, value in settings.items() if each.startswith(f"{key}.")}


def running_value(running: OtherSettings, key: str) -> str | None:
    """None if what was read of the kubelet does not say."""
    if key in running:
        return running[key]
    head = key.partition(".")[0]
    if head in MAPS and (_ALWAYS_SHOWN in running or entries(running, head)):
        return "NoSwap" if head == "memorySwap" else "0"
    return _WHEN_ABSENT.get(key) if _ALWAYS_SHOWN in running else None


def meaning(text: str) -> object:
    """Equal for two spellings of one value, such as 5m and 5m0s, or 1Gi and 1024Mi."""
    for parse in (parse_duration, quantity.parse):
        with suppress(HeadroomError):
            return parse(text)
    return text.lower()


def _is_count(text: str) -> bool:
    return len(text) < 20 and text.isascii() and text.removeprefix("-").isdigit()
