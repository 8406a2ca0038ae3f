"""Who is behind the use of a resource: a workload, or a part of the system."""

from collections import Counter

from kube_headroom.assessment.forecast import Forecast
from kube_headroom.assessment.history import History, first_name, images_in
from kube_headroom.assessment.outlook import Cause, Outlook
from kube_headroom.model.facts import NodeFacts
from kube_headroom.model.pod import Pod
from kube_headroom.model.ranking import Candidate
from kube_headroom.model.resources import MEMORY
from kube_headroom.model.threshold import DISK, INODES, MEMORY_AVAILABLE, MEMORY_SIGNALS, PIDS, RESOURCE_OF

RECENT_SECONDS = 900
NOTABLE_GROWTH = 0.05  # of the capacity

_PARTS = {"kubelet": "the kubelet", "runtime": "the container runtime", "other": "the system outside pods"}
_IMAGES = "container images"
_REST = {
    MEMORY: _PARTS["other"],
    DISK: "files outside pods or in hostPath volumes",
    INODES: "files outside pods or in hostPath volumes",
    PIDS: "processes outside pods",
}


def cause_of_growth(signal: str, found: Forecast, now: float, pods: dict[str, Pod]) -> Cause | None:
    """`pods` are by their UID in the summary."""
    amount, seconds = round(found.user_growth), now - found.rise.since
    if found.user is None:  # all that uses memory is followed, so there it is many that each grew a little
        return None if signal in MEMORY_SIGNALS else Cause(_REST[RESOURCE_OF[signal]], None, amount, seconds)
    return _of_user(found.user, pods, amount, seconds)


def largest_user(facts: NodeFacts, outlook: Outlook, order: list[Candidate], history: History | None) -> Cause | None:
    """Whoever has grown much of late, or else the workload or system part that is furthest above what it asked for."""
    if history and history.latest and history.latest.time:
        name = first_name(outlook.signal, history.latest)
        growth = history.users(name).growth(history.latest.time - RECENT_SECONDS)
        user = max(growth, key=growth.__getitem__, default=None)
        if user and growth[user] >= NOTABLE_GROWTH * outlook.capacity:
            pods = {each.pod.summary_uid: each.pod for each in order}
            if cause := _of_user(user, pods, round(growth[user]), RECENT_SECONDS):
                return cause
    if not order:
        return None
    causes = [*_workloads_above_request(outlook.resource, order), *_outside_pods(facts, outlook, order)]
    return max((each for each in causes if each.amount > 0), key=lambda each: each.amount, default=None)


def _of_user(user: str, pods: dict[str, Pod], amount: int, seconds: float) -> Cause | None:
    if user in _PARTS:
        return Cause(_PARTS[user], None, amount, seconds)
    return Cause(pods[user].workload, pods[user], amount, seconds) if user in pods else None


def _workloads_above_request(resource: str, order: list[Candidate]) -> list[Cause]:
    sums: Counter[str] = Counter()
    largest: dict[str, tuple[int, Pod]] = {}
    for each in order:
        excess, workload = (each.use or 0) if resource == INODES else each.excess, each.pod.workload
        if excess > 0:
            sums[workload] += excess
            if excess > largest.get(workload, (0,))[0]:
                largest[workload] = excess, each.pod
    return [Cause(workload, largest[workload][1], amount) for workload, amount in sums.items()]


def _outside_pods(facts: NodeFacts, outlook: Outlook, order: list[Candidate]) -> list[Cause]:
    used, of_pods = outlook.capacity - outlook.available, sum(each.use or 0 for each in order)
    if outlook.resource != MEMORY:
        images = images_in(outlook.signal, facts.stats) if facts.stats else 0
        return [Cause(_IMAGES, None, images), Cause(_REST[outlook.resource], None, used - of_pods - images)]
    node = facts.node
    if outlook.signal != MEMORY_AVAILABLE or MEMORY not in node.allocatable:
        return []
    reserved = max(0, outlook.capacity - node.allocatable[MEMORY] - node.hugepages - outlook.threshold)
    return [Cause(_REST[MEMORY], None, used - of_pods - reserved)]
