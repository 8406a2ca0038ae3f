"""Tuned, Profile and MachineConfigPool objects. A TuneD profile's text can hold scripts, so it is never decoded."""

import sys

from msgspec import field

from kube_headroom.errors import HeadroomError
from kube_headroom.facts.label_selector import LabelSelector
from kube_headroom.facts.tuning.machine_config_pool import MachineConfigPool
from kube_headroom.facts.tuning.recommend import Match, Rule
from kube_headroom.facts.tuning.tuned import MAX_MATCH_DEPTH, NAMESPACE, Condition, NodeProfile, Tuned
from kube_headroom.sources.decode.meta import Wire
from kube_headroom.text import shorten

MAX_MESSAGE_LENGTH = 400


class Metadata(Wire):
    name: str
    namespace: str = ""


class TunedLabels(Wire):
    node_pool: str | None = field(default=None, name="hypershift.openshift.io/nodePoolName")


class TunedMetadata(Metadata):
    labels: TunedLabels | None = None


class StatusCondition(Wire):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""


class TuningStatus(Wire):
    tuned_profile: str = ""
    conditions: tuple[StatusCondition, ...] | None = None


class TunedMatch(Wire):
    """Not `Match` itself: the API keeps unknown keys of nested items, and the operator ignores them."""

    label: str | None = None
    value: str | None = None
    type: str | None = None
    match: "tuple[TunedMatch, ...] | None" = None


class Recommendation(Wire):
    profile: str
    priority: int | None = None
    match: tuple[TunedMatch, ...] | None = None
    machine_config_labels: dict[str, str] | None = None


class Definition(Wire):
    name: str = ""


class TunedSpec(Wire):
    management_state: str = ""
    profile: tuple[Definition, ...] | None = None
    recommend: tuple[Recommendation, ...] | None = None


class TunedObject(Wire):
    metadata: TunedMetadata
    spec: TunedSpec = field(default_factory=TunedSpec)
    status: TuningStatus | None = None


class ProfileConfig(Wire):
    tuned_profile: str = ""


class ProfileSpec(Wire):
    config: ProfileConfig = field(default_factory=ProfileConfig)


class ProfileObject(Wire):
    metadata: Metadata
    spec: ProfileSpec = field(default_factory=ProfileSpec)
    status: TuningStatus | None = None


class PoolSpec(Wire):
    node_selector: LabelSelector | None = None
    machine_config_selector: LabelSelector | None = None


class PoolObject(Wire):
    metadata: Metadata
    spec: PoolSpec = field(default_factory=PoolSpec)


def to_tuned(wire: TunedObject) -> Tuned:
    meta, spec, valid = wire.metadata, wire.spec, _condition(wire.status, "Valid")
    try:
        rules = tuple(_rule(each, meta.name) for each in spec.recommend or ())
    except HeadroomError:
        rules = None
    return Tuned(
        name=meta.name,
        namespace=meta.namespace or NAMESPACE,
        rules=rules,
        defines=frozenset(each.name for each in spec.profile or ()),
        management_state=spec.management_state,
        node_pool=meta.labels.node_pool if meta.labels else None,
        # Testing pod labels makes a Tuned invalid too, but that stops nothing. Only the message tells them apart.
        conflicting=valid.holds is False and valid.message.startswith("Duplicate TuneD profile"),
    )


def to_node_profile(wire: ProfileObject) -> NodeProfile:
    return NodeProfile(
        name=wire.metadata.name,
        namespace=sys.intern(wire.metadata.namespace or NAMESPACE),
        chosen=sys.intern(wire.spec.config.tuned_profile),
        active=sys.intern(wire.status.tuned_profile if wire.status else ""),
        applied=_condition(wire.status, "Applied"),
        degraded=_condition(wire.status, "Degraded"),
    )


def to_pool(wire: PoolObject) -> MachineConfigPool:
    return MachineConfigPool(
        name=wire.metadata.name,
        node_selector=wire.spec.node_selector or LabelSelector(),
        machine_config_selector=wire.spec.machine_config_selector or LabelSelector(),
    )


def _rule(wire: Recommendation, origin: str) -> Rule:
    return Rule(
        profile=wire.profile,
        priority=wire.priority,
        match=_matches(wire.match, depth=1),
        machine_config_labels=wire.machine_config_labels,
        origin=origin,
    )


def _matches(items: tuple[TunedMatch, ...] | None, depth: int) -> tuple[Match, ...] | None:
    if items is None:
        return None
    if items and depth > MAX_MATCH_DEPTH:
        raise HeadroomError(f"match nests more than {MAX_MATCH_DEPTH} deep")
    return tuple(
        Match(label=each.label, value=each.value, type=each.type or "node", match=_matches(each.match, depth + 1))
        for each in items
    )


def _condition(status: TuningStatus | None, name: str) -> Condition:
    for each in (status and status.conditions) or ():
        if each.type == name:
            holds = {"True": True, "False": False}.get(each.status)
            return Condition(holds, sys.intern(each.reason), shorten(each.message, MAX_MESSAGE_LENGTH))
    return Condition()
