"""Metrics of image and container garbage collection."""

from collections.abc import Iterator

from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.metrics.metric import Metric, MetricGroup, Sample, single


def _image_thresholds(reserve: Reserve) -> Iterator[Sample]:
    if reserve.settings and reserve.source and (policy := reserve.settings.image_gc):
        yield ("high", reserve.source), policy.high_percent / 100
        yield ("low", reserve.source), policy.low_percent / 100


def _max_dead(reserve: Reserve) -> Iterator[Sample]:
    policy, source = reserve.container_gc
    yield ("container", source), policy.max_dead_per_container
    yield ("node", source), policy.max_dead_per_node


def _min_age(reserve: Reserve) -> Iterator[Sample]:
    policy, source = reserve.container_gc
    yield (source,), policy.min_age


GC_SETTINGS = MetricGroup(
    title="Garbage collection",
    part=lambda assessment: None if assessment.virtual else assessment.reserve,
    metrics=(
        Metric(
            "headroom_node_image_gc_threshold_ratio",
            "The share of the image disk at which GC starts (high) and stops (low).",
            ("level", "source"),
            _image_thresholds,
        ),
        Metric(
            "headroom_node_container_gc_max_dead",
            "Dead containers kept for each container name or for the node. -1 means no limit.",
            ("scope", "source"),
            _max_dead,
        ),
        Metric(
            "headroom_node_container_gc_min_age_seconds",
            "The age from which dead containers are collected.",
            ("source",),
            _min_age,
        ),
    ),
)

IMAGE_GC = MetricGroup(
    title="Garbage collection",
    part=lambda assessment: assessment.pressure if assessment.pressure and assessment.pressure.image_gc else None,
    metrics=(
        Metric(
            "headroom_node_image_gc_headroom_bytes",
            "Bytes left until image GC is due. Absent where GC is off.",
            ("source",),
            lambda pressure: [((pressure.source,), pressure.image_gc.headroom)],
        ),
        Metric(
            "headroom_node_image_gc_to_free_bytes",
            "What image GC will try to free while it is due, and otherwise 0.",
            ("source",),
            lambda pressure: [((pressure.source,), pressure.image_gc.to_free)],
        ),
        Metric(
            "headroom_node_image_gc_eviction_margin_bytes",
            "Bytes between image GC being due and hard eviction. Negative if eviction comes first.",
            ("source",),
            lambda pressure: [((pressure.source,), pressure.image_gc.eviction_margin)],
        ),
    ),
)

UNUSED_IMAGES = MetricGroup(
    title="Garbage collection",
    part=lambda assessment: each.images.unused if (each := assessment.collection) and each.images else None,
    metrics=(
        Metric(
            "headroom_node_unused_images_bytes",
            "A low estimate of what image GC can free.",
            (),
            single,
        ),
    ),
)
