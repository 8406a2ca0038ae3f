"""What a node would lose by a change, read from its assessments before and after."""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.outlook import NEAR_RATIO, Outlook
from kube_headroom.assessment.outlook.victims import eviction_order
from kube_headroom.checks.drift import PROFILE_DRIFT
from kube_headroom.checks.gc import GC_FELL_SHORT
from kube_headroom.checks.incidents import OWN_LIMIT_KILL, RECENT_INCIDENT
from kube_headroom.checks.settings_drift import SETTINGS_DRIFT
from kube_headroom.checks.shortages import EVICTION_THRESHOLD_MET, NEAR_EVICTION
from kube_headroom.checks.thresholds import UNGUARDED_SIGNAL
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.pod_use import PROCESSES
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.threshold import ALLOCATABLE_MEMORY, DISK, INODES, MEMORY_AVAILABLE, SETTABLE
from kube_headroom.kubelet.admission import ended_by_restart
from kube_headroom.kubelet.change import PID_LIMIT
from kube_headroom.kubelet.eviction import thresholds_of
from kube_headroom.policy.forms.settable import accepted, settable_on
from kube_headroom.text import listed, some
from kube_headroom.units.resources import GI, MEMORY, MI, RESOURCES, format_amount, format_bytes
from kube_headroom.wording.figures import RESOURCE_WORDS, figure

DRIFT_CHECKS = (PROFILE_DRIFT, SETTINGS_DRIFT)
TOLD_BY_RESOURCE = (EVICTION_THRESHOLD_MET, NEAR_EVICTION)  # their costs come from the outlooks

_OF_THE_PAST = (RECENT_INCIDENT, OWN_LIMIT_KILL)  # no change brings these about
_KEPT_WHEN_NEAR = 0.9  # of what is left; to take more from a node that is near eviction is a cost
_ANY_SIZE = 2**40  # whether a signal is guarded does not depend on it


class CostKind(StrEnum):
    """The gravest first."""

    PLATFORM_REFUSES = "platform_refuses"
    KUBELET_REFUSES = "kubelet_refuses"
    CGROUP_BELOW_USE = "cgroup_below_use"
    NOT_ADMITTED = "not_admitted"
    THRESHOLD_MET = "threshold_met"
    POOL_TOO_SMALL = "pool_too_small"
    PID_LIMIT_BELOW_USE = "pid_limit_below_use"
    GUARD_LOST = "guard_lost"
    NEAR_EVICTION = "near_eviction"
    NEW_WARNING = "new_warning"


GRAVE = tuple(CostKind)[: tuple(CostKind).index(CostKind.GUARD_LOST)]  # these cost pods


class Cost(Struct, frozen=True):
    kind: CostKind
    text: str
    pods: Sequence[Pod] = ()  # that would be ended, in the kubelet's order
    outlook: Outlook | None = None  # after the change, of the resource that would be short
    to_free: dict[str, int] = {}  # by resource: what must go beforehand to avert it
    finding: Finding | None = None  # the warning that would be raised

    @property
    def check(self) -> str:
        return self.finding.check if self.finding else ""

    @property
    def needs_drain(self) -> bool:
        return self.kind in (CostKind.NOT_ADMITTED, CostKind.CGROUP_BELOW_USE)


def amount_to_free(resource: str, size: int) -> str:
    """Rounded up, so that it is enough."""
    if resource not in (MEMORY, DISK):
        unit = 10 ** max(0, len(str(size)) - 3)
        return f"{-(-size // unit) * unit:,} {RESOURCE_WORDS[resource]}"
    unit = MI if size < 10 * GI else GI
    return f"{format_bytes(-(-size // unit) * unit)} of {RESOURCE_WORDS[resource]}"


