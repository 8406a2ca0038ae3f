"""What a policy expects of one node."""

from typing import Protocol

from msgspec import Struct

from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.units.resources import CPU, Amounts

# Why a resource has no expected value. The keys become the `reason` label.
MISSING = {
    "no_profile": "no profile applies to this node; name one with --profile or in a policy",
    "no_formula": "the platform publishes no exact formula",
    "pods_unknown": "a rule tests pod labels, and the node's pods are unknown",
    "not_reported": "the Node does not report a figure that is needed",
    "unknown_instance_type": "the formula needs the instance type's pod limit, and this type is not in the table",
    "unknown_disk": "the formula needs the size of the disk, which cannot be told on this image",
    "unknown_version": "the formula depends on a version that the Node does not show",
    "unknown_thresholds": "the platform's eviction thresholds are unconfirmed",
    "reserved_cpu_set": "a set of CPUs is reserved, and its size is the owner's choice",
    "between_variants": "the node lies between two of the profile's variants, and does not show which it follows",
}


class Platform(Struct, frozen=True):
    """What is recognised from the Node alone. `name` comes from the built-in rules, whatever the user's policy says."""

    name: str = ""
    pool: str = ""
    virtual: bool = False


class Step(Struct, frozen=True):
    """One line of a formula's working, such as "25% of the first 4Gi" with 1Gi.

    `amount` is in millicores or bytes; a line with none only states an input. A step of depth 0 is the total of
    `kubeReserved` or `systemReserved`. The deeper steps that follow a step add up to it, give or take rounding to
    whole units; one that rounds down or caps has a negative amount.
    """

    text: str
    amount: int | None = None
    depth: int = 0


class Working(Protocol):
    def steps(self, resource: str) -> tuple[Step, ...]: ...


class PodSizing(Struct, frozen=True):
    """For a memory formula that counts another number of pods than the node accepts."""

    sized_for: int
    needed: int  # what the formula gives for the pods that the node does accept


class Variant(Struct, frozen=True, kw_only=True):
    """One published set of settings. A Node often does not show which of a few applies."""

    name: str = ""
    settings: KubeletSettings
    unknown: dict[str, str] = {}  # resources that have no expected value, with a key of MISSING
    leeway: Amounts = {}  # how much more than `settings` may be reserved, where an input is known only as a range
    partial: bool = False  # thresholds that `settings` does not list are unknown, not absent
    pod_sizing: PodSizing | None = None
    working: Working | None = None

    @property
    def pins_cpus(self) -> bool:
        return self.unknown.get(CPU) == "reserved_cpu_set"

    def steps(self, resource: str) -> tuple[Step, ...]:
        """How the reserve of a resource comes about, worked out when asked. Thresholds are not part of it.

        For a node, call this on `reserve.profile.variant`. Empty where nothing is reserved or the value is unknown.
        """
        return self.working.steps(resource) if self.working and resource not in self.unknown else ()


class Expectation(Struct, frozen=True, kw_only=True):
    platform: Platform = Platform()
    profile: str = ""
    why: str = ""  # the rule that chose the profile
    from_user: bool = False
    disabled_checks: frozenset[str] = frozenset()
    variants: tuple[Variant, ...] = ()  # none where the profile has no exact formula
    missing: str = "no_profile"  # a key of MISSING, for when there are no variants
