"""Event objects. Only those about memory, eviction and garbage collection keep their text."""

from datetime import datetime

from msgspec import field

from kube_headroom.facts.terminations import EVICTED, NODE_REASONS, STARTING, NodeEvent
from kube_headroom.sources.decode.meta import Wire, epoch
from kube_headroom.sources.decode.pod_status import MAX_MESSAGE
from kube_headroom.text import shorten

_STARTED = "Starting kubelet."  # kube-proxy gives the same reason


class Reference(Wire):
    kind: str = ""
    namespace: str = ""
    name: str = ""
    uid: str = ""


class EventSource(Wire):
    host: str = ""


class EventSeries(Wire):
    count: int | None = None
    last_observed_time: datetime | None = None


class EventObject(Wire):
    metadata: Reference = field(default_factory=Reference)
    involved_object: Reference = field(default_factory=Reference)
    source: EventSource | None = None
    type: str = ""
    reason: str = ""
    message: str = ""
    count: int | None = None
    last_timestamp: datetime | None = None
    event_time: datetime | None = None
    series: EventSeries | None = None

    def __post_init__(self) -> None:
        """Other events can quote anything, so their text does not outlive decoding."""
        if not self.node or self.reason not in (EVICTED, STARTING, *NODE_REASONS):
            self.message = ""

    @property
    def node(self) -> str:
        about = self.involved_object
        if about.kind == "Node" and (self.reason in NODE_REASONS or self.type == "Warning" or self.message == _STARTED):
            return about.name
        return self.source.host if about.kind == "Pod" and self.reason == EVICTED and self.source else ""


def to_event(wire: EventObject) -> NodeEvent:
    meta, about, series = wire.metadata, wire.involved_object, wire.series or EventSeries()
    uid = meta.uid or f"{meta.namespace}/{meta.name}"
    if not wire.node:
        return NodeEvent(uid=uid, node="")
    return NodeEvent(
        uid=uid,
        node=wire.node,
        reason=wire.reason,
        message=shorten(wire.message, MAX_MESSAGE),
        count=max(1, series.count or wire.count or 1),
        time=epoch(series.last_observed_time or wire.last_timestamp or wire.event_time),
        pod=(about.uid, about.namespace, about.name) if about.kind == "Pod" else None,
    )
