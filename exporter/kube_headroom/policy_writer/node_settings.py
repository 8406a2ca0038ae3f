"""The settings that account for one node's allocatable, written as changes to a parent profile."""

from msgspec import structs

from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.assessment.reserve.drift import compare
from kube_headroom.assessment.reserve.expectation import Variant
from kube_headroom.checks.settings_drift import differences
from kube_headroom.facts.node import Node
from kube_headroom.facts.settings import ImageGCSettings, KubeletSettings
from kube_headroom.facts.threshold import Threshold, parse_threshold
from kube_headroom.kubelet.allocatable import SIGNAL_OF, allocatable
from kube_headroom.kubelet.change import GC_AGE, GC_HIGH, GC_LOW, written_gc
from kube_headroom.kubelet.default_thresholds import default_thresholds
from kube_headroom.units.resources import CPU, MEMORY, MI, STORAGE, exact_quantity
from kube_headroom.yaml_text import Tree

_USUAL_THRESHOLDS = {MEMORY: ("100Mi", "0%"), STORAGE: ("10%", "5%", "15%", "20%", "0%")}


def changes_for(reserve: Reserve, parent: Variant | None) -> Tree:
    """`parent` is the variant that the node matched, or None for a profile that extends nothing."""
    node, running = reserve.node, reserve.running
    comparison = reserve.profile.comparison if parent else None
    matching = {resource for resource, drift in comparison.drift.items() if not drift} if comparison else set()
    if parent and matching >= reserve.budgets.keys() and not differences(reserve):
        return {}

    inherited = parent.settings if parent else KubeletSettings(eviction_hard=default_thresholds(node.is_windows))
    # A Node alone shows a reserve and its threshold only as a sum.
    guessing = running is None and (parent is None or inherited.eviction_hard is None)
    target = running or (KubeletSettings() if guessing else inherited)
    for resource in reserve.budgets:
        if running or guessing or resource not in matching:
            target = _accounting_for(node, resource, target, guessing)

    changed = [each for each in reserve.budgets if each not in matching or not _same_threshold(each, target, inherited)]
    changes = _reserves(changed, target, inherited, parent.unknown if parent else {})
    if guessing:
        return changes | {"evictionHard": _written(target.eviction_hard or {}), "unlistedSettings": "unknown"}
    return changes | _thresholds_and_gc(target, inherited)


def _accounting_for(node: Node, resource: str, settings: KubeletSettings, guessing: bool) -> KubeletSettings:
    """The settings with this resource's reserve changed, if need be, to give the node's allocatable."""
    explained = not compare(node, allocatable(node, settings)).drift.get(resource)
    if explained and not (resource == CPU and settings.reserved_cpus):
        return settings
    held = node.held_by_settings(resource)
    hard = dict(settings.eviction_hard or {})
    if signal := SIGNAL_OF.get(resource):
        known = [] if guessing else [hard.pop(signal, None)]
        candidates = [*known, *map(parse_threshold, _USUAL_THRESHOLDS[resource])]
        if threshold := _likeliest(candidates, node.capacity[resource], held, guessing):
            hard[signal] = threshold
            held -= threshold.of(node.capacity[resource])
    held = max(0, held)
    system = min(held, settings.system_reserved.get(resource, 0))
    if system and not settings.kube_reserved.get(resource):
        system = held
    return structs.replace(
        settings,
        kube_reserved=settings.kube_reserved | {resource: held - system},
        system_reserved=settings.system_reserved | {resource: system},
        reserved_cpus=0 if resource == CPU else settings.reserved_cpus,
        eviction_hard=hard,
    )


def _likeliest(candidates: list[Threshold | None], capacity: int, held: int, guessing: bool) -> Threshold | None:
    """The first that fits into what is held back. For a guess, one that leaves a reserve of whole MiB is better."""
    rests = {each: held - (each.of(capacity) if each else 0) for each in candidates}
    fitting = [each for each in candidates if rests[each] >= 0]
    return min(fitting, key=lambda each: guessing and rests[each] % MI != 0, default=None)


def _same_threshold(resource: str, one: KubeletSettings, other: KubeletSettings) -> bool:
    signal = SIGNAL_OF.get(resource, "")
    return (one.eviction_hard or {}).get(signal) == (other.eviction_hard or {}).get(signal)


def _reserves(
    resources: list[str], target: KubeletSettings, inherited: KubeletSettings, unknown: dict[str, str]
) -> Tree:
    changes: Tree = {}
    for key, wanted, had in (
        ("kubeReserved", target.kube_reserved, inherited.kube_reserved),
        ("systemReserved", target.system_reserved, inherited.system_reserved),
    ):
        for resource in resources:
            if resource in unknown or wanted.get(resource, 0) != had.get(resource, 0):
                changes.setdefault(key, {})[resource] = exact_quantity(resource, wanted.get(resource, 0))
    return changes


def _thresholds_and_gc(target: KubeletSettings, inherited: KubeletSettings) -> Tree:
    changes: Tree = {}
    if target.eviction_hard != inherited.eviction_hard:
        changes["evictionHard"] = _written(target.eviction_hard or {})
    if target.eviction_soft != inherited.eviction_soft:
        changes["evictionSoft"] = _written(target.eviction_soft)
    if (gc := target.image_gc) and gc != (inherited.image_gc or ImageGCSettings()):
        changes |= {GC_HIGH: gc.high_percent, GC_LOW: gc.low_percent}
        changes |= {GC_AGE: written_gc(gc)[GC_AGE]} if gc.maximum_age else {}
    return changes


def _written(thresholds: dict[str, Threshold]) -> dict[str, str]:
    return {signal: threshold.text for signal, threshold in thresholds.items()}
