"""The pool basis: the node against what most of its peers hold back."""

from msgspec import Struct

from kube_headroom.assessment.drift import Comparison
from kube_headroom.model.expectation import Platform
from kube_headroom.model.node import Node


class PoolVerdict(Struct, frozen=True):
    comparison: Comparison


class Pools:
    """Every node of the cluster, also those of other shards. Only groups that changed are judged again."""

    def put(self, node: Node, platform: Platform) -> None:
        pass

    def remove(self, name: str) -> None:
        pass

    def settle(self) -> set[str]:
        """Judge the groups that changed, and name the nodes whose verdict is new."""
        return set()

    def verdict(self, name: str) -> PoolVerdict | None:
        return None
