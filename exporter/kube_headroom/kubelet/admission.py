"""Which running pods a restarted kubelet ends, because they no longer fit its allocatable."""

from collections.abc import Iterable

from msgspec import Struct

from kube_headroom.facts.demand import Demand
from kube_headroom.facts.pod import Pod
from kube_headroom.units.resources import CPU, MEMORY, PODS, STORAGE, Amounts


class Ended(Struct, frozen=True):
    pod: Pod
    reason: str  # the pod's status.reason: OutOfmemory and the like, or Preempting


class _Applicant(Struct, frozen=True):
    pod: Pod
    asks: Amounts  # in the order in which the kubelet tests them
    quality: int  # the QoS class: 0 for BestEffort, 1 for Burstable and 2 for Guaranteed


def ended_by_restart(pods: Iterable[Pod], allocatable: Amounts, version: tuple[int, int] | None) -> list[Ended]:
    """The kubelet admits its pods again, static ones first and then the oldest, whatever their priority.

    It leaves the order within one second undefined. Names settle it here.
    """
    queue = sorted(pods, key=lambda pod: (pod.static_uid is None, pod.created or 0, pod.title))
    free, admitted, ended = dict(allocatable), list[_Applicant](), []
    for each in (_applicant(pod, pod.demand.on(version)) for pod in queue if pod.demand and not pod.finished):
        short = {name: ask - free[name] for name, ask in each.asks.items() if name in free and ask > free[name]}
        preempted = _make_room(each.pod, short, admitted) if short else []
        if preempted is None:
            reason = "UnexpectedAdmissionError" if each.pod.critical else f"OutOf{next(iter(short))}"
            ended.append(Ended(each.pod, reason))
            continue
        ended += [Ended(other.pod, "Preempting") for other in preempted]
        admitted = [other for other in admitted if other not in preempted] if preempted else admitted
        admitted.append(each)
        for name in free:
            free[name] += sum(other.asks.get(name, 0) for other in preempted) - each.asks.get(name, 0)
    return ended


def _applicant(pod: Pod, demand: Demand) -> _Applicant:
    requests, limits = demand.requests, demand.limits
    asks = {PODS: 1, CPU: requests.cpu, MEMORY: requests.memory, STORAGE: requests.storage}
    if not (requests.cpu or requests.memory):
        quality = 0
    else:
        quality = 2 if 0 < requests.cpu == limits.cpu and requests.memory == demand.memory_ceiling else 1
    return _Applicant(pod, {name: ask for name, ask in asks.items() if ask}, quality)


def _make_room(pod: Pod, short: Amounts, admitted: list[_Applicant]) -> list[_Applicant] | None:
    """A critical pod preempts others, and spares the better QoS classes as far as it can. None if it gets no room."""
    weaker = [each for each in admitted if not each.pod.critical or each.pod.priority < pod.priority]
    if not pod.critical or _still_short(short, weaker):
        return None
    chosen: list[_Applicant] = []
    for quality in (2, 1, 0):
        lesser = [each for each in weaker if each.quality < quality]
        while lacking := _still_short(short, chosen + lesser):
            candidates = [each for each in weaker if each.quality == quality and each not in chosen]
            chosen.append(min(candidates, key=lambda each: _misfit(lacking, each)))
    return chosen


def _still_short(short: Amounts, gone: list[_Applicant]) -> Amounts:
    rest = {name: amount - sum(each.asks.get(name, 0) for each in gone) for name, amount in short.items()}
    return {name: amount for name, amount in rest.items() if amount > 0}


def _misfit(lacking: Amounts, candidate: _Applicant) -> tuple[float, int, int]:
    """The pod that leaves least to be found goes first, and of two such the smaller."""
    left = sum((amount / lacking[name]) ** 2 for name, amount in _still_short(lacking, [candidate]).items())
    return left, candidate.asks.get(MEMORY, 0), candidate.asks.get(CPU, 0)
