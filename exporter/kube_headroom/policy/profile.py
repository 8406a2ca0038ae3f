"""A checked profile, which turns a Node into the sets of kubelet settings that it may have."""

import math
from collections.abc import Mapping
from functools import lru_cache

from msgspec import Struct, structs

from kube_headroom.assessment.reserve.expectation import PodSizing, Step, Variant
from kube_headroom.facts.node import Node
from kube_headroom.facts.settings import ImageGCSettings, KubeletSettings, Reservation
from kube_headroom.facts.threshold import Threshold
from kube_headroom.facts.tuning.recommend import Subject, holds
from kube_headroom.kubelet.allocatable import SIGNAL_OF
from kube_headroom.kubelet.default_thresholds import default_thresholds
from kube_headroom.policy.document import UNKNOWN, Amount, PoolSource
from kube_headroom.policy.formula import NodeInputs, NoValueError, Worksheet, parameter_in
from kube_headroom.policy.inputs import INPUTS, Number, Reading
from kube_headroom.policy.layers import Layer, Thresholds
from kube_headroom.policy.source_location import Allowance
from kube_headroom.policy.validation import Validator
from kube_headroom.units.resources import CPU, MEMORY, RESERVABLE


class Traits(Struct, frozen=True, kw_only=True):
    """What a profile says beside kubelet settings."""

    pool: tuple[PoolSource, ...] = ()
    virtual: bool = False
    disabled_checks: frozenset[str] = frozenset()


class Profile:
    def __init__(self, layers: list[Layer], allowance: Allowance, traits: Traits | None = None) -> None:
        self.layers = layers
        self.traits = traits or Traits()
        validator = Validator(allowance)
        for layer in layers:
            for condition, location in layer.conditions:
                validator.condition(condition, location)
            for resource, located in (*layer.kube_reserved.items(), *layer.system_reserved.items()):
                validator.amount(*located, "cores" if resource == CPU else "bytes", layer.parameters)
        self.parameters_used = validator.parameters_used
        self.inputs = tuple(validator.inputs | ({"pods": None} if "eniPods" in validator.inputs else {}))
        self._conditions = tuple(validator.conditions)
        self._variants = lru_cache(maxsize=512)(self._work_out)

    def variants(self, node: Node, given: Mapping[str, Reading] | None = None) -> tuple[Variant, ...]:
        """The variants that may apply, the usual one first. `given` inputs are not read from the Node."""
        subject, known = Subject(node), given or {}
        return self._variants(
            tuple(known.get(name) or INPUTS[name].of(node) for name in self.inputs),
            tuple(holds(condition, subject) for condition in self._conditions),
            node.is_windows,
        )

    def _work_out(
        self, readings: tuple[Reading | str, ...], outcomes: tuple[bool | None, ...], windows: bool
    ) -> tuple[Variant, ...]:
        inputs = NodeInputs(
            dict(zip(self.inputs, readings, strict=True)), dict(zip(self._conditions, outcomes, strict=True)), windows
        )
        variants: dict[str, Variant] = {}
        for layer in self.layers:
            if all(inputs.outcomes[condition] is not False for condition, _ in layer.conditions):
                variant = _Working(layer, inputs).variant()
                variants.setdefault(repr((variant.settings, variant.unknown, variant.leeway)), variant)
        return tuple(each for each in variants.values() if not _says_nothing(each))


def _says_nothing(variant: Variant) -> bool:
    unpublished = list(variant.unknown.values()) == ["no_formula"] * len(RESERVABLE)
    settings = variant.settings
    stated = settings.image_gc or settings.other or settings.kube_reserved or settings.system_reserved
    return unpublished and settings.eviction_hard is None and not stated


