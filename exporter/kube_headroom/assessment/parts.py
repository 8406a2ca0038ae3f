"""Fills in the parts of a node's assessment. A part whose inputs are those of the `previous` one is taken from it."""

from kube_headroom.assessment.gc.image_gc import assess_collection, sure_to_free
from kube_headroom.assessment.gc.images import ImageUse, list_images
from kube_headroom.assessment.knowledge import NodeKnowledge
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.assess import assess_outlooks, last_known
from kube_headroom.assessment.outlook.pressure import assess_pressure
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.assessment.reserve.load import assess_load
from kube_headroom.assessment.workloads.own_limits import near_limits, own_limits
from kube_headroom.facts.node import Node
from kube_headroom.facts.threshold import DISK
from kube_headroom.history.history import GC_DUE, NodeHistory


def fill_from_pods(assessment: Assessment, previous: Assessment | None) -> None:
    facts, reserve = assessment.facts, assessment.reserve
    assessment.pods = pods = None if facts.pods is None else tuple(facts.pods.values())
    if (
        previous
        and pods is not None
        and pods == previous.pods
        and _pod_inputs(previous.reserve) == _pod_inputs(reserve)
    ):
        assessment.pods, assessment.load, assessment.listed_images = (
            previous.pods,
            previous.load,
            previous.listed_images,
        )
    else:
        assessment.load, assessment.listed_images = assess_load(facts), list_images(facts)


def fill_pressure(assessment: Assessment, previous: Assessment | None) -> None:
    facts, reserve = assessment.facts, assessment.reserve
    if previous and previous.reserve is reserve and previous.pressure and previous.pressure.stats is facts.stats:
        assessment.pressure = previous.pressure
    elif facts.stats:
        assessment.pressure = assess_pressure(facts.node, facts.stats, reserve.settings, reserve.source)


def fill_outlooks(
    assessment: Assessment,
    previous: Assessment | None,
    images: ImageUse | None,
    history: NodeHistory | None,
    known: NodeKnowledge | None,
) -> None:
    facts = assessment.facts
    if pressure := assessment.pressure:
        due_for = history.lasted(GC_DUE, assessment.now) if history else None
        reclaimable = sure_to_free(pressure, assessment.reserve.settings, images, due_for)
        assessment.outlooks = assess_outlooks(facts, pressure, assessment.load, history, reclaimable)
    elif previous and not _is_another_machine(previous.node, facts.node):
        seen_at = previous.pressure.stats.time if previous.pressure else previous.now
        assessment.outlooks = last_known(previous.outlooks, assessment.now - (seen_at or 0))
    if known and known.uid == facts.node.uid and known.outlooks:
        assessment.outlooks, assessment.shortages = known.over(assessment.outlooks), known.shortages
        assessment.leaks, assessment.has_history = known.leaks, True
    assessment.nearest = min(assessment.outlooks.values(), key=lambda each: each.urgency, default=None)


def fill_own_limits(assessment: Assessment, previous: Assessment | None) -> list[int] | None:
    """Returns what each container holds, unless that and the limits are as before, or are not known."""
    if (stats := assessment.facts.stats) is None or assessment.pods is None:
        return None
    limits, use = None, stats.pods.containers
    if previous and previous.pressure and previous.own_limits and previous.pods == assessment.pods:
        before = previous.pressure.stats.pods
        if before is stats.pods:
            assessment.own_limits, assessment.near_limits = previous.own_limits, previous.near_limits
            return None
        if (before.containers.uids, before.containers.names) == (use.uids, use.names):
            limits = previous.own_limits
    assessment.own_limits = limits = limits or own_limits(stats, assessment.pods)
    held = limits.held(stats)
    assessment.near_limits = near_limits(use, held, limits, assessment.pods)
    return held


def fill_image_gc(assessment: Assessment, images: ImageUse | None, history: NodeHistory | None) -> None:
    pressure, settings = assessment.pressure, assessment.reserve.settings
    if pressure and pressure.source and settings and settings.image_gc and assessment.incidents:
        assessment.collection = assess_collection(
            pressure,
            images,
            assessment.outlooks.get(DISK),
            assessment.incidents,
            due_for=history.lasted(GC_DUE, assessment.now) if history else None,
            last_sweep=history.sweeps.last if history else None,
            now=assessment.now,
        )


def _pod_inputs(reserve: Reserve) -> tuple[object, ...]:
    """All that the load and the listed images depend on, beside the pods."""
    return reserve.node.version, reserve.node.images, reserve.running and reserve.running.max_listed_images


def _is_another_machine(before: Node, now: Node) -> bool:
    return before is not now and (before.uid, before.boot_id) != (now.uid, now.boot_id)
