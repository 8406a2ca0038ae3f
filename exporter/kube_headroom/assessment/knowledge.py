"""What only an exporter knows, to lay over one look. Snapshots store it, so a field may be added but not changed."""

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.history.shortage import Shortage

FORMAT = 1


class NodeKnowledge(Struct, frozen=True, omit_defaults=True):
    uid: str
    outlooks: dict[str, Outlook] = {}
    shortages: tuple[Shortage, ...] = ()

    def over(self, seen: dict[str, Outlook]) -> dict[str, Outlook]:
        return seen | {resource: _joined(known, seen.get(resource)) for resource, known in self.outlooks.items()}


class Knowledge(Struct, frozen=True):
    format: int
    source: str
    doubts: list[str]
    nodes: dict[str, NodeKnowledge]


def knowledge_of(assessment: Assessment) -> NodeKnowledge:
    return NodeKnowledge(assessment.node.uid, assessment.outlooks, assessment.shortages)


def _joined(known: Outlook, seen: Outlook | None) -> Outlook:
    """The exporter's, unless the look has newer and worse figures, or a threshold from the user's own policy."""
    if seen is None:
        return known
    worse = (seen.met and not known.met) or (seen.short and not known.short)
    if not (worse or known.age or (known.assumed and known.threshold != seen.threshold)):
        return known
    time_left = seen.time_left
    if time_left is None and known.growth and known.time_left is not None:
        time_left = max(0, seen.room) / known.growth
    return replace(seen, growth=known.growth, time_left=time_left, causes=known.causes or seen.causes)
