"""Image GC is due and cannot free enough, or container GC fails."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.gc.image_gc import GCVerdict
from kube_headroom.assessment.node import Assessment
from kube_headroom.checks.incident_findings import incident_finding
from kube_headroom.history.incidents import OF_GC, Kind
from kube_headroom.wording.image_gc import how_to_make_room, verdict

NAME = "gc_fell_short"


def check(assessment: Assessment) -> Finding | None:
    collection = assessment.collection
    if collection and collection.verdict == GCVerdict.FALLS_SHORT:
        return Finding(NAME, "warning", verdict(collection), how_to_make_room(collection))
    # A measured disk says more than a pass that fell short some time ago.
    return incident_finding(NAME, "warning", assessment, (Kind.CONTAINER_GC,) if collection else OF_GC)
