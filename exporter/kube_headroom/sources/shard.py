"""Which shard a node belongs to."""

import re
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b

from kube_headroom.errors import HeadroomError

MAX_SHARDS = 100


@dataclass(frozen=True)
class Shard:
    index: int = 0
    count: int = 1

    @property
    def is_first(self) -> bool:
        """The first shard publishes what is about the whole cluster."""
        return self.index == 0

    def owns(self, node: str) -> bool:
        return self.count == 1 or shard_of(node, self.count) == self.index


def parse_shard(name: str | None, count: int) -> Shard:
    """`name` is a number, or the name of a StatefulSet's pod, which ends in one."""
    if name is None and count > 1:
        raise HeadroomError("--shards needs --shard, to say which of them this is")
    match = re.fullmatch(r"(?:.+-)?([0-9]{1,9})", "0" if name is None else name)
    if not 1 <= count <= MAX_SHARDS:
        raise HeadroomError(f"--shards must be from 1 to {MAX_SHARDS}")
    if match is None or int(match[1]) >= count:
        raise HeadroomError(f"--shard must be a number from 0 to {count - 1} or a name that ends in one, not {name!r}")
    return Shard(int(match[1]), count)


@lru_cache(maxsize=32768)
def shard_of(node: str, count: int) -> int:
    """Rendezvous hashing: one more shard moves only the nodes that it takes."""
    return max(range(count), key=lambda shard: blake2b(f"{shard}/{node}".encode(), digest_size=8).digest())
