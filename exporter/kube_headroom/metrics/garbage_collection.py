"""Metrics of image and container garbage collection."""

from collections.abc import Iterator

from kube_headroom.assessment.reserve import Reserve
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
    title="Garbage collection settings",
    part=lambda assessment: None if assessment.virtual else assessment.reserve,
    metrics=(
        Metric(
            "headroom_node_image_gc_threshold_ratio",
            "The share of the image disk at which image GC starts (high) and which it aims for (low).",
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
            "The age that a dead container reaches before it is collected.",
            ("source",),
            _min_age,
        ),
    ),
)

IMAGE_GC = MetricGroup(
    title="Image garbage collection",
    part=lambda assessment: assessment.pressure if assessment.pressure and assessment.pressure.image_gc else None,
    metrics=(
        Metric(
            "headroom_node_image_gc_headroom_bytes",
            "Bytes left on the image disk until image GC is due. Negative once it is, and absent where GC is off.",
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
            "Bytes between image GC being due and hard disk eviction. Negative if eviction comes first.",
            ("source",),
            lambda pressure: [((pressure.source,), pressure.image_gc.eviction_margin)],
        ),
    ),
)

UNUSED_IMAGES = MetricGroup(
    title="Unused images",
    part=lambda assessment: each.images.unused if (each := assessment.collection) and each.images else None,
    metrics=(
        Metric(
            "headroom_node_unused_images_bytes",
            "What image GC can free. It is an estimate that errs on the low side.",
            (),
            single,
        ),
    ),
)
