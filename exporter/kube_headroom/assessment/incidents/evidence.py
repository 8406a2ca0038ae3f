"""Judges a kill by how its node stood at the time: whether the node or the container ran out, and who was behind it."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.assessment.outlook.causes import GROWTH_SECONDS, MOST, NOTABLE_GROWTH, Pods, of_pod
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.facts.disks import measures_of
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.pod_use import ContainerUse, Figures
from kube_headroom.facts.stats import Stats
from kube_headroom.facts.terminations import PodTermination
from kube_headroom.facts.threshold import DISK
from kube_headroom.history.incidents import Incident, Kind, NodeUsage, Victim
from kube_headroom.history.shortage import Cause, Shortage, Stage
from kube_headroom.history.usage import UsageHistory
from kube_headroom.kubelet.messages import containers_use, own_storage_limit
from kube_headroom.units.resources import MEMORY
from kube_headroom.wording.causes import PART_WORDS

NEAR_LIMIT, FAR_BELOW_LIMIT = 0.8, 0.5
ABOUT_TO_RUN_OUT_SECONDS = 120
TIGHTEST_SECONDS = 120  # a pod's status can come so long after its eviction began
BEFORE_SECONDS = 900  # a kubelet can be frozen for many minutes before the kernel kills
AFTER_SECONDS = 3600
AROUND_SECONDS = 60
ROUNDING_SECONDS = 1  # statuses and events give whole seconds
LARGE = 0.25  # of the usable memory
NAMED_USERS = 3


class Reading(Struct, frozen=True, gc=False):
    """One resource of a node in one summary."""

    time: float
    outlook: Outlook
    uids: tuple[str, ...]
    use: Figures  # of each of `uids`
    containers: ContainerUse
    growth: Mapping[str, float]  # by pod or system part, over GROWTH_SECONDS
    cache: int  # memory that counts as used, but that the kernel takes back before it kills

    def use_of(self, pod: Pod, container: str = "") -> int | None:
        if container and (use := self.containers.of_pod(pod.summary_uid).get(container)) is not None:
            return use
        return self.use[self.uids.index(pod.summary_uid)] if self.use and pod.summary_uid in self.uids else None

    def precedes(self, time: float | None, seconds: float = BEFORE_SECONDS) -> bool:
        return time is not None and -ROUNDING_SECONDS <= time - self.time <= seconds


def take_reading(stats: Stats, outlook: Outlook, history: UsageHistory | None) -> Reading:
    time, working_set, rss = stats.time or 0, stats.node.working_set, stats.memory_rss
    growth: dict[str, float] = {}
    for (owner, _), amount in history.users(outlook.signal).growth(time - GROWTH_SECONDS).items() if history else ():
        growth[owner] = growth.get(owner, 0) + amount
    use = stats.pods.added(measures_of(outlook.signal, stats.disks)) or ()
    containers = stats.pods.containers if outlook.resource == MEMORY else ContainerUse()
    cache = max(0, working_set - rss) if working_set and rss else 0
    return Reading(time, outlook, stats.pods.uids, use, containers, growth, cache)


def nearest_reading(readings: Sequence[Reading], time: float | None) -> Reading | None:
    """The tightest of the last ones before that time, since a later one may show the room that the kill made.

    Failing that, the first one afterwards. `readings` are of one resource, the oldest first.
    """
    if before := [each for each in readings if each.precedes(time)]:
        last = [each for each in reversed(before) if before[-1].time - each.time <= TIGHTEST_SECONDS]
        return min(last, key=lambda each: each.outlook.left)
    return next((each for each in readings if time is not None and 0 <= each.time - time <= AFTER_SECONDS), None)


def is_unbound(kill: PodTermination, node_memory: int | None) -> bool:
    """No limit of its own can have stopped it."""
    return not kill.sandboxed and (kill.limit is None or (node_memory is not None and kill.limit >= node_memory))


def had_room(readings: Sequence[Reading], time: float | None, limit: int | None) -> bool:
    """Around a kill, the node had far more room than the kill itself can have made."""
    near = [each.outlook for each in readings if time is not None and abs(each.time - time) <= AROUND_SECONDS]
    return bool(limit and near) and all(each.left - (limit or 0) >= LARGE * each.capacity for each in near)


def scope_of_bound(
    limit: int | None, use: int | None, before: Reading | None, *, system_oom: bool | None, trouble: bool
) -> Kind:
    """For a container with a limit or a sandbox. Its status reads the same whether that or the node ran out.

    `system_oom` says whether the Node has such an event that no other kill accounts for, if that is known. `trouble`
    says that the node killed or evicted another pod for memory at about that time. The kubelet sends no event when
    only the pods' cgroup runs out.
    """
    if limit and use is not None and use >= NEAR_LIMIT * limit:
        return Kind.UNKNOWN_OOM if system_oom else Kind.CONTAINER_OOM
    if system_oom:
        return Kind.NODE_OOM
    if limit is None:
        return Kind.UNKNOWN_OOM
    if before is None:
        return Kind.UNKNOWN_OOM if trouble or system_oom is None else Kind.CONTAINER_OOM
    outlook = before.outlook
    running_out = outlook.stalling or (outlook.time_left is not None and outlook.time_left <= ABOUT_TO_RUN_OUT_SECONDS)
    if use is not None and use < FAR_BELOW_LIMIT * limit:
        if limit - use > outlook.available + before.cache:  # the node would run out before it reached its limit
            return Kind.NODE_OOM if outlook.near else Kind.UNKNOWN_OOM
        if running_out and trouble:
            return Kind.NODE_OOM
    return Kind.UNKNOWN_OOM if trouble or running_out else Kind.CONTAINER_OOM


def victim_of(pod: Pod, ending: PodTermination, resource: str, before: Reading | None) -> Victim:
    """The figures in the kubelet's message are newer than any summary. For a disk they leave out volumes."""
    container, demand = ending.container, pod.demand
    told = containers_use(ending.message) if resource == MEMORY else {}
    request, limit = None, ending.limit or own_storage_limit(ending.message)
    if told:
        container = max(told, key=lambda name: told[name][0] - told[name][1])
    spec = demand.container(container) if demand else None
    if spec:
        request, limit = spec.request, limit or spec.limit
    elif demand and not container and resource in (MEMORY, DISK):
        request = demand.ranked_request(resource)
    limit_is_the_pods = spec is not None and spec.limit is None and ending.limit is not None
    use = before.use_of(pod, "" if limit_is_the_pods else container) if before else None
    if told:
        use, request = told[container]
    return Victim(
        namespace=pod.namespace,
        pod=pod.name,
        container=container,
        workload=pod.workload if demand or pod.controller else None,
        team=pod.team,
        use=use,
        request=request,
        limit=limit,
    )


