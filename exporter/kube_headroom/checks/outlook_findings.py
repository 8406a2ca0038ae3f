"""Findings that tell of outlooks."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.assessment.workloads.fix import Blame
from kube_headroom.text import listed
from kube_headroom.wording.causes import cause_pod
from kube_headroom.wording.figures import RESOURCE_WORDS
from kube_headroom.wording.outlook import outlook_sentences


def outlook_finding(check: str, outlooks: list[Outlook]) -> Finding | None:
    if not outlooks:
        return None
    ordered = sorted(outlooks, key=lambda each: each.urgency)
    blamed = tuple([Blame.of(cause, each.resource) for each in ordered for cause in each.causes])
    unexplained = [RESOURCE_WORDS[each.resource] for each in ordered if not each.causes]
    fix = f"Move pods off the node, or give it more {listed(unexplained)}." if unexplained else ""
    if pods := [cause_pod(cause) for each in ordered for cause in each.causes if cause.sure and cause.pod]:
        fix = f"To gain time, replace pod {listed(dict.fromkeys(pods))}. {fix}".strip()
    return Finding(check, "warning", " ".join(map(outlook_sentences, ordered)), fix, blamed=blamed)
