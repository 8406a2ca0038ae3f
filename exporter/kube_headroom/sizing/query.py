"""What users write that ends up in a query: a window and label matchers."""

import json
import re

from kube_headroom.errors import HeadroomError
from kube_headroom.text import shorten
from kube_headroom.units.notation import seconds_in

SHORTEST_WINDOW = 120
LONGEST_WINDOW = 366 * 86400

_MATCHER = re.compile(r'\s*([a-zA-Z_]\w*)\s*(=~|!~|!=|=)\s*(?:"((?:[^"\\]|\\.)*)"|([^",{}\s]+))\s*(?:,|$)', re.ASCII)


def parse_window(text: str) -> int:
    """Seconds."""
    if not re.fullmatch("(?:[0-9]{1,9}[wdhms])+", text):
        raise HeadroomError(f"--window: {shorten(text)!r} is not a duration; write it like 7d, 36h or 1d12h")
    seconds = int(seconds_in(text))
    if not SHORTEST_WINDOW <= seconds <= LONGEST_WINDOW:
        raise HeadroomError("--window must be from 2m to 366d")
    return seconds


def parse_matchers(text: str) -> list[str]:
    """Each is written anew, so that a value cannot end its quotes and go on as a query."""
    rest, matchers = text.strip().removeprefix("{").removesuffix("}"), []
    while rest.strip():
        match = _MATCHER.match(rest)
        if match is None:
            raise HeadroomError(f'--selector: {shorten(rest)!r} is not a label matcher like cluster="prod"')
        value = match[4] or re.sub(r'\\(["\\])', r"\1", match[3])
        matchers.append(f"{match[1]}{match[2]}{json.dumps(value, ensure_ascii=False)}")
        rest = rest[match.end() :]
    return matchers
