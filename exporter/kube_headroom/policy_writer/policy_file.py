"""The adopted policy as YAML: one profile and one rule for each pool."""

import itertools
import re
from typing import NamedTuple

import msgspec
import yaml
from msgspec import structs

from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.facts.node import Node
from kube_headroom.facts.tuning import recommend
from kube_headroom.facts.tuning.recommend import Match, Rule, Subject
from kube_headroom.policy.document import VERSION
from kube_headroom.policy.policy import Policy
from kube_headroom.policy_writer.node_settings import changes_for
from kube_headroom.text import yaml_comments
from kube_headroom.yaml_text import Tree

_WIDTH = 80


def policy_text(reserves: list[Reserve], policy: Policy, *, freeze: bool = False) -> str:
    """The text is ASCII, so that no label can drive a terminal."""
    notes = ["Written by `kube-headroom adopt`. Use it with --policy, and without --profile."]
    if unread := sum(reserve.running is None for reserve in reserves):
        notes.append(
            f"The kubelet's settings were not read on {unread} of {len(reserves)} nodes. What they hold back is exact "
            "in total, but its split into reserves and thresholds is assumed."
        )
    return yaml_comments(notes, _WIDTH) + yaml.dump(
        _document(reserves, policy, freeze=freeze), Dumper=_Dumper, sort_keys=False, width=_WIDTH
    )


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """Indents lists under their key, as the manual's examples do."""
        super().increase_indent(flow, False)


class _Alike(NamedTuple):
    """Nodes of a pool that need the same changes."""

    changes: Tree
    nodes: list[Node]


def _document(reserves: list[Reserve], policy: Policy, *, freeze: bool) -> Tree:
    """`policy` holds only the built-in profiles, which the new ones extend where they can, unless they are frozen."""
    rules = _rules(reserves, policy)
    pools: dict[str, list[Reserve]] = {}
    for reserve in reserves:
        if rule := recommend.choose(rules, Subject(reserve.node)).rule:
            pools.setdefault(rule.profile, []).append(reserve)
    rules = [rule for rule in rules if rule.profile in pools]
    return {
        "version": VERSION,
        "profile": [_profile(rule.profile, pools[rule.profile], freeze) for rule in rules],
        "recommend": [
            {"profile": rule.profile, "priority": rule.priority}
            | ({"match": msgspec.to_builtins(rule.match)} if rule.match else {})
            for rule in rules
        ],
    }


def _rules(reserves: list[Reserve], policy: Policy) -> list[Rule]:
    """Pools with more marks come first, since a role such as `worker` is also on nodes with further roles."""
    pools = {tuple(policy.pool_marks(each.node)): each.expectation.platform.pool for each in reserves}
    most_marks = max(map(len, pools), default=0)
    taken = set(policy.library.entries)
    rules = []
    for marks in sorted(pools, key=lambda marks: (-len(marks), pools[marks], repr(marks))):
        match: tuple[Match, ...] | None = None
        for mark in reversed(marks):
            match = (structs.replace(mark, match=match),)
        name = _free_name(pools[marks] if marks else "no-pool", taken)
        taken.add(name)
        rules.append(Rule(profile=name, priority=10 * (1 + most_marks - len(marks)), match=match))
    return rules


def _free_name(pool: str, taken: set[str]) -> str:
    stem = re.sub(r"[^A-Za-z0-9._-]+", "-", pool)[-80:].strip("._-") or "pool"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)


def _profile(name: str, members: list[Reserve], freeze: bool) -> Tree:
    parents = {each.expectation.profile if each.profile.variant else "" for each in members}
    parent = parents.pop() if len(parents) == 1 and not freeze else ""
    kinds: dict[str, _Alike] = {}
    for reserve in members:
        changes = changes_for(reserve, reserve.profile.variant if parent else None)
        kinds.setdefault(repr(changes), _Alike(changes, [])).nodes.append(reserve.node)
    profile: Tree = {"name": name} | ({"extends": parent} if parent else {})
    ordered = sorted(kinds.values(), key=lambda kind: (-len(kind.nodes), kind.nodes[0].name))
    if len(ordered) == 1:
        return profile | ordered[0].changes
    by_type = len({each.node.instance_type for each in members}) > 1
    return profile | {"variants": [_variant(changes, nodes, by_type) for changes, nodes in ordered]}


def _variant(changes: Tree, nodes: list[Node], by_type: bool) -> Tree:
    variant: Tree = {"name": f"like {nodes[0].name}"}
    types = sorted({node.instance_type for node in nodes})
    # The platform's own formula stays open to every type, also to those that come later.
    if by_type and changes and all(types):
        variant["match"] = [{"field": "instanceType", "value": each} for each in types]
    return variant | changes
