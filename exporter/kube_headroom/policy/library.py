"""Every profile by name: the built-in ones and the user's, with `extends` followed."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec import structs

from kube_headroom.facts.node import KEPT_ANNOTATIONS
from kube_headroom.policy.document import PolicyDocument, ProfileEntry, Settings
from kube_headroom.policy.layers import Layer, lay_over
from kube_headroom.policy.profile import Profile, Traits
from kube_headroom.policy.source_location import Allowance, SourceLocation, not_known
from kube_headroom.policy.validation import LocatedAmount

MAX_ANCESTORS = 16
MAX_PROFILES = 5100  # the built-in ones, and a pool for each node of the largest cluster

PolicyDocuments = list[tuple[PolicyDocument, SourceLocation]]


class LocatedProfile(NamedTuple):
    entry: ProfileEntry
    location: SourceLocation


class ProfileLibrary:
    """The user's profiles are checked at once. A built-in one is put together when a node first needs it."""

    def __init__(self, built_in: PolicyDocuments, users: PolicyDocuments, check_names: Collection[str]) -> None:
        self.entries: dict[str, LocatedProfile] = {}
        self._parameters: dict[str, LocatedAmount] = {}
        self._profiles: dict[str, Profile] = {}
        self._check_names = check_names
        self._add(built_in)
        self.built_in = frozenset(self.entries)
        self._add(users)
        self._check(users)

    def profile(self, name: str) -> Profile:
        return self._profiles.get(name) or self._build(name, Allowance())

    def lay_over(self, layer: Layer, name: str, platform: str) -> list[Layer]:
        """Lays a profile over a node's running settings, which already hold what it inherits from their platform."""
        lineage = self.lineage(name)
        if platform in lineage and not any(self.entries[each].entry.parameters for each in self._own(lineage)):
            lineage = self._own(lineage)
        layers, allowance = [structs.replace(layer, parameters=self.profile(name).layers[0].parameters)], Allowance()
        for each in reversed(lineage):
            layers = lay_over(layers, *self.entries[each], allowance)
        return layers

    def _own(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name not in self.built_in]

    def _add(self, documents: PolicyDocuments) -> None:
        for document, location in documents:
            for name, amount in document.parameters.items():
                here = location.at("parameters", name)
                if name in self._parameters:
                    raise here.error("this parameter is already defined; to change it, set it inside a profile")
                self._parameters[name] = LocatedAmount(amount, here)
            for index, entry in enumerate(document.profile):
                here = location.at("profile", index)
                if entry.name in self.entries:
                    problem = (
                        f"the profile {entry.name!r} is already defined in {self.entries[entry.name].location.file}"
                    )
                    raise here.at("name").error(f"{problem}; take another name, with `extends: {entry.name}`")
                if len(self.entries) >= MAX_PROFILES:
                    raise here.error(f"the profiles are past the limit of {MAX_PROFILES}")
                self.entries[entry.name] = LocatedProfile(entry, here)

    def _check(self, users: PolicyDocuments) -> None:
        allowance = Allowance()
        own = self._own(self.entries)
        used = {each for name in own for each in self._build(name, allowance).parameters_used}
        for document, location in users:
            _require_used(document.parameters, used, location)
        for name in own:
            self._check_parameters(*self.entries[name], self._profiles[name].parameters_used, used)

    def _check_parameters(
        self, settings: Settings, location: SourceLocation, here: set[str], anywhere: set[str]
    ) -> None:
        """A misspelt parameter would leave the parent's value in force without a word."""
        _require_used([name for name in settings.parameters if name not in anywhere], here, location)
        for index, variant in enumerate(settings.variants):
            self._check_parameters(variant, location.at("variants", index), here, anywhere)

    def _build(self, name: str, allowance: Allowance) -> Profile:
        layers, traits = [Layer(parameters=self._parameters)], Traits()
        for each in reversed(self.lineage(name)):
            if each not in self._profiles:
                entry, location = self.entries[each]
                layers = lay_over(layers, entry, location, allowance)
                self._profiles[each] = Profile(layers, allowance, self._traits(entry, location, traits))
            layers, traits = self._profiles[each].layers, self._profiles[each].traits
        return self._profiles[name]

    def lineage(self, name: str) -> list[str]:
        """The profile, then its parent, and so on."""
        names = [name]
        while (parent := self.entries[names[-1]].entry.extends) is not None:
            location = self.entries[names[-1]].location.at("extends")
            location.require_known("profile", parent, self.entries)
            if parent in names:
                raise location.error(f"`extends` forms a cycle: {' -> '.join((*names[names.index(parent) :], parent))}")
            if len(names) > MAX_ANCESTORS:
                raise location.error(f"`extends` is past the limit of {MAX_ANCESTORS} levels")
            names.append(parent)
        return names

    def _traits(self, entry: ProfileEntry, location: SourceLocation, parent: Traits) -> Traits:
        for index, check in enumerate(entry.disabled_checks if self._check_names else ()):
            location.at("disabledChecks", index).require_known("check", check, self._check_names)
        for index, source in enumerate(entry.pool or ()):
            if len(list(filter(None, structs.astuple(source)))) != 1:
                raise location.at("pool", index).error("give one of `label`, `labelPrefix` and `annotation`")
            if source.annotation:
                location.at("pool", index).require_known("annotation", source.annotation, KEPT_ANNOTATIONS)
        return Traits(
            pool=parent.pool if entry.pool is None else entry.pool,
            virtual=parent.virtual if entry.virtual is None else entry.virtual,
            disabled_checks=parent.disabled_checks | set(entry.disabled_checks),
        )


def _require_used(names: Iterable[str], used: set[str], location: SourceLocation) -> None:
    for name in names:
        if name not in used:
            raise location.at("parameters", name).error(f"no formula uses it: {not_known('parameter', name, used)}")
