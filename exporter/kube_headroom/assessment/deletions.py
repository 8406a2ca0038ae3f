"""Pods that outstay their deletion, and finished pods that leave containers behind."""

from msgspec import Struct

from kube_headroom.model.facts import NodeFacts


class Deletions(Struct, frozen=True):
    pass


def assess_deletions(facts: NodeFacts, now: float | None) -> Deletions | None:
    return None
