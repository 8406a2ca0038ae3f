"""The images on a node, and those that its pods hold."""

import sys
from array import array
from collections.abc import Iterable, Sequence

from msgspec import Struct

USUAL_MAX_LISTED = (25, 50)  # nodeStatusMaxImages on GKE, and by default


class Image(Struct, frozen=True, gc=False):
    """As the Node lists it. containerd gives the size of the download, and a shared layer counts in each image."""

    title: str
    size_bytes: int
    references: bytes

    @classmethod
    def named(cls, names: Sequence[str], size_bytes: int) -> "Image":
        title = min(names or ("an image with no name",), key=lambda name: "@" in name)
        return cls(sys.intern(title), size_bytes, pack_references(names))


class Containers(Struct, frozen=True, gc=False):
    """Of a pod's containers that have a status, init containers included. Replicas share one of these."""

    count: int = 0
    dead: int = 0  # that have ended and are still kept
    images: bytes = b""  # their references


def pack_references(names: Iterable[str]) -> bytes:
    """Tags and digests are only compared, so a hash of each does, in a tenth of the room.

    A digest counts without its repository, which runtimes spell in several ways.
    """
    return array("q", sorted([hash(name.rpartition("@")[2]) for name in names])).tobytes()


def unpack_references(packed: bytes) -> Iterable[int]:
    return array("q", packed)
