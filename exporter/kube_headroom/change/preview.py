"""One node before and after a change. Both are ordinary assessments; this only says what differs."""

import dataclasses
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.assessment.node import Assessment
from kube_headroom.change.costs import Cost, CostKind, costs_of, lowered_pid_limit
from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.node import Node
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.stats import Observation
from kube_headroom.facts.threshold import ALLOCATABLE_MEMORY, SETTABLE
from kube_headroom.kubelet.allocatable import allocatable, held_back, ignores_thresholds
from kube_headroom.kubelet.change import PID_LIMIT, Change, changes_to, written
from kube_headroom.kubelet.eviction import thresholds_of
from kube_headroom.policy.proposal import kubelet_refusals
from kube_headroom.text import listed
from kube_headroom.units.resources import CPU, MEMORY, PODS

# Of the settings that are kept as text, these are either judged or cannot end a pod.
_UNDERSTOOD = (
    "eviction",
    "maxPods",
    "podsPerCore",
    "enforceNodeAllocatable",
    "containerLog",
    "image",
    "kernelMemcg",
    PID_LIMIT,
)
THREADS_UNKNOWN = f"{PID_LIMIT} also counts threads, which a kubelet's summary does not show"


class Preview(Struct, frozen=True):
    before: Assessment
    after: Assessment | None = None  # None where the settings cannot be told, or the kubelet refuses them
    changes: Sequence[Change] = ()
    costs: Sequence[Cost] = ()
    unknown: Sequence[str] = ()  # clauses that say why there may be further costs
    note: str = ""  # how the file was read

    @property
    def shrinks(self) -> list[str]:
        """The resources that pods get less of."""
        had, has = self.before.node.allocatable, (self.after or self.before).node.allocatable
        return [name for name in had if has[name] < had[name]]


def baseline(assessment: Assessment, running: KubeletSettings) -> Assessment:
    """The node with these settings and without its past, which is how it is assessed after a change."""
    if running is assessment.reserve.running and not assessment.has_history:
        return assessment
    return assessment.again(dataclasses.replace(assessment.facts, settings=running))


def preview(before: Assessment, settings: KubeletSettings, refusals: Sequence[str] = ()) -> Preview:
    """`before` comes from `baseline`, or has the kubelet's settings and no past that bears on the costs."""
    running = before.reserve.running
    assert running is not None
    changes = changes_to(running, dict.fromkeys(written(running), "") | written(settings))
    refusals = refusals or list(kubelet_refusals(before.node, running, settings))
    if refusals:
        cost = Cost(CostKind.KUBELET_REFUSES, f"The kubelet would not start: {listed(refusals)}.")
        return Preview(before, None, changes, [cost])
    if not changes:
        return Preview(before, before)
    after = before.again(_restarted(before.facts, running, settings))
    seen = Preview(before, after, changes, costs_of(before, after, running, settings))
    return replace(seen, unknown=list(_unknowns(seen, running, settings)))


def _unknowns(seen: Preview, running: KubeletSettings, settings: KubeletSettings) -> Iterator[str]:
    """Only what the change tightens needs to be known."""
    before, node = seen.before, seen.before.node
    if any(name not in (before.load.requests if before.load else ()) for name in seen.shrinks):
        yield "its pods' requests are not known"
    measured = before.pressure.signals if before.pressure else {}
    tightened = {signal for signal in SETTABLE if signal not in measured and _tightens(signal, running, settings)}
    if ALLOCATABLE_MEMORY not in measured and _kept_from_pods(node, settings) > _kept_from_pods(node, running):
        tightened.add(ALLOCATABLE_MEMORY)
    if tightened:
        yield f"its summary lacks {listed(sorted(tightened))}" if measured else "its use was not measured"
    keys = [each.setting for each in seen.changes if each.setting in settings.other and not _is_few_pids(each)]
    if keys := [key for key in keys if not key.startswith(_UNDERSTOOD)]:
        yield f"a change of {listed(keys)} cannot be previewed"
    if lowered_pid_limit(running, settings):
        yield THREADS_UNKNOWN
    if settings.other.get("cpuManagerPolicy") == "static" and CPU in seen.shrinks:
        yield "its static CPU manager may have given the newly reserved CPUs to pods"


def _is_few_pids(change: Change) -> bool:
    """Linux has at least 32,768."""
    return change.setting.endswith("Reserved.pid") and change.value.isdecimal() and int(change.value) <= 1000


def _tightens(signal: str, running: KubeletSettings, settings: KubeletSettings) -> bool:
    """On a machine of any size: one threshold may be a share and the other an amount."""
    for size in (100, 2**62):
        earlier = thresholds_of(signal, size, running)
        if any(level > earlier.get(mode, 0) for mode, level in thresholds_of(signal, size, settings).items()):
            return True
    return False


def _restarted(facts: NodeFacts, running: KubeletSettings, settings: KubeletSettings) -> NodeFacts:
    """Just after the restart. Use stays, since pods that are ended hold their memory and disk for a grace period."""
    node, stats = facts.node, facts.stats
    ignores = ignores_thresholds(node, running, facts.flags)
    amounts = allocatable(node, replace(settings, eviction_hard={}) if ignores else settings)
    pod_limit = {PODS: amounts[PODS]} if PODS in amounts else {}
    after = replace(node, allocatable=node.allocatable | amounts, capacity=node.capacity | pod_limit)
    if stats and (pods := stats.signals.get(ALLOCATABLE_MEMORY)):
        less = _kept_from_pods(node, settings) - _kept_from_pods(node, running)
        cgroup = Observation(pods.available - less, max(0, pods.capacity - less))
        stats = replace(stats, signals=stats.signals | {ALLOCATABLE_MEMORY: cgroup})
    # What was worked out from a Node is kept for as long as it is the same object.
    return dataclasses.replace(facts, node=node if after == node else after, stats=stats, settings=settings)


def _kept_from_pods(node: Node, settings: KubeletSettings) -> int:
    """The memory by which the limit of the pods' cgroup lies below the node's. Windows has no such cgroup."""
    if node.is_windows or not settings.enforces_pods or MEMORY not in node.capacity:
        return 0
    parts = held_back(node, settings, MEMORY) or {}
    return parts.get("kube", 0) + parts.get("system", 0)
