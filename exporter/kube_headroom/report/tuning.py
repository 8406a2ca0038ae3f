"""Node tuning in plain text. Each line is safe to print, but still needs escaping for markup."""

from collections.abc import Iterator

from kube_headroom.assessment.tuning import Tuning
from kube_headroom.facts.tuning.tuned import Condition, rule_in_words
from kube_headroom.text import printable


def tuning_lines(tuning: Tuning | None) -> list[str]:
    """Which profile a node should have and why, and what it has. Empty where the operator plays no part."""
    return [printable(line) for line in _lines(tuning)] if tuning else []


def _lines(tuning: Tuning) -> Iterator[str]:
    selection, profile = tuning.selection, tuning.profile
    yield f"Expected: {rule_in_words(selection.winner) if selection.winner else 'unknown'}"
    yield f"  because {selection.why}"
    for rule in selection.ties:
        yield f"  ties with {rule_in_words(rule)}"
    if profile.chosen and profile.chosen != tuning.expected:
        yield f"Chosen by the operator: {profile.chosen}"
    yield f"Active: {profile.active or 'unknown; the node has not reported a profile'}"
    for name, condition, healthy in (("Applied", profile.applied, True), ("Degraded", profile.degraded, False)):
        if condition.holds is not None:
            yield f"  {name}={condition.holds}{_detail(condition, healthy)}"
    if tuning.provider_profile:
        yield f"Provider profile: {tuning.provider_profile}"


def _detail(condition: Condition, healthy: bool) -> str:
    if condition.holds == healthy and condition.reason in ("", "AsExpected"):
        return ""
    return f" ({condition.reason}) {condition.message}".rstrip()
