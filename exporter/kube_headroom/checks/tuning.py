"""OpenShift's Node Tuning Operator, and the TuneD profiles that it applies."""

from collections.abc import Iterator

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.tuning import Tuning
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.facts.tuning.recommend import Rule
from kube_headroom.facts.tuning.tuned import DEFAULT_TUNED, NAMESPACE, RuleSet, rule_in_words

# The operator writes these objects itself. Putting an entry before theirs is the intended way to change them.
_FROM_PERFORMANCE_PROFILE = "openshift-node-performance-"


def tuned_wrong_profile(assessment: Assessment) -> Finding | None:
    """A node runs another TuneD profile than the Tuned objects select."""
    tuning = assessment.tuning
    if tuning is None or (winner := tuning.selection.winner) is None:
        return None
    profile = tuning.profile
    if profile.active in ("", winner.profile) or (tuning.deferred and profile.chosen == winner.profile):
        return None
    message = f"TuneD profile {profile.active} is active, but the rules select {rule_in_words(winner)}."
    return Finding("tuned_wrong_profile", "warning", message, _how_to_apply(tuning))


def _how_to_apply(tuning: Tuning) -> str:
    if tuning.profile.chosen == tuning.expected:
        return f"The operator chose it, but the node has not applied it. Read the log of its tuned pod in {NAMESPACE}."
    if not tuning.managed:
        return "The operator is unmanaged. Set spec.managementState of the Tuned named default to Managed."
    if tuning.conflicting:
        names = ", ".join(tuning.conflicting)
        return f"The operator has stopped, since one profile name has two definitions. Rename one in Tuned {names}."
    return f"The operator has not updated the node's Profile. Read the log of its pod in {NAMESPACE}."


def tuned_degraded(assessment: Assessment) -> Finding | None:
    """TuneD could not apply all of a node's profile."""
    tuning = assessment.tuning
    if tuning is None:
        return None
    profile = tuning.profile
    # The daemon also calls a deferred change degraded, though it was asked for.
    if profile.degraded.holds and profile.degraded.reason != "TunedDeferredUpdate":
        state, condition = "degraded", profile.degraded
    elif profile.applied.holds is False and not tuning.deferred:
        state, condition = "not applied", profile.applied
    else:
        return None
    message = f"TuneD profile {profile.chosen or profile.active} is {state} ({condition.reason}). {condition.message}"
    fix = f"Correct the profile in its Tuned object. The log of the node's tuned pod in {NAMESPACE} has the details."
    return Finding("tuned_degraded", "warning", message.rstrip(), fix)


def tuned_deferred(assessment: Assessment) -> Finding | None:
    """A change to a node's tuning waits for a reboot."""
    tuning = assessment.tuning
    if tuning is None or not tuning.deferred:
        return None
    chosen, active = tuning.profile.chosen, tuning.profile.active
    change = f"The change from TuneD profile {active} to {chosen}"
    if active in ("", chosen):
        change = f"A change to TuneD profile {chosen}"
    fix = "Reboot the node, or remove the annotation tuned.openshift.io/deferred from the Tuned object."
    return Finding("tuned_deferred", "info", f"{change} waits for the next reboot.", fix)


def tuned_tie(assessment: Assessment) -> Finding | None:
    """Entries of equal priority name different TuneD profiles for one node."""
    selection = assessment.tuning.selection if assessment.tuning else None
    if selection is None or selection.winner is None or not selection.ties:
        return None
    losers = ", ".join(map(rule_in_words, selection.ties))
    message = f"{rule_in_words(selection.winner)} wins over {losers} only by the order of names and entries."
    return Finding("tuned_tie", "warning", message, "Give these entries of spec.recommend different priorities.")


def tuned_unmanaged(cluster: ClusterFacts) -> Iterator[Finding]:
    """The Node Tuning Operator has been told to leave nodes alone."""
    if cluster.tuned and not cluster.tuned.managed:
        state = cluster.tuned.management_state
        effect = "no node is tuned" if state == "Removed" else "changes to Tuned objects and labels reach no node"
        yield Finding(
            "tuned_unmanaged",
            "warning",
            f"The Node Tuning Operator's managementState is {state}, so {effect}.",
            f"Set spec.managementState of the Tuned named {DEFAULT_TUNED} to Managed.",
            subject=f"Tuned/{DEFAULT_TUNED}",
        )


def tuned_never_wins(cluster: ClusterFacts) -> Iterator[Finding]:
    """An entry of a Tuned object comes after one that applies wherever it does."""
    reported = set()
    for rule_set in cluster.tuned.rule_sets.values() if cluster.tuned else ():
        for rule, earlier in _shadowed(rule_set):
            if rule.origin not in reported and _written_by_user(rule) and rule.profile != earlier.profile:
                reported.add(rule.origin)
                yield Finding(
                    "tuned_never_wins",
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
