"""A node runs another TuneD profile than the Tuned objects select."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.tuning import Tuning
from kube_headroom.facts.tuning.tuned import NAMESPACE, rule_in_words

NAME = "tuned_wrong_profile"


def check(assessment: Assessment) -> Finding | None:
    tuning = assessment.tuning
    if tuning is None or (winner := tuning.selection.winner) is None:
        return None
    profile = tuning.profile
    if profile.active in ("", winner.profile) or (tuning.deferred and profile.chosen == winner.profile):
        return None
    message = f"TuneD profile {profile.active} is active, but the rules select {rule_in_words(winner)}."
    return Finding(NAME, "warning", message, _fix(tuning))


def _fix(tuning: Tuning) -> str:
    if tuning.profile.chosen == tuning.expected:
        return f"The operator chose it, but the node has not applied it. Read the log of its tuned pod in {NAMESPACE}."
    if not tuning.managed:
        return "The operator is unmanaged. Set spec.managementState of the Tuned named default to Managed."
    if tuning.conflicting:
        names = ", ".join(tuning.conflicting)
        return f"The operator has stopped, since one profile name has two definitions. Rename one in Tuned {names}."
    return f"The operator has not updated the node's Profile. Read the log of its pod in {NAMESPACE}."
