"""What a node is short of now, or will be soon."""

import math

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.assessment.workloads.fix import Blame
from kube_headroom.facts.threshold import CONDITION_OF
from kube_headroom.text import listed
from kube_headroom.units.resources import MEMORY, format_bytes
from kube_headroom.wording.causes import cause_pod, cause_sentence
from kube_headroom.wording.figures import RESOURCE_WORDS
from kube_headroom.wording.outlook import outlook_sentences
from kube_headroom.wording.remedies import delete_command

NODE_PRESSURE = "node_pressure"
EVICTION_THRESHOLD_MET = "eviction_threshold_met"
NEAR_EVICTION = "near_eviction"
_STALLING_SHARE = 0.5  # a single image pull or backup reaches a quarter on a node that is otherwise idle
_SWAP_NEARLY_FULL = 0.9
ROLLOUT_SECONDS = 600  # with less time left, a changed template may come too late


def node_pressure(assessment: Assessment) -> Finding | None:
    """The Node itself reports pressure."""
    conditions = assessment.node.pressures
    if not conditions:
        return None
    message = f"The Node reports {listed(conditions)}, so its kubelet is evicting pods or did so in the last minutes."
    outlooks = [each for each in assessment.outlooks.values() if CONDITION_OF[each.resource] in conditions]
    if not outlooks:
        fix = "Run `kube-headroom explain NODE` against the cluster to see what is short and who uses it."
    elif any(each.met or each.near or (each.cause and each.cause.sure) for each in outlooks):
        fix = "Free what is short. The node takes pods again once evictionPressureTransitionPeriod has passed."
    else:
        fix = "Enough is free again. The node takes pods once evictionPressureTransitionPeriod has passed."
    return Finding(NODE_PRESSURE, "warning", message, fix)


def eviction_threshold_met(assessment: Assessment) -> Finding | None:
    """One of the kubelet's own eviction thresholds is met now."""
    outlooks = assessment.outlooks.values()
    return outlook_finding(EVICTION_THRESHOLD_MET, [each for each in outlooks if each.met and not each.assumed])


def near_eviction(assessment: Assessment) -> Finding | None:
    """A resource is nearly gone, or is going fast."""
    outlooks = assessment.outlooks.values()
    return outlook_finding(NEAR_EVICTION, [each for each in outlooks if (each.assumed if each.met else each.near)])


def outlook_finding(check: str, outlooks: list[Outlook]) -> Finding | None:
    if not outlooks:
        return None
    ordered = sorted(outlooks, key=lambda each: each.urgency)
    blamed = tuple([Blame.of(cause, each.resource) for each in ordered for cause in each.causes])
    unexplained = [RESOURCE_WORDS[each.resource] for each in ordered if not each.causes]
    fix = f"Move pods off the node, or give it more {listed(unexplained)}." if unexplained else ""
    causes = [cause for each in ordered for cause in each.causes if cause.sure and cause.pod]
    urgent = ordered[0].met or (ordered[0].time_left or math.inf) <= ROLLOUT_SECONDS
    commands = tuple(filter(None, map(delete_command, causes))) if urgent else ()
    if commands:
        fix = f"First delete the cause's pod to gain time; its emptyDirs are lost. {fix}".strip()
    elif causes:
        fix = f"To gain time, replace pod {listed(dict.fromkeys(map(cause_pod, causes)))}. {fix}".strip()
    message = " ".join(map(outlook_sentences, ordered))
    return Finding(check, "warning", message, fix, blamed=blamed, commands=commands)


def slow_leak(assessment: Assessment) -> Finding | None:
    """A container leaks, and will exhaust the node in more than an hour."""
    causes = [each.cause for each in assessment.leaks if each.cause.sure and each.limit is None]
    if not causes or ((outlook := assessment.outlooks.get(MEMORY)) and outlook.soon):
        return None
    message = " ".join(["A leak will exhaust the node's memory.", *(cause_sentence(each, MEMORY) for each in causes)])
    return Finding("slow_leak", "warning", message, "", blamed=tuple([Blame.of(each, MEMORY) for each in causes]))


def io_stall(assessment: Assessment) -> Finding | None:
    """The node spends much of its time waiting for its disks."""
    share = assessment.pressure.stats.stalls.get("io", 0) if assessment.pressure else 0
    if share < _STALLING_SHARE:
        return None
    return Finding(
        "io_stall",
        "warning",
        f"For {share:.0%} of the last minute, every task that had work was waiting for a disk. "
        "The kubelet and the runtime wait too, so the node can turn NotReady.",
        "Move the pod that writes or reads most, or give the node a disk with more IOPS.",
    )


def swap_nearly_full(assessment: Assessment) -> Finding | None:
    """The node has swap, and little of it is left."""
    swap = assessment.pressure.stats.swap if assessment.pressure else None
    if swap is None or swap.used < _SWAP_NEARLY_FULL * swap.capacity:
        return None
    return Finding(
        "swap_nearly_full",
        "warning",
        f"{format_bytes(swap.used)} of {format_bytes(swap.capacity)} of swap is in use. No eviction signal counts "
        "swap, so memory will fill faster than it has so far.",
        "Move pods off the node, or give it more memory or swap.",
    )
