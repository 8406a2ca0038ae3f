"""One node's assessment: what metrics, the page and the terminal all show."""

from msgspec import Struct

from kube_headroom.assessment.deletions import Deletions
from kube_headroom.assessment.pressure import Pressure
from kube_headroom.assessment.reserve import Reserve
from kube_headroom.assessment.tuning import Tuning
from kube_headroom.model.facts import Load
from kube_headroom.model.finding import Finding
from kube_headroom.model.kubelet_status import KubeletFault
from kube_headroom.model.node import Node
from kube_headroom.model.pod import Pod

VICTIM_NAMED_FROM = 0.7  # working-set pressure; below it the name would only churn series


class Assessment(Struct, kw_only=True):
    reserve: Reserve
    load: Load | None = None
    pressure: Pressure | None = None
    next_victim: Pod | None = None
    evictions: dict[str, int] | None = None
    endpoints: dict[str, KubeletFault | None] = {}
    tuning: Tuning | None = None
    deletions: Deletions | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def node(self) -> Node:
        return self.reserve.node

    @property
    def virtual(self) -> bool:
        return self.reserve.expectation.platform.virtual
