"""Decoding a reply, and how a read fails. Saved files use this too, so it loads no network library."""

from typing import TypeVar

import msgspec

from kube_headroom.errors import HeadroomError
from kube_headroom.text import shorten

Decoded = TypeVar("Decoded")


class ReadError(HeadroomError):
    """A failed read. `reason` comes from a short fixed list, so it can be a label."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason
        self.retry_after = 0.0


def decode(body: bytes | bytearray | msgspec.Raw, into: type[Decoded]) -> Decoded:
    try:
        return msgspec.json.decode(body, type=into)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ReadError("bad_reply", f"the reply cannot be read: {shorten(str(error), 200)}") from None
