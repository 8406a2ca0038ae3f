"""Metrics of deletions that do not finish."""

from collections.abc import Iterator
from itertools import islice

from kube_headroom.assessment.deletions.owners import MAX_BLOCKERS, MAX_OWNERS, Link, StuckOwners
from kube_headroom.facts.owner import Owner
from kube_headroom.metrics.metric import Metric, MetricGroup, Sample, by_resource, single

DELETIONS = MetricGroup(
    title="Stuck deletions",
    part=lambda assessment: assessment.deletions,
    metrics=(
        Metric(
            "headroom_node_overdue_pods",
            "Pods past their deletion deadline. Absent at 0.",
            (),
            lambda deletions: single(len(deletions.overdue) or None),
        ),
        Metric(
            "headroom_node_overdue_pod_age_seconds",
            "How far the oldest overdue pod is past its deadline.",
            (),
            lambda deletions: single(int(deletions.overdue[0].age) if deletions.overdue else None),
        ),
        Metric(
            "headroom_node_overdue_pod_requests",
            "What overdue pods still request. Absent at 0.",
            ("resource", "unit"),
            lambda deletions: by_resource(deletions.requests),
        ),
        Metric(
            "headroom_node_overdue_pod_working_set_bytes",
            "The working set of overdue pods. Absent at 0.",
            (),
            lambda deletions: single(deletions.working_set or None),
        ),
        Metric(
            "headroom_node_finished_pods",
            "Pods that have ended and still exist. Absent at 0.",
            (),
            lambda deletions: single(deletions.finished_pods or None),
        ),
        Metric(
            "headroom_node_finished_pod_containers",
            "Dead containers that finished pods keep under the default GC limits. Absent at 0.",
            (),
            lambda deletions: single(deletions.finished_containers or None),
        ),
    ),
)


def _count(stuck: StuckOwners | None) -> tuple[Sample]:
    return single(stuck.count if stuck else None)


def _ages(stuck: StuckOwners | None) -> Iterator[Sample]:
    for link in stuck.named if stuck else ():
        if isinstance(link.item, Owner):
            yield (*_identity(link), link.item.held_by or ""), int(link.age or 0)


def _blockers(stuck: StuckOwners | None) -> Iterator[Sample]:
    for link in stuck.named if stuck else ():
        for blocker in dict.fromkeys((end.kind, end.item.name) for end in islice(link.ends(), MAX_BLOCKERS)):
            yield (*_identity(link), *blocker), 1


def _identity(link: Link) -> tuple[str, str, str, str]:
    """`object` repeats the rest, since a scrape job may put the exporter's own namespace in place of the owner's."""
    parts = link.kind, link.item.namespace, link.item.name
    return *parts, "/".join(parts)


OWNERS: tuple[Metric[StuckOwners | None], ...] = (
    Metric(
        "headroom_stuck_owners",
        "Workloads whose deletion is stuck.",
        (),
        _count,
    ),
    Metric(
        "headroom_owner_deletion_age_seconds",
        f"Time since a stuck owner was deleted, for the oldest {MAX_OWNERS}.",
        ("kind", "namespace", "name", "object", "finalizer"),
        _ages,
    ),
    Metric(
        "headroom_owner_blocker_info",
        f"What a stuck owner waits for in the end, at most {MAX_BLOCKERS} objects.",
        ("kind", "namespace", "name", "object", "blocker_kind", "blocker_name"),
        _blockers,
    ),
)
