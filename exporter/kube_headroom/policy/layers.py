"""Lays a profile over its parent, and its variants over it, to give each whole set of settings."""

from typing import Any

from msgspec import Struct, structs

from kube_headroom.facts.other_settings import MAPS, OtherSettings, other_settings, with_defaults
from kube_headroom.facts.threshold import SIGNALS, Threshold, parse_threshold
from kube_headroom.facts.tuning.recommend import Match
from kube_headroom.policy.document import UNKNOWN, Settings, VariantEntry
from kube_headroom.policy.source_location import Allowance, SourceLocation
from kube_headroom.policy.validation import LocatedAmount, check_other_settings
from kube_headroom.units.notation import count_cpus, parse_duration
from kube_headroom.units.resources import CPU, RESERVABLE

MAX_VARIANTS = 2048

Thresholds = dict[str, Threshold | None]  # None where one is switched off

RESERVES = {"kubeReserved": "kube_reserved", "systemReserved": "system_reserved"}
# A map that is given replaces the one below it if it is in such a set, and else is merged into it by key.
EVERY_MAP = frozenset((*RESERVES, "evictionHard", "evictionSoft", *MAPS))
ALL_BUT_RESERVES = EVERY_MAP.difference(RESERVES)


class Layer(Struct, frozen=True, kw_only=True):
    """Settings with formulas not yet worked out. None stands for a setting that nothing has given."""

    names: tuple[str, ...] = ()
    conditions: tuple[tuple[Match, SourceLocation], ...] = ()
    parameters: dict[str, LocatedAmount] = {}
    kube_reserved: dict[str, LocatedAmount] = {}
    system_reserved: dict[str, LocatedAmount] = {}
    reserved_cpus: int | None = 0  # None for a set of any size
    eviction_hard: Thresholds | None = None
    eviction_soft: Thresholds | None = None
    merges_defaults: bool = False
    enforces_pods: bool = True
    image_gc_high: int | None = None
    image_gc_low: int | None = None
    image_maximum_age: float = 0
    partial: bool = False
    hard_is_incomplete: bool = False  # some thresholds were merged into others that are unknown
    other: OtherSettings = {}


def lay_over(
    below: list[Layer],
    settings: Settings,
    location: SourceLocation,
    allowance: Allowance,
    whole: frozenset[str] = ALL_BUT_RESERVES,
) -> list[Layer]:
    changes = _replaced(settings, location)
    replaced = whole & settings.as_written.keys()
    other = with_defaults(other_settings(settings.as_written))
    check_other_settings(other, location)
    merged: dict[str, dict[str, Any]] = {
        "parameters": {
            name: LocatedAmount(each, location.at("parameters", name)) for name, each in settings.parameters.items()
        },
        "kube_reserved": _reservation(settings, "kube_reserved", location.at("kubeReserved")),
        "system_reserved": _reservation(settings, "system_reserved", location.at("systemReserved")),
    }
    if CPU in settings.kube_reserved or CPU in settings.system_reserved:
        # A set of any size would let every CPU reserve pass.
        below = [layer for layer in below if layer.reserved_cpus is not None] or below
    layers = []
    for layer in below:
        layer = _without(layer, replaced)
        joined = {field: getattr(layer, field) | own for field, own in (merged | {"other": other}).items() if own}
        allowance.spend(location, 1 + sum(map(len, joined.values())))
        layer = structs.replace(layer, **(changes | joined | _merged_thresholds(layer, changes, whole)))
        layers.append(_marked(layer, settings, location) if isinstance(settings, VariantEntry) else layer)
    if not settings.variants:
        return layers
    varied: list[Layer] = []
    for index, variant in enumerate(settings.variants):
        varied += lay_over(layers, variant, location.at("variants", index), allowance)
        if len(varied) > MAX_VARIANTS:
            raise location.error(f"with those that it inherits, the variants are past the limit of {MAX_VARIANTS}")
    return varied


def _without(layer: Layer, maps: frozenset[str]) -> Layer:
    if not maps:
        return layer
    other = {key: value for key, value in layer.other.items() if key.partition(".")[0] not in maps}
    return structs.replace(layer, other=other, **{field: {} for key, field in RESERVES.items() if key in maps})


def _merged_thresholds(layer: Layer, changes: dict[str, Any], whole: frozenset[str]) -> dict[str, object]:
    merged: dict[str, object] = {}
    if "eviction_soft" in changes and "evictionSoft" not in whole:
        merged["eviction_soft"] = (layer.eviction_soft or {}) | changes["eviction_soft"]
    if "eviction_hard" in changes and "evictionHard" not in whole:
        merged["eviction_hard"] = (layer.eviction_hard or {}) | changes["eviction_hard"]
        if layer.eviction_hard is None:
            merged["hard_is_incomplete" if layer.partial else "merges_defaults"] = True
    return merged


def _marked(layer: Layer, variant: VariantEntry, location: SourceLocation) -> Layer:
    conditions = layer.conditions
    if variant.match or variant.unless:
        conditions += ((Match(match=variant.match or None, unless=variant.unless or None), location),)
    return structs.replace(layer, names=(*layer.names, variant.name), conditions=conditions)


def _reservation(settings: Settings, field: str, location: SourceLocation) -> dict[str, LocatedAmount]:
    written = getattr(settings, field)
    for resource in written:
        location.at(resource).require_known("resource", resource, (*RESERVABLE, "pid"))
    return {
        resource: LocatedAmount(written[resource], location.at(resource))
        for resource in RESERVABLE
        if resource in written
    }


def _replaced(settings: Settings, location: SourceLocation) -> dict[str, Any]:
    changes: dict[str, object] = {
        "merges_defaults": settings.merge_default_eviction_settings,
        "image_gc_high": settings.image_gc_high,
        "image_gc_low": settings.image_gc_low,
    }
    for field, key in (("eviction_hard", "evictionHard"), ("eviction_soft", "evictionSoft")):
        if (written := getattr(settings, field)) is not None:
            changes[field] = {
                signal: _threshold(signal, written[signal], location.at(key, signal)) for signal in written
            }
    if (cpus := settings.reserved_system_cpus) not in (None, UNKNOWN):
        changes["reserved_cpus"] = location.at("reservedSystemCPUs").parse(count_cpus, str(cpus))
    if (age := settings.image_maximum_age) is not None:
        changes["image_maximum_age"] = location.at("imageMaximumGCAge").parse(parse_duration, age)
    if settings.enforce_node_allocatable is not None:
        changes["enforces_pods"] = "pods" in settings.enforce_node_allocatable
    if settings.unlisted_settings is not None:
        changes["partial"] = settings.unlisted_settings == "unknown"
    given = {field: value for field, value in changes.items() if value is not None}
    return given | ({"reserved_cpus": None} if settings.reserved_system_cpus == UNKNOWN else {})


def _threshold(signal: str, written: str, location: SourceLocation) -> Threshold | None:
    location.require_known("signal", signal, SIGNALS)
    return location.parse(parse_threshold, written)
