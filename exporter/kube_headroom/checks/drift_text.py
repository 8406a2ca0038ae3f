"""Drift in words, for the checks on each basis."""

from kube_headroom.assessment.reserve.drift import Comparison
from kube_headroom.facts.node import Node
from kube_headroom.text import listed
from kube_headroom.units.resources import PODS, format_amount


def drift_in_words(node: Node, comparison: Comparison) -> str:
    """Such as "64Mi less memory (491Mi against 555Mi)": what is held back, against what should be."""
    parts = []
    for resource, drift in comparison.drifted.items():
        if resource != PODS:
            held = node.held(resource)
            gap, actual, expected = (format_amount(resource, each) for each in (abs(drift), held, held - drift))
            parts.append(f"{gap} {'more' if drift > 0 else 'less'} {resource} ({actual} against {expected})")
    return listed(parts) if parts else ""
