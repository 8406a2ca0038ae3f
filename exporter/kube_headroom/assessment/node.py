"""One node's assessment: what metrics, the page and the terminal all show."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from kube_headroom.assessment.deletions.pods import Deletions
from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.gc.image_gc import ImageGCStatus
from kube_headroom.assessment.gc.images import ListedImages
from kube_headroom.assessment.incidents.recent import NodeIncidents
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.assessment.outlook.pressure import Pressure
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.assessment.state import State
from kube_headroom.assessment.tuning import Tuning
from kube_headroom.assessment.workloads.fix import FixFor
from kube_headroom.assessment.workloads.own_limits import NearLimit, OwnLimits
from kube_headroom.facts.cluster import Load, NodeFacts
from kube_headroom.facts.kubelet_status import KubeletFault
from kube_headroom.facts.node import Node
from kube_headroom.facts.pod import Pod, PodName
from kube_headroom.facts.threshold import DISK
from kube_headroom.history.incidents import Incident
from kube_headroom.history.leaks import Leak
from kube_headroom.history.shortage import Shortage, Stage
from kube_headroom.units.resources import MEMORY


class Assessment(Struct, kw_only=True):
    reserve: Reserve
    facts: NodeFacts
    again: "Callable[[NodeFacts], Assessment]"  # the same judgement on other facts, with no past and no pool
    fix_for: FixFor  # asks the whole cluster when it is called, so every node gives the same fix
    pods: tuple[Pod, ...] | None = None  # as they were then. While they stay so, the next two do.
    load: Load | None = None
    listed_images: ListedImages | None = None
    pressure: Pressure | None = None
    outlooks: dict[str, Outlook] = {}  # by resource
    nearest: Outlook | None = None  # the one of them that is nearest to costing pods
    shortages: tuple[Shortage, ...] = ()
    own_limits: OwnLimits | None = None
    near_limits: tuple[NearLimit, ...] = ()
    leaks: tuple[Leak, ...] = ()
    levels: dict[str, float] = {}  # by resource: the used ratio that it has held of late
    current: bool = True  # False where the API server has been away, so that an eviction could have been missed
    has_history: bool = False  # without one there is no forecast
    now: float = 0  # when it was judged; 0 for files that give no time
    incidents: NodeIncidents | None = None
    collection: ImageGCStatus | None = None
    endpoints: dict[str, KubeletFault | None] = {}
    tuning: Tuning | None = None
    deletions: Deletions | None = None
    findings: tuple[Finding, ...] = ()
    state: State = State.NOT_MEASURED

    @property
    def node(self) -> Node:
        return self.reserve.node

    @property
    def virtual(self) -> bool:
        return self.reserve.expectation.platform.virtual

    @property
    def outlooks_by_urgency(self) -> list[Outlook]:
        return sorted(self.outlooks.values(), key=lambda each: each.urgency)

    @property
    def timeline(self) -> Sequence[Incident]:
        return self.incidents.timeline if self.incidents else ()

    @property
    def next_victim(self) -> PodName | None:
        return self.nearest.victim if self.nearest else None


def judge_state(assessment: Assessment) -> State:
    node, nearest = assessment.node, assessment.nearest
    # A silent kubelet leaves its conditions Unknown, so one that is True is current.
    if node.pressures or (nearest and nearest.met and not nearest.age):
        return State.EVICTING
    if node.ready is False:
        return State.NOT_READY
    stages = {each.stage for each in assessment.shortages}  # while an alert is open, its node is never ok
    if (nearest and nearest.short) or stages - {Stage.RETURNING, Stage.ENDING}:
        return State.NEAR_EVICTION
    if (assessment.incidents and assessment.incidents.harm) or Stage.RETURNING in stages:
        return State.RECENT_INCIDENT
    if any(finding.severity == "warning" for finding in assessment.findings):
        return State.WARNINGS
    measured = MEMORY in assessment.outlooks and DISK in assessment.outlooks
    return State.OK if measured and assessment.current else State.NOT_MEASURED
