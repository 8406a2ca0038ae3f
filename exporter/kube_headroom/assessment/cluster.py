"""The cluster's assessment: one order of nodes and one set of totals, for the metrics, the page and the terminal."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.outlook import NEAR_RATIO, NEAR_SECONDS, Outlook
from kube_headroom.assessment.state import State
from kube_headroom.assessment.totals import Row, totals_row
from kube_headroom.assessment.workloads.troubles import Trouble, find_troubles
from kube_headroom.history.history import History
from kube_headroom.history.incidents import Incident, IncidentLog, Kind

WEIGHT = {state: weight for weight, state in enumerate(reversed(State))}
_TIERS = 5
_OUT_OF_SIGHT = 0.7999  # below a threshold that is met, and above any forecast


def urgency(assessment: Assessment) -> float:
    """The worst node has the highest. It is one number, since PromQL can rank by nothing else."""
    if assessment.virtual:
        return -1
    weight, nearest = WEIGHT[assessment.state], assessment.nearest
    if assessment.shortages and assessment.pressure is None:  # it was running short when its figures stopped
        return weight + _OUT_OF_SIGHT
    return round(weight + _nearness(nearest), 5) if nearest else weight


def _nearness(outlook: Outlook) -> float:
    """From 0 to below 1, in the order of `Outlook.urgency`."""
    unmet, far, seconds, unnamed, _ = outlook.urgency
    timed = math.isfinite(seconds)
    tier = 4 if not unmet else 3 if timed else 2 if not far else 1 if not unnamed else 0
    # Rounded as shown, so that equal nodes do not change places at each look.
    margin = NEAR_RATIO[outlook.resource] - int(outlook.ratio * 100) / 100
    within = NEAR_SECONDS / (NEAR_SECONDS + seconds) if timed and unmet else (1 - margin) / 2
    return (tier + min(within, 0.999)) / _TIERS


class ClusterAssessment:
    """Of all nodes, or of those that were chosen. Each part is worked out when it is first asked for."""

    def __init__(
        self, assessments: Iterable[Assessment], incidents: IncidentLog | None = None, history: History | None = None
    ) -> None:
        self._history = history
        self._incidents = incidents
        self._assessments = list(assessments)

    @cached_property
    def nodes(self) -> list[Assessment]:
        """The worst first, and virtual nodes last."""
        return sorted(self._assessments, key=lambda each: (-urgency(each), each.reserve.node.name))

    @cached_property
    def real_nodes(self) -> list[Assessment]:
        return [each for each in self.nodes if not each.virtual]

    @cached_property
    def state_counts(self) -> dict[State, int]:
        """The worst first."""
        return Counter([each.state for each in self.real_nodes])

    @cached_property
    def incidents(self) -> list[Incident]:
        """The newest first, with those of nodes that are gone."""
        return self._incidents.all() if self._incidents else []

    def kinds_of_last_day(self, now: float | None) -> list[Kind]:
        """Files may give no time, and then all count."""
        nodes = self._incidents.by_node.values() if self._incidents else ()
        return [each.kind for node in nodes for each in node if not now or now - (each.time or now) <= 86400]

    @cached_property
    def by_name(self) -> dict[str, Assessment]:
        """Without virtual nodes."""
        return {each.node.name: each for each in self._assessments if not each.virtual}

    @cached_property
    def now(self) -> float:
        return max([each.now for each in self._assessments], default=0)

    @cached_property
    def troubles(self) -> list[Trouble]:
        """Of workloads, the worst first."""
        return find_troubles(self._assessments, self.incidents, self._history, self.now)

    @cached_property
    def totals_rows(self) -> list[Row]:
        return [totals_row(each) for each in self._assessments if not each.virtual]
