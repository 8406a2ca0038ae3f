"""The cluster's incidents of the last week. They outlast their pod and their node, and are saved."""

import hashlib
from collections.abc import Iterable
from enum import StrEnum
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.facts.workload import Workload
from kube_headroom.history.shortage import Cause

KEPT_SECONDS = 7 * 86400
MAX_PER_NODE = 250  # as many pods as a large node holds
MAX_INCIDENTS = 5000
_HEAD_START_OF_HARM = 3 * 86400  # so that a crash loop does not push last night's evictions out


class Kind(StrEnum):
    EVICTION = "eviction"
    NODE_OOM = "node_oom"  # the node or the pods' cgroup ran out
    FREEZE = "freeze"  # the node turned NotReady while it was running short
    DISPLACEMENT = "displacement"  # a restarted kubelet did not admit a running pod again
    REFUSAL = "refusal"
    THRESHOLD_MET = "threshold_met"  # by the Node's event, where no evicted pod is left to show for it
    CONTAINER_OOM = "container_oom"
    UNKNOWN_OOM = "unknown_oom"
    STORAGE_LIMIT = "storage_limit"
    IMAGE_GC = "image_gc"
    CONTAINER_GC = "container_gc"


# The worst first.
HARM = (Kind.EVICTION, Kind.NODE_OOM, Kind.FREEZE, Kind.DISPLACEMENT, Kind.REFUSAL, Kind.THRESHOLD_MET)
WORKLOADS_OWN = (Kind.CONTAINER_OOM, Kind.UNKNOWN_OOM, Kind.STORAGE_LIMIT)
OF_GC = (Kind.IMAGE_GC, Kind.CONTAINER_GC)
OOM_KILLS = (Kind.NODE_OOM, Kind.CONTAINER_OOM, Kind.UNKNOWN_OOM)


class Victim(Struct, frozen=True, kw_only=True, gc=False, omit_defaults=True):
    """The figures are of the incident's resource: the container's if one is named, or else the pod's."""

    namespace: str
    pod: str
    container: str = ""  # the one that was killed, or that the kubelet's message gives as furthest above its request
    workload: Workload | None = None  # None where only an event is left of the pod
    team: str = ""
    use: int | None = None  # when it was last measured
    request: int | None = None
    limit: int | None = None

    @property
    def title(self) -> str:
        return f"{self.namespace}/{self.pod}" if self.namespace else self.pod

    @property
    def workload_or_pod(self) -> Workload:
        return self.workload or Workload(self.namespace, "Pod", self.pod)


class NodeUsage(Struct, frozen=True, kw_only=True, gc=False, omit_defaults=True):
    """One resource of the node, as near to an incident as it was measured."""

    seconds_later: int = 0  # 0 if it was measured just before
    left: int  # until the threshold
    users: tuple[tuple[str, int], ...] = ()  # the largest, by workload
    growers: tuple[tuple[str, int], ...] = ()


class Incident(Struct, frozen=True, kw_only=True, gc=False, omit_defaults=True):
    id: str  # made from the cluster's own facts, so it is the same in every replica and after a restart
    other_ids: tuple[str, ...] = ()  # of further reports of the same kill
    kind: Kind
    time: float | None  # by our clock, where the node's is known to be off
    noticed: float | None = None  # None if it happened before anyone watched
    node: str
    node_uid: str = ""  # empty if that Node was gone by then
    resource: str = ""  # empty if it is none of the four, or is not known
    victim: Victim | None = None
    cause: Cause | None = None
    usage: NodeUsage | None = None
    message: str = ""  # the kubelet's, or the kernel's
    count: int = 1  # above 1 only for what has no victim and recurs, such as a failing GC, which gets one entry a day
    first_told: "Incident | None" = None  # as its series gives it, where more was learnt after that was served

    @property
    def ids(self) -> tuple[str, ...]:
        return self.id, *self.other_ids

    @property
    def known_since(self) -> float | None:
        return self.noticed or self.time

    @property
    def victim_role(self) -> Literal["cause", "suspect", "bystander", ""]:
        victim, cause = self.victim, self.cause
        if victim is None or cause is None:
            return ""
        if cause.workload and cause.workload == victim.workload_or_pod:
            return "cause" if cause.sure else "suspect"
        too_small = victim.use is not None and 2 * victim.use < cause.amount
        return "bystander" if too_small or (cause.sure and (victim.workload or cause.part)) else ""


