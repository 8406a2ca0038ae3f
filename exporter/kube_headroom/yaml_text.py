"""YAML text as plain lists, dicts and scalars, within limits.

Values are built from libyaml's events. PyYAML's own composer recurses in C, where deep nesting ends the process,
and lets a repeated key win silently.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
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


@dataclass(slots=True)
class _Open:
    """A list or a mapping whose end has not come yet."""

    value: Any
    start: Any = None  # the event that opened it
    first_count: int = 0
    key: str | None = None
    height: int = 1


def load_documents(text: str, *, typed: bool = True, may_hold_secrets: bool = False) -> list[object]:
    """Every document that is not empty. Keys and timestamps stay text; unless `typed`, so do numbers and booleans."""
    builder = _Builder(typed, may_hold_secrets)
    try:
        builder.read(text)
    except yaml.MarkedYAMLError as error:
        problem = " ".join(filter(None, (error.problem, error.context)))
        raise _error(error.problem_mark, problem + _likely_cause(text, error.problem_mark)) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise HeadroomError(f"line {line}: {error.reason}") from None
    except UnicodeError:
        raise HeadroomError("the text is not valid Unicode") from None
    return [document for document in builder.documents if document is not None]


def find(text: str, document: int, path: Sequence[str | int]) -> tuple[int, Any]:
    """The line and the typed value at a path, or of the nearest one above it, in text that `load_documents` accepts."""
    recorder = _recorded(text)
    position = [index for index, each in enumerate(recorder.documents) if each is not None][document]
    value: Any = recorder.documents
    line = 1
    for step in (position, *path):
        if (id(value), step) not in recorder.lines:
            break
        line, value = recorder.lines[id(value), step], value[step]
    return line, value


@lru_cache(maxsize=4)  # a file's lines are asked for many times over
def _recorded(text: str) -> "_LineRecorder":
    recorder = _LineRecorder(typed=True)
    recorder.read(text)
    return recorder


class _Builder:
    def __init__(self, typed: bool, may_hold_secrets: bool = False) -> None:
        self._may_hold_secrets = may_hold_secrets  # a badly quoted value can be taken for a key or an alias
        self.documents: list[object] = []
        self._typed = typed
        self._open = [_Open(self.documents)]
        self._anchors: dict[str, tuple[object, int, int]] = {}  # the value, the values in it, and its height
        self._count = 0
        self._aliased = 0

    def read(self, text: str) -> None:
        parser = yaml.CSafeLoader(text)
        while event := parser.get_event():
            self._take(event)

    def _take(self, event: Any) -> None:
        kind, inner = type(event), self._open[-1]
        if kind is yaml.ScalarEvent:
            self._count += 1
            is_key = inner.key is None and type(inner.value) is dict
            value = event.value if is_key or not event.implicit[0] else self._plain(event.value)
            if event.anchor:
                self._anchors[event.anchor] = (value, 1, 0)
            self._add(inner, value, event)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            self._check_depth(1, event)
            self._open.append(_Open({} if kind is yaml.MappingStartEvent else [], event, self._count))
            self._count += 1
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            self._open.pop()
            if kind is yaml.MappingEndEvent and _MERGE in inner.value:
                _merge(inner.value, inner.start)
            if inner.start.anchor:
                self._anchors[inner.start.anchor] = (inner.value, self._count - inner.first_count, inner.height)
            self._add_nested(inner.value, inner.height, inner.start)
        elif kind is yaml.AliasEvent:
            self._alias(event)
        elif kind is yaml.DocumentEndEvent:
            self._anchors.clear()

    def _plain(self, text: str) -> object:
        if text in _NULLS:
            return None
        if not self._typed:
            return text
        if number := _NUMBER.fullmatch(text):
            return float(text) if number[1] else int(text)
        return _BOOLEANS.get(text, text)

    def _alias(self, event: Any) -> None:
        if event.anchor not in self._anchors:
            alias = "an alias" if self._may_hold_secrets else f"the alias *{shorten(event.anchor)}"
            raise _error(event.start_mark, f"{alias} has no finished anchor before it")
        value, count, height = self._anchors[event.anchor]
        self._count += count
        self._aliased += count
        if self._aliased > MAX_ALIASED_VALUES:
            raise _error(event.start_mark, f"aliases repeat more than the limit of {MAX_ALIASED_VALUES:,} values")
        self._check_depth(height, event)
        self._add_nested(value, height, event)

    def _check_depth(self, height: int, event: Any) -> None:
        if len(self._open) - 1 + height > MAX_DEPTH:
            raise _error(event.start_mark, f"nesting is past the limit of {MAX_DEPTH} levels")

    def _add_nested(self, value: object, height: int, event: Any) -> None:
        outer = self._open[-1]
        outer.height = max(outer.height, height + 1)
        self._add(outer, value, event)

    def _add(self, inner: _Open, value: object, event: Any) -> None:
        if inner.key is not None:
            inner.value[inner.key] = value
            inner.key = None
        elif type(inner.value) is list:
            inner.value.append(value)
        elif not isinstance(value, str):
            raise _error(event.start_mark, "a key must be text")
        elif value in inner.value:
            key = "a key" if self._may_hold_secrets else f"the key {shorten(value)!r}"
            raise _error(event.start_mark, f"{key} is given twice")
        else:
            inner.key = value


class _LineRecorder(_Builder):
    def __init__(self, typed: bool) -> None:
        super().__init__(typed)
        self.lines: dict[tuple[int, object], int] = {}  # by the identity of a list or mapping, and an index or key
        self._kept: list[object] = []  # a merged mapping is dropped, and another could take its identity

    def _add(self, inner: _Open, value: object, event: Any) -> None:
        if inner.key is None:
            step = len(inner.value) if type(inner.value) is list else value
            self.lines[id(inner.value), step] = event.start_mark.line + 1
            self._kept.append(inner.value)
        super()._add(inner, value, event)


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
