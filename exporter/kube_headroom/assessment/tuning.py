"""The profile that the Node Tuning Operator should apply, against the one that it did."""

from functools import partial

from msgspec import Struct

from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.node import Node
from kube_headroom.facts.tuning import recommend
from kube_headroom.facts.tuning.machine_config_pool import MachineConfigPool, pools_of
from kube_headroom.facts.tuning.recommend import Rule, Subject
from kube_headroom.facts.tuning.tuned import MAX_MATCH_DEPTH, NodeProfile, RuleSet, TunedObjects, rule_in_words


class Selection(Struct, frozen=True):
    winner: Rule | None  # None while unknown
    why: str
    ties: tuple[Rule, ...] = ()  # they apply too, at the same priority, and name another profile


class Tuning(Struct, frozen=True, kw_only=True):
    selection: Selection
    profile: NodeProfile  # with only its name if the node has none
    provider_profile: str = ""
    managed: bool = True
    conflicting: tuple[str, ...] = ()  # Tuned objects over which the operator has stopped

    @property
    def expected(self) -> str:
        return self.selection.winner.profile if self.selection.winner else ""

    @property
    def deferred(self) -> bool:
        return self.profile.applied.holds is False and self.profile.applied.reason == "Deferred"


def assess_tuning(facts: NodeFacts, tuned: TunedObjects) -> Tuning | None:
    node = facts.node
    if node.labels.get("kubernetes.io/os") != "linux":  # the operator ignores it
        return None
    rule_set = tuned.rule_set(node)
    provider_profile = f"provider-{node.provider_id.partition('://')[0]}"
    return Tuning(
        selection=_select(facts, tuned, rule_set),
        profile=tuned.profile(node) or NodeProfile(name=node.name),
        provider_profile=provider_profile if provider_profile in rule_set.defines else "",
        managed=tuned.managed,
        conflicting=rule_set.conflicting,
    )


def _select(facts: NodeFacts, tuned: TunedObjects, rule_set: RuleSet) -> Selection:
    if tuned.management_state == "Removed":
        return Selection(None, "managementState is Removed, so no node is tuned")
    if rule_set.unreadable:
        return Selection(None, f"Tuned {rule_set.unreadable[0]} nests match more than {MAX_MATCH_DEPTH} deep")
    pools = _pools(facts.node, tuned)
    pods = None if facts.pods is None else facts.pods.values()
    subject = Subject(facts.node, pods, None if rule_set.hosted else partial(_pools_select, pools))
    choice = recommend.choose(rule_set.rules, subject)
    winner = choice.rule
    if winner is None:
        return Selection(None, "no entry of a Tuned object applies")
    if not choice.certain:
        unknown = "pods" if recommend.any_holds(winner.match, subject) is None else "MachineConfigPools"
        return Selection(None, f"{rule_in_words(winner)} depends on the node's {unknown}, which are not known")
    ties = tuple(
        rule
        for rule in rule_set.rules
        if rule.priority == winner.priority and rule.profile != winner.profile and recommend.applies(rule, subject)
    )
    return Selection(winner, _why(winner, subject, pools or []), ties)


def _pools(node: Node, tuned: TunedObjects) -> list[MachineConfigPool] | None:
    """OpenShift always has the pools master and worker, so none at all means that they were not read."""
    return pools_of(node, tuned.pools) if tuned.pools else None


def _pools_select(pools: list[MachineConfigPool] | None, labels: dict[str, str]) -> bool | None:
    return None if pools is None else any(pool.machine_config_selector.selects(labels) for pool in pools)


def _why(winner: Rule, subject: Subject, pools: list[MachineConfigPool]) -> str:
    labels = winner.machine_config_labels
    matched = winner.match is not None and recommend.any_holds(winner.match, subject)
    if matched or labels is None or subject.pools_select is None:
        tested = recommend.reason(winner.match, subject)
        return f"the node has {tested}" if tested else "no earlier entry applies, and this one tests nothing"
    name = next(pool.name for pool in pools if pool.machine_config_selector.selects(labels))
    return f"the node's MachineConfigPool {name} selects the entry's machineConfigLabels"
