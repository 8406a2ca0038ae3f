"""Runs the checks. A check is a module with a `NAME` and a function `check`, listed in one of the three tuples."""

from collections.abc import Iterable
from typing import Protocol

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.checks import (
    config_drift,
    dead_containers_unlimited,
    empty_disk,
    eviction_threshold_met,
    gc_fell_short,
    hugepages_counted_free,
    image_gc_after_eviction,
    image_gc_off,
    io_stall,
    kubelet_restarts,
    near_eviction,
    node_pressure,
    nothing_reserved,
    overdue_pods,
    own_limit_kill,
    pool_drift,
    profile_drift,
    recent_incident,
    reserve_for_fewer_pods,
    reserve_nearly_used,
    settings_drift,
    slow_leak,
    stuck_owner,
    swap_nearly_full,
    tuned_deferred,
    tuned_degraded,
    tuned_never_wins,
    tuned_tie,
    tuned_unmanaged,
    tuned_wrong_profile,
    unguarded_signal,
    unreadable_field,
)
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.facts.sharing import sharer


class SettingsCheck(Protocol):
    """Reads only the Node and its settings, so its result holds for as long as the Reserve does."""

    NAME: str

    def check(self, reserve: Reserve) -> Finding | None: ...


class StateCheck(Protocol):
    """Runs on every assessment, so it returns early when there is nothing to say."""

    NAME: str

    def check(self, assessment: Assessment) -> Finding | None: ...


class ClusterCheck(Protocol):
    NAME: str

    def check(self, cluster: ClusterFacts) -> Iterable[Finding]: ...


SETTINGS_CHECKS: tuple[SettingsCheck, ...] = (
    profile_drift,
    config_drift,
    pool_drift,
    settings_drift,
    nothing_reserved,
    reserve_for_fewer_pods,
    unguarded_signal,
    image_gc_off,
    dead_containers_unlimited,
    hugepages_counted_free,
    unreadable_field,
)
STATE_CHECKS: tuple[StateCheck, ...] = (
    node_pressure,
    eviction_threshold_met,
    near_eviction,
    slow_leak,
    recent_incident,
    own_limit_kill,
    gc_fell_short,
    kubelet_restarts,
    io_stall,
    swap_nearly_full,
    reserve_nearly_used,
    image_gc_after_eviction,
    empty_disk,
    tuned_wrong_profile,
    tuned_degraded,
    tuned_deferred,
    tuned_tie,
    overdue_pods,
)
CLUSTER_CHECKS: tuple[ClusterCheck, ...] = (tuned_never_wins, tuned_unmanaged, stuck_owner)

_shared = sharer(1024)  # the nodes of a pool have the same settings
_SETTINGS_NAMES = frozenset(each.NAME for each in SETTINGS_CHECKS)
NAMES = _SETTINGS_NAMES | {each.NAME for each in STATE_CHECKS} | {each.NAME for each in CLUSTER_CHECKS}


def node_findings(assessment: Assessment, previous: Assessment | None = None) -> tuple[Finding, ...]:
    """`previous` lets checks whose input is the same object as before keep their result."""
    reserve = assessment.reserve
    disabled = reserve.expectation.disabled_checks
    found: list[Finding | None]
    if previous and previous.reserve is reserve:
        found = [finding for finding in previous.findings if finding.check in _SETTINGS_NAMES]
    else:
        found = [_shared(each.check(reserve)) for each in SETTINGS_CHECKS if each.NAME not in disabled]
    found += [each.check(assessment) for each in STATE_CHECKS if each.NAME not in disabled]
    return tuple(filter(None, found))


def cluster_findings(cluster: ClusterFacts) -> tuple[Finding, ...]:
    return tuple(finding for each in CLUSTER_CHECKS for finding in each.check(cluster))
