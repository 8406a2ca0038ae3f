"""A change to a node's tuning waits for a reboot."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment

NAME = "tuned_deferred"


def check(assessment: Assessment) -> Finding | None:
    tuning = assessment.tuning
    if tuning is None or not tuning.deferred:
        return None
    chosen, active = tuning.profile.chosen, tuning.profile.active
    change = f"The change from TuneD profile {active} to {chosen}"
    if active in ("", chosen):
        change = f"A change to TuneD profile {chosen}"
    fix = "Reboot the node, or remove the annotation tuned.openshift.io/deferred from the Tuned object."
    return Finding(NAME, "info", f"{change} waits for the next reboot.", fix)
