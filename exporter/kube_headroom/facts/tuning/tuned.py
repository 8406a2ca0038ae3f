"""What we keep of the Node Tuning Operator's objects."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from kube_headroom.facts.node import Node
from kube_headroom.facts.tuning import recommend
from kube_headroom.facts.tuning.machine_config_pool import MachineConfigPool
from kube_headroom.facts.tuning.recommend import Rule

NAMESPACE = "openshift-cluster-node-tuning-operator"
DEFAULT_TUNED = "default"
MAX_MATCH_DEPTH = 16

_NODE_POOL_LABEL = "hypershift.openshift.io/nodePool"


class Tuned(Struct, frozen=True, kw_only=True):
    name: str
    namespace: str = NAMESPACE
    rules: tuple[Rule, ...] | None = ()  # None if they nest too deeply to read
    defines: frozenset[str] = frozenset()  # names of TuneD profiles
    management_state: str = ""
    node_pool: str | None = None  # under a hosted control plane
    conflicting: bool = False  # the operator found that it redefines a profile, and has stopped


class Condition(Struct, frozen=True, gc=False):
    holds: bool | None = None
    reason: str = ""
    message: str = ""


class NodeProfile(Struct, frozen=True, kw_only=True, gc=False):
    """A Profile object: what the operator chose for one node, and what the node's daemon made of it."""

    name: str
    namespace: str = NAMESPACE
    chosen: str = ""
    active: str = ""
    applied: Condition = Condition()
    degraded: Condition = Condition()


class RuleSet(Struct, frozen=True, kw_only=True):
    """The Tuned objects that count for some nodes, merged."""

    rules: tuple[Rule, ...]  # in the order in which they are tried
    defines: frozenset[str]
    conflicting: tuple[str, ...]  # names of Tuned objects
    unreadable: tuple[str, ...]
    hosted: bool


class TunedObjects(Struct, kw_only=True):
    rule_sets: dict[str | None, RuleSet]  # by NodePool, "" for any other; None without a hosted control plane
    profiles: Mapping[str, NodeProfile]  # by `object_key`
    pools: tuple[MachineConfigPool, ...]
    management_state: str
    pod_label_keys: frozenset[str] = frozenset()  # the pod labels that some rule tests

    @property
    def managed(self) -> bool:
        return self.management_state not in ("Unmanaged", "Removed")

    def rule_set(self, node: Node) -> RuleSet:
        return self.rule_sets.get(node.labels.get(_NODE_POOL_LABEL)) or self.rule_sets[""]

    def profile(self, node: Node) -> NodeProfile | None:
        return self.profiles.get(f"{NAMESPACE}/{node.name}")


def object_key(item: Tuned | NodeProfile) -> str:
    return f"{item.namespace}/{item.name}"


def merge(
    tuneds: Iterable[Tuned], profiles: Mapping[str, NodeProfile], pools: Iterable[MachineConfigPool]
) -> TunedObjects:
    """`profiles` is not copied: there is one for each node, and this runs after every change."""
    counted = sorted((each for each in tuneds if each.namespace == NAMESPACE), key=lambda each: each.name)
    default = [each for each in counted if each.name == DEFAULT_TUNED]
    by_node_pool: dict[str, list[Tuned]] = {}
    for each in counted:
        if each.node_pool is not None:
            by_node_pool.setdefault(each.node_pool, []).append(each)
    rule_sets: dict[str | None, RuleSet] = {
        pool: _rule_set(default + by_node_pool.get(pool, []), hosted=True) for pool in ("", *by_node_pool)
    }
    if not by_node_pool:
        rule_sets[None] = _rule_set(counted, hosted=False)
    return TunedObjects(
        rule_sets=rule_sets,
        profiles=profiles,
        pools=tuple(pools),
        management_state=default[0].management_state if default else "",
        pod_label_keys=recommend.pod_label_keys(rule for each in counted for rule in each.rules or ()),
    )


def _rule_set(tuneds: list[Tuned], *, hosted: bool) -> RuleSet:
    tuneds = sorted(tuneds, key=lambda each: each.name)
    return RuleSet(
        rules=tuple(recommend.in_order(rule for each in tuneds for rule in each.rules or ())),
        defines=frozenset(name for each in tuneds for name in each.defines),
        conflicting=tuple(each.name for each in tuneds if each.conflicting),
        unreadable=tuple(each.name for each in tuneds if each.rules is None),
        hosted=hosted,
    )


def rule_in_words(rule: Rule) -> str:
    priority = "no priority" if rule.priority is None else f"priority {rule.priority}"
    return f"{rule.profile} (Tuned {rule.origin}, {priority})"
