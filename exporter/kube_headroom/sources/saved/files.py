"""Finds the files that paths stand for, and reads them as text."""

import codecs
import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path

from kube_headroom.errors import HeadroomError
from kube_headroom.units.resources import MI

MAX_FILE_BYTES = 768 * MI
MAX_FILES = 50_000
CHUNK_BYTES = 2**16
STANDARD_INPUT = Path("-")

# In a folder, a file with such a name that holds no document at all is a capture that failed.
_CAPTURE_NAME = re.compile(r"(nodes?|pods|events|summary|configz|snapshot)\.(json|ya?ml)")
_READABLE_LOG = re.compile(r"(?:nodes?|describe|events|dmesg|kern|kernel)$")


@dataclass(frozen=True)
class SavedFile:
    path: Path
    named: bool  # by the user, and not just found in a folder

    def __str__(self) -> str:
        return "standard input" if self.path == STANDARD_INPUT else str(self.path)

    @property
    def stem(self) -> str:
        return "stdin" if self.path == STANDARD_INPUT else self.path.stem

    @property
    def expected(self) -> bool:
        return self.named or _CAPTURE_NAME.fullmatch(self.path.name) is not None

    @property
    def is_a_log(self) -> bool:
        return not self.named and self.path.suffix == ".log" and not _READABLE_LOG.match(self.stem)

    def read_utf8(self) -> bytearray:
        """Empty for an archive or a picture that lies in a folder."""
        try:
            with open(0, "rb", closefd=False) if self.path == STANDARD_INPUT else self.path.open("rb") as stream:
                beginning = stream.peek()
                if not self.expected and "\0" in beginning.decode(json.detect_encoding(beginning), errors="replace"):
                    return bytearray()
                return _read_utf8(stream)
        except OSError as error:
            raise HeadroomError(error.strerror or "it cannot be read") from None


def find_files(paths: Sequence[Path]) -> Iterator[SavedFile]:
    for path in dict.fromkeys(paths):
        if path != STANDARD_INPUT and os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on some errors
            yield from _files_under(path)
        else:
            yield SavedFile(path, named=True)


def _files_under(top: Path) -> list[SavedFile]:
    def refuse(error: OSError) -> None:
        raise HeadroomError(f"{error.filename}: {error.strerror}")

    found = []
    for folder, folders, names in os.walk(top, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        found += [SavedFile(path, named=False) for path in paths if path.is_file()]
        if len(found) > MAX_FILES:
            raise HeadroomError(f"{top}: it holds more than the limit of {MAX_FILES:,} files")
    return found


def _read_utf8(stream: BufferedReader) -> bytearray:
    """Not as one str, which takes four bytes for every character once it holds a single emoji."""
    chunk = stream.read(CHUNK_BYTES)
    # The logs in a dump can hold any bytes.
    decoder = codecs.getincrementaldecoder(json.detect_encoding(chunk))(errors="replace")
    text, read = bytearray(), len(chunk)
    size = os.fstat(stream.fileno()).st_size  # a pipe tells none
    while max(size, read) <= MAX_FILE_BYTES:
        text += decoder.decode(chunk, final=not chunk).replace("\xa0", " ").encode()  # web pages indent with these
        if not chunk:
            return text
        chunk = stream.read(CHUNK_BYTES)
        read += len(chunk)
    raise HeadroomError(f"it is larger than the limit of {MAX_FILE_BYTES // MI}Mi; split it, or use a snapshot")
