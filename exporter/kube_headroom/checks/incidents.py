"""What happened on a node in the last hour."""

from kube_headroom.assessment.finding import Finding, Severity
from kube_headroom.assessment.incidents.recent import RECENT_SECONDS
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.workloads.fix import AtLimit, Blame
from kube_headroom.history.incidents import HARM, WORKLOADS_OWN, Incident, Kind
from kube_headroom.history.shortage import Cause
from kube_headroom.kubelet.kernel_messages import kernel_kill
from kube_headroom.kubelet.messages import HAD_CONDITION, gc_yield, shortage
from kube_headroom.units.age import format_age
from kube_headroom.units.resources import MEMORY, PODS, RESERVABLE
from kube_headroom.wording.figures import RESOURCE_WORDS
from kube_headroom.wording.image_gc import how_to_make_room
from kube_headroom.wording.incidents import incident_sentences

RECENT_INCIDENT = "recent_incident"
OWN_LIMIT_KILL = "own_limit_kill"
MOST_STARTS = 3  # setting up a node can take so many
_OF_A_SHORTAGE = (Kind.EVICTION, Kind.NODE_OOM, Kind.FREEZE, Kind.THRESHOLD_MET)


def recent_incident(assessment: Assessment) -> Finding | None:
    """In the last hour a pod was evicted, refused, or killed because the node ran out, or the node froze."""
    return incident_finding(RECENT_INCIDENT, "warning", assessment, HARM)


def own_limit_kill(assessment: Assessment) -> Finding | None:
    """In the last hour a pod was killed at its own limit, or nothing shows that the node was at fault."""
    return incident_finding(OWN_LIMIT_KILL, "info", assessment, WORKLOADS_OWN)


def kubelet_restarts(assessment: Assessment) -> Finding | None:
    """The kubelet keeps starting again, while its Node may still read as ready."""
    ages = [age for age in assessment.facts.kubelet_starts if age < RECENT_SECONDS]
    if len(ages) <= MOST_STARTS:
        return None
    message = (
        f"The kubelet started {len(ages)} times in {format_age(max(ages) - min(ages))}. It evicts nothing while down."
    )
    return Finding(
        "kubelet_restarts",
        "warning",
        message,
        "Read why it exits in its log, with `journalctl -u kubelet` on the node.",
    )


def incident_finding(check: str, severity: Severity, assessment: Assessment, kinds: tuple[Kind, ...]) -> Finding | None:
    """Of the recent incidents of these kinds, it tells the newest of the kind that comes first."""
    if not (assessment.incidents and (found := [each for each in assessment.incidents.recent if each.kind in kinds])):
        return None
    worst = min(found, key=lambda each: kinds.index(each.kind))
    more = sum(each.count for each in found if each is not worst)
    others = f" `kube-headroom explain` shows {more:,} more of the last hour." if more else ""
    return finding_for(worst, assessment, check, severity, others)


def finding_for(incident: Incident, assessment: Assessment, check: str, severity: Severity, more: str = "") -> Finding:
    cause = incident.cause
    blamed = (Blame.of(cause, incident.resource),) if cause and incident.kind in _OF_A_SHORTAGE else ()
    if incident.kind == Kind.CONTAINER_OOM and cause:
        blamed = (Blame(Cause(workload=cause.workload, container=cause.container), MEMORY, AtLimit.UNKNOWN),)
    fix = _advice(incident, assessment, explained=bool(blamed))
    return Finding(check, severity, incident_sentences(incident) + more, fix, blamed=blamed)


def _advice(incident: Incident, assessment: Assessment, *, explained: bool) -> str:
    """All but the fix for its cause. It has no number, since a kill does not show how much was wanted."""
    workload, message = (incident.victim and incident.victim.workload) or "the workload", incident.message
    match incident.kind:
        case Kind.UNKNOWN_OOM:
            return f"Read the kernel's log on the node, which says whether {workload} or the node ran out."
        case Kind.CONTAINER_OOM if not explained and (logged := kernel_kill(message)) and logged.cgroup:
            find = (
                "`kubectl get pods -A -o custom-columns=UID:.metadata.uid,POD:.metadata.name` finds a pod by its UID."
            )
            advice = "If the process leaks, mend that; if it needs more, raise that limit."
            return f"{find} {advice}" if logged.pod_uid else advice
        case Kind.CONTAINER_OOM if not explained:
            return "Read the kernel's log on the node, which names the cgroup whose limit was met."
        case Kind.STORAGE_LIMIT:
            limit = "emptyDir's sizeLimit" if "EmptyDir" in message else "ephemeral-storage limit"
            return f"Have {workload} write less, or raise its {limit} to above the most that it has to keep."
        case Kind.REFUSAL | Kind.DISPLACEMENT if HAD_CONDITION in message:
            return "It can start once the pressure ends. Unless it is a DaemonSet's, let the scheduler place it."
        case Kind.REFUSAL | Kind.DISPLACEMENT if (shortage(message) or ("",))[0] not in (*RESERVABLE, PODS):
            return f"Make {workload} ask only for what this node offers, or keep it off the node."
        case Kind.REFUSAL:
            return f"Let the scheduler place {workload}, with no `nodeName`."
        case Kind.DISPLACEMENT:
            return "Drain a node before its allocatable shrinks."
        case Kind.IMAGE_GC | Kind.CONTAINER_GC if "DeadlineExceeded" in message or "code = Unavailable" in message:
            return "The container runtime did not answer. Read its log on the node, and restart it if it hangs."
        case Kind.IMAGE_GC if gc_yield(message)[1] is None:
            return "Read the logs of the kubelet and the container runtime. Nothing here says that the disk is full."
        case Kind.IMAGE_GC:
            return how_to_make_room(assessment.collection, gc_yield(message)[0])
        case Kind.CONTAINER_GC:
            return "Read the container runtime's log on the node, and restart the runtime if it hangs."
    words = RESOURCE_WORDS.get(incident.resource, "that resource")
    return "" if explained else f"Find out what took the {words} before you limit anything, or move pods off the node."
