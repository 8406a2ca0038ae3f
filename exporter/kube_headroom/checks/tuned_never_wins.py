"""An entry of a Tuned object comes after one that applies wherever it does."""

from collections.abc import Iterator

from kube_headroom.assessment.finding import Finding
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.facts.tuning.recommend import Rule
from kube_headroom.facts.tuning.tuned import DEFAULT_TUNED, RuleSet, rule_in_words

NAME = "tuned_never_wins"

# The operator writes these objects itself. Putting an entry before theirs is the intended way to change them.
_FROM_PERFORMANCE_PROFILE = "openshift-node-performance-"


def check(cluster: ClusterFacts) -> Iterator[Finding]:
    reported = set()
    for rule_set in cluster.tuned.rule_sets.values() if cluster.tuned else ():
        for rule, earlier in _shadowed(rule_set):
            if rule.origin not in reported and _written_by_user(rule) and rule.profile != earlier.profile:
                reported.add(rule.origin)
                yield Finding(
                    NAME,
                    "warning",
                    f"{rule_in_words(rule)} can never be selected: {rule_in_words(earlier)} always applies first.",
                    "Give the entry a lower priority number than that one, or remove it.",
                    subject=f"Tuned/{rule.origin}",
                )


def _shadowed(rule_set: RuleSet) -> Iterator[tuple[Rule, Rule]]:
    """Each entry that comes after a catch-all or after one with the same conditions, and that earlier entry."""
    first: dict[object, Rule] = {}
    for rule in rule_set.rules:
        conditions = _conditions(rule, rule_set.hosted)
        if earlier := first.get(conditions) or first.get(None):
            yield rule, earlier
        else:
            first[conditions] = rule


def _conditions(rule: Rule, hosted: bool) -> object:
    """None for an entry that applies to every node."""
    labels = None if hosted else rule.machine_config_labels
    if rule.match == () or (rule.match is None and labels is None):
        return None
    return frozenset(rule.match or ()), None if labels is None else frozenset(labels.items())


def _written_by_user(rule: Rule) -> bool:
    return rule.origin != DEFAULT_TUNED and not rule.origin.startswith(_FROM_PERFORMANCE_PROFILE)
