"""What only an exporter knows, to lay over one look. Snapshots store it, so a field may be added but not changed."""

from collections.abc import Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.assessment.workloads.fix import AtLimit, Fix, FixFor
from kube_headroom.history.incidents import IncidentLog, Kind
from kube_headroom.history.leaks import Leak
from kube_headroom.history.shortage import Cause, Shortage
from kube_headroom.units.resources import MEMORY

FORMAT = 1


class NodeKnowledge(Struct, frozen=True, omit_defaults=True):
    uid: str
    outlooks: dict[str, Outlook] = {}
    shortages: tuple[Shortage, ...] = ()
    leaks: tuple[Leak, ...] = ()

    def over(self, seen: dict[str, Outlook]) -> dict[str, Outlook]:
        return seen | {resource: _joined(known, seen.get(resource)) for resource, known in self.outlooks.items()}


class Knowledge(Struct, kw_only=True):
    format: int = FORMAT
    source: str = ""
    doubts: list[str] = []
    nodes: dict[str, NodeKnowledge] = {}
    incidents: IncidentLog = field(default_factory=IncidentLog)
    fixes: list[Fix] = []  # for the sure causes of memory, and the containers killed at their own limits

    def add(self, shard: "Knowledge") -> None:
        self.nodes |= shard.nodes
        self.incidents.merge(shard.incidents)
        self.fixes += shard.fixes

    def fix_for(self, cause: Cause, resource: str, at_limit: AtLimit | None) -> Fix | None:
        found = (each for each in self.fixes if (each.cause.identity, each.resource) == (cause.identity, resource))
        alike = (replace(each, cause=cause) for each in found if bool(each.at_limit) == bool(at_limit))
        return next(alike, None) if cause.sure or at_limit else None


def knowledge_of(assessments: Sequence[Assessment], incidents: IncidentLog, fix_for: FixFor) -> Knowledge:
    nodes = {
        each.node.name: NodeKnowledge(each.node.uid, each.outlooks, each.shortages, each.leaks) for each in assessments
    }
    causes = [each.cause for each in incidents.all() if each.resource == MEMORY]
    for node in nodes.values():
        causes += [each.cause for each in node.shortages if each.resource == MEMORY]
        causes += [each.cause for each in node.leaks if not each.limit]
        causes += node.outlooks[MEMORY].causes if MEMORY in node.outlooks else ()
    sure = {each.identity: each for each in causes if each and each.sure}
    killed = {
        each.cause.identity: each.cause for each in incidents.all() if each.cause and each.kind == Kind.CONTAINER_OOM
    }
    fixes = [*map(fix_for, sure.values()), *(fix_for(each, MEMORY, AtLimit.UNKNOWN) for each in killed.values())]
    return Knowledge(nodes=nodes, incidents=incidents, fixes=fixes)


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
