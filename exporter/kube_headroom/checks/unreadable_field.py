"""A quantity in the Node's status could not be read."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.reserve.budget import Reserve

NAME = "unreadable_field"

_NAMED = 3


def check(reserve: Reserve) -> Finding | None:
    problems = reserve.node.problems
    if not problems:
        return None
    more = f" (and {len(problems) - _NAMED} more)" if len(problems) > _NAMED else ""
    return Finding(
        NAME,
        "info",
        f"Figures are left out because the Node could not be read in full: {'. '.join(problems[:_NAMED])}{more}.",
        "Correct the value in the saved file, or find what writes it to the Node's status.",
    )
