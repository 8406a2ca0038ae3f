"""One node's image and container garbage collection."""

from collections.abc import Iterator

from kube_headroom.assessment.node import Assessment
from kube_headroom.model.age import format_age
from kube_headroom.model.resources import format_bytes
from kube_headroom.report.blocks import Note, Section


def collection_section(assessment: Assessment) -> Section:
    return Section("Garbage collection", [*_images(assessment), _containers(assessment)])


def _images(assessment: Assessment) -> Iterator[Note]:
    reserve, pressure = assessment.reserve, assessment.pressure
    settings = reserve.settings.image_gc if reserve.settings else None
    store = pressure.stats.image_store if pressure else None
    taken = "" if store is None else f" They take {format_bytes(store)}."
    assumed = " (assumed from the profile)" * (reserve.source != "kubelet")
    if settings is None:
        yield Note(f"Images: the thresholds are unknown.{taken}", "quiet")
    elif not settings.enabled:
        yield Note(f"Images: never collected{assumed}.{taken}", "warning")
    else:
        aged = f", and when unused for {format_age(settings.maximum_age)}" * bool(settings.maximum_age)
        levels = f"from {settings.high_percent}% of their disk down to {settings.low_percent}%"
        yield Note(f"Images: collected {levels}{aged}{assumed}.{taken}")
    if not (state := pressure.image_gc if pressure else None):
        return
    if state.headroom < 0:
        yield Note(f"Image GC is due, and will try to free {format_bytes(state.to_free)}.", "warning")
    else:
        yield Note(f"Image GC is due after {format_bytes(state.headroom)} more.")
    if (margin := state.eviction_margin) is not None:
        if margin >= 0:
            yield Note(f"It starts {format_bytes(margin)} before eviction on {state.eviction_signal}.")
        else:
            yield Note(f"Eviction on {state.eviction_signal} starts {format_bytes(-margin)} before it.", "warning")


def _containers(assessment: Assessment) -> Note:
    settings, source = assessment.reserve.container_gc
    each, in_all = (
        "any number" if limit < 0 else str(limit)
        for limit in (settings.max_dead_per_container, settings.max_dead_per_node)
    )
    young = f", and all younger than {format_age(settings.min_age)}" * bool(settings.min_age)
    assumed = " (assumed: the kubelet's defaults)" * (source != "kubelet")
    return Note(f"Dead containers kept: {each} for each container, {in_all} on the node{young}{assumed}.")
