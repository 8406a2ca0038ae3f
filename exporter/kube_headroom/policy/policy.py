"""A loaded policy: the user's profiles and rules, ahead of the built-in ones."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from pathlib import Path

from kube_headroom.errors import HeadroomError
from kube_headroom.model import recommend
from kube_headroom.model.expectation import Expectation, Platform
from kube_headroom.model.node import Node
from kube_headroom.model.pod import Pod
from kube_headroom.model.recommend import Match, Rule, Subject
from kube_headroom.policy.document import PoolSource
from kube_headroom.policy.library import PolicyDocuments, ProfileLibrary
from kube_headroom.policy.loading import policy_files, read_documents
from kube_headroom.policy.place import not_known
from kube_headroom.policy.validation import check_matches

__all__ = ["Policy", "load_policy", "policy_files"]

BUILT_IN = Path(__file__).with_name("profiles")

_ANY_PLATFORM_POOL = PoolSource(label="karpenter.sh/nodepool")


class Policy:
    def __init__(
        self,
        users: PolicyDocuments | None = None,
        *,
        profile: str | None = None,
        pool_label: str | None = None,
        check_names: Collection[str] = (),
    ) -> None:
        built_in = _built_in_documents()
        self.library = ProfileLibrary(built_in, users or [], check_names)
        if profile and profile not in self.library.entries:
            raise HeadroomError(f"--profile: {not_known('profile', profile, self.library.entries)}")
        self._forced = profile
        self._pool_label = pool_label
        self._built_in_rules = self._rules(built_in)
        self._user_rules = self._rules(users or [])
        # The pod labels that some rule tests.
        self.pod_label_keys = frozenset[str]() if profile else recommend.pod_label_keys(self._user_rules)

    @property
    def has_own_profiles(self) -> bool:
        return any(name not in self.library.built_in for name in self.library.entries)

    def recognise(self, node: Node) -> Platform:
        return self._platform(node, self._built_in_rule(node))

    def expect(self, node: Node, pods: Iterable[Pod] | None) -> Expectation:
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
        profile = self.library.profile(name)
        return Expectation(
            platform=platform,
            profile=name,
            why=why,
            from_user=users_rule is not None or name not in self.library.built_in,
            disabled_checks=profile.traits.disabled_checks,
            variants=() if platform.virtual else profile.variants(node),
            missing="no_formula",
        )

    def pool_marks(self, node: Node) -> list[Match]:
        """The labels or the annotation that put a node in its pool. Empty if it has none."""
        return self._pool(node, self._profile_names(node, self._built_in_rule(node)))[1]

    def _built_in_rule(self, node: Node) -> Rule | None:
        return recommend.choose(self._built_in_rules, Subject(node)).rule

    def _platform(self, node: Node, built_in: Rule | None) -> Platform:
        names = self._profile_names(node, built_in)
        virtual = any(self.library.profile(name).traits.virtual for name in names)
        return Platform(built_in.profile if built_in else "", self._pool(node, names)[0], virtual)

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
        for document, place in documents:
            for index, entry in enumerate(document.recommend):
                here = place.at("recommend", index)
                here.at("profile").require_known("profile", entry.profile, self.library.entries)
                check_matches(entry.match, here.at("match"), pods=True)
                origin = Path(place.file).name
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
    users = list(read_documents(policy_files(paths)))
    return Policy(users, profile=profile, pool_label=pool_label, check_names=check_names)


@cache
def _built_in_documents() -> PolicyDocuments:
    return list(read_documents(policy_files([BUILT_IN])))


def _why(rule: Rule, subject: Subject, whose: str) -> str:
    return f"{whose}: {recommend.reason(rule.match, subject) or 'it applies to every node'}"
