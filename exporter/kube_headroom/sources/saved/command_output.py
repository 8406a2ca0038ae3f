"""Finds the output of commands in text that may also hold shell prompts, code fences and prose."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kube_headroom.errors import HeadroomError
from kube_headroom.units.resources import MI

MAX_TEXT_BYTES = 64 * MI  # of YAML and describe text, which are read far more slowly than JSON

# The first line of each format. Quantifiers are possessive or bounded, so that no line costs more than its length.
_START = re.compile(
    rb"""^(?P<indent>[ \t]*+)(?:
        (?P<json>\{\s*+["}]|\[\s*+\{\s*+")
      | (?P<yaml>(?:-[ ])?(?:apiVersion|kind|items|metadata|spec|status|allocatable|capacity|kubeletconfig|node)
            :(?:\s|$))
      | (?P<describe>(?:Name|Roles|Labels|Conditions|Capacity|Allocatable):(?:\s|$))
      | (?P<flagz>kubelet[ ]flag[sz]\s)
    )""",
    re.MULTILINE | re.VERBOSE,
)
# Prose can begin a line with "node:" or "Name:" too. Text is in a format only if it also has one of its words.
_WORDS = {
    "yaml": (b"kind:", b"kubeletconfig:", b"nodeName:", b"allocatable:\n", b"allocatable:\r"),
    "describe": (b"Capacity:", b"Allocatable:", b"MemoryPressure ", b"Containers:"),
}
# A reply in a ticket quotes each line with ">", and notes in a script with "#".
_QUOTE = re.compile(rb"^[ \t]*+(?:[>#] ?)++", re.MULTILINE)
_QUOTED_TEXT = re.compile(_QUOTE.pattern + rb"(?:[ \t]*+(?:Capacity|Reason):|.{0,80}Warning  )", re.MULTILINE)
_LAST_CLOSING = re.compile(rb"[}\]][ \t\r]*+\n(?!\s*\])[^{}\"]*+\Z")  # words can follow the last JSON value
_PROSE_BYTES = 4096
_BOUNDARY = re.compile(
    rb"""^(?P<indent>[ \t]*+)(?:
        ``` | ~~~ | \{(?:code|noformat)\b                       # fences in Markdown and Jira
      | (?:[$%]|\xe2\x9d\xaf|\xe2\x9e\x9c)(?:\s|$)              # bare prompts, two of them arrows in UTF-8
      | (?:\(\S{1,80}\)[ ])?(?:\[[^\]\n]{1,200}\][$\#]
          | [\w\x80-\xff.-]{1,80}@[\w\x80-\xff.-]{1,80}[: ][^\n]{0,200}?[$\#%](?:\s|$))
      | (?:PS[ ]|[A-Z]:\\)[^>\n]{0,200}>                        # Windows
      | (?:kubectl|oc)[ ]
    )""",
    re.MULTILINE | re.VERBOSE,
)


class CommandOutput(NamedTuple):
    format: str  # json, yaml, describe, flagz, or text for all else
    utf8: memoryview  # of the file, which is too large to copy
    first_line: int

    @property
    def text(self) -> str:
        return str(self.utf8, "utf-8")


def find_command_outputs(text: bytes | bytearray) -> Iterator[CommandOutput]:
    absent = {name for name, words in _WORDS.items() if all(text.find(word, 0, MAX_TEXT_BYTES) < 0 for word in words)}
    if "yaml" in absent and len(text) <= MAX_TEXT_BYTES and _QUOTED_TEXT.search(text):
        text = _QUOTE.sub(b"", text)
    position, line = 0, 1
    while start := _next_start(text, position, absent):
        if start.lastgroup != "json" and len(text) > MAX_TEXT_BYTES:
            limit = f"{MAX_TEXT_BYTES // MI}Mi for YAML and describe text"
            raise HeadroomError(f"it is larger than the limit of {limit}; save it with -o json")
        yield from _other_text(text, position, start.start(), line)
        line += text.count(b"\n", position, start.start())
        # What is indented further is content, such as a script in a pod's arguments.
        boundaries = _BOUNDARY.finditer(text, start.end())
        position = next((each.start() for each in boundaries if len(each["indent"]) <= len(start["indent"])), len(text))
        near_end = max(start.start(), position - _PROSE_BYTES)
        if start.lastgroup == "json" and (ending := _LAST_CLOSING.search(text, near_end, position)):
            position = ending.start() + 1
        yield CommandOutput(start.lastgroup or "", memoryview(text)[start.start() : position], line)
        line += text.count(b"\n", start.start(), position)
    yield from _other_text(text, position, len(text), line)


def _other_text(text: bytes | bytearray, start: int, end: int, line: int) -> Iterator[CommandOutput]:
    """Without the lines of prompts and fences."""
    for boundary in _BOUNDARY.finditer(text, start, end):
        if boundary.start() >= start:
            yield CommandOutput("text", memoryview(text)[start : boundary.start()], line)
            line += text.count(b"\n", start, boundary.start()) + 1
            start = text.find(b"\n", boundary.start(), end) + 1 or end
    yield CommandOutput("text", memoryview(text)[start:end], line)


def _next_start(text: bytes | bytearray, position: int, absent: set[str]) -> re.Match[bytes] | None:
    starts = _START.finditer(text, position, position + MAX_TEXT_BYTES)
    return next((start for start in starts if start.lastgroup not in absent), None)