def incident_id(*facts: object) -> str:
    return hashlib.blake2b(repr(facts).encode(), digest_size=6).hexdigest()


def newest_first(incidents: Iterable[Incident]) -> list[Incident]:
    """Those of unknown time come last."""
    return sorted(incidents, key=lambda each: (each.time is not None, each.time or 0, each.id), reverse=True)


def worth(incident: Incident) -> float:
    """Where room is short, the lowest goes first."""
    return (incident.known_since or 0) + (_HEAD_START_OF_HARM if incident.kind in HARM else 0)


class IncidentLog(Struct, kw_only=True, omit_defaults=True):
    by_node: dict[str, tuple[Incident, ...]] = {}  # by the node's name, the newest first
    watched_since: float | None = None  # by this exporter, or by those whose history it has
    dropped_until: float = 0  # the time of the newest incident that was dropped for want of room

    def __len__(self) -> int:
        return sum(map(len, self.by_node.values()))

    def all(self) -> list[Incident]:
        return newest_first(each for incidents in self.by_node.values() for each in incidents)

    def set(self, node: str, incidents: Iterable[Incident]) -> None:
        if kept := self._most_worth(list(incidents), MAX_PER_NODE):
            self.by_node[node] = tuple(newest_first(kept))
        else:
            self.by_node.pop(node, None)

    def trim(self, now: float, most: int = MAX_INCIDENTS) -> None:
        oldest = now - KEPT_SECONDS
        if len(self) > most or any((each[-1].time or 0) < oldest for each in self.by_node.values()):
            kept: dict[str, list[Incident]] = {node: [] for node in self.by_node}
            for each in self._most_worth([each for each in self.all() if (each.time or 0) >= oldest], most):
                kept[each.node].append(each)
            for node, incidents in kept.items():
                self.set(node, incidents)

    def parts(self) -> list["IncidentLog"]:
        """Logs that merge into this one: its times, and then each node's incidents, the most useful first."""
        nodes = sorted(self.by_node.items(), key=lambda each: -max(map(worth, each[1])))
        return [replace(self, by_node={}), *(IncidentLog(by_node={node: each}) for node, each in nodes)]

    def merge(self, other: "IncidentLog") -> None:
        """Takes in another replica's copy. Of two records of one incident, both replicas keep the same."""
        self.watched_since = min(filter(None, (self.watched_since, other.watched_since)), default=None)
        self.dropped_until = max(self.dropped_until, other.dropped_until)
        for node, theirs in other.by_node.items():
            ours, kept, ids = self.by_node.get(node, ()), [], set[str]()
            told = {name: each.first_told or each for each in ours for name in each.ids}
            for each in sorted((*ours, *theirs), key=_best_first):
                if ids.isdisjoint(each.ids):
                    own = next((told[name] for name in each.ids if name in told), None)
                    same = own is None or _outline(own) == _outline(each.first_told or each)
                    kept.append(each if same else replace(each, first_told=own))
                ids.update(each.ids)
            self.set(node, kept)

    def _most_worth(self, incidents: list[Incident], most: int) -> list[Incident]:
        if len(incidents) <= most:
            return incidents
        incidents.sort(key=worth, reverse=True)
        self.dropped_until = max(self.dropped_until, *(each.time or 0 for each in incidents[most:]))
        return incidents[:most]


def _outline(incident: Incident) -> tuple[object, ...]:
    """What its series says."""
    cause = incident.cause and (incident.cause.identity, incident.cause.sure)
    return incident.id, incident.kind, incident.victim and incident.victim.workload, incident.victim_role, cause


def _best_first(incident: Incident) -> tuple[object, ...]:
    cause, known_since = incident.cause, incident.known_since or 0
    vague = (incident.victim is None, incident.kind == Kind.UNKNOWN_OOM, not (cause and cause.sure), cause is None)
    return -len(incident.other_ids), -incident.count, *vague, known_since, incident.id
