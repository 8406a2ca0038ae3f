"""One node's image and container garbage collection: whether it will save the disk, and what it has done."""

import heapq
from collections.abc import Iterator
from typing import Any

from kube_headroom.assessment.gc.image_gc import GCVerdict, ImageGCStatus
from kube_headroom.assessment.node import Assessment
from kube_headroom.facts.images import Image
from kube_headroom.facts.threshold import IMAGEFS_AVAILABLE
from kube_headroom.history.incidents import Kind
from kube_headroom.report.blocks import Block, Cell, Column, Note, Section, Table, Tone
from kube_headroom.text import count
from kube_headroom.units.age import format_age
from kube_headroom.units.resources import format_bytes
from kube_headroom.wording.figures import ago, percent
from kube_headroom.wording.image_gc import how_to_make_room, verdict
from kube_headroom.wording.incidents import what_happened

IMAGES_NAMED = 3

_TONES: dict[GCVerdict, Tone] = {GCVerdict.NOT_NEEDED: "", GCVerdict.WILL_DO: "good"}


def collection_section(assessment: Assessment) -> Section:
    """It is a detail until GC is due or has just run."""
    collection = assessment.collection
    blocks: list[Block] = []
    if collection:
        blocks += [Note(verdict(collection), _TONES.get(collection.verdict, "warning"))]
        if collection.verdict in (GCVerdict.MAY_DO, GCVerdict.FALLS_SHORT):
            blocks.append(Note(how_to_make_room(collection)))
        blocks += [*_record(collection, assessment), *_contents(collection)]
    blocks += [_settings(assessment), _containers(assessment)]
    active = collection and (collection.last_sweep or (collection.gc and collection.gc.due))
    return Section("Garbage collection", blocks, detail=not active)


def collection_data(collection: ImageGCStatus) -> dict[str, Any]:
    images, sweep = collection.images, collection.last_sweep
    return {
        "verdict": collection.verdict.value,
        "message": verdict(collection),
        "disk": collection.parts,
        "canFree": images and {"likely": images.unused, "atMost": images.at_most},
        "largestUnused": images and {each.title: each.size_bytes for each in _largest(images.idle)},
        "lastSweep": sweep,
    }


def _record(collection: ImageGCStatus, assessment: Assessment) -> Iterator[Note]:
    sentences = []
    if collection.due_for:
        sentences.append(f"It has been due for {format_age(collection.due_for)}.")
    if sweep := collection.last_sweep:
        room = f", and about {format_bytes(sweep.freed)} came back" if sweep.freed else ""
        sentences.append(f"{count(sweep.images, 'image')} went {ago(sweep.time, assessment.now)}{room}.")
    failures = (each for each in assessment.timeline if each.kind == Kind.IMAGE_GC and each.time is not None)
    if failure := next(failures, None):
        sentences.append(f"{what_happened(failure)} That was {ago(failure.time or 0, assessment.now)}.")
    if sentences:
        yield Note(" ".join(sentences))


def _contents(collection: ImageGCStatus) -> Iterator[Block]:
    capacity, images = collection.stats.signals[IMAGEFS_AVAILABLE].capacity, collection.images
    rows: list[list[Cell | str]] = []
    for part, size in collection.parts.items():
        estimate = "~" if images and size > 0 and ("images" in part or part == "the rest") else ""
        rows.append([part, estimate + format_bytes(size), percent(size / capacity)])
    yield Table([Column("On the image disk"), Column("Size", numeric=True), Column("Share", numeric=True)], rows)
    if images is None:
        yield Note("Unused images are not known without the Node's list of images and its pods' statuses.", "quiet")
        return
    yield Note("~ marks an estimate from the Node's list of images.", "quiet")
    if images.idle:
        largest = ", ".join(f"{each.title} ({format_bytes(each.size_bytes)})" for each in _largest(images.idle))
        yield Note(f"Largest unused images, by their listed size: {largest}.")


def _largest(images: tuple[Image, ...]) -> list[Image]:
    return heapq.nlargest(IMAGES_NAMED, images, key=lambda each: each.size_bytes)


def _settings(assessment: Assessment) -> Note:
    reserve, pressure = assessment.reserve, assessment.pressure
    settings = reserve.settings.image_gc if reserve.settings else None
    assumed = "" if reserve.source == "kubelet" else " (assumed from the profile)"
    if settings is None:
        return Note("Images: the thresholds are unknown.", "quiet")
    if not settings.enabled:
        return Note(f"Images: never collected{assumed}.", "warning")
    aged = f", and when unused for {format_age(settings.maximum_age)}" if settings.maximum_age else ""
    levels = f"from {settings.high_percent}% of their disk down to {settings.low_percent}%"
    text = f"Images: collected {levels}{aged}{assumed}."
    state = pressure.image_gc if pressure else None
    if state is None or (margin := state.eviction_margin) is None:
        return Note(text)
    if margin >= 0:
        return Note(f"{text} It starts {format_bytes(margin)} before eviction on {state.eviction_signal}.")
    return Note(f"{text} Eviction on {state.eviction_signal} starts {format_bytes(-margin)} before it.", "warning")


def _containers(assessment: Assessment) -> Note:
    settings, source = assessment.reserve.container_gc
    each, in_all = (
        "any number" if limit < 0 else str(limit)
        for limit in (settings.max_dead_per_container, settings.max_dead_per_node)
    )
    young = f", and all younger than {format_age(settings.min_age)}" if settings.min_age else ""
    assumed = "" if source == "kubelet" else " (assumed: the kubelet's defaults)"
    text = f"Dead containers kept: {each} for each container, {in_all} on the node{young}{assumed}."
    if (pods := assessment.facts.pods) is None:
        return Note(text)
    dead = sum(pod.containers.dead for pod in pods.values() if pod.keeps_containers)
    return Note(f"{text} The pods show {dead:,}.", "warning" if 0 <= settings.max_dead_per_node < dead else "")
