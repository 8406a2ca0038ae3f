"""Finds the output of commands in text that may also hold shell prompts, code fences and prose."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# The first line of each format. Quantifiers are possessive or bounded, so that no line costs more than its length.
_START = re.compile(
    r"""^(?P<indent>[ \t\xa0]*+)(?:
        (?P<json>\{\s*+["}]|\[\s*+\{\s*+")
      | (?P<yaml>(?:-[ ])?(?:apiVersion|kind|items|metadata|spec|status|kubeletconfig|node):(?:\s|$))
      | (?P<describe>(?:Name|Roles|Labels|Capacity|Allocatable):(?:\s|$))
      | (?P<flagz>kubelet[ ]flag[sz]\s)
    )""",
    re.MULTILINE | re.VERBOSE,
)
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
    position, line = 0, 1
    while start := _START.search(text, position):
        line += text.count("\n", position, start.start())
        # What is indented further is content, such as a script in a pod's arguments.
        boundaries = _BOUNDARY.finditer(text, start.end())
        position = next((each.start() for each in boundaries if len(each["indent"]) <= len(start["indent"])), len(text))
        piece = text[start.start() : position]
        yield Piece(start.lastgroup or "", piece, line)
        line += piece.count("\n")
