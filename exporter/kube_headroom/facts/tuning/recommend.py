"""Chooses a profile by `recommend` rules, as the Node Tuning Operator does. Serves policies and Tuned objects alike.

A condition is True, False, or None where the facts do not say.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from msgspec import Struct

from kube_headroom.facts.node import Node
from kube_headroom.facts.pod import Pod

_VERSION = re.compile(r"(\d{1,9})\.(\d{1,9})", re.ASCII)

FIELDS: dict[str, Callable[[Node], str]] = {
    "providerID": lambda node: node.provider_id,
    "kubeletVersion": lambda node: node.kubelet_version,
    "osImage": lambda node: node.os_image,
    "operatingSystem": lambda node: "windows" if node.is_windows else "linux",
    "instanceType": lambda node: node.instance_type,
}


class Match(Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    """One item of a `match` list. It holds if its own test does, and any nested item does, and no `unless` item does.

    It has the shape of a Tuned object's item, so those decode straight into it.
    """

    label: str | None = None
    value: str | None = None
    type: str = "node"  # or "pod"
    match: "tuple[Match, ...] | None" = None
    # Only policies have the rest.
    label_prefix: str | None = None
    annotation: str | None = None
    field: str | None = None  # a key of FIELDS
    starts_with: str | None = None
    contains: str | None = None
    since: str | None = None  # compared with the first major.minor in the text
    before: str | None = None
    unless: "tuple[Match, ...] | None" = None


class Rule(Struct, frozen=True, kw_only=True):
    """One entry of a `recommend` list. For both conditions, absent (None) differs from empty."""

    profile: str
    priority: int | None = None
    match: tuple[Match, ...] | None = None
    machine_config_labels: dict[str, str] | None = None
    origin: str = ""  # the Tuned object or the file that holds it


class Subject:
    """What rules are tested against.

    `pods` is None while they are unknown. `pools_select` says whether one of the node's MachineConfigPools
    selects a label set, or None if that is unknown; without it `machineConfigLabels` is ignored, as on HyperShift.
    """

    def __init__(
        self,
        node: Node,
        pods: Iterable[Pod] | None = None,
        pools_select: Callable[[dict[str, str]], bool | None] | None = None,
    ) -> None:
        self.node = node
        self.pools_select = pools_select
        self._pods = pods

    @cached_property
    def pod_labels(self) -> set[tuple[str, str]] | None:
        return None if self._pods is None else {pair for pod in self._pods for pair in pod.labels}


class Choice(Struct, frozen=True):
    """The first rule that is not ruled out. Unless `certain`, it hangs on unknown facts and the profile is unknown."""

    rule: Rule | None
    certain: bool = True


def in_order(rules: Iterable[Rule]) -> list[Rule]:
    """Lowest priority number first, and none last. Ties keep their order, so join the lists by name beforehand."""
    return sorted(rules, key=lambda rule: math.inf if rule.priority is None else rule.priority)


def choose(ordered: Iterable[Rule], subject: Subject) -> Choice:
    for rule in ordered:
        outcome = applies(rule, subject)
        if outcome is not False:
            return Choice(rule, certain=outcome is True)
    return Choice(None)


def applies(rule: Rule, subject: Subject) -> bool | None:
    if rule.machine_config_labels is None or subject.pools_select is None:
        return any_holds(rule.match, subject)
    matched = False if rule.match is None else any_holds(rule.match, subject)
    return matched or _any([matched, subject.pools_select(rule.machine_config_labels)])


def any_holds(items: tuple[Match, ...] | None, subject: Subject) -> bool | None:
    """An absent or empty list holds."""
    return _any(holds(item, subject) for item in items) if items else True


def holds(item: Match, subject: Subject) -> bool | None:
    own = _own_test(item, subject)
    if own is False:
        return False
    nested = any_holds(item.match, subject)
    excluded = any_holds(item.unless, subject) if item.unless else False
    if nested is False or excluded:
        return False
    return None if None in (own, nested, excluded) else True


def pod_label_keys(rules: Iterable[Rule]) -> frozenset[str]:
    """The pod labels that these rules test. Pods need keep no others."""
    return frozenset(item.label for rule in rules for item in walk(rule.match) if item.type == "pod" and item.label)


def walk(items: tuple[Match, ...] | None) -> Iterator[Match]:
    for item in items or ():
        yield item
        yield from walk(item.match)
        yield from walk(item.unless)


def version_in(text: str) -> tuple[int, int] | None:
    found = _VERSION.search(text)
    return (int(found[1]), int(found[2])) if found else None


def reason(items: tuple[Match, ...] | None, subject: Subject) -> str:
    """In words, the first item of the list that is not ruled out. Empty for a list that tests nothing."""
    item = next((item for item in items or () if holds(item, subject) is not False), None)
    return " and ".join(filter(None, (_in_words(item), reason(item.match, subject)))) if item else ""


def _in_words(item: Match) -> str:
    if item.label_prefix is not None:
        return f"a label starts with {item.label_prefix}"
    label = item.label and f"{'a pod with label' if item.type == 'pod' else 'label'} {item.label}"
    what = label or (item.annotation and f"annotation {item.annotation}") or item.field or ""
    tests = {
        "=": item.value,
        " starts with ": item.starts_with,
        " contains ": item.contains,
        " is at least ": item.since,
        " is before ": item.before,
    }
    return " and ".join(f"{what}{verb}{text}" for verb, text in tests.items() if text is not None) or what


def _own_test(item: Match, subject: Subject) -> bool | None:
    node = subject.node
    if item.label is not None and item.type == "pod":
        pairs = subject.pod_labels
        return None if pairs is None else _any(_accepts(item, value) for key, value in pairs if key == item.label)
    if item.label is not None:
        return item.label in node.labels and _accepts(item, node.labels[item.label])
    if item.label_prefix is not None:
        return any(key.startswith(item.label_prefix) for key in node.labels)
    if item.annotation is not None:
        return item.annotation in node.annotations and _accepts(item, node.annotations[item.annotation])
    return _accepts(item, FIELDS[item.field](node)) if item.field in FIELDS else True


def _accepts(item: Match, text: str) -> bool | None:
    if (
        item.value not in (None, text)
        or not text.startswith(item.starts_with or "")
        or (item.contains or "") not in text
    ):
        return False
    if item.since is None and item.before is None:
        return True
    version = version_in(text)
    if version is None:
        return None
    since, before = version_in(item.since or ""), version_in(item.before or "")
    return (since is None or version >= since) and (before is None or version < before)


def _any(outcomes: Iterable[bool | None]) -> bool | None:
    result: bool | None = False
    for outcome in outcomes:
        if outcome:
            return True
        if outcome is None:
            result = None
    return result
