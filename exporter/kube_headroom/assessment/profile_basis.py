"""The profile basis: the node against the nearest of its profile's variants."""

from msgspec import Struct

from kube_headroom.assessment.drift import Comparison, compare
from kube_headroom.model.allocatable import allocatable
from kube_headroom.model.expectation import Expectation, Variant
from kube_headroom.model.node import Node
from kube_headroom.model.resources import PODS, RESERVABLE
from kube_headroom.model.settings import KubeletSettings


class ProfileMatch(Struct, frozen=True):
    variant: Variant | None
    comparison: Comparison | None
    missing: dict[str, str]  # why a resource has no expected value; short and fixed, since it becomes a label


def match_profile(node: Node, expectation: Expectation, running: KubeletSettings | None) -> ProfileMatch:
    if not expectation.variants:
        return ProfileMatch(None, None, dict.fromkeys(RESERVABLE, "no_formula"))
    variant = expectation.variants[0]
    expected = allocatable(node, variant.settings)
    known = {name: value for name, value in expected.items() if name != PODS and name not in variant.unknown}
    return ProfileMatch(variant, compare(node, known), variant.unknown)