def costs_of(before: Assessment, after: Assessment, running: KubeletSettings, settings: KubeletSettings) -> list[Cost]:
    costs = [*_cgroup(after), *_admission(after), *_thresholds(before, after), *_guards(before, running, settings)]
    costs += _pid_limit(after, running, settings)
    told = set(TOLD_BY_RESOURCE)
    if any(cost.kind == CostKind.GUARD_LOST for cost in costs):
        told.add(UNGUARDED_SIGNAL)
    warnings = [each for each in new_findings(before, after) if each.severity == "warning" and each.check not in told]
    return costs + [_warning(after, each) for each in warnings]


def most_to_free(costs: Iterable[Cost]) -> dict[str, int]:
    most: dict[str, int] = {}
    for cost in costs:
        most |= {resource: max(size, most.get(resource, 0)) for resource, size in cost.to_free.items()}
    return most


def new_findings(before: Assessment, after: Assessment) -> list[Finding]:
    had = {finding.check: finding.severity for finding in before.findings} | dict.fromkeys(_OF_THE_PAST, "warning")
    return [finding for finding in after.findings if had.get(finding.check) not in ("warning", finding.severity)]


def _warning(after: Assessment, finding: Finding) -> Cost:
    gc = after.pressure.image_gc if after.pressure and finding.check == GC_FELL_SHORT else None
    to_free = {DISK: -gc.headroom} if gc and gc.due else {}
    changes, lacking = accepted(settable_on(after.reserve.expectation.platform.name), finding.changes, exact=False)
    finding = replace(finding, changes=tuple(changes), fix=" ".join(lacking) or finding.fix)
    return Cost(CostKind.NEW_WARNING, f"{finding.check}: {finding.message}", to_free=to_free, finding=finding)


def _to_be_calm(outlook: Outlook) -> dict[str, int]:
    """What must be freed so that the node is neither at the threshold nor near it."""
    excess = (outlook.ratio - NEAR_RATIO[outlook.resource]) * (outlook.capacity - outlook.threshold)
    return {outlook.resource: max(-outlook.left, round(excess) + 1)}


def _cgroup(after: Assessment) -> Iterator[Cost]:
    signal = after.pressure.signals.get(ALLOCATABLE_MEMORY) if after.pressure else None
    if signal and signal.available < 0:
        limit, use = format_bytes(signal.capacity), format_bytes(signal.capacity - signal.available)
        text = f"The pods' cgroup would be limited to {limit}, and they use {use}, so the kernel may kill any of them."
        yield Cost(CostKind.CGROUP_BELOW_USE, text)


def _admission(after: Assessment) -> Iterator[Cost]:
    node, requests = after.node, after.load.requests if after.load else {}
    over = [name for name in RESOURCES if name in node.allocatable and requests.get(name, 0) > node.allocatable[name]]
    if not over:
        return
    figures = listed(
        f"{format_amount(name, requests[name])} against {format_amount(name, node.allocatable[name])} of {name}"
        for name in over
    )
    text = f"Requests would exceed allocatable: {figures}."
    if after.facts.pods is None:
        yield Cost(CostKind.NOT_ADMITTED, f"{text} The restarted kubelet would end the newest pods.")
        return
    ended = ended_by_restart(after.facts.pods.values(), node.allocatable, node.version)
    if ended := [each for each in ended if each.pod.deletion_deadline is None]:
        names = some([f"{each.pod.title} ({each.reason})" for each in ended])
        yield Cost(
            CostKind.NOT_ADMITTED, f"{text} The restarted kubelet would end {names}.", [each.pod for each in ended]
        )


def _thresholds(before: Assessment, after: Assessment) -> Iterator[Cost]:
    for resource, outlook in after.outlooks.items():
        earlier = before.outlooks.get(resource)
        if earlier and earlier.met and earlier.left <= outlook.left and not _newly_hard(before, after, outlook.signal):
            continue
        if outlook.met and outlook.mode != "none":
            yield _met(after, outlook)
        elif outlook.near and not (earlier and earlier.near and outlook.left >= earlier.left * _KEPT_WHEN_NEAR):
            of = " of" if resource in (MEMORY, DISK) else ""
            left = f"{figure(resource, outlook.left)}{of} {RESOURCE_WORDS[resource]}"
            text = f"Only {left} would be left on {outlook.signal}, at {int(outlook.ratio * 100)}% of what it allows."
            yield Cost(CostKind.NEAR_EVICTION, text, (), outlook, _to_be_calm(outlook))


