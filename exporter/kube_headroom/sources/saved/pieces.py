"""Finds the output of commands in text that may also hold shell prompts, code fences and prose."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kube_headroom.errors import HeadroomError
from kube_headroom.units.resources import MI

MAX_TEXT_CHARACTERS = 64 * MI  # of YAML and describe text, which are read far more slowly than JSON

# The first line of each format. Quantifiers are possessive or bounded, so that no line costs more than its length.
_START = re.compile(
    r"""^(?P<indent>[ \t\xa0]*+)(?:
        (?P<json>\{\s*+["}]|\[\s*+\{\s*+")
      | (?P<yaml>(?:-[ ])?(?:apiVersion|kind|items|metadata|spec|status|allocatable|capacity|kubeletconfig|node)
            :(?:\s|$))
      | (?P<describe>(?:Name|Roles|Labels|Capacity|Allocatable):(?:\s|$))
      | (?P<flagz>kubelet[ ]flag[sz]\s)
    )""",
    re.MULTILINE | re.VERBOSE,
)
# Prose can begin a line with "node:" or "Name:" too. Text is in a format only if it also has one of its words.
_WORDS = {
    "yaml": ("kind:", "kubeletconfig:", "nodeName:", "allocatable:\n", "allocatable:\r"),
    "describe": ("Capacity:", "Allocatable:"),
}
# A reply in a ticket quotes each line with ">", and notes in a script with "#".
_QUOTE = re.compile(r"^[ \t]*+(?:[>#] ?)++", re.MULTILINE)
_QUOTED_DESCRIBE = re.compile(_QUOTE.pattern + r"[ \t]*+Capacity:", re.MULTILINE)
_BOUNDARY = re.compile(
    r"""^(?P<indent>[ \t\xa0]*+)(?:
        ``` | ~~~ | \{(?:code|noformat)\b                       # fences in Markdown and Jira
      | [$%\u276f\u279c](?:\s|$)                                # bare prompts
      | (?:\(\S{1,80}\)[ ])?(?:\[[^\]\n]{1,200}\][$\#] | [\w.-]{1,80}@[\w.-]{1,80}[: ][^\n]{0,200}?[$\#%](?:\s|$))
      | (?:PS[ ]|[A-Z]:\\)[^>\n]{0,200}>                        # Windows
      | (?:kubectl|oc)[ ]
    )""",
    re.MULTILINE | re.VERBOSE,
)


class Piece(NamedTuple):
    format: str  # json, yaml, describe or flagz
    text: str
    first_line: int


def find_pieces(text: str) -> Iterator[Piece]:
    absent = {
        name for name, words in _WORDS.items() if all(text.find(word, 0, MAX_TEXT_CHARACTERS) < 0 for word in words)
    }
    if absent == {"yaml"} and len(text) <= MAX_TEXT_CHARACTERS and _QUOTED_DESCRIBE.search(text):
        text = _QUOTE.sub("", text)
    position, line = 0, 1
    while start := _next_start(text, position, absent):
        if start.lastgroup != "json" and len(text) > MAX_TEXT_CHARACTERS:
            limit = f"{MAX_TEXT_CHARACTERS // MI}Mi for YAML and describe text"
            raise HeadroomError(f"it is larger than the limit of {limit}; save it with -o json")
        line += text.count("\n", position, start.start())
        # What is indented further is content, such as a script in a pod's arguments.
        boundaries = _BOUNDARY.finditer(text, start.end())
        position = next((each.start() for each in boundaries if len(each["indent"]) <= len(start["indent"])), len(text))
        piece = text[start.start() : position].replace("\xa0", " ")  # web pages indent with these
        yield Piece(start.lastgroup or "", piece, line)
        line += piece.count("\n")


def _next_start(text: str, position: int, absent: set[str]) -> re.Match[str] | None:
    starts = _START.finditer(text, position, position + MAX_TEXT_CHARACTERS)
    return next((start for start in starts if start.lastgroup not in absent), None)
