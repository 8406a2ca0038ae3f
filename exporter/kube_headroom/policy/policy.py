"""A loaded policy: the user's profiles and rules, ahead of the built-in ones."""

import copy
import sys
from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path

from msgspec import structs

from kube_headroom.assessment.reserve.expectation import Expectation, Platform
from kube_headroom.errors import HeadroomError
from kube_headroom.facts.node import Node
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.tuning import recommend
from kube_headroom.facts.tuning.recommend import Match, Rule, Subject
from kube_headroom.policy.conversion import convert
from kube_headroom.policy.document import PoolSource, Settings
from kube_headroom.policy.forms.coverage import Doubt, in_profile
from kube_headroom.policy.forms.settable import SET_BY_K3S, own_flags_win
from kube_headroom.policy.forms.table import KUBELET
from kube_headroom.policy.library import PolicyDocuments, ProfileLibrary
from kube_headroom.policy.loading import not_compared, policy_files, read_files
from kube_headroom.policy.overlay import Overlay, Overlays, with_overlays
from kube_headroom.policy.profile import Profile
from kube_headroom.policy.proposal import Proposal, layer_of, proposal
from kube_headroom.policy.source_location import Allowance, not_known
from kube_headroom.policy.validation import check_matches
from kube_headroom.text import shorten

BUILT_IN = Path(__file__).with_name("profiles")

_ANY_PLATFORM_POOL = PoolSource(label="karpenter.sh/nodepool")
_UNDECIDED = ("pods_unknown", "unknown_version")
_DEFAULTS = "the kubelet's defaults"


