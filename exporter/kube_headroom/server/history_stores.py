"""The two places where the history can be saved."""

import asyncio
import os
import re
import tempfile
from pathlib import Path
from typing import Protocol

import msgspec

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.api.client import Api, Versioned
from kube_headroom.sources.http import read_body
from kube_headroom.sources.replies import decode
from kube_headroom.units.resources import MI

KEY = "history.jsonl.gz"
REQUEST_SECONDS = 10


class HistoryStore(Protocol):
    title: str
    max_bytes: int
    how_to_empty: str

    async def read(self) -> bytes:
        """Empty if nothing is saved."""

    async def write(self, packed: bytes) -> None: ...


class FileStore:
    max_bytes = 16 * MI
    how_to_empty = "move the file away"

    def __init__(self, path: Path) -> None:
        self.title = str(path)
        self._path = path

    async def read(self) -> bytes:
        return await asyncio.to_thread(self._read)

    async def write(self, packed: bytes) -> None:
        await asyncio.to_thread(self._write, packed)

    def _read(self) -> bytes:
        try:
            with self._path.open("rb") as file:
                return file.read(self.max_bytes)
        except FileNotFoundError:
            return b""

    def _write(self, packed: bytes) -> None:
        """A crash leaves the old file or the new one, never a part."""
        path = self._path.resolve()
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(packed)
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)


class _ConfigMap(Versioned):
    binary_data: dict[str, bytes] = msgspec.field(default_factory=dict)


class ConfigMapStore:
    """The ConfigMap must exist, since a right to create one cannot be held to one name."""

    max_bytes = MI

    def __init__(self, api: Api, reference: str, shard: int) -> None:
        if not re.fullmatch(r"[a-z0-9-]+/[a-z0-9][a-z0-9.-]*", reference):
            raise HeadroomError(f"--state-configmap takes NAMESPACE/NAME, not {reference!r}")
        namespace, name = f"{reference}-{shard}".split("/")
        self.title = f"ConfigMap {namespace}/{name}"
        self.how_to_empty = f"""run `kubectl -n {namespace} patch configmap {name} -p '{{"binaryData":null}}'`"""
        self._api = api
        self._path = f"/api/v1/namespaces/{namespace}/configmaps/{name}"
        self._version = ""

    async def read(self) -> bytes:
        async with self._api.request(self._path, seconds=REQUEST_SECONDS) as response:
            found = decode(await read_body(response, 4 * MI), _ConfigMap)
        self._version = found.metadata.resource_version
        return found.binary_data.get(KEY, b"")

    async def write(self, packed: bytes) -> None:
        """The API server refuses it if another replica has written since the last read."""
        patch = {"metadata": {"resourceVersion": self._version}, "binaryData": {KEY: packed}}
        async with self._api.request(self._path, patch=msgspec.json.encode(patch), seconds=REQUEST_SECONDS) as response:
            await read_body(response, 4 * MI)
