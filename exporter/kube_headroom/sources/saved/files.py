"""Finds the files that paths stand for, and reads them as text."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from kube_headroom.errors import HeadroomError
from kube_headroom.model.resources import MI

MAX_FILE_BYTES = 768 * MI
MAX_FILES = 50_000
STANDARD_INPUT = Path("-")

# In a folder, files with these names must be readable. Any other may be a note, a log or a picture.
_EXPECTED_STEMS = ("node", "nodes", "pods", "summary", "configz", "describe", "snapshot")


class UnknownContentError(HeadroomError):
    """The file is in none of our formats, as opposed to being in one and broken."""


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
        return self.named or self.stem in _EXPECTED_STEMS

    def read_text(self) -> str:
        try:
            with open(0, "rb", closefd=False) if self.path == STANDARD_INPUT else self.path.open("rb") as stream:
                data = _read_bytes(stream)
            return data.decode(json.detect_encoding(data))
        except OSError as error:
            raise HeadroomError(error.strerror or "it cannot be read") from None
        except UnicodeDecodeError as error:
            raise UnknownContentError(f"byte {error.start} is not text; save the file as UTF-8") from None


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


def _read_bytes(stream: BinaryIO) -> bytes | bytearray:
    size = os.fstat(stream.fileno()).st_size
    if 0 < size <= MAX_FILE_BYTES:
        return stream.read(size)
    data = bytearray()  # a pipe tells no size
    while max(size, len(data)) <= MAX_FILE_BYTES:
        if not (chunk := stream.read(MI)):
            return data
        data += chunk
    raise HeadroomError(f"it is larger than the limit of {MAX_FILE_BYTES // MI}Mi; split it, or use a snapshot")
