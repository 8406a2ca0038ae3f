"""Entries of equal priority name different TuneD profiles for one node."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.facts.tuning.tuned import rule_in_words

NAME = "tuned_tie"


def check(assessment: Assessment) -> Finding | None:
    selection = assessment.tuning.selection if assessment.tuning else None
    if selection is None or selection.winner is None or not selection.ties:
        return None
    losers = ", ".join(map(rule_in_words, selection.ties))
    message = f"{rule_in_words(selection.winner)} wins over {losers} only by the order of names and entries."
    return Finding(NAME, "warning", message, "Give these entries of spec.recommend different priorities.")
