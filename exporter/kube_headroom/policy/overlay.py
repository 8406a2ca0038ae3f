"""Kubelet settings from a platform's own file, and how they lie over a node's other settings."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec import Struct, structs

from kube_headroom.facts.node import Node
from kube_headroom.facts.tuning.recommend import Subject, any_holds
from kube_headroom.policy.document import Settings
from kube_headroom.policy.forms.coverage import Doubt
from kube_headroom.policy.forms.naming import Scope, in_pool
from kube_headroom.policy.forms.table import Form
from kube_headroom.policy.layers import Layer, lay_over
from kube_headroom.policy.profile import Profile
from kube_headroom.policy.source_location import Allowance, SourceLocation

_MERGES_DEFAULTS_SINCE = (1, 33)


class Overlay(Struct, frozen=True, kw_only=True, eq=False):
    file: str
    form: Form
    scope: Scope
    settings: Settings
    location: SourceLocation
    locations: dict[str, SourceLocation] = {}  # by the kubelet's key
    as_flags: bool = False
    refusals: tuple[str, ...] = ()  # by the platform
    advised_for: str | None = None  # the pool, in a document that `advise` wrote

    @property
    def title(self) -> str:
        return f"the {self.form.title} in {self.file}"


class Overlays:
    def __init__(self, overlays: Iterable[Overlay]) -> None:
        self.all = sorted(overlays, key=lambda each: (each.as_flags, each.scope.narrowness))
        # Positions in `all` by a label that their nodes have, so that no node is tested against every group.
        self._by_label: dict[tuple[str, str] | None, list[int]] = {}
        for index, each in enumerate(self.all):
            self._by_label.setdefault(each.scope.label, []).append(index)

    def among(self, nodes: Sequence[tuple[Node, str]]) -> "Overlays":
        """Where nodes lack the labels that a file goes by, it applies by their pools, which come beside them."""
        scopes = {each.scope for each in self.all}
        label, _ = (scopes.pop().label if len(scopes) == 1 else None) or ("", "")
        unlabelled = label and not any(label in node.labels for node, _ in nodes)
        in_no_pool = Scope(f"all selected nodes that are in no pool, since none has the label {label}", pool="")

        def scope(each: Overlay) -> Scope:
            if each.advised_for is not None:
                return each.scope if _has_any(each.scope, nodes) else in_pool(each.advised_for)
            return in_no_pool if unlabelled else each.scope

        return Overlays(structs.replace(each, scope=scope(each)) for each in self.all)

    def of(self, node: Node, pool: str) -> list[Overlay]:
        if not self.all:
            return []
        positions = sorted(index for label in (None, *node.labels.items()) for index in self._by_label.get(label, ()))
        found = [self.all[index] for index in positions if _has_any(self.all[index].scope, [(node, pool)])]
        last = {each.form.name: each for each in found}
        return [each for each in found if not each.form.only_last_counts or each is last[each.form.name]]

    def idle(self, nodes: Sequence[tuple[Node, str]]) -> Iterator[Doubt]:
        """A misspelt group would otherwise leave its nodes unchecked in silence."""
        for each in {(each.file, each.scope): each for each in self.all if each.settings.as_written}.values():
            if not _has_any(each.scope, nodes):
                yield Doubt(each.location, f"{each.file} has settings for {each.scope.words}, and there are none")

    def notes(self) -> list[str]:
        sets_any: dict[tuple[str, str], bool] = {}
        for each in self.all:
            key = (each.title.removeprefix("the "), each.scope.words)
            sets_any[key] = sets_any.get(key, False) or bool(each.settings.as_written)
        return [
            f"The {title} applies to {nodes}{'' if sets else ', and has no kubelet settings'}."
            for (title, nodes), sets in sets_any.items()
        ]


def _has_any(scope: Scope, nodes: Iterable[tuple[Node, str]]) -> bool:
    return any(scope.pool in (None, pool) and any_holds(scope.nodes, Subject(node)) for node, pool in nodes)


def with_overlays(profile: Profile | None, overlays: Sequence[Overlay], node: Node) -> Profile:
    """With no profile, they lie over the kubelet's defaults."""
    steps = tuple((each, each.form.replaces(node)) for each in overlays)
    return _laid_over(profile, steps, (node.version or _MERGES_DEFAULTS_SINCE) >= _MERGES_DEFAULTS_SINCE)


@lru_cache(maxsize=1024)
def _laid_over(profile: Profile | None, steps: tuple[tuple[Overlay, frozenset[str]], ...], can_merge: bool) -> Profile:
    layers, allowance = profile.layers if profile else [Layer()], Allowance()
    for overlay, whole in steps:
        settings = overlay.settings
        # Older kubelets pass over this key, and it does nothing in a drop-in file.
        if not can_merge or "evictionHard" not in whole:
            settings = structs.replace(settings, merge_default_eviction_settings=None)
        layers = lay_over(layers, settings, overlay.location, allowance, whole)
    return Profile(layers, allowance)