class Policy:
    def __init__(
        self, files: Sequence[Path], profile: str | None, pool_label: str | None, check_names: Collection[str]
    ) -> None:
        users, overlays, doubts = read_files(files)
        built_in = _built_in_documents()
        self.library = ProfileLibrary(built_in, users, check_names)
        if profile and profile not in self.library.entries:
            raise HeadroomError(f"--profile: {not_known('profile', profile, self.library.entries)}")
        self.overlays = Overlays(overlays)
        self._not_compared = not_compared(users, overlays, doubts)
        self._doubts = doubts
        self._idle: list[Doubt] = []
        self._forced = profile
        self._pool_label = pool_label
        self._over_running: dict[tuple[str, str, str], Profile] = {}
        self._built_in_rules = self._rules(built_in)
        self._user_rules = self._rules(users)
        # The pod labels that some rule tests.
        self.pod_label_keys = frozenset[str]() if profile else recommend.pod_label_keys(self._user_rules)

    @property
    def has_own_profiles(self) -> bool:
        return bool(self.overlays.all) or any(name not in self.library.built_in for name in self.library.entries)

    def notes(self) -> list[str]:
        """Which nodes each platform's file applies to, and what of the policy is not compared."""
        notes = [*self.overlays.notes(), *(f"{each.why}." for each in self._idle)]
        if unused := shorten(", ".join(self._unused_profiles()), 400):
            notes.append(f"No recommend rule names these profiles, so they apply to no node: {unused}.")
        return [*notes, *self._not_compared]

    def doubts(self) -> list[Doubt]:
        """All that may bear on a kubelet, and that `propose` leaves out."""
        entries = self.library.entries
        own = [each for name in entries if name not in self.library.built_in for each in in_profile(*entries[name])]
        unused = [Doubt(entries[name].location, "no rule names this profile") for name in self._unused_profiles()]
        return [*self._doubts, *own, *unused, *self._idle]

    def among(self, nodes: Iterable[Node]) -> "Policy":
        """The policy for one pass over these nodes."""
        policy = copy.copy(self)
        by_pool = [(node, self.recognise(node).pool) for node in nodes] if self.overlays.all else []
        policy.overlays = self.overlays.among(by_pool)
        policy._idle = list(policy.overlays.idle(by_pool))
        return policy

    def recognise(self, node: Node) -> Platform:
        return self._platform(node, self._built_in_rule(node))

    def expect(self, node: Node, pods: Iterable[Pod] | None) -> Expectation:
        chosen = self._choose(node, pods)
        if chosen.platform.virtual or chosen.missing in _UNDECIDED:
            return chosen
        profile = self.library.profile(chosen.profile) if chosen.profile else None
        if overlays := self.overlays.of(node, chosen.platform.pool):
            files = dict.fromkeys(each.file for each in overlays)
            profile = with_overlays(profile, overlays, node)
            chosen = structs.replace(
                chosen,
                profile="+".join(filter(None, (chosen.profile, *files))),
                why=f"{chosen.why}; over {'that' if chosen.profile else _DEFAULTS} lies {_in_words(overlays)}",
                from_user=True,
                missing="no_formula",
            )
        return structs.replace(chosen, variants=profile.variants(node)) if profile else chosen

    def propose(self, node: Node, pods: Iterable[Pod] | None, running: KubeletSettings) -> Proposal | None:
        """The node's settings with the user's laid over them. None if the user's files do not apply to the node."""
        chosen = self._choose(node, pods)
        overlays = self.overlays.of(node, chosen.platform.pool)
        if chosen.missing in _UNDECIDED:
            return Proposal(None, chosen.why)
        if chosen.platform.virtual or not (chosen.from_user or overlays):
            return None
        name = chosen.profile if chosen.from_user else ""
        key = (name, chosen.platform.name, repr(running))
        if key not in self._over_running:
            layers = [layer_of(running)]
            if name:
                layers = self.library.lay_over(layers[0], name, chosen.platform.name)
            self._over_running[key] = Profile(layers, Allowance())
        overridden = [each for each in overlays if each.form is KUBELET and own_flags_win(chosen.platform.name, node)]
        laid = [_without(each, SET_BY_K3S) if each in overridden else each for each in overlays]
        profile = with_overlays(self._over_running[key], laid, node)
        why = " and ".join(filter(None, (name and f"profile {name} ({chosen.why})", _in_words(overlays))))
        doubts = [
            Doubt(each.locations[key], "before 1.32, the flag that k3s and RKE2 set wins over this; use kubelet-arg")
            for each in overridden
            for key in SET_BY_K3S
            if key in each.locations
        ]
        profiles = [self.library.entries[each] for each in reversed(self.library.lineage(name))] if name else []
        locations = {key: each.location.at(key) for each in profiles for key in each.entry.as_written}
        locations |= {key: location for each in overlays for key, location in each.locations.items()}
        written = [*(each.entry for each in profiles), *(each.settings for each in overlays)]
        cpu_set = next((str(cpus) for each in reversed(written) if (cpus := each.reserved_system_cpus) is not None), "")
        proposed = proposal(node, running, profile.variants(node), why, cpu_set)
        return structs.replace(proposed, overlays=overlays, doubts=doubts, locations=locations)

    def _choose(self, node: Node, pods: Iterable[Pod] | None) -> Expectation:
        """The node's profile and the reason for it, with no variants yet."""
        subject, built_in = Subject(node, pods), self._built_in_rule(node)
        platform = self._platform(node, built_in)
        choice = recommend.choose(self._user_rules, subject)
        users_rule = None
        if built_in and self.library.profile(built_in.profile).traits.virtual:
            name, why = built_in.profile, _why(built_in, subject, "built-in rule")
        elif self._forced:
            name, why = self._forced, "named with --profile"
        elif choice.rule and not choice.certain:
            why = f"undecided: the rule for {choice.rule.profile} in {choice.rule.origin} tests what is not known"
            missing = "pods_unknown" if pods is None and self.pod_label_keys else "unknown_version"
            return Expectation(platform=platform, why=why, missing=missing)
        elif users_rule := choice.rule:
            name, why = users_rule.profile, _why(users_rule, subject, f"rule in {users_rule.origin}")
        elif built_in:
            name, why = built_in.profile, _why(built_in, subject, "built-in rule")
        else:
            return Expectation(platform=platform, why="no rule recognises this node")
        return Expectation(
            platform=platform,
            profile=name,
            why=why,
            from_user=users_rule is not None or name not in self.library.built_in,
            disabled_checks=self.library.profile(name).traits.disabled_checks,
            missing="no_formula",
        )

    def pool_marks(self, node: Node) -> list[Match]:
        """The labels or the annotation that put a node in its pool. Empty if it has none."""
        _, marks = self._pool(node, self._profile_names(node, self._built_in_rule(node)))
        return marks

    def _unused_profiles(self) -> list[str]:
        entries = self.library.entries
        used = {rule.profile for rule in self._user_rules} | {entry.extends for entry, _ in entries.values()}
        unused = [name for name in entries if name not in used and name not in self.library.built_in]
        return unused if self._user_rules and not self._forced else []

    def _built_in_rule(self, node: Node) -> Rule | None:
        return recommend.choose(self._built_in_rules, Subject(node)).rule

    def _platform(self, node: Node, built_in: Rule | None) -> Platform:
        names = self._profile_names(node, built_in)
        virtual = any(self.library.profile(name).traits.virtual for name in names)
        pool, _ = self._pool(node, names)
        return Platform(built_in.profile if built_in else "", pool, virtual)

    def _profile_names(self, node: Node, built_in: Rule | None) -> list[str]:
        """The user's profile, where the Node alone decides it, and then the built-in one."""
        choice = recommend.choose(self._user_rules, Subject(node))
        chosen = self._forced or (choice.rule.profile if choice.rule and choice.certain else None)
        return [name for name in (chosen, built_in.profile if built_in else None) if name]

    def _pool(self, node: Node, profiles: list[str]) -> tuple[str, list[Match]]:
        sources = [PoolSource(label=self._pool_label)] if self._pool_label else []
        sources += [source for name in profiles for source in self.library.profile(name).traits.pool]
        for source in (*sources, _ANY_PLATFORM_POOL):
            if source.label and (pool := node.labels.get(source.label)):
                return pool, [Match(label=source.label, value=pool)]
            if source.annotation and (pool := node.annotations.get(source.annotation)):
                return pool, [Match(annotation=source.annotation, value=pool)]
            if (prefix := source.label_prefix) and (keys := sorted(k for k in node.labels if k.startswith(prefix))):
                return ",".join(key.removeprefix(prefix) for key in keys), [Match(label=key) for key in keys]
        return "", []

    def _rules(self, documents: PolicyDocuments) -> list[Rule]:
        rules = []
        for document, location in documents:
            for index, entry in enumerate(document.recommend):
                here = location.at("recommend", index)
                here.at("profile").require_known("profile", entry.profile, self.library.entries)
                check_matches(entry.match, here.at("match"), pods=True)
                origin = Path(location.file).name
                rules.append(Rule(profile=entry.profile, priority=entry.priority, match=entry.match, origin=origin))
        return recommend.in_order(sorted(rules, key=lambda rule: rule.origin))


def load_policy(
    paths: Sequence[Path] = (),
    *,
    profile: str | None = None,
    pool_label: str | None = None,
    check_names: Collection[str] = (),
) -> Policy:
    """`profile` applies to every node that is not virtual. Without `check_names`, `disabledChecks` takes any name."""
    return Policy(policy_files(paths), profile, pool_label, check_names)


@cache
def _built_in_documents() -> PolicyDocuments:
    documents, *_ = read_files(policy_files([BUILT_IN]))
    return documents


@lru_cache(maxsize=64)
def _without(overlay: Overlay, keys: tuple[str, ...]) -> Overlay:
    kept = {key: value for key, value in overlay.settings.as_written.items() if key not in keys}
    return structs.replace(overlay, settings=convert(kept, Settings, overlay.location, Allowance()))


def _in_words(overlays: Sequence[Overlay]) -> str:
    return ", then ".join(dict.fromkeys(f"{each.title}, for {each.scope.words}" for each in overlays))


def _why(rule: Rule, subject: Subject, whose: str) -> str:
    return sys.intern(f"{whose}: {recommend.reason(rule.match, subject) or 'it applies to every node'}")
