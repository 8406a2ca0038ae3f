"""Fills in what a node's assessment says of its incidents and of its garbage collection."""

from collections.abc import Sequence

from kube_headroom.assessment.gc.image_gc import Sweeps, assess_collection
from kube_headroom.assessment.gc.images import ImageUse
from kube_headroom.assessment.incidents.incident import Incident, Incidents, Kind
from kube_headroom.assessment.incidents.journal import Journal
from kube_headroom.assessment.node import Assessment
from kube_headroom.facts.terminations import NodeEvent
from kube_headroom.facts.threshold import DISK
from kube_headroom.history.usage import History


class Past:
    """Unlike the history of use, it outlasts a reboot."""

    __slots__ = ("_settled", "_sweeps", "journal", "uid")

    def __init__(self, uid: str, settled: Incidents | None = None, *, joined: float | None = None) -> None:
        """With `settled`, the incidents are not worked out again."""
        self._settled = settled
        self.uid = uid
        self.journal = Journal(joined)
        self._sweeps = Sweeps()

    def fill(
        self,
        assessment: Assessment,
        events: Sequence[NodeEvent] | None,
        images: ImageUse | None,
        history: History | None,
    ) -> list[Incident]:
        """Returns the incidents that are new."""
        facts, now, pressure = assessment.facts, assessment.now, assessment.pressure
        events = events or facts.described_events or events
        news: list[Incident] = []
        if self._settled:
            assessment.incidents = self._settled
        else:
            assessment.incidents, news = self.journal.update(facts, events, assessment.outlooks, history, now)
        if history and any(each.kind in (Kind.EVICTION, Kind.NODE_OOM) for each in news):
            history.forget_peaks()
        self._sweeps.add(facts.node.images, facts.stats, now)
        if pressure and pressure.source and (settings := assessment.reserve.settings) and settings.image_gc:
            assessment.collection = assess_collection(
                pressure,
                images,
                assessment.outlooks.get(DISK),
                assessment.incidents,
                due_for=max(0, now - history.gc_due_since) if history and history.gc_due_since else None,
                last_sweep=self._sweeps.last,
                now=now,
            )
        return news
