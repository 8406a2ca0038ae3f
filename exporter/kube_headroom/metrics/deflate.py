"""Gzip from pieces that were compressed apart, so that a piece which has not changed is not compressed again."""

import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from isal import isal_zlib

# From RFC 1952 and 1951. Several gzip members in a row would be simpler, but some clients read only the first.
_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
_LAST_BLOCK = b"\x03\x00"


class Deflated(NamedTuple):
    blocks: bytes
    checksum: int  # of the text, as is the size
    size: int


def deflate(chunks: Iterable[bytes]) -> Deflated:
    compressor = isal_zlib.compressobj(level=1, wbits=-isal_zlib.MAX_WBITS)
    blocks, checksum, size = [], 0, 0
    for chunk in chunks:
        blocks.append(compressor.compress(chunk))
        checksum, size = isal_zlib.crc32(chunk, checksum), size + len(chunk)
    return Deflated(b"".join([*blocks, compressor.flush(isal_zlib.Z_FULL_FLUSH)]), checksum, size)


def gzip_of(pieces: Iterable[Deflated]) -> Iterator[bytes]:
    yield _HEADER
    checksum = size = 0
    for piece in pieces:
        yield piece.blocks
        checksum, size = isal_zlib.crc32_combine(checksum, piece.checksum, piece.size), size + piece.size
    yield _LAST_BLOCK + struct.pack("<II", checksum, size % 2**32)
