"""Metrics of the exporter itself."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest

from kube_headroom import __version__
from kube_headroom.metrics.metric import Metric, Sample, single
from kube_headroom.sources.api.mirror import Mirror
from kube_headroom.sources.live import LiveCluster
from kube_headroom.sources.shard import Shard

_STARTED = int(time.time())


@dataclass(frozen=True, kw_only=True)
class Health:
    live: LiveCluster
    shard: Shard
    ready: bool
    policy_loaded: bool
    assessment_errors: int
    failing_nodes: int
    scrapes_cut_off: int
    deletions: bool
    history_saved_at: float | None
    history_problem: str | None

    @property
    def watches(self) -> dict[str, Mirror]:
        """Of two watches of one resource, the one that is worse off."""
        mirrors = sorted(self.live.watches, key=lambda each: (bool(each.fault), not each.fresh))
        return {mirror.kind.resource: mirror for mirror in mirrors}

    @property
    def collectors(self) -> dict[str, str | None]:
        """Each collector that has been tried, with the reason why it is off."""
        states = {each.collector.name: each.problem for each in self.live.collectors if each.tried}
        pods = self.live.pods.mirror
        if self.deletions and (pods.lists or pods.fault):
            states["deletions"] = pods.problem
        return states


def _ages(health: Health) -> Iterator[Sample]:
    for resource, mirror in health.watches.items():
        if mirror.lists:
            yield (resource,), round(mirror.age, 3)
    if (oldest := health.live.oldest_summary) is not None:
        yield ("summaries",), round(time.time() - oldest, 3)


def _watch_errors(health: Health) -> Iterator[Sample]:
    errors: Counter[tuple[str, ...]] = Counter()
    for mirror in health.live.mirrors:
        errors.update({(mirror.kind.resource, reason): count for reason, count in mirror.errors.items()})
    yield from errors.items()


HEALTH: tuple[Metric[Health], ...] = (
    Metric("headroom_build_info", "Always 1.", ("version",), lambda _: [((__version__,), 1)]),
    Metric(
        "headroom_start_timestamp_seconds",
        "When this process started.",
        (),
        lambda _: single(_STARTED),
    ),
    Metric(
        "headroom_ready",
        "1 once nodes and pods have been listed.",
        (),
        lambda health: single(health.ready),
    ),
    Metric(
        "headroom_shard_info",
        "Always 1. Shards are counted from 0.",
        ("shard", "shards"),
        lambda health: [((str(health.shard.index), str(health.shard.count)), 1)],
    ),
    Metric(
        "headroom_data_age_seconds",
        "Seconds since the API server last confirmed a resource, or the age of the oldest summary.",
        ("resource",),
        _ages,
    ),
    Metric(
        "headroom_watch_up",
        "1 while a resource is being watched without error.",
        ("resource",),
        lambda health: [((name,), int(each.fresh and not each.fault)) for name, each in health.watches.items()],
    ),
    Metric(
        "headroom_watch_error_info",
        "1 while a list or watch fails.",
        ("resource", "reason"),
        lambda health: [((name, each.fault.reason), 1) for name, each in health.watches.items() if each.fault],
    ),
    Metric(
        "headroom_watch_errors_total",
        "Failed lists and watches. The reason bad_object counts unreadable objects.",
        ("resource", "reason"),
        _watch_errors,
    ),
    Metric(
        "headroom_unreadable_objects",
        "Objects that cannot be read now.",
        ("resource",),
        lambda health: [((name,), len(each.unreadable)) for name, each in health.watches.items() if each.lists],
    ),
    Metric(
        "headroom_watch_lists_total",
        "Complete lists of a resource.",
        ("resource",),
        lambda health: [((name,), each.lists) for name, each in health.watches.items()],
    ),
    Metric(
        "headroom_kubelet_polls_total",
        "Tries to read a kubelet's summary.",
        (),
        lambda health: single(health.live.poller.polls),
    ),
    Metric(
        "headroom_kubelet_errors_total",
        "Failed reads of kubelets.",
        ("kubelet_endpoint", "reason"),
        lambda health: health.live.poller.errors.items(),
    ),
    Metric(
        "headroom_assessment_errors_total",
        "Failures to work out a node's figures. Each is a bug.",
        (),
        lambda health: single(health.assessment_errors),
    ),
    Metric(
        "headroom_assessment_failing_nodes",
        "Nodes whose figures cannot be worked out now.",
        (),
        lambda health: single(health.failing_nodes),
    ),
    Metric(
        "headroom_scrapes_cut_off_total",
        "Scrapes in which the scraper hung up or stalled.",
        (),
        lambda health: single(health.scrapes_cut_off),
    ),
    Metric(
        "headroom_policy_reload_success",
        "0 while a changed policy is refused.",
        (),
        lambda health: single(health.policy_loaded),
    ),
    Metric(
        "headroom_history_saved_timestamp_seconds",
        "When this process last saved the history.",
        (),
        lambda health: single(int(health.history_saved_at)) if health.history_saved_at else (),
    ),
    Metric(
        "headroom_history_error_info",
        "1 while the history cannot be read or saved.",
        ("reason",),
        lambda health: [((health.history_problem,), 1)] if health.history_problem else (),
    ),
    Metric(
        "headroom_collector_up",
        "1 while a collector has what it needs.",
        ("collector",),
        lambda health: [((name,), 0 if problem else 1) for name, problem in health.collectors.items()],
    ),
    Metric(
        "headroom_collector_error_info",
        "1 while a collector cannot run. not_found means that its API is not installed.",
        ("collector", "reason"),
        lambda health: [((name, problem), 1) for name, problem in health.collectors.items() if problem],
    ),
)

_PROCESS = CollectorRegistry()
ProcessCollector(registry=_PROCESS)


def render_health(health: Health) -> bytes:
    return b"".join(metric.header + metric.render(health) for metric in HEALTH) + generate_latest(_PROCESS)
