"""The hard thresholds of a kubelet whose configuration has no evictionHard."""

from functools import cache

from kube_headroom.facts.threshold import Threshold, parse_threshold

_DISKS = {"nodefs.available": "10%", "imagefs.available": "15%"}
_LINUX = {"memory.available": "100Mi", **_DISKS, "nodefs.inodesFree": "5%", "imagefs.inodesFree": "5%"}
_WINDOWS = {"memory.available": "500Mi", **_DISKS}


@cache
def default_thresholds(windows: bool) -> dict[str, Threshold]:
    written = _WINDOWS if windows else _LINUX
    return {signal: threshold for signal, text in written.items() if (threshold := parse_threshold(text))}
