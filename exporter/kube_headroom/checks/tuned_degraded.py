"""TuneD could not apply all of a node's profile."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.facts.tuning.tuned import NAMESPACE

NAME = "tuned_degraded"


def check(assessment: Assessment) -> Finding | None:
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
    return Finding(NAME, "warning", message.rstrip(), fix)
