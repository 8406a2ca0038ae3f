"""Who is behind the use of a resource: a workload, or a part of the system."""

from operator import itemgetter

from kube_headroom.assessment.outlook.forecast import Forecast
from kube_headroom.assessment.outlook.outlook import Cause, Outlook
from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.threshold import DISK, INODES, MEMORY_AVAILABLE, MEMORY_SIGNALS, PIDS, RESOURCE_OF
from kube_headroom.history.usage import History, images_in
from kube_headroom.kubelet.ranking import Candidate
from kube_headroom.units.resources import MEMORY

GROWTH_SECONDS = 900
NOTABLE_GROWTH = 0.05  # of the capacity

PARTS = {"kubelet": "the kubelet", "runtime": "the container runtime", "other": "the system outside pods"}
_IMAGES = "container images"
_REST = {
    MEMORY: PARTS["other"],
    DISK: "files outside pods or in hostPath volumes",
    INODES: "files outside pods or in hostPath volumes",
    PIDS: "processes outside pods",
}


def cause_of_growth(signal: str, found: Forecast, now: float, pods: dict[str, Pod]) -> Cause | None:
    """`pods` are by their UID in the summary."""
    seconds = now - found.rise.since
    if found.growth:
        return _largest_grower(found.growth, pods, seconds)
    if signal in MEMORY_SIGNALS:  # all that uses memory is followed, so it is many that each grew a little
        return None
    return Cause(_REST[RESOURCE_OF[signal]], None, round(found.rise.amount), seconds)


def largest_user(facts: NodeFacts, outlook: Outlook, order: list[Candidate], history: History | None) -> Cause | None:
    """Whoever has grown much of late, or else the workload or system part that is furthest above what it asked for."""
    if history and history.latest and history.latest.time:
        growth = history.users(outlook.signal).growth(history.latest.time - GROWTH_SECONDS)
        notable = NOTABLE_GROWTH * outlook.capacity
        if sum(growth.values()) >= notable:
            cause = _largest_grower(growth, {each.pod.summary_uid: each.pod for each in order}, GROWTH_SECONDS)
            if cause and cause.amount >= notable:
                return cause
    if not order:
        return None
    above_request = [(each.pod, (each.use or 0) if outlook.resource == INODES else each.excess) for each in order]
    causes = [*_largest_workload(above_request), *_outside_pods(facts, outlook, order)]
    return max((each for each in causes if each.amount > 0), key=lambda each: each.amount, default=None)


def _largest_grower(growth: dict[str, float], pods: dict[str, Pod], seconds: float) -> Cause | None:
    causes = [Cause(PARTS[user], None, round(amount), seconds) for user, amount in growth.items() if user in PARTS]
    of_pods = [(pods[user], round(amount)) for user, amount in growth.items() if user in pods]
    causes += _largest_workload(of_pods, seconds)
    return max(causes, key=lambda each: each.amount, default=None)


def _largest_workload(amounts: list[tuple[Pod, int]], seconds: float | None = None) -> list[Cause]:
    """The workload with the largest sum, if any is above 0, with the pod that has most of it."""
    sums: dict[str, int] = {}
    largest: dict[str, Pod] = {}
    for pod, amount in sorted([(pod, amount) for pod, amount in amounts if amount > 0], key=itemgetter(1)):
        workload = pod.workload
        sums[workload] = sums.get(workload, 0) + amount
        largest[workload] = pod
    first = max(sums, key=sums.__getitem__, default=None)
    return [] if first is None else [Cause(first, largest[first], sums[first], seconds)]


def _outside_pods(facts: NodeFacts, outlook: Outlook, order: list[Candidate]) -> list[Cause]:
    used, of_pods = outlook.capacity - outlook.available, sum([each.use or 0 for each in order])
    if outlook.resource != MEMORY:
        images = images_in(outlook.signal, facts.stats) if facts.stats else 0
        return [Cause(_IMAGES, None, images), Cause(_REST[outlook.resource], None, used - of_pods - images)]
    node = facts.node
    if outlook.signal != MEMORY_AVAILABLE or MEMORY not in node.allocatable:
        return []
    reserved = max(0, outlook.capacity - node.allocatable[MEMORY] - node.hugepages - outlook.threshold)
    return [Cause(_REST[MEMORY], None, used - of_pods - reserved)]
