"""Who is behind the use of a resource, and how sure that is."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from kube_headroom.assessment.outlook.forecast import SIZABLE_SHARE, VOLUME_LAG_SECONDS, Forecast, lag_of
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.stats import Stats
from kube_headroom.facts.threshold import CONDITION_OF, DISK, INODES, MEMORY_AVAILABLE, PIDS
from kube_headroom.history.leaks import Leak
from kube_headroom.history.shortage import Cause, MemoryKind
from kube_headroom.history.usage import UsageHistory, images_in
from kube_headroom.history.users import SYSTEM_PARTS, User
from kube_headroom.kubelet.ranking import Candidate
from kube_headroom.units.resources import MEMORY

GROWTH_SECONDS = 900  # without a forecast, a suspect's growth is taken over this time
NOTABLE_GROWTH = 0.05  # of the capacity; less in that time is ordinary movement
MOST = 0.6  # of all growth, or of all that is usable; whoever has so much leaves no other cause
_OUTSIDE_PODS = {MEMORY: "other", DISK: "files", INODES: "files", PIDS: "processes"}

Pods = Mapping[str, Pod]  # by their UID in the summary


def causes_of_growth(outlook: Outlook, found: Forecast, usage: UsageHistory, pods: Pods) -> tuple[Cause, ...]:
    """Each one that is sure, the largest first, or else at most one suspect."""
    trend, growers = found.trend, _growers(outlook, found.growth, found.trend.since, usage, pods)
    to_explain = max(trend.amount, sum(found.growth.values()))
    sure = [
        replace(cause, sure=True)
        for cause, users in growers
        if cause.amount >= MOST * to_explain or not found.leaking.isdisjoint(users)
    ]
    suspects = [cause for cause, _ in growers[:1] if cause.amount >= SIZABLE_SHARE * trend.amount]
    if outlook.resource == MEMORY:  # all that uses memory is followed, so none is left over
        return tuple(sure or suspects)
    if (sure or suspects) and (total := usage.total(outlook.signal)):
        # A volume's figure comes late, and so holds earlier growth too. The disk's own figure does not.
        most = round(total.latest - min(total.since(trend.since)))
        return tuple([replace(each, amount=min(each.amount, most)) for each in sure or suspects])
    if sum(found.growth.values()) >= SIZABLE_SHARE * trend.amount:  # many pods have each grown a little
        return ()
    seconds = _now(usage) - trend.since
    pods_have_shown = outlook.resource == PIDS or seconds > 2 * VOLUME_LAG_SECONDS
    part, certain = _OUTSIDE_PODS[outlook.resource], pods_have_shown and not _may_be_left_by_a_pod(outlook, usage)
    return (Cause(part=part, sure=certain, amount=round(trend.amount), seconds=seconds),)


def beside_slow_leaks(causes: tuple[Cause, ...], leaks: Iterable[Leak]) -> tuple[Cause, ...]:
    """Where a leak has taken the room over hours, whoever adds a little in the last minutes is no cause."""
    slow = max(
        (each.cause for each in leaks if each.cause.sure and not each.limit), key=lambda each: each.amount, default=None
    )
    if slow is None or any(each.seconds and each.amount > slow.amount for each in causes):
        return causes
    sure = [each for each in causes if each.sure]
    sure = [each for each in sure if each.identity == slow.identity or each.amount >= SIZABLE_SHARE * slow.amount]
    return tuple(sure) or (slow,)


def largest_user(
    facts: NodeFacts, outlook: Outlook, order: list[Candidate], usage: UsageHistory | None, *, ran_out: bool
) -> Cause | None:
    """Whoever has grown much of late, or else the workload or system part that is furthest above what it asked for.

    A pod that is merely large is a suspect until the node has run out.
    """
    most, largest = MOST * (outlook.capacity - outlook.threshold), None
    if facts.stats and facts.pods is not None and (order or not facts.stats.pods.uids):
        causes = [*_furthest_above_request(outlook, order, facts.stats), *_outside_pods(facts, outlook, order)]
        largest = max((each for each in causes if each.amount > 0), key=lambda each: each.amount, default=None)
    if largest and largest.part == "other" and largest.amount >= most:  # no eviction frees that, whoever came last
        ran_out = ran_out or CONDITION_OF[MEMORY] in facts.node.pressures
        grower = _largest_grower(outlook, order, usage, ran_out=ran_out) if usage else None
        return replace(grower if grower and grower.part else largest, sure=ran_out)
    if usage and (grower := _largest_grower(outlook, order, usage, ran_out=ran_out)):
        return grower
    if largest and largest.part == "files" and usage and (total := usage.total(outlook.signal)):
        unmeasured = total.growth(_now(usage) - 2 * VOLUME_LAG_SECONDS)  # it may lie in a pod's volume
        if largest.amount - unmeasured < most or _may_be_left_by_a_pod(outlook, usage):
            return largest
    return replace(largest, sure=True) if largest and ran_out and largest.amount >= most else largest


def _may_be_left_by_a_pod(outlook: Outlook, usage: UsageHistory) -> bool:
    """A pod leaves the summary before its files are removed, and before the disk's figure shows that."""
    return _now(usage) - usage.users(outlook.signal).last_fall < lag_of(outlook.resource)


