"""Finds the containers that leak towards their own limit or their node's threshold, and keeps each finding steady."""

from collections import Counter

from msgspec.structs import replace

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.causes import memory_kind, of_pod
from kube_headroom.assessment.outlook.forecast import CALM_FALL, LEAST_RISE_IF_CALM
from kube_headroom.assessment.trend import is_uneven
from kube_headroom.assessment.workloads.leak_trend import are_alike, continued_leak, floor_of, new_leak
from kube_headroom.history.history import History
from kube_headroom.history.leaks import Leak
from kube_headroom.history.series import KEPT_SECONDS
from kube_headroom.history.shortage import Cause
from kube_headroom.history.users import User
from kube_headroom.units.resources import MEMORY

# Healthy containers often rise by the first of these shares, and then level off.
LEAST_OF_LIMIT, SURE_OF_LIMIT = 0.1, 0.3
LEAST_OF_NODE, SURE_OF_NODE = 0.1, 0.15
LONGEST_WARM_UP_SECONDS = 12 * 3600
CALM_SECONDS = 6 * 3600  # one that has never fallen for so long needs less
# Shorter growth may be a warm-up. It takes less to be sure of a container that has already grown until it was killed.
SURE_SECONDS, SURE_AFTER_KILL_SECONDS = 900, 240
STALE_SECONDS = 20  # a figure from before a kill can be served for so long after it
NODE_FIRST_MARGIN = 1.5  # the node's room moves with the neighbours, which must not make a ticket come and go


def observe_leaks(history: History, assessment: Assessment, held: list[int] | None) -> None:
    """`held` is what each container holds, or None if that and the limits are as at the last update."""
    node, stats, outlook = history.nodes[assessment.node.name], assessment.facts.stats, assessment.outlooks.get(MEMORY)
    if not (stats and stats.time and outlook and assessment.own_limits):
        return
    if held is None and not (node.rises.series or node.leaks):
        return
    use, limits, held = stats.pods.containers, assessment.own_limits.limits, held or assessment.own_limits.held(stats)
    node.rises.add(stats.time, use, held, limits, outlook.capacity)
    if not (node.rises.series or node.leaks):
        return
    pods = {pod.summary_uid: pod for pod in assessment.pods or ()}
    rising = {user: pods[user[0]] for user in node.rises.series if user[0] in pods}
    replicas = Counter([(pod.workload, user[1]) for user, pod in rising.items()])
    leaks: dict[User, Leak] = {}
    for user, pod in rising.items():
        if (index := use.position(*user)) is None:
            continue
        series, key, before = node.rises.series[user], (pod.workload, user[1]), node.leaks.get(user)
        killed = pod.last_kill(user[1])
        to_limit, to_threshold = max(0, limits[index] - held[index]), max(0, outlook.room) / replicas[key]
        node_first = to_threshold < to_limit * (NODE_FIRST_MARGIN if before and before.limit is None else 1)
        room = to_threshold if node_first else to_limit
        known = history.last_leaks.get(key)
        known_pace = known.cause.per_second if known and known.cause.sure else 0
        if before:
            trend = continued_leak(series, before.since)
            if trend is None and known == before and held[index] > before.use - before.cause.amount / 2:
                del history.last_leaks[key]  # it stopped by itself, so it is no evidence
        else:
            calm = series.deepest_fall < CALM_FALL * outlook.capacity and stats.time - series.times[0] > CALM_SECONDS
            share = LEAST_RISE_IF_CALM if calm else LEAST_OF_NODE
            trend = new_leak(
                series,
                room,
                outlook.capacity * share / replicas[key] if node_first else limits[index] * LEAST_OF_LIMIT,
                peaks_from=killed + STALE_SECONDS,
                former_peak=node.usage.former_peak(outlook.signal, user) if pod.workload.ends_by_itself else 0,
                known_pace=known_pace,
            )
        if trend:
            cause = of_pod(pod, user[1], trend.amount, stats.time - trend.since)
            in_volumes = held[index] - use.working_sets[index] + use.other_than_rss[index]
            kind, volume = memory_kind(pod, stats, trend.amount, in_volumes)
            large = outlook.capacity * SURE_OF_NODE / replicas[key] if node_first else limits[index] * SURE_OF_LIMIT
            sure = _is_sure(cause, large, killed=bool(killed), alike=are_alike(trend.per_second, known_pace))
            named = node_first and outlook.is_sure_of(cause)
            foreseen = outlook.time_left if named else None  # so that every screen gives one time
            sure = sure or (named and outlook.soon) or bool(before and before.cause.sure)
            leaks[user] = Leak(
                cause=replace(cause, kind=kind, volume=volume, sure=sure),
                node=assessment.node.name,
                seen=stats.time,
                use=held[index],
                limit=None if node_first else limits[index],
                time_left=room / trend.per_second if foreseen is None else foreseen,
                uneven=is_uneven(floor_of(series), trend.since),
            )
            if sure or not known_pace:
                history.last_leaks[key] = leaks[user]
    if leaks.keys() - node.leaks.keys():
        history.last_leaks = {
            key: each for key, each in history.last_leaks.items() if stats.time - each.seen < KEPT_SECONDS
        }
    node.leaks = leaks


def _is_sure(cause: Cause, large: float, *, killed: bool, alike: bool) -> bool:
    seconds = cause.seconds or 0
    if killed:
        return seconds >= SURE_AFTER_KILL_SECONDS
    return seconds >= LONGEST_WARM_UP_SECONDS or (seconds >= SURE_SECONDS and (alike or cause.amount >= large))
