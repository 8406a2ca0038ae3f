"""A node's incidents of the last day, with repeats folded, in bounded room."""

from msgspec.structs import replace

from kube_headroom.assessment.incidents.incident import HARM, RECENT_SECONDS, Incident

TIMELINE_SECONDS = 86400
MAX_ENTRIES = 24
STORM_SECONDS = 600
STORM_ENTRIES = 5  # from so many of one kind in that time, the workloads are no longer told apart


def with_incident(timeline: tuple[Incident, ...], incident: Incident) -> tuple[Incident, ...]:
    """The newest comes first, and those of unknown time last."""
    alike = [each for each in timeline if (each.kind, each.resource) == (incident.kind, incident.resource)]
    storm = [each for each in alike if seconds_apart(each, incident) <= STORM_SECONDS]
    repeats = (each for each in alike if _subject(each) == _subject(incident))
    earlier = next((each for each in repeats if seconds_apart(each, incident) <= RECENT_SECONDS), None)
    earlier = earlier or (storm[0] if len(storm) >= STORM_ENTRIES else None)
    entries = [_folded(earlier, incident) if earlier else incident, *(each for each in timeline if each is not earlier)]
    entries.sort(key=lambda each: (each.time is not None, each.time or 0), reverse=True)
    if len(entries) > MAX_ENTRIES:  # a crash loop must not push an eviction out
        entries.remove(next((each for each in reversed(entries) if each.kind not in HARM), entries[-1]))
    return tuple(entries)


def seconds_apart(one: Incident, other: Incident) -> float:
    if one.time is None or other.time is None:
        return 0 if one.time == other.time else float("inf")
    return abs(one.time - other.time)


def _subject(incident: Incident) -> tuple[str, str]:
    return str(
        incident.pod.workload
    ) if incident.pod else "", incident.termination.container if incident.termination else ""


def _folded(earlier: Incident, incident: Incident) -> Incident:
    older, newer = sorted((earlier, incident), key=lambda each: each.time or 0)
    return replace(
        newer,
        count=older.count + newer.count,
        since=min(filter(None, (older.since, older.time, newer.since)), default=None),
        mixed=earlier.mixed or _subject(older) != _subject(newer),
        scene=newer.scene if newer.cause or not older.cause else older.scene,
    )
