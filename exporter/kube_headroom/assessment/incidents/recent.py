"""What a node's incidents mean now: which are recent, and which an alert has to tell."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import Struct

from kube_headroom.facts.threshold import DISK, INODES, PIDS
from kube_headroom.history.incidents import HARM, Incident, Kind
from kube_headroom.units.resources import MEMORY

RECENT_SECONDS = 3600
ALERTING_SECONDS = 600  # shorter than a page is held, so that a ticket does not follow it
UNTOLD_SECONDS = 15  # a new incident gets its series only after this, when its other reports have come

CAUSES = ("memory", "disk", "pids", "pod_limit", "other")
_CAUSE_OF = {MEMORY: "memory", DISK: "disk", INODES: "disk", PIDS: "pids"}

Counts = Mapping[tuple[Kind, str], int]  # by kind and resource


class NodeIncidents(Struct, frozen=True, kw_only=True, gc=False):
    timeline: tuple[Incident, ...] = ()  # the newest first
    recent: tuple[Incident, ...] = ()  # those of them that became known in the last hour
    just_noticed: Counts = {}  # in the last ALERTING_SECONDS
    counts: Counts | None = None  # since the exporter started; None until the pods are known
    has_events: bool = False

    @property
    def harm(self) -> list[Incident]:
        return [each for each in self.recent if each.kind in HARM]

    @property
    def evictions(self) -> dict[str, int] | None:
        if self.counts is None:
            return None
        by_cause = dict.fromkeys(CAUSES, 0) | {"pod_limit": self.count(Kind.STORAGE_LIMIT)}
        for (kind, resource), count in self.counts.items():
            if kind == Kind.EVICTION:
                by_cause[_CAUSE_OF.get(resource, "other")] += count
        return by_cause

    @property
    def oom_kills(self) -> dict[str, int] | None:
        if self.counts is None:
            return None
        unknown = self.count(Kind.UNKNOWN_OOM)
        by_scope = {"node": self.count(Kind.NODE_OOM), "container": self.count(Kind.CONTAINER_OOM)}
        return by_scope | {"unknown": unknown} if unknown else by_scope

    def count(self, kind: Kind) -> int:
        return sum([count for (each, _), count in self.counts.items() if each == kind]) if self.counts else 0


_QUIET = {
    (has_pods, has_events): NodeIncidents(counts={} if has_pods else None, has_events=has_events)
    for has_pods in (False, True)
    for has_events in (False, True)
}


def assess_incidents(
    timeline: Sequence[Incident], node_uid: str, counts: Counts | None, now: float, *, has_events: bool
) -> NodeIncidents:
    """The timeline also holds those of earlier Nodes of this name, which say nothing of how this one is doing."""
    if not timeline and not counts:
        return _QUIET[counts is not None, has_events]
    recent = [each for each in timeline if is_within(each, RECENT_SECONDS, now)]
    alerting = [each for each in recent if is_within(each, ALERTING_SECONDS, now)]
    return NodeIncidents(
        timeline=tuple(timeline),
        recent=tuple([each for each in recent if each.node_uid == node_uid]),
        just_noticed=Counter(sorted([(each.kind, each.resource) for each in alerting])),
        counts=counts,
        has_events=has_events,
    )


def is_within(incident: Incident, seconds: float, now: float) -> bool:
    """Counted from when it became known, so that neither an outage nor a node's clock can hide it."""
    return incident.known_since is not None and now - incident.known_since < seconds
