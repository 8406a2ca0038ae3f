"""What an exporter answers at /api/NAME."""

from typing import Generic, TypeVar

from msgspec import Struct

Data = TypeVar("Data")


class Reply(Struct, Generic[Data], frozen=True):
    release: str  # the shape of `data` may change with it
    shard: int
    shards: int
    notices: list[str]  # why `data` may be old or incomplete
    data: Data
