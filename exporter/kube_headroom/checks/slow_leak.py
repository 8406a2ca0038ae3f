"""A container leaks, and will exhaust the node in more than an hour."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.workloads.fix import Blame
from kube_headroom.units.resources import MEMORY
from kube_headroom.wording.causes import cause_sentence

NAME = "slow_leak"


def check(assessment: Assessment) -> Finding | None:
    causes = [each.cause for each in assessment.leaks if each.cause.sure and each.limit is None]
    if not causes or ((outlook := assessment.outlooks.get(MEMORY)) and outlook.soon):
        return None
    message = " ".join(["A leak will exhaust the node's memory.", *(cause_sentence(each, MEMORY) for each in causes)])
    return Finding(NAME, "warning", message, "", blamed=tuple([Blame.of(each, MEMORY) for each in causes]))
