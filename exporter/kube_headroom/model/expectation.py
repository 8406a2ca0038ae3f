"""What a policy expects of one node."""

from msgspec import Struct

from kube_headroom.model.settings import KubeletSettings


class Platform(Struct, frozen=True):
    """What the built-in rules recognise from the Node alone, whatever the user's policy says."""

    name: str = ""
    pool: str = ""
    virtual: bool = False


class Variant(Struct, frozen=True, kw_only=True):
    """One published set of settings. A Node often does not show which of a few applies."""

    name: str = ""
    settings: KubeletSettings
    unknown: dict[str, str] = {}  # resources that have no expected value, with the reason


class Expectation(Struct, frozen=True, kw_only=True):
    platform: Platform = Platform()
    profile: str = ""
    why: str = ""  # the rule that chose the profile
    from_user: bool = False
    disabled_checks: frozenset[str] = frozenset()
    variants: tuple[Variant, ...] = ()  # none where the profile has no exact formula
