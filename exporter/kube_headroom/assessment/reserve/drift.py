"""Expected against actual allocatable, on one basis."""

from msgspec import Struct

from kube_headroom.facts.node import Node
from kube_headroom.facts.sharing import shared
from kube_headroom.units.resources import NOISE, Amounts


class Comparison(Struct, frozen=True, gc=False):
    expected: Amounts
    drift: Amounts  # expected minus actual: negative where the node holds back too little

    @property
    def drifted(self) -> Amounts:
        return {resource: drift for resource, drift in self.drift.items() if drift}


def compare(node: Node, expected: Amounts) -> Comparison:
    gaps = {name: value - node.allocatable[name] for name, value in expected.items() if name in node.allocatable}
    drift = {name: gap if abs(gap) >= NOISE[name] else 0 for name, gap in gaps.items()}
    return Comparison(shared(expected), shared(drift))
