"""Kubelet settings from a platform's own file, and how they lie over a node's other settings."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec import Struct, structs

from kube_headroom.assessment.reserve.expectation import Platform
from kube_headroom.facts.node import Node
from kube_headroom.facts.tuning.recommend import Subject, any_holds
from kube_headroom.policy.document import Settings
from kube_headroom.policy.forms.naming import Scope
from kube_headroom.policy.forms.table import Form
from kube_headroom.policy.layers import Layer, lay_over
from kube_headroom.policy.profile import Profile, Traits
from kube_headroom.policy.source_location import Allowance, SourceLocation

_MERGES_DEFAULTS_SINCE = (1, 33)


class Overlay(Struct, frozen=True, kw_only=True, eq=False):
    file: str
    form: Form
    scope: Scope
    settings: Settings
    location: SourceLocation
    unread: tuple[str, ...] = ()  # what the file says of the kubelet beyond `settings`
    opaque: tuple[str, ...] = ()  # those of them that may set reserves, thresholds or the pod limit

    @property
    def title(self) -> str:
        return f"the {self.form.title} in {self.file}"


class Overlays:
    def __init__(self, overlays: Iterable[Overlay], unlabelled: bool = False) -> None:
        self.all = sorted(overlays, key=lambda each: each.scope.narrowness)
        self._unlabelled = unlabelled
        # Positions in `all` by a label that their nodes have, so that no node is tested against every group.
        self._by_label: dict[tuple[str, str] | None, list[int]] = {}
        for index, each in enumerate(self.all):
            self._by_label.setdefault(each.scope.label, []).append(index)

    def among(self, nodes: Iterable[Node]) -> "Overlays":
        """Files that name one group, by a label that no node has at all, apply to the nodes that are in no pool."""
        scopes = {each.scope for each in self.all}
        label, _ = (scopes.pop().label if len(scopes) == 1 else None) or ("", "")
        if not label or any(label in node.labels for node in nodes):
            return self
        scope = Scope(f"all selected nodes that are in no pool, since none has the label {label}")
        return Overlays((structs.replace(each, scope=scope) for each in self.all), unlabelled=True)

    def of(self, node: Node, platform: Platform) -> list[Overlay]:
        if not self.all or (self._unlabelled and platform.pool):
            return []
        subject = Subject(node)
        positions = sorted(index for label in (None, *node.labels.items()) for index in self._by_label.get(label, ()))
        found = [self.all[index] for index in positions if any_holds(self.all[index].scope.nodes, subject)]
        last = {each.form.name: each for each in found}
        return [each for each in found if not each.form.only_last_counts or each is last[each.form.name]]

    def idle_notes(self, nodes: Sequence[Node]) -> list[str]:
        """A misspelt group would otherwise leave its nodes unchecked in silence."""
        named = dict.fromkeys((each.file, each.scope) for each in self.all if each.settings.as_written)
        subjects = [Subject(node) for node in nodes] if named else []
        return [
            f"{file} has settings for {scope.words}, and there are none."
            for file, scope in named
            if not any(any_holds(scope.nodes, subject) for subject in subjects)
        ]

    def notes(self) -> list[str]:
        sets_any: dict[tuple[str, str], bool] = {}
        for each in self.all:
            key = (each.title.removeprefix("the "), each.scope.words)
            sets_any[key] = sets_any.get(key, False) or bool(each.settings.as_written)
        return [
            f"The {title} applies to {nodes}{'' if sets else ', and has no kubelet settings'}."
            for (title, nodes), sets in sets_any.items()
        ]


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
    return Profile(layers, Traits(), allowance)
