"""Findings that tell of outlooks."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.wording.outlook import outlook_sentences, what_to_do


def outlook_finding(check: str, outlooks: list[Outlook]) -> Finding | None:
    if not outlooks:
        return None
    ordered = sorted(outlooks, key=lambda each: each.urgency)
    return Finding(check, "warning", " ".join(map(outlook_sentences, ordered)), " ".join(map(what_to_do, ordered)))
