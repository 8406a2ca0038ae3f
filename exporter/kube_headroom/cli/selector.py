"""Chooses nodes by name or by kubectl's label selectors. The API server is not asked to, so files work too."""

import re
from collections.abc import Callable
from difflib import get_close_matches

from kube_headroom.errors import HeadroomError
from kube_headroom.facts.label_selector import Requirement
from kube_headroom.facts.node import Node
from kube_headroom.text import shorten

_KEY = r"[A-Za-z0-9][\w./-]*"
_PRESENCE = re.compile(rf"(!?)\s*({_KEY})", re.ASCII)
_EQUALITY = re.compile(rf"({_KEY})\s*(==?|!=)\s*([\w.-]*)", re.ASCII)
_SET = re.compile(rf"({_KEY})\s+(in|notin)\s*\(([\w.,\s-]*)\)", re.ASCII)
_COMMA_OUTSIDE_A_SET = re.compile(r",(?![^()]*\))")


def by_labels(text: str) -> Callable[[list[Node]], list[Node]]:
    required = [_requirement(part.strip()) for part in _COMMA_OUTSIDE_A_SET.split(text)] if text.strip() else []

    def choose(nodes: list[Node]) -> list[Node]:
        if chosen := [node for node in nodes if all(each.holds(node.labels) for each in required)]:
            return chosen
        raise HeadroomError(f"no node matches --selector {shorten(text)}")

    return choose


def by_name(name: str) -> Callable[[list[Node]], list[Node]]:
    def choose(nodes: list[Node]) -> list[Node]:
        whole = whole_name(name, [node.name for node in nodes])
        return [node for node in nodes if node.name == whole]

    return choose


def whole_name(name: str, names: list[str]) -> str:
    """Names are long, so a beginning that only one has will do."""
    begun = [name] if name in names else [each for each in names if each.startswith(name)]
    if len(begun) == 1:
        return begun[0]
    near = begun[:3] or get_close_matches(name, names) or names[:3]
    if not name and near:
        raise HeadroomError(f"there are {len(names)} nodes; name one before the path, such as {near[0]}")
    problem = f"{len(begun)} names begin with" if begun else "no node is named"
    raise HeadroomError(f"{problem} {shorten(name)!r}" + (f"; try {' or '.join(near)}" if near else ""))


def _requirement(text: str) -> Requirement:
    if presence := _PRESENCE.fullmatch(text):
        return Requirement(presence[2], "DoesNotExist" if presence[1] else "Exists")
    match = _EQUALITY.fullmatch(text) or _SET.fullmatch(text)
    if match is None:
        raise HeadroomError(f"--selector: {shorten(text)!r} is not like key=value, key!=value, key in (a,b) or !key")
    key, operator, listed = match.groups()
    values = tuple(value.strip() for value in listed.split(","))
    return Requirement(key, "NotIn" if operator in ("!=", "notin") else "In", values)