def _newly_hard(before: Assessment, after: Assessment, signal: str) -> bool:
    """A soft threshold that is met already must not hide a hard one that would be."""

    def met(assessment: Assessment) -> bool:
        seen = assessment.pressure.signals.get(signal) if assessment.pressure else None
        return seen is not None and seen.available < seen.thresholds.get("hard", 0)

    return met(after) and not met(before)


def _met(after: Assessment, outlook: Outlook) -> Cost:
    assert after.pressure is not None
    thresholds = after.pressure.signals[outlook.signal].thresholds
    when = (
        "at once"
        if outlook.available < thresholds.get("hard", 0) or outlook.mode == "hard"
        else "after its grace period"
    )
    free, threshold = (figure(outlook.resource, max(0, each)) for each in (outlook.available, outlook.threshold))
    text = f"{outlook.signal} has {free} free against a threshold of {threshold}, so the kubelet would evict {when}."
    victims, short = [], -outlook.left
    for candidate in eviction_order(after.facts, outlook.signal):
        if short > 0 and not candidate.pod.critical:
            victims.append(candidate.pod)
            short -= candidate.use or 0
    if victims:
        who = "every pod that it may, and still fall short" if short > 0 else some([pod.title for pod in victims])
        images = "Unless deleting unused images frees enough, it" if outlook.resource in (DISK, INODES) else "It"
        text += f" {images} would evict {who}."
        text += f" The first is {victims[0].title}." if short > 0 else ""
    return Cost(CostKind.THRESHOLD_MET, text, victims, outlook, _to_be_calm(outlook))


def _guards(before: Assessment, running: KubeletSettings, settings: KubeletSettings) -> Iterator[Cost]:
    had, has = (
        [signal for signal in SETTABLE if "hard" in thresholds_of(signal, _ANY_SIZE, each)]
        for each in (running, settings)
    )
    if before.pressure and before.pressure.stats.same_disk("imagefs", "nodefs"):  # either name guards it
        has += [twin for each in has for twin in (each.replace("imagefs", "nodefs"), each.replace("nodefs", "imagefs"))]
    if MEMORY_AVAILABLE not in has:
        has.append(ALLOCATABLE_MEMORY)  # it takes memory.available's threshold, so only that one is named
    if lost := [signal for signal in had if signal not in has]:
        yield Cost(CostKind.GUARD_LOST, f"No hard threshold would guard {listed(lost)} any more.")


def lowered_pid_limit(running: KubeletSettings, settings: KubeletSettings) -> int | None:
    """The new limit, if it is tighter than the old one. A value of 0 or less sets none."""
    old, new = (int(each.other.get(PID_LIMIT) or 0) for each in (running, settings))
    return new if new > 0 and not 0 < old <= new else None


def _pid_limit(after: Assessment, running: KubeletSettings, settings: KubeletSettings) -> Iterator[Cost]:
    """The kubelet sets the limit when it makes a pod's cgroup, so it spares the pods that run already."""
    limit, stats, pods = lowered_pid_limit(running, settings), after.facts.stats, after.facts.pods
    if limit is None or stats is None or pods is None:
        return
    use = stats.pods.by_uid(PROCESSES) or {}
    counts = {pod.title: use.get(pod.summary_uid, 0) for pod in pods.values() if not pod.finished}
    if over := sorted((title for title in counts if counts[title] > limit), key=counts.__getitem__, reverse=True):
        names = some([f"{title} ({counts[title]:,})" for title in over])
        text = f"Once they are made again, these pods could not run as many processes as now: {names}."
        yield Cost(CostKind.PID_LIMIT_BELOW_USE, text)
