"""The one fix for a cause. wording/remedies.py has its words and its command."""

from enum import StrEnum
from typing import NamedTuple, Protocol

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.workload import Workload
from kube_headroom.history.needs import Need
from kube_headroom.history.shortage import Cause
from kube_headroom.units.resources import MEMORY


class AtLimit(StrEnum):
    """Why a container meets its own limit."""

    LEAKS = "leaks"
    NEEDS_MORE = "needs_more"
    UNKNOWN = "unknown"


class Step(StrEnum):
    LIMIT = "limit"  # the container, or its volume in memory
    RAISE = "raise"  # its limit
    RAISED = "raised"  # since it was last killed
    CHANGED = "changed"  # its newest pod has no such container or volume
    MAKE_ROOM = "make_room"  # what it needs does not fit on one of its nodes
    MEND = "mend"  # it has its limit, and only its owners can do more
    UNSIZED = "unsized"  # it needs a limit, but not enough is known for a number
    INVESTIGATE = "investigate"  # a suspect, a part of the system, or a resource for which there is never a number


class Unknown(StrEnum):
    ONE_LOOK = "one_look"
    NEVER_WELL = "never_well"
    KIND = "kind"
    SHARD = "shard"
    NODE = "node"  # one of its nodes has no figures
    AT_LIMIT = "at_limit"
    POD_LIMIT = "pod_limit"


class Fix(Struct, frozen=True, kw_only=True, gc=False):
    step: Step
    cause: Cause
    resource: str
    at_limit: AtLimit | None = None
    need: Need | None = None
    size: int = 0  # of the limit
    request: int = 0  # where that must be set too
    unknown: Unknown | None = None
    node: str = ""  # on which it does not fit, or could not be tried
    lacking: int = 0  # bytes, there
    unbounded: str = ""  # the largest older pod that lacks the limit which the newest has


class Blame(NamedTuple):
    """What a finding keeps in place of a fix, which depends on other nodes and is worked out when it is shown."""

    cause: Cause
    resource: str
    at_limit: AtLimit | None = None

    @classmethod
    def of(cls, cause: Cause, resource: str) -> "Blame":
        """Without the figures of one node, so that nodes with one cause have one fix."""
        return cls(replace(cause, pod="", amount=0, seconds=cause.seconds and 1), resource)


class FixFor(Protocol):
    def __call__(self, cause: Cause, resource: str = MEMORY, at_limit: AtLimit | None = None) -> Fix: ...


def replicas_on(facts: NodeFacts, workload: Workload) -> list[Pod]:
    # Only a pod that nothing controls has to make its workload, which is slow for 150,000 of them.
    return [
        pod for pod in (facts.pods or {}).values() if (pod.controller or pod.workload) == workload and not pod.finished
    ]
