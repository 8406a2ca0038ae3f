"""YAML text as plain lists, dicts and scalars, within limits.

Values are built from libyaml's events. PyYAML's own composer recurses in C, where deep nesting ends the process,
and lets a repeated key win silently.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import yaml

from kube_headroom.errors import HeadroomError
from kube_headroom.text import shorten

MAX_DEPTH = 64
MAX_ALIASED_VALUES = 100_000  # in all, however the aliases nest

_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?")
_MERGE = "<<"
_PASTING_FAULTS = (
    ("(?m)^```", "remove the Markdown fence"),
    ("\xa0", "replace the no-break spaces near here with plain ones"),
    ("(?m)^ *\t", "indent with spaces, not tabs"),
)

KeyPath = tuple[str, ...]
Tree = dict[str, Any]
# By the identity of a list or mapping, and an index or key. Beside the line is the list or mapping itself, since a
# merged one would else be dropped, and another could take its identity.
_Lines = dict[tuple[int, str | int], tuple[int, object]]


def load_documents(text: str, *, typed: bool = True, may_hold_secrets: bool = False) -> list[object]:
    """Every document that is not empty. Keys and timestamps stay text; unless `typed`, so do numbers and booleans."""
    try:
        documents = _Reader(text, typed, may_hold_secrets).documents()
    except yaml.MarkedYAMLError as error:
        problem = " ".join(filter(None, (error.problem, error.context)))
        raise _error(error.problem_mark, problem + _likely_cause(text, error.problem_mark)) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise HeadroomError(f"line {line}: {error.reason}") from None
    except UnicodeError:
        raise HeadroomError("the text is not valid Unicode") from None
    return [document for document in documents if document is not None]


def find(text: str, document: int, path: Sequence[str | int]) -> tuple[int, Any]:
    """The line and the typed value at a path, or of the nearest one above it, in text that `load_documents` accepts."""
    value, lines = _with_lines(text)
    position = [index for index, each in enumerate(value) if each is not None][document]
    line = 1
    for step in (position, *path):
        if (id(value), step) not in lines:
            break
        line, value = lines[id(value), step][0], value[step]
    return line, value


@lru_cache(maxsize=4)  # a file's lines are asked for many times over
def _with_lines(text: str) -> tuple[Any, _Lines]:
    lines: _Lines = {}
    return _Reader(text, typed=True, lines=lines).documents(), lines


class _Reader:
    def __init__(self, text: str, typed: bool, may_hold_secrets: bool = False, lines: _Lines | None = None) -> None:
        self._next_event: Any = yaml.CSafeLoader(text).get_event
        self._typed = typed
        self._may_hold_secrets = may_hold_secrets  # a badly quoted value can be taken for a key or an alias
        self._lines = lines
        self._anchors: dict[str, object] = {}
        self._aliased = 0

    def documents(self) -> list[object]:
        documents: list[object] = []
        for event in self._until(yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent):
                self._anchors.clear()
                self._note_line(documents, len(documents), event)
                documents.append(self._value(event, 0))
        return documents

    def _until(self, end: type) -> Iterator[Any]:
        while type(event := self._next_event()) is not end:
            yield event

    def _value(self, event: Any, depth: int, *, is_key: bool = False) -> object:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event, depth)
        if kind is yaml.ScalarEvent:
            value = event.value if is_key or not event.implicit[0] else self._plain(event.value)
        else:
            _check_depth(depth + 1, event)
            value = self._mapping(event, depth + 1) if kind is yaml.MappingStartEvent else self._list(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _list(self, depth: int) -> list[object]:
        items: list[object] = []
        for event in self._until(yaml.SequenceEndEvent):
            self._note_line(items, len(items), event)
            items.append(self._value(event, depth))
        return items

    def _mapping(self, start: Any, depth: int) -> dict[str, object]:
        mapping: dict[str, object] = {}
        for event in self._until(yaml.MappingEndEvent):
            key = self._value(event, depth, is_key=True)
            if not isinstance(key, str):
                raise _error(event.start_mark, "a key must be text")
            if key in mapping:
                named = "a key" if self._may_hold_secrets else f"the key {shorten(key)!r}"
                raise _error(event.start_mark, f"{named} is given twice")
            self._note_line(mapping, key, event)
            mapping[key] = self._value(self._next_event(), depth)
        if _MERGE in mapping:
            _merge(mapping, start)
        return mapping

    def _plain(self, text: str) -> object:
        if text in _NULLS:
            return None
        if not self._typed:
            return text
        if number := _NUMBER.fullmatch(text):
            return float(text) if number[1] else int(text)
        return _BOOLEANS.get(text, text)

    def _alias(self, event: Any, depth: int) -> object:
        if event.anchor not in self._anchors:
            alias = "an alias" if self._may_hold_secrets else f"the alias *{shorten(event.anchor)}"
            raise _error(event.start_mark, f"{alias} has no finished anchor before it")
        self._count_repeated(self._anchors[event.anchor], depth, event)
        return self._anchors[event.anchor]

    def _count_repeated(self, value: object, depth: int, alias: Any) -> None:
        self._aliased += 1
        if self._aliased > MAX_ALIASED_VALUES:
            raise _error(alias.start_mark, f"aliases repeat more than the limit of {MAX_ALIASED_VALUES:,} values")
        if isinstance(value, dict | list):
            _check_depth(depth + 1, alias)
            for each in (*value, *value.values()) if isinstance(value, dict) else value:
                self._count_repeated(each, depth + 1, alias)

    def _note_line(self, inside: object, step: str | int, event: Any) -> None:
        if self._lines is not None:
            self._lines[id(inside), step] = event.start_mark.line + 1, inside


def _check_depth(depth: int, event: Any) -> None:
    if depth > MAX_DEPTH:
        raise _error(event.start_mark, f"nesting is past the limit of {MAX_DEPTH} levels")


def _merge(mapping: dict[str, object], event: Any) -> None:
    merged = mapping.pop(_MERGE)
    for source in merged if isinstance(merged, list) else [merged]:
        if not isinstance(source, dict):
            raise _error(event.start_mark, f"{_MERGE} takes a mapping or a list of mappings")
        for key, value in source.items():
            mapping.setdefault(key, value)


def _likely_cause(text: str, mark: Any) -> str:
    """The line itself is not quoted, since a saved pod can hold secrets."""
    near = text[max(0, mark.index - 200) : mark.index + 200]
    return next((f"; {advice}" for sign, advice in _PASTING_FAULTS if re.search(sign, near)), "")


def _error(mark: Any, problem: str) -> HeadroomError:
    return HeadroomError(f"line {mark.line + 1}, column {mark.column + 1}: {problem}")


def value_at(tree: object, path: KeyPath) -> Any:
    """None if any step is missing."""
    for key in path:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree


def put(tree: Tree, path: KeyPath, value: object) -> None:
    for key in path[:-1]:
        tree = tree.setdefault(key, {})
    tree[path[-1]] = value


def split(dotted: str) -> KeyPath:
    return tuple(dotted.split(".")) if dotted else ()
