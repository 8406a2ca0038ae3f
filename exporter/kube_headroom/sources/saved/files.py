"""Finds the files that paths stand for, and reads them as text."""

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
STANDARD_INPUT = Path("-")

# In a folder, a file with such a name that holds no document at all is a capture that failed.
_CAPTURE_NAME = re.compile(r"(nodes?|pods|events|summary|configz|snapshot)\.(json|ya?ml)")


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
        return not self.named and self.path.suffix == ".log" and self.stem not in ("node", "nodes", "describe")

    def read_text(self) -> str | None:
        """None for an archive or a picture that lies in a folder."""
        try:
            with open(0, "rb", closefd=False) if self.path == STANDARD_INPUT else self.path.open("rb") as stream:
                if not self.expected and "\0" in _decoded(stream.peek()):
                    return None
                return _decoded(_read_bytes(stream))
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


def _decoded(data: bytes | bytearray) -> str:
    """The logs in a dump can hold any bytes."""
    return data.decode(json.detect_encoding(data), errors="replace")


def _read_bytes(stream: BufferedReader) -> bytes | bytearray:
    size = os.fstat(stream.fileno()).st_size
    if 0 < size <= MAX_FILE_BYTES:
        return stream.read(size)
    data = bytearray()  # a pipe tells no size
    while max(size, len(data)) <= MAX_FILE_BYTES:
        if not (chunk := stream.read(MI)):
            return data
        data += chunk
    raise HeadroomError(f"it is larger than the limit of {MAX_FILE_BYTES // MI}Mi; split it, or use a snapshot")
