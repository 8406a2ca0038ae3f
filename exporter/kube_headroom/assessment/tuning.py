"""The profile that the Node Tuning Operator should apply, against the one that it did."""

from msgspec import Struct

from kube_headroom.model.facts import NodeFacts
from kube_headroom.model.tuned import TunedObjects


class Tuning(Struct, frozen=True):
    pass


def assess_tuning(facts: NodeFacts, tuned: TunedObjects) -> Tuning | None:
    return None
