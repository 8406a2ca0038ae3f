"""Chooses incidents, and groups them by cause, so that a bad rollout on many nodes is one story."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

from kube_headroom.errors import HeadroomError
from kube_headroom.history.incidents import HARM, OF_GC, WORKLOADS_OWN, Incident, Kind
from kube_headroom.text import listed, shorten
from kube_headroom.units.notation import seconds_in

FILTERS = ("since", "until", "namespace", "workload", "node", "kind", "story")


def story_key(incident: Incident) -> str:
    cause, victim = incident.cause, incident.victim
    if incident.kind in OF_GC:
        return incident.kind
    if cause:
        whose = "own" if incident.kind in WORKLOADS_OWN else "short"
        return f"{whose} {incident.resource} {cause.workload or cause.part} {cause.container}"
    if victim and incident.kind in (Kind.UNKNOWN_OOM, Kind.REFUSAL):
        return f"{incident.kind} {incident.resource} {victim.workload or victim.title} {victim.container}"
    return f"{incident.kind} {incident.resource} {incident.node}"


def stories(incidents: Iterable[Incident]) -> dict[str, list[Incident]]:
    """By key. Those in which a node harmed pods come first; otherwise the order is kept."""
    found: dict[str, list[Incident]] = {}
    for each in incidents:
        found.setdefault(story_key(each), []).append(each)
    return dict(sorted(found.items(), key=lambda each: each[1][0].kind not in HARM))


def best_known(story: list[Incident]) -> Incident:
    """The newest of the worst kind, among those whose cause is surest."""
    order = list(Kind)
    return min(story, key=lambda each: (not (each.cause and each.cause.sure), order.index(each.kind)))


def matching(incidents: Iterable[Incident], filters: Mapping[str, str]) -> list[Incident]:
    """By all of FILTERS but time. A namespace or a workload can be the victim's or the cause's."""
    namespace, workload, node, kind, story = (filters.get(each, "") for each in FILTERS[2:])
    if kind and kind not in list(Kind):
        raise HeadroomError(f"{shorten(kind)!r} is no kind of incident; there are {listed(Kind)}")

    def matches(incident: Incident) -> bool:
        names = [f"{incident.victim.title} {incident.victim.workload or ''}"] if incident.victim else []
        names += [str(incident.cause.workload)] if incident.cause and incident.cause.workload else []
        return any(workload in each and (not namespace or each.startswith(f"{namespace}/")) for each in names)

    return [
        each
        for each in incidents
        if each.node.startswith(node)
        and kind in ("", each.kind)
        and (not story or story_key(each) == story)
        and (not (namespace or workload) or matches(each))
    ]


def time_range(filters: Mapping[str, str], now: float) -> tuple[float, float]:
    since, until = filters.get("since"), filters.get("until")
    return _time(since, now) if since else -math.inf, _time(until, now) if until else math.inf


def _time(text: str, now: float) -> float:
    if re.fullmatch("(?:[0-9]{1,9}[wdhms]){1,5}", text):
        return now - seconds_in(text)
    try:
        time = datetime.fromisoformat(text.removesuffix(" UTC"))
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        raise HeadroomError(f"{shorten(text)!r} is not a time; write it like 12h, 7d or 2027-01-04T02:30") from None
