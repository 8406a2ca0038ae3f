"""EC2 instance types, from the table that scripts/eks_table.py generates."""

from functools import cache
from pathlib import Path

from msgspec import Struct

TABLE = Path(__file__).with_name("instance_types.tsv")


class InstanceType(Struct, frozen=True):
    pods: int  # what its network interfaces allow without prefix delegation
    cores: int | None = None
    memory_mib: int | None = None


def instance_type(name: str) -> InstanceType | None:
    row = _rows().get(name)
    return InstanceType(*map(int, row.split())) if row else None


def instance_type_names() -> list[str]:
    return list(_rows())


@cache
def _rows() -> dict[str, str]:
    lines = (line.partition("\t") for line in TABLE.read_text().splitlines() if not line.startswith("#"))
    return {name: row for name, _, row in lines}
