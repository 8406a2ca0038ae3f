"""Changes that cost nothing when the kubelet restarts, and whose later cost cannot be told."""

from collections.abc import Iterator

from kube_headroom.assessment.node import Assessment
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.units import quantity
from kube_headroom.units.notation import parse_duration
from kube_headroom.units.resources import MEMORY, STORAGE, format_bytes

# Both are the most that GKE allows.
_MOST_RECLAIM = 0.1  # of the resource
_MOST_LOGS = 0.01  # of the disk, for one container
_LONGEST_MINIMUM_AGE = 3600


def later_risks(before: Assessment, running: KubeletSettings, settings: KubeletSettings) -> Iterator[str]:
    node, signals = before.node, before.pressure.signals if before.pressure else {}
    for name, reclaim in settings.minimum_reclaim.items():
        signal, had = signals.get(name), running.minimum_reclaim.get(name)
        if had == reclaim or (signal and had and had.of(signal.capacity) >= reclaim.of(signal.capacity)):
            continue
        if signal is None or reclaim.of(signal.capacity) > _MOST_RECLAIM * signal.capacity * 1.001:
            yield f"once {name} is short, an evictionMinimumReclaim of {reclaim.text} may take any number of pods"
    if (logs := _log_bytes(settings)) > max(_log_bytes(running), _MOST_LOGS * node.capacity.get(STORAGE, 0)):
        yield f"containerLogMaxSize and containerLogMaxFiles would let each container keep {format_bytes(logs)} of logs"
    had_age, age = (parse_duration(each.other.get("imageMinimumGCAge", "2m")) for each in (running, settings))
    if age > max(had_age, _LONGEST_MINIMUM_AGE):
        yield "so long an imageMinimumGCAge may keep image GC from freeing enough"
    same_reserve = settings.kube_reserved.get(MEMORY) == running.kube_reserved.get(MEMORY)
    sized_by_pods = node.os_image.startswith("Bottlerocket")
    if sized_by_pods and same_reserve and (settings.max_pods or 0) > (running.max_pods or 0):
        yield "Bottlerocket reserves more memory for a higher maxPods, unless the reserve is set too"


def _log_bytes(settings: KubeletSettings) -> int:
    size, files = settings.other.get("containerLogMaxSize", "10Mi"), settings.other.get("containerLogMaxFiles", "5")
    return int(quantity.parse(size) * int(files))
