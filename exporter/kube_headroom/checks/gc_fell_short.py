"""Image GC is due and cannot free enough, or container GC fails."""

from kube_headroom.assessment.garbage_collection import GCVerdict
from kube_headroom.assessment.garbage_collection_text import how_to_make_room, verdict
from kube_headroom.assessment.incident import OF_GC, Kind
from kube_headroom.assessment.node import Assessment
from kube_headroom.checks.incident_findings import incident_finding
from kube_headroom.model.finding import Finding

NAME = "gc_fell_short"


def check(assessment: Assessment) -> Finding | None:
    collection = assessment.collection
    if collection and collection.verdict == GCVerdict.FALLS_SHORT:
        return Finding(NAME, "warning", verdict(collection), how_to_make_room(collection))
    # A measured disk says more than a pass that fell short some time ago.
    return incident_finding(NAME, "warning", assessment, (Kind.CONTAINER_GC,) if collection else OF_GC)
