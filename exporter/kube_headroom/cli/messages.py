"""Messages on standard error."""

import sys

from kube_headroom.text import printable


def print_error(message: str) -> None:
    print(f"kube-headroom: {printable(message)}", file=sys.stderr)