def cause_of_shortage(incident: Incident, shortages: Sequence[Shortage]) -> Cause | None:
    """Of several, one that is still driving the node short comes first, and then the victim's own."""
    workload = incident.victim.workload if incident.victim else None
    found = [
        ((each.stage not in (Stage.ENDING, Stage.RETURNING), each.cause.workload == workload), each.cause)
        for each in shortages
        if each.cause
        and each.resource == incident.resource
        and each.opened - TIGHTEST_SECONDS <= (incident.time or 0) <= each.seen + BEFORE_SECONDS
    ]
    return max(found, key=lambda each: (each[0], each[1].amount))[1] if found else None


def cause_in_reading(incident: Incident, reading: Reading, pods: Pods) -> Cause | None:
    outlook, time = reading.outlook, incident.time or 0
    cause = outlook.cause
    if cause is None and reading.growth:
        user = max(reading.growth, key=reading.growth.__getitem__)
        if user in pods and reading.growth[user] >= NOTABLE_GROWTH * outlook.capacity:
            cause = of_pod(pods[user], "", reading.growth[user], GROWTH_SECONDS)
    if cause is None or reading.precedes(time):
        return cause
    if cause.seconds and reading.time - time <= min(cause.seconds, 2 * TIGHTEST_SECONDS):
        return cause  # it was already growing, and pods' figures lag behind the node's
    if any(pod.name == cause.pod and (pod.started or 0) > time for pod in pods.values()):
        return None
    if cause.part and not outlook.near and not (incident.victim and incident.victim.use):
        return None  # the shortage is over, so what has stayed outside pods is no likelier than what has gone
    return replace(cause, sure=False)


def cause_by_message(
    incident: Incident, pod: Pod, other: Cause | None, before: Reading | None, usable: int
) -> Cause | None:
    """The victim, where the kubelet's figure for it outweighs the `other` suspect. It shows what no summary saw."""
    victim = incident.victim
    if not (victim and victim.use and usable and incident.resource == MEMORY and containers_use(incident.message)):
        return other
    excess = victim.use - (victim.request or 0)
    leap = victim.use - (before.use_of(pod, victim.container) or 0) if before else excess
    if other and other.identity == (pod.workload, victim.container, "") and (other.sure or other.pod != pod.name):
        return replace(other, sure=other.sure or other.amount + excess >= MOST * usable)
    if leap >= MOST * usable or (before and leap >= max(MOST * before.outlook.left, NOTABLE_GROWTH * usable)):
        explains = not (other and other.sure and other.amount > leap)
        return replace(of_pod(pod, victim.container, excess), sure=True) if explains else other
    # A suspect that was seen only afterwards may have come since, so it does not clear a victim that was large itself.
    cleared = other and (other.sure or other.seconds or (other.amount > excess and (before or excess < LARGE * usable)))
    if cleared or leap < NOTABLE_GROWTH * usable:
        return other
    return of_pod(pod, victim.container, excess)


def node_usage(incident: Incident, reading: Reading, pods: Pods) -> NodeUsage:
    outlook, time = reading.outlook, incident.time or 0
    later = 0 if reading.precedes(time) else round(reading.time - time)

    def by_workload(amounts: Mapping[str, float]) -> tuple[tuple[str, int], ...]:
        sums: Counter[str] = Counter()
        for user, amount in amounts.items():
            if (pod := pods.get(user)) is None:
                sums[PART_WORDS.get(user, "pods that are gone")] += round(amount)
            elif not later or (pod.started or 0) <= time:
                sums[str(pod.workload)] += round(amount)
        return tuple(each for each in sums.most_common(NAMED_USERS) if each[1] >= outlook.capacity / 1000)

    return NodeUsage(
        seconds_later=later,
        left=outlook.left,
        users=by_workload(dict(zip(reading.uids, reading.use, strict=False))),
        growers=by_workload(reading.growth) if later <= 2 * TIGHTEST_SECONDS else (),
    )
