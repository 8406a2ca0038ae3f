"""Where a node's capacity went, and whether that is as expected."""

from msgspec import Struct, structs

from kube_headroom.assessment.reserve.drift import Comparison, ProfileMatch, compare, match_profile
from kube_headroom.assessment.reserve.expectation import Expectation
from kube_headroom.assessment.reserve.pools import PoolVerdict
from kube_headroom.facts.node import Node
from kube_headroom.facts.settings import ContainerGCSettings, KubeletFlags, KubeletSettings, Source
from kube_headroom.facts.sharing import shared
from kube_headroom.kubelet.allocatable import allocatable, held_back, ignores_thresholds
from kube_headroom.units.resources import CPU, MEMORY, RESERVABLE


class Budget(Struct, frozen=True, gc=False):
    """Capacity minus allocatable, by component. Components of zero are left out."""

    parts: dict[str, int]
    source: Source | None


class Reserve(Struct, frozen=True, kw_only=True):
    node: Node
    expectation: Expectation
    profile: ProfileMatch
    pool: PoolVerdict | None
    flags: KubeletFlags | None
    running: KubeletSettings | None  # the kubelet's own settings; checks judge only these
    settings: KubeletSettings | None  # those, or else the profile's
    source: Source | None
    bases: dict[str, Comparison]  # profile, config and pool, where known
    budgets: dict[str, Budget]  # by resource

    def for_system(self, resource: str) -> int | None:
        """What is set aside for all that runs outside pods. An eviction threshold and hugepages are not."""
        budget = self.budgets.get(resource)
        if budget is None or (budget.source is None and resource != CPU and "unexplained" in budget.parts):
            return None  # it includes a threshold of unknown size
        return max(0, sum(budget.parts.get(component, 0) for component in ("kube", "system", "unexplained")))

    @property
    def container_gc(self) -> tuple[ContainerGCSettings, Source]:
        if self.flags and self.flags.container_gc:
            return self.flags.container_gc, "kubelet"
        return ContainerGCSettings(), "default"


def assess_reserve(
    node: Node,
    expectation: Expectation,
    running: KubeletSettings | None,
    flags: KubeletFlags | None,
    pool: PoolVerdict | None,
) -> Reserve:
    profile = match_profile(node, expectation, running)
    settings = running
    source: Source | None = None
    counted, unknown = None, {}
    if running:
        source = "kubelet"
        counted = structs.replace(running, eviction_hard={}) if ignores_thresholds(node, running, flags) else running
    elif profile.variant:
        source, unknown = "profile", profile.variant.unknown
        settings = counted = profile.variant.settings
    bases = {
        "profile": profile.comparison,
        "config": compare(node, allocatable(node, counted)) if running and counted else None,
        "pool": pool.comparison if pool else None,
    }
    return Reserve(
        node=node,
        expectation=expectation,
        profile=profile,
        pool=pool,
        flags=flags,
        running=running,
        settings=settings,
        source=source,
        bases={basis: comparison for basis, comparison in bases.items() if comparison},
        budgets={
            resource: _budget(node, resource, None if resource in unknown else counted, source)
            for resource in RESERVABLE
            if resource in node.capacity and resource in node.allocatable
        },
    )


def _budget(node: Node, resource: str, settings: KubeletSettings | None, source: Source | None) -> Budget:
    parts = held_back(node, settings, resource) if settings else None
    if parts is None:
        parts, source = {"hugepages": node.hugepages if resource == MEMORY else 0}, None
    parts["unexplained"] = node.capacity[resource] - node.allocatable[resource] - sum(parts.values())
    return Budget(shared({component: size for component, size in parts.items() if size}), source)
