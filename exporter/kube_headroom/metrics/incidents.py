"""Metrics of what has happened: on each node, and a series for each new incident."""

from collections import Counter
from collections.abc import Iterator

from kube_headroom.assessment.incidents.recent import ALERTING_SECONDS, CAUSES, UNTOLD_SECONDS, NodeIncidents
from kube_headroom.history.incidents import HARM, OF_GC, Incident, IncidentLog, Kind
from kube_headroom.metrics.metric import Metric, MetricGroup, Sample, single
from kube_headroom.wording.causes import cause_name, certainty

MOST_PER_NODE, MOST_SERIES = 20, 500  # for harm, and as many again for what befell workloads at their own limits


def _timestamp(incident: Incident) -> int | None:
    """Saved text may give only an age, which is then counted back from 0."""
    return int(incident.time) if incident.time and incident.time > 0 else None


def _newest(incidents: NodeIncidents) -> Iterator[Sample]:
    for (kind, resource), each in {(each.kind, each.resource): each for each in reversed(incidents.recent)}.items():
        names = (cause_name(each.cause) if each.cause else "", each.victim.title if each.victim else "")
        yield (kind.value, resource, *names), _timestamp(each)


def _gc_failures(incidents: NodeIncidents) -> Iterator[Sample]:
    yield ("image",), incidents.count(Kind.IMAGE_GC) or None
    yield ("container",), incidents.count(Kind.CONTAINER_GC) or None


INCIDENTS = MetricGroup(
    title="Incidents",
    part=lambda assessment: assessment.incidents,
    metrics=(
        Metric(
            "headroom_node_evicted_pods_total",
            f"Evicted pods, by cause: {', '.join(CAUSES)}. Inodes count as disk.",
            ("cause",),
            lambda incidents: [((cause,), count) for cause, count in (incidents.evictions or {}).items()],
        ),
        Metric(
            "headroom_node_oom_kills_total",
            "OOM kills, by scope: node, container or unknown. The last is absent at 0.",
            ("scope",),
            lambda incidents: [((scope,), count) for scope, count in (incidents.oom_kills or {}).items()],
        ),
        Metric(
            "headroom_node_refused_pods_total",
            "Pods that the kubelet did not admit. Absent at 0.",
            (),
            lambda incidents: single(incidents.count(Kind.REFUSAL) + incidents.count(Kind.DISPLACEMENT) or None),
        ),
        Metric(
            "headroom_node_gc_failures_total",
            "Passes of image or container GC that failed or fell short. Absent at 0.",
            ("collector",),
            _gc_failures,
        ),
        Metric(
            "headroom_node_recent_incidents",
            f"Incidents noticed in the last {ALERTING_SECONDS // 60} minutes, if any, by kind: {', '.join(Kind)}.",
            ("kind", "resource"),
            lambda incidents: [((kind.value, name), count) for (kind, name), count in incidents.just_noticed.items()],
        ),
        Metric(
            "headroom_node_incident_timestamp_seconds",
            "The time of the newest incident of its kind, kept for an hour.",
            ("kind", "resource", "cause", "victim"),
            _newest,
        ),
    ),
)


def _sample(incident: Incident) -> Sample:
    victim, cause = incident.victim, incident.cause
    of_victim = (victim.title, victim.container, str(victim.workload or ""), victim.team) if victim else ("",) * 4
    of_cause = (cause_name(cause), cause.container, certainty(cause)) if cause else ("",) * 3
    to_tell = ("",) * 3
    if cause and cause.sure and cause.workload:
        to_tell = (str(cause.workload), cause.workload.namespace, cause.team)
    what = (incident.id, incident.node, incident.kind.value, incident.resource)
    return (*what, *of_victim, incident.victim_role, *of_cause, *to_tell), _timestamp(incident)


INCIDENT: Metric[list[Incident]] = Metric(
    "headroom_incident_timestamp_seconds",
    f"The time of one incident, served for {ALERTING_SECONDS // 60} minutes after it was noticed, even if its node is "
    f"gone. Its labels never change. At most {MOST_PER_NODE} a node and {MOST_SERIES} in all are served, and as many "
    "again of kills at a pod's own limit. Failures of GC have none. The victim's role is cause, suspect, bystander or "
    "unknown (empty). The workload labels are set only for a cause that is sure.",
    (
        *("incident", "node", "kind", "resource"),
        *("victim", "victim_container", "victim_workload", "victim_team", "victim_role"),
        *("cause", "cause_container", "certainty", "workload", "workload_namespace", "workload_team"),
    ),
    lambda incidents: [_sample(each.first_told or each) for each in incidents],
)


def render_incidents(log: IncidentLog, now: float) -> bytes:
    """The oldest come first, so that a storm does not cut short a series that is being served."""
    newest, oldest = now - UNTOLD_SECONDS, now - ALERTING_SECONDS
    due = [each for node in log.by_node.values() for each in node if oldest < (each.known_since or 0) <= newest]
    served, taken = [], Counter[tuple[bool, str | None]]()
    for each in sorted(due, key=lambda each: (each.known_since, each.id)):
        on_node, in_all = (each.kind in HARM, each.node), (each.kind in HARM, None)
        if each.kind not in OF_GC and taken[on_node] < MOST_PER_NODE and taken[in_all] < MOST_SERIES:
            taken.update((on_node, in_all))
            served.append(each)
    return INCIDENT.header + INCIDENT.render(served)
