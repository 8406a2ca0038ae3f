"""The settings that a preview starts from, and those that it ends with."""

from collections.abc import Iterable

from msgspec.structs import replace

from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.facts.node import Node
from kube_headroom.facts.settings import ImageGCSettings, KubeletSettings
from kube_headroom.facts.threshold import parse_threshold
from kube_headroom.kubelet.allocatable import held_back
from kube_headroom.kubelet.change import CPU_SET, GC_AGE, GC_HIGH, GC_LOW, TOTAL, Change
from kube_headroom.kubelet.default_thresholds import default_thresholds
from kube_headroom.policy.layers import RESERVES
from kube_headroom.policy.proposal import with_other_settings
from kube_headroom.units.notation import parse_duration
from kube_headroom.units.resources import CPU, PODS, amount, exact_amount

_THRESHOLDS = {"evictionHard": "eviction_hard", "evictionSoft": "eviction_soft"}
_GONE_BY_DEFAULT = ("evictionSoft", "evictionMinimum", "kubeReserved", "systemReserved")


def assumed_settings(reserve: Reserve) -> KubeletSettings:
    """For a kubelet that was not read: its profile's or the default settings, made to give the Node's allocatable."""
    node, settings = reserve.node, reserve.settings or KubeletSettings(eviction_hard=None)
    if settings.eviction_hard is None:
        settings = replace(settings, eviction_hard=default_thresholds(node.is_windows))
    kube = dict(settings.kube_reserved)
    for resource in reserve.budgets:
        explained = sum((held_back(node, settings, resource) or {}).values())
        kube[resource] = kube.get(resource, 0) + node.held(resource) - explained
    settings = replace(settings, kube_reserved=kube)
    if "maxPods" in settings.other and PODS in node.capacity:
        return with_changes(settings, [Change("maxPods", "", str(node.capacity[PODS]))])
    return settings


def unconfigured(node: Node, running: KubeletSettings) -> KubeletSettings:
    """With the kubelet's defaults for all that can end a pod, as its own file leaves what it does not list."""
    other = {key: value for key, value in running.other.items() if not key.startswith(_GONE_BY_DEFAULT)}
    other |= {"enforceNodeAllocatable": "pods"} | ({"maxPods": "110"} if "maxPods" in other else {})
    hard = default_thresholds(node.is_windows)
    return with_other_settings(KubeletSettings(eviction_hard=hard, image_gc=ImageGCSettings(), other=other), running)


def with_changes(settings: KubeletSettings, changes: Iterable[Change]) -> KubeletSettings:
    for change in changes:
        settings = _with_change(settings, change)
    return settings


def _with_change(settings: KubeletSettings, change: Change) -> KubeletSettings:
    (key, _, entry), value = change.setting.partition("."), change.value
    gc = settings.image_gc or ImageGCSettings()
    if key == TOTAL:
        return _holding_more(settings, entry, amount(entry, value) - amount(entry, change.now))
    if key in RESERVES and entry != "pid":
        reservation = getattr(settings, RESERVES[key]) | {entry: exact_amount(entry, value)}
        return replace(settings, **{RESERVES[key]: reservation})
    if key in _THRESHOLDS:
        thresholds = (getattr(settings, _THRESHOLDS[key]) or {}) | {entry: parse_threshold(value)}
        return replace(settings, **{_THRESHOLDS[key]: {signal: each for signal, each in thresholds.items() if each}})
    if key == CPU_SET:
        return replace(settings, reserved_cpus=int(value.removesuffix(" CPUs") or 0))
    if key == GC_HIGH:
        return replace(settings, image_gc=replace(gc, high_percent=int(value)))
    if key == GC_LOW:
        return replace(settings, image_gc=replace(gc, low_percent=int(value)))
    if key == GC_AGE:
        return replace(settings, image_gc=replace(gc, maximum_age=parse_duration(value)))
    return with_other_settings(replace(settings, other=settings.other | {change.setting: value}), settings)


def _holding_more(settings: KubeletSettings, resource: str, more: int) -> KubeletSettings:
    """Changes kubeReserved. What cannot be taken from it is taken from systemReserved."""
    kube, system = settings.kube_reserved.get(resource, 0), settings.system_reserved.get(resource, 0)
    if resource == CPU and settings.reserved_cpus:
        kube, system, settings = settings.reserved_cpus * 1000, 0, replace(settings, reserved_cpus=0)
    kube += more
    if more < 0 and kube < 0:
        kube, system = 0, max(0, system + kube)
    return replace(
        settings,
        kube_reserved=settings.kube_reserved | {resource: kube},
        system_reserved=settings.system_reserved | {resource: system},
    )
