"""Metrics of the exporter itself."""

import time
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

    @property
    def watches(self) -> dict[str, Mirror]:
        return {mirror.kind.resource: mirror for mirror in self.live.watches}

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
    if health.live.oldest_summary is not None:
        yield ("summaries",), round(time.time() - health.live.oldest_summary, 3)


def _watch_errors(health: Health) -> Iterator[Sample]:
    for mirror in health.live.mirrors:
        for reason, count in mirror.errors.items():
            yield (mirror.kind.resource, reason), count


HEALTH: tuple[Metric[Health], ...] = (
    Metric("headroom_build_info", "Always 1.", ("version",), lambda _: [((__version__,), 1)]),
    Metric(
        "headroom_start_timestamp_seconds",
        "When this process started. Unlike process_start_time_seconds, no other job has it.",
        (),
        lambda _: single(_STARTED),
    ),
    Metric(
        "headroom_ready",
        "1 once the first lists of nodes and pods are in. While it is 0, no node has series.",
        (),
        lambda health: single(health.ready),
    ),
    Metric(
        "headroom_shard_info",
        "Always 1. This process's shard, counted from 0, and the number of shards.",
        ("shard", "shards"),
        lambda health: [((str(health.shard.index), str(health.shard.count)), 1)],
    ),
    Metric(
        "headroom_data_age_seconds",
        "Seconds since the API server last confirmed a resource. For summaries, the age of the oldest one served.",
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
        "1 while a list or watch fails, with the reason.",
        ("resource", "reason"),
        lambda health: [((name, each.fault.reason), 1) for name, each in health.watches.items() if each.fault],
    ),
    Metric(
        "headroom_watch_errors_total",
        "Failed lists and watches. The reason bad_object counts single objects that could not be read.",
        ("resource", "reason"),
        _watch_errors,
    ),
    Metric(
        "headroom_unreadable_objects",
        "Objects that cannot be read now. Such a pod makes its node's requests unknown.",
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
        "Times that a node's figures could not be worked out. This is a bug.",
        (),
        lambda health: single(health.assessment_errors),
    ),
    Metric(
        "headroom_assessment_failing_nodes",
        "Nodes whose figures cannot be worked out now. Their last series stay, so that their alerts do not resolve.",
        (),
        lambda health: single(health.failing_nodes),
    ),
    Metric(
        "headroom_scrapes_cut_off_total",
        "Scrapes that ended early because the scraper hung up or stalled.",
        (),
        lambda health: single(health.scrapes_cut_off),
    ),
    Metric(
        "headroom_policy_reload_success",
        "0 while the policy files are refused and the last good policy is in use.",
        (),
        lambda health: single(health.policy_loaded),
    ),
    Metric(
        "headroom_collector_up",
        "1 while a collector that is switched on has what it needs.",
        ("collector",),
        lambda health: [((name,), 0 if problem else 1) for name, problem in health.collectors.items()],
    ),
    Metric(
        "headroom_collector_error_info",
        "1 while a collector is off, with the reason. not_found means that its API is not installed.",
        ("collector", "reason"),
        lambda health: [((name, problem), 1) for name, problem in health.collectors.items() if problem],
    ),
)

_PROCESS = CollectorRegistry()
ProcessCollector(registry=_PROCESS)


def render_health(health: Health) -> bytes:
    return b"".join(metric.header + metric.render(health) for metric in HEALTH) + generate_latest(_PROCESS)
