"""Phrases that several checks use."""

from kube_headroom.assessment.drift import Comparison
from kube_headroom.assessment.outlook import Outlook
from kube_headroom.assessment.outlook_text import outlook_sentences, what_to_do
from kube_headroom.model.finding import Finding
from kube_headroom.model.node import Node
from kube_headroom.model.resources import PODS, format_amount
from kube_headroom.text import listed


def drift_in_words(node: Node, comparison: Comparison) -> str:
    """Such as "64Mi less memory (491Mi against 555Mi)": what is held back, against what should be."""
    parts = []
    for resource, drift in comparison.drifted.items():
        if resource != PODS:
            held = node.held(resource)
            gap, actual, expected = (format_amount(resource, each) for each in (abs(drift), held, held - drift))
            parts.append(f"{gap} {'more' if drift > 0 else 'less'} {resource} ({actual} against {expected})")
    return listed(parts) if parts else ""


def outlook_finding(check: str, outlooks: list[Outlook]) -> Finding | None:
    if not outlooks:
        return None
    ordered = sorted(outlooks, key=lambda each: each.urgency)
    return Finding(check, "warning", " ".join(map(outlook_sentences, ordered)), " ".join(map(what_to_do, ordered)))