class _Working(Struct, frozen=True):
    layer: Layer
    inputs: NodeInputs

    def variant(self) -> Variant:
        layer = self.layer
        kube: Reservation = {}
        system: Reservation = {}
        unknown, leeway = {}, {}
        hard = self._hard_thresholds()
        ranged = any(isinstance(each, Reading) and each.low != each.high for each in self.inputs.readings.values())
        for resource in RESERVABLE:
            try:
                ends = [self._reserves(resource, self._sheet(resource, high=high)) for high in {False, ranged}]
            except NoValueError as error:
                unknown[resource] = error.args[0]
                # The total is unknown, but a reserve that is a plain amount can still be compared with the kubelet's.
                for reservation, title in ((kube, "kubeReserved"), (system, "systemReserved")):
                    written = self._written(resource).get(title)
                    if isinstance(written, str) and written != UNKNOWN and not parameter_in(written):
                        reservation[resource] = self._sheet(resource).amount(written)
                continue
            ends.sort(key=lambda parts: sum(parts.values()))
            least, most = ends[0], ends[-1]
            for reservation, title in ((kube, "kubeReserved"), (system, "systemReserved")):
                if least.get(title):
                    reservation[resource] = least[title]
            if spread := math.ceil(sum(most.values()) - sum(least.values())):
                leeway[resource] = spread
            if resource in SIGNAL_OF and (
                hard is None or (layer.hard_is_incomplete and SIGNAL_OF[resource] not in hard)
            ):
                unknown[resource] = "unknown_thresholds"
        if layer.reserved_cpus is None:
            unknown[CPU] = "reserved_cpu_set"
        return Variant(
            name=", ".join(filter(None, layer.names)),
            settings=KubeletSettings(
                kube_reserved=kube,
                system_reserved=system,
                reserved_cpus=layer.reserved_cpus or 0,
                eviction_hard=hard,
                eviction_soft=_switched_on(layer.eviction_soft or {}),
                enforces_pods=layer.enforces_pods,
                image_gc=self._image_gc(),
                other=layer.other,
            ),
            unknown=unknown,
            leeway=leeway,
            partial=layer.partial,
            pod_sizing=None if MEMORY in unknown else self._pod_sizing(),
            working=self,
        )

    def steps(self, resource: str) -> tuple[Step, ...]:
        if resource == CPU and self.layer.reserved_cpus:
            return (Step("reservedSystemCPUs", self.layer.reserved_cpus * 1000),)
        sheet = self._sheet(resource)
        return tuple(step for title, written in self._written(resource).items() for step in sheet.steps(title, written))

    def _written(self, resource: str) -> dict[str, Amount]:
        if resource == CPU and self.layer.reserved_cpus:
            return {}
        reserves = {"kubeReserved": self.layer.kube_reserved, "systemReserved": self.layer.system_reserved}
        return {title: each[resource].amount for title, each in reserves.items() if resource in each}

    def _reserves(self, resource: str, sheet: Worksheet) -> dict[str, Number]:
        return {title: sheet.amount(written) for title, written in self._written(resource).items()}

    def _sheet(self, resource: str, *, high: bool = False) -> Worksheet:
        return Worksheet(resource, lambda name: self.layer.parameters[name].amount, self.inputs, high=high)

    def _hard_thresholds(self) -> dict[str, Threshold] | None:
        written, defaults = self.layer.eviction_hard, default_thresholds(self.inputs.windows)
        if written is None:
            return None if self.layer.partial else defaults
        return _switched_on({**defaults, **written} if self.layer.merges_defaults else written)

    def _image_gc(self) -> ImageGCSettings | None:
        high, low, default = self.layer.image_gc_high, self.layer.image_gc_low, ImageGCSettings()
        if self.layer.partial and high is None and low is None:
            return None
        return ImageGCSettings(
            default.high_percent if high is None else high,
            default.low_percent if low is None else low,
            self.layer.image_maximum_age,
        )

    def _pod_sizing(self) -> PodSizing | None:
        readings = self.inputs.readings
        counted, accepted = readings.get("eniPods"), readings.get("pods")
        if not (isinstance(counted, Reading) and isinstance(accepted, Reading) and counted.low < accepted.low):
            return None
        resized = _Working(self.layer, structs.replace(self.inputs, readings=readings | {"eniPods": accepted}))
        try:
            now, needed = (sum(each._reserves(MEMORY, each._sheet(MEMORY)).values()) for each in (self, resized))
        except NoValueError:
            return None
        return PodSizing(int(counted.low), int(needed)) if needed > now else None


def _switched_on(thresholds: Thresholds) -> dict[str, Threshold]:
    return {signal: threshold for signal, threshold in thresholds.items() if threshold}