def _largest_grower(outlook: Outlook, order: list[Candidate], usage: UsageHistory, *, ran_out: bool) -> Cause | None:
    """A pod that has merely started, and keeps within its memory request, is not one."""
    since, arrivals = _now(usage) - GROWTH_SECONDS, usage.arrivals
    growth, notable = usage.users(outlook.signal).growth(since), NOTABLE_GROWTH * outlook.capacity
    if sum(growth.values()) < notable or not (total := usage.total(outlook.signal)):
        return None
    pods = {
        each.pod.summary_uid: each.pod
        for each in order
        if outlook.resource != MEMORY or each.excess > 0 or arrivals.get(each.pod.summary_uid, 0) < since
    }
    for cause, _ in _growers(outlook, growth, since, usage, pods)[:1]:
        if cause.amount >= notable:
            to_explain = max(sum(growth.values()), total.growth(since))
            return replace(cause, sure=ran_out and cause.amount >= MOST * to_explain)
    return None


def memory_kind(
    pod: Pod, stats: Stats, amount: float, other_than_rss: float, seconds: float = math.inf
) -> tuple[MemoryKind | None, str]:
    """Of an amount of the pod's memory that it took in `seconds`, with the name of the volume if it lies in one."""
    if other_than_rss <= amount / 2:
        return MemoryKind.PROCESS, ""
    sizes = stats.pods.volumes_of(pod.summary_uid)
    largest = max((each.name for each in pod.memory_volumes), key=lambda name: sizes.get(name, 0), default="")
    # A volume is measured only every minute or two, so it can lag far behind the memory that it holds.
    if largest and sizes.get(largest, 0) >= other_than_rss / 4:
        return MemoryKind.VOLUME, largest
    measured = stats.pods.volumes_known and seconds > 2 * VOLUME_LAG_SECONDS
    return MemoryKind.CACHE if measured or not largest else None, ""


def of_pod(pod: Pod, container: str, amount: float, seconds: float | None = None) -> Cause:
    return Cause(
        workload=pod.workload, pod=pod.name, container=container, team=pod.team, amount=round(amount), seconds=seconds
    )


def _now(usage: UsageHistory) -> float:
    return (usage.latest.time or 0) if usage.latest else 0


def _growers(
    outlook: Outlook, growth: Mapping[User, float], since: float, usage: UsageHistory, pods: Pods
) -> list[tuple[Cause, list[User]]]:
    """The largest first. Replicas' containers of one name are one grower."""
    groups: defaultdict[object, list[User]] = defaultdict(list)
    for user in growth:
        if pod := pods.get(user[0]):
            groups[pod.workload, user[1]].append(user)
        elif user[0] in SYSTEM_PARTS:
            groups[user].append(user)
    growers, seconds = [], _now(usage) - since
    for users in groups.values():
        amount, user = sum(growth[each] for each in users), max(users, key=growth.__getitem__)
        if (pod := pods.get(user[0])) is None:
            growers.append((Cause(part=user[0], amount=round(amount), seconds=seconds), users))
            continue
        cause, other = of_pod(pod, user[1], amount, seconds), usage.users(outlook.signal).other_than_rss.get(user)
        if other and usage.latest and usage.latest.pods.containers.has_rss:
            kind, volume = memory_kind(pod, usage.latest, growth[user], other.growth(since), seconds)
            cause = replace(cause, kind=kind, volume=volume)
        growers.append((cause, users))
    return sorted(growers, key=lambda each: -each[0].amount)


def _furthest_above_request(outlook: Outlook, order: list[Candidate], stats: Stats) -> list[Cause]:
    """The workload whose pods are so, with its largest pod, and the container in that which is."""
    excess: defaultdict[object, list[tuple[int, Pod]]] = defaultdict(list)
    for each in order:
        if (amount := (each.use or 0) if outlook.resource == INODES else each.excess) > 0:
            excess[each.pod.workload].append((amount, each.pod))
    if not excess:
        return []
    replicas = max(excess.values(), key=lambda each: sum([amount for amount, _ in each]))
    amount, pod = sum([amount for amount, _ in replicas]), max(replicas, key=lambda each: each[0])[1]
    containers = stats.pods.containers
    use = containers.of_pod(pod.summary_uid) if outlook.resource == MEMORY else {}
    if not use:
        return [of_pod(pod, "", amount)]
    requests = {each.name: each.request for each in pod.demand.containers} if pod.demand else {}
    name = max(use, key=lambda each: use[each] - requests.get(each, 0))
    if not containers.has_rss:
        return [of_pod(pod, name, amount)]
    # A volume in memory counts for its pod even when no container that is running has written it.
    unowned = (
        max(0, (stats.pods.by_uid(MEMORY) or {})[pod.summary_uid] - sum(use.values())) if pod.memory_volumes else 0
    )
    other = containers.other_than_rss[containers.position(pod.summary_uid, name) or 0]
    kind, volume = memory_kind(pod, stats, use[name] + unowned, other + unowned)
    return [replace(of_pod(pod, name, amount), kind=kind, volume=volume)]


def _outside_pods(facts: NodeFacts, outlook: Outlook, order: list[Candidate]) -> list[Cause]:
    rest = outlook.capacity - outlook.available - sum([each.use or 0 for each in order])
    part, node = _OUTSIDE_PODS[outlook.resource], facts.node
    if outlook.resource != MEMORY:
        images = images_in(outlook.signal, facts.stats) if facts.stats else 0
        return [Cause(part="images", amount=images), Cause(part=part, amount=rest - images)]
    if outlook.signal != MEMORY_AVAILABLE or MEMORY not in node.allocatable:
        return []
    reserved = max(0, outlook.capacity - node.allocatable[MEMORY] - node.hugepages - outlook.threshold)
    return [Cause(part=part, amount=rest - reserved)]
