"""Records each of a node's incidents once, from its pods' statuses and its events."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from kube_headroom.assessment.incidents.incident import ALERTING_SECONDS, RECENT_SECONDS, Incident, Incidents, Kind
from kube_headroom.assessment.incidents.oom_scope import scope_of_bound
from kube_headroom.assessment.incidents.scenes import Moments
from kube_headroom.assessment.incidents.timeline import TIMELINE_SECONDS, seconds_apart, with_incident
from kube_headroom.assessment.incidents.turn import Turn
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.facts import terminations as reasons
from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.terminations import NodeEvent, PodTermination
from kube_headroom.facts.threshold import DISK
from kube_headroom.history.usage import UsageHistory
from kube_headroom.kubelet.messages import HAD_CONDITION, broke_own_limit, starved_resource
from kube_headroom.units.resources import MEMORY

SETTLING_SECONDS = 10  # a kill waits so long for the event or the other kills that would show a node running out
SAME_SECONDS = 30  # signs that lie so close are of one incident
EVICTION_SECONDS = 180  # from a threshold being met until the pod has stopped
EVENT_SECONDS = 3600  # how long the API server keeps an event, by default
PER_TURN = 1000  # a storm is taken in parts, so that scrapes are served meanwhile
REMEMBERED = 64
_TICK_SECONDS = 10

_KIND_OF_EVENT = {
    reasons.SYSTEM_OOM: (Kind.NODE_OOM, MEMORY),
    reasons.SPACE_NOT_FREED: (Kind.IMAGE_GC, DISK),
    reasons.IMAGE_GC_FAILED: (Kind.IMAGE_GC, DISK),
    reasons.CONTAINER_GC_FAILED: (Kind.CONTAINER_GC, DISK),
}


class _Waiting(NamedTuple):
    pod: Pod
    termination: PodTermination
    noticed: float | None  # None if it was there from the start, and then it is not counted


class _Occurrences(NamedTuple):
    event: NodeEvent
    more: int  # than were known
    are_news: bool


class Journal:
    """With no history there is one look, so nothing waits and nothing expires."""

    __slots__ = (
        "_began",
        "_counts",
        "_events",
        "_joined",
        "_known",
        "_moments",
        "_noticed",
        "_timeline",
        "_unpaired",
        "_waiting",
    )

    def __init__(self, joined: float | None = None) -> None:
        """`joined` is when the node came, if events were watched by then. Even its first events are then news."""
        self._joined = joined
        self._timeline: tuple[Incident, ...] = ()
        self._began = 0.0  # when the pods were first known
        self._moments = Moments()
        self._counts: dict[tuple[Kind, str], int] | None = None
        self._events: Sequence[NodeEvent] | None = None
        self._waiting: Sequence[_Waiting] = ()
        self._noticed: dict[tuple[Kind, str, int], int] = {}  # by kind, resource and tick
        self._known: dict[object, None] = {}  # the last terminations, since a status can lose one and show it again
        self._unpaired: tuple[Incident, ...] = ()  # OOM kills that only one of the two sources has told of

    def update(
        self,
        facts: NodeFacts,
        events: Sequence[NodeEvent] | None,
        outlooks: Mapping[str, Outlook],
        history: UsageHistory | None,
        now: float,
    ) -> tuple[Incidents, list[Incident]]:
        """All that is known, and the incidents that have happened since the last call."""
        turn = Turn(facts, self._moments, history, now)
        if facts.stats:
            self._moments.add(facts.stats, outlooks, history)
        self._take_terminations(facts, now, live=history is not None)
        terminations = self._next_terminations(turn)
        new_events = list(self._new_events(events, now))
        if terminations or new_events:
            self._record_all(turn, terminations, new_events)
        if history and (self._timeline or self._noticed):
            self._timeline = tuple(map(turn.revised, self._timeline))
            self._forget(now)
        return self._view(now, has_events=events is not None), turn.news

    def next_look(self, now: float) -> float | None:
        """When its view changes, even if no fact does."""
        if self._waiting:
            return now + (len(self._waiting) < PER_TURN)
        return now + (30 if self._noticed else 300) if self._timeline else None

    def _take_terminations(self, facts: NodeFacts, now: float, *, live: bool) -> None:
        found: list[_Waiting] = []
        if live and facts.new_terminations:
            found = [_Waiting(pod, each, now) for pod, each in facts.new_terminations]
            facts.new_terminations.clear()
        if not self._began and (facts.pods is not None or found):
            self._counts, self._began = self._counts or {}, now
            new = {(pod.uid, each.identity) for pod, each, _ in found}
            old = [_Waiting(pod, each, None) for pod in (facts.pods or {}).values() for each in pod.terminations]
            found += [each for each in old if (each.pod.uid, each.termination.identity) not in new]
        if found:
            self._waiting = [*self._waiting, *found]

    def _next_terminations(self, turn: Turn) -> list[_Waiting]:
        if not self._waiting:
            return []
        most = PER_TURN if turn.history else len(self._waiting)
        ready: list[_Waiting] = []
        unsettled: list[_Waiting] = []
        for waiting in self._waiting[:most]:
            _, termination, noticed = waiting
            young = turn.history and 0 <= turn.now - (noticed or self._began) < SETTLING_SECONDS
            (unsettled if young and turn.is_bound_kill(termination) else ready).append(waiting)
        self._waiting = [*self._waiting[most:], *unsettled] or ()
        return ready

    def _new_events(self, events: Sequence[NodeEvent] | None, now: float) -> Iterator[_Occurrences]:
        if events is None or events is self._events:
            return
        before, self._events = self._events, events
        counts = {each.uid: each.count for each in before or ()}
        for event in events:
            if (more := event.count - counts.get(event.uid, 0)) > 0:
                time = event.time or now - event.age
                # A kubelet starts work before its Node exists. Older events are of an earlier node of this name.
                since_joining = self._joined is not None and time >= self._joined - SAME_SECONDS
                yield _Occurrences(replace(event, time=time), more, before is not None or since_joining)

    def _record_all(self, turn: Turn, terminations: list[_Waiting], events: list[_Occurrences]) -> None:
        """What is certain goes first, since the rest is judged by it."""
        for pod, termination, noticed in terminations:
            if not turn.is_bound_kill(termination):
                self._record_termination(turn, pod, termination, noticed)
        for event, count, is_news in sorted(events, key=lambda each: (not each.event.pod, each.event.reason)):
            if incident := self._of_event(turn, event, count, is_news=is_news):
                self._record(turn, incident, turn.now if is_news else None)
        for pod, termination, noticed in terminations:
            if turn.is_bound_kill(termination):
                self._record_termination(turn, pod, termination, noticed)

    def _record_termination(self, turn: Turn, pod: Pod, termination: PodTermination, noticed: float | None) -> None:
        if (key := (pod.uid, termination.identity)) in self._known:
            return
        self._known[key] = None
        if len(self._known) > REMEMBERED:
            del self._known[next(iter(self._known))]
        time = noticed if noticed and termination.had_run else termination.time or noticed
        resource = starved_resource(termination.message)
        incident = Incident(
            kind=Kind.EVICTION,
            time=time,
            resource=resource,
            pod=pod,
            termination=termination,
            message=termination.message,
        )
        if termination.kind == "oom_killed":
            incident = replace(incident, kind=Kind.NODE_OOM, resource=MEMORY)
            if turn.is_bound_kill(termination):
                incident = replace(incident, kind=self._scope(turn, incident, pod, termination))
        elif termination.kind == "refused":
            incident = replace(incident, kind=Kind.DISPLACEMENT if termination.had_run else Kind.REFUSAL)
        elif broke_own_limit(termination.message):
            incident = replace(incident, kind=Kind.STORAGE_LIMIT, resource=DISK)
        self._record(turn, incident, noticed)

    def _scope(self, turn: Turn, kill: Incident, pod: Pod, termination: PodTermination) -> Kind:
        time = kill.time or 0
        moment = self._moments.nearest(MEMORY, time, turn.history)
        has_events = self._events is not None and turn.now - time < EVENT_SECONDS
        return scope_of_bound(
            pod,
            termination,
            moment if moment and moment.precedes(time) else None,
            system_oom=self._other_half(kill) is not None if has_events else None,
            trouble=self._beside(kill, SAME_SECONDS, Kind.NODE_OOM, Kind.EVICTION),
        )

    def _of_event(self, turn: Turn, event: NodeEvent, count: int, *, is_news: bool) -> Incident | None:
        of_pod = Kind.EVICTION if event.pod else Kind.THRESHOLD_MET
        kind, resource = _KIND_OF_EVENT.get(event.reason) or (of_pod, starved_resource(event.message))
        incident = Incident(kind=kind, time=event.time, resource=resource, message=event.message, count=count)
        if event.pod:
            uid, namespace, name = event.pod
            if uid not in (turn.facts.pods or ()):
                pod = Pod(uid=uid, namespace=namespace, name=name, node=event.node, demand=None)
                refused = HAD_CONDITION in event.message
                self._record_termination(
                    turn, pod, PodTermination("refused" if refused else "evicted", event.time, event.message), None
                )
            return None
        if kind == Kind.THRESHOLD_MET:  # a watch of pods misses no eviction, so this only stands in for earlier ones
            return None if is_news or self._beside(incident, EVICTION_SECONDS, Kind.EVICTION) else incident
        if event.reason == reasons.IMAGE_GC_FAILED and self._beside(incident, SAME_SECONDS, Kind.IMAGE_GC):
            return None  # a pass that falls short twice in a row sends both events
        return incident

    def _beside(self, incident: Incident, seconds: float, *kinds: Kind) -> bool:
        alike = (each for each in self._timeline if each.kind in kinds and each.resource == incident.resource)
        time = incident.time or 0
        return any((each.since or each.time) - seconds <= time <= each.time + seconds for each in alike if each.time)

    def _other_half(self, kill: Incident) -> Incident | None:
        others = (each for each in self._unpaired if (each.pod is None) != (kill.pod is None))
        return next((each for each in others if seconds_apart(each, kill) <= SAME_SECONDS), None)

    def _record(self, turn: Turn, incident: Incident, noticed: float | None) -> None:
        if turn.history and incident.time is not None and turn.now - incident.time > TIMELINE_SECONDS and not noticed:
            return
        incident = replace(incident, scene=turn.scene(incident))
        if incident.kind == Kind.NODE_OOM:
            if half := self._other_half(incident):
                self._unpaired = tuple(each for each in self._unpaired if each is not half)
                if incident.pod:  # it was counted by its event, and now has a victim
                    self._timeline = with_incident(_without(self._timeline, half), incident)
                    turn.news += [incident] * bool(noticed)
                return
            self._unpaired = (incident, *self._unpaired[: REMEMBERED - 1])
        self._timeline = with_incident(self._timeline, incident)
        if noticed:
            counts = self._counts or {}
            self._counts = counts | {incident.tally: counts.get(incident.tally, 0) + incident.count}
            turn.news.append(incident)
        if since := noticed or incident.time:  # so an alert outlasts a restart, and follows an outage of any length
            key = (incident.kind, incident.resource, int(min(since, turn.now) // _TICK_SECONDS))
            if turn.now - since < ALERTING_SECONDS:
                self._noticed[key] = self._noticed.get(key, 0) + (incident.count if noticed else 1)

    def _forget(self, now: float) -> None:
        self._timeline = tuple(each for each in self._timeline if now - (each.time or now) <= TIMELINE_SECONDS)
        self._unpaired = tuple(each for each in self._unpaired if now - (each.time or 0) <= EVENT_SECONDS)
        oldest = (now - ALERTING_SECONDS) / _TICK_SECONDS
        noticed = self._noticed.items()
        self._noticed = {(kind, resource, tick): count for (kind, resource, tick), count in noticed if tick >= oldest}

    def _view(self, now: float, *, has_events: bool) -> Incidents:
        if not self._timeline and not self._counts:
            return _QUIET[self._counts is not None, has_events]
        just_noticed: Counter[tuple[Kind, str]] = Counter()
        for (kind, resource, _), count in self._noticed.items():
            just_noticed[kind, resource] += count
        return Incidents(
            timeline=self._timeline,
            recent=tuple(_recent(self._timeline, set(just_noticed), now)),
            just_noticed=dict(just_noticed),
            counts=self._counts,
            has_events=has_events,
        )


_QUIET = {
    (has_pods, has_events): Incidents(counts={} if has_pods else None, has_events=has_events)
    for has_pods in (False, True)
    for has_events in (False, True)
}


def _recent(timeline: Sequence[Incident], alerting: set[tuple[Kind, str]], now: float) -> Iterator[Incident]:
    """An incident that comes to light after a long outage is recent for as long as it alerts."""
    for each in timeline:
        if each.time is not None and (now - each.time <= RECENT_SECONDS or (each.kind, each.resource) in alerting):
            alerting.discard((each.kind, each.resource))
            yield each


def _without(timeline: tuple[Incident, ...], event: Incident) -> tuple[Incident, ...]:
    """Takes one occurrence of a kill with no victim off the entry that it was folded into."""
    entry = next((each for each in timeline if each.kind == event.kind and each.pod is None), None)
    entries = (replace(each, count=each.count - 1) if each is entry else each for each in timeline)
    return tuple(each for each in entries if each.count)
