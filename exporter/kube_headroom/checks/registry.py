"""Runs the checks. A check is a function with its finding's name, and its docstring is shown on the dashboards."""

from collections.abc import Callable, Iterable

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.checks import (
    deletions,
    drift,
    gc,
    incidents,
    reserves,
    settings_drift,
    shortages,
    thresholds,
    tuning,
)
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.facts.sharing import sharer

# These read only the Node and its settings, so their results hold for as long as the Reserve does.
SETTINGS_CHECKS: tuple[Callable[[Reserve], Finding | None], ...] = (
    drift.profile_drift,
    drift.config_drift,
    drift.pool_drift,
    settings_drift.settings_drift,
    reserves.nothing_reserved,
    reserves.reserve_for_fewer_pods,
    thresholds.unguarded_signal,
    gc.image_gc_off,
    gc.dead_containers_unlimited,
    thresholds.hugepages_counted_free,
    reserves.unreadable_field,
)
# These run on every assessment, so they return early when there is nothing to say.
STATE_CHECKS: tuple[Callable[[Assessment], Finding | None], ...] = (
    shortages.node_pressure,
    shortages.eviction_threshold_met,
    shortages.near_eviction,
    shortages.slow_leak,
    incidents.recent_incident,
    incidents.own_limit_kill,
    gc.gc_fell_short,
    incidents.kubelet_restarts,
    shortages.io_stall,
    shortages.swap_nearly_full,
    reserves.reserve_nearly_used,
    gc.image_gc_after_eviction,
    gc.empty_disk,
    tuning.tuned_wrong_profile,
    tuning.tuned_degraded,
    tuning.tuned_deferred,
    tuning.tuned_tie,
    deletions.overdue_pods,
)
CLUSTER_CHECKS: tuple[Callable[[ClusterFacts], Iterable[Finding]], ...] = (
    tuning.tuned_never_wins,
    tuning.tuned_unmanaged,
    deletions.stuck_owner,
)
CHECKS = {check.__name__: check for check in (*SETTINGS_CHECKS, *STATE_CHECKS, *CLUSTER_CHECKS)}
NAMES = frozenset(CHECKS)

_shared = sharer(1024)  # the nodes of a pool have the same settings
_SETTINGS_NAMES = frozenset(check.__name__ for check in SETTINGS_CHECKS)


def node_findings(assessment: Assessment, previous: Assessment | None = None) -> tuple[Finding, ...]:
    """`previous` lets checks whose input is the same object as before keep their result."""
    reserve = assessment.reserve
    disabled = reserve.expectation.disabled_checks
    found: list[Finding | None]
    if previous and previous.reserve is reserve:
        found = [finding for finding in previous.findings if finding.check in _SETTINGS_NAMES]
    else:
        found = [_shared(check(reserve)) for check in SETTINGS_CHECKS if check.__name__ not in disabled]
    found += [check(assessment) for check in STATE_CHECKS if check.__name__ not in disabled]
    return tuple(filter(None, found))


def cluster_findings(cluster: ClusterFacts) -> tuple[Finding, ...]:
    return tuple(finding for check in CLUSTER_CHECKS for finding in check(cluster))
