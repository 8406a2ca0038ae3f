"""Expected against actual allocatable, and the node against the nearest of its profile's variants."""

from msgspec import Struct

from kube_headroom.assessment.reserve.expectation import Expectation, Variant
from kube_headroom.facts.node import Node
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.sharing import shared
from kube_headroom.kubelet.allocatable import allocatable
from kube_headroom.units.resources import CPU, NOISE, RESERVABLE, Amounts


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


class ProfileMatch(Struct, frozen=True):
    variant: Variant | None
    comparison: Comparison | None
    missing: dict[str, str]  # why a resource has no expected value: a key of MISSING, since it becomes a label
    between: dict[str, tuple[int, int]] = {}  # for a resource with no sign: the least and most that variants hold back
    too_little: bool = False  # of some resource, by every variant


def match_profile(node: Node, expectation: Expectation, running: KubeletSettings | None) -> ProfileMatch:
    if not expectation.variants:
        return ProfileMatch(None, None, dict.fromkeys(RESERVABLE, expectation.missing))
    compared = [(variant, _compare_variant(node, variant)) for variant in expectation.variants]
    compared = [pair for pair in compared if _is_plausible(node, *pair, running)] or compared
    variant, comparison = min(compared, key=lambda pair: _distance(pair[0], pair[1], running))
    missing = {
        name: variant.unknown.get(name, "not_reported") for name in RESERVABLE if name not in comparison.expected
    }
    too_little = all(min(each.drift.values(), default=0) < 0 for _, each in compared)
    between = {}
    for name in comparison.drifted:
        known = [each for _, each in compared if name in each.drift]
        if len({each.drift[name] < 0 for each in known}) > 1:
            held = [node.capacity[name] - each.expected[name] for each in known]
            between[name] = (min(held), max(held))
    if between:
        comparison = compare(node, {name: each for name, each in comparison.expected.items() if name not in between})
    return ProfileMatch(variant, comparison, missing | dict.fromkeys(between, "between_variants"), between, too_little)


def _is_plausible(node: Node, variant: Variant, comparison: Comparison, running: KubeletSettings | None) -> bool:
    """A variant that takes a CPU set of any size would explain too much, unless all else about it fits."""
    if not variant.pins_cpus:
        return True
    held = node.capacity.get(CPU, 0) - node.allocatable.get(CPU, 0)
    pinned = running.reserved_cpus > 0 if running else held > 0 and held % 1000 == 0
    return pinned and not comparison.drifted


def _compare_variant(node: Node, variant: Variant) -> Comparison:
    """Where the formula gives a range, the expected value is the point in it that is nearest to the node."""
    expected = {}
    for name, most in allocatable(node, variant.settings).items():
        if name in RESERVABLE and name not in variant.unknown:
            least = max(0, most - variant.leeway.get(name, 0))
            expected[name] = min(most, max(least, node.allocatable.get(name, most)))
    return compare(node, expected)


def _distance(variant: Variant, comparison: Comparison, running: KubeletSettings | None) -> tuple[float, ...]:
    drifted = comparison.drifted
    # Lying within a range is weak evidence for a variant that differs elsewhere.
    loose_fits = len(variant.leeway.keys() - drifted.keys()) if drifted else 0
    other_thresholds = running is not None and running.eviction_hard != variant.settings.eviction_hard
    return len(drifted), loose_fits, sum(abs(drift) / NOISE[name] for name, drift in drifted.items()), other_thresholds
