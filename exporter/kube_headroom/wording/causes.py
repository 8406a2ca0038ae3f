"""A cause or a suspect in words."""

from collections.abc import Iterable

from kube_headroom.facts.threshold import DISK
from kube_headroom.history.shortage import Cause, MemoryKind
from kube_headroom.units.age import format_age
from kube_headroom.units.resources import MEMORY
from kube_headroom.wording.figures import figure

PART_WORDS = {
    "kubelet": "the kubelet",
    "runtime": "the container runtime",
    "other": "the system outside pods",
    "images": "container images",
    "files": "files outside pods or in hostPath volumes",
    "processes": "processes outside pods",
}


def cause_name(cause: Cause) -> str:
    """NAMESPACE/KIND/NAME, or a part of the system."""
    return str(cause.workload) if cause.workload else PART_WORDS.get(cause.part, cause.part)


def cause_pod(cause: Cause) -> str:
    return f"{cause.workload.namespace}/{cause.pod}" if cause.workload else ""


def cause_title(cause: Cause) -> str:
    """With its container."""
    return f"{cause_name(cause)} (container {cause.container})" if cause.container else cause_name(cause)


def causes_named(causes: Iterable[Cause]) -> str:
    """For a table, where no label says how sure it is."""
    return ", ".join(
        dict.fromkeys(cause_name(each) if each.sure else f"suspect: {cause_name(each)}" for each in causes)
    )


def certainty(cause: Cause) -> str:
    return "cause" if cause.sure else "suspect"


def cause_in_words(cause: Cause, resource: str) -> str:
    size = figure(resource, cause.amount)
    where = {MemoryKind.CACHE: "page cache or shared memory", MemoryKind.VOLUME: f"its volume {cause.volume} in memory"}
    kind = where.get(cause.kind) if cause.kind else None
    if cause.seconds is not None:
        grew = f"{cause_title(cause)}, which grew by {size} in {format_age(cause.seconds)}"
        return f"{grew}, as {kind}" if cause.kind == MemoryKind.CACHE else f"{grew}, in {kind}" if kind else grew
    has = f"{cause_title(cause)}, with {size}{_above_what(resource, cause)}"
    return f"{has}, mostly {kind}" if kind else has


def cause_sentence(cause: Cause, resource: str) -> str:
    return f"{'The cause' if cause.sure else 'A suspect'} is {cause_in_words(cause, resource)}."


def _above_what(resource: str, cause: Cause) -> str:
    if cause.workload is None:
        return " more than is reserved" if resource == MEMORY else ""
    return " above its request" if resource in (MEMORY, DISK) else ""
