"""Fills in what a node's assessment says of its incidents and of its garbage collection."""

from collections.abc import Sequence

from kube_headroom.assessment.incidents.incident import Incident, Incidents
from kube_headroom.assessment.incidents.journal import Journal
from kube_headroom.assessment.node import Assessment
from kube_headroom.facts.terminations import NodeEvent
from kube_headroom.history.usage import UsageHistory


class Past:
    """Unlike the history of use, it outlasts a reboot."""

    __slots__ = ("_settled", "journal", "uid")

    def __init__(self, uid: str, settled: Incidents | None = None, *, joined: float | None = None) -> None:
        """With `settled`, the incidents are not worked out again."""
        self._settled = settled
        self.uid = uid
        self.journal = Journal(joined)

    def fill(
        self,
        assessment: Assessment,
        events: Sequence[NodeEvent] | None,
        history: UsageHistory | None,
    ) -> list[Incident]:
        """Returns the incidents that are new."""
        facts, now = assessment.facts, assessment.now
        events = events or facts.described_events or events
        news: list[Incident] = []
        if self._settled:
            assessment.incidents = self._settled
        else:
            assessment.incidents, news = self.journal.update(
                facts, events, assessment.outlooks if assessment.pressure else {}, history, now
            )
        return news
