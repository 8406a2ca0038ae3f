"""What to change so that an incident does not come again, with a value wherever the facts give one."""

import math

from msgspec import Struct

from kube_headroom.assessment.incidents.incident import Incident, Kind, Scene
from kube_headroom.assessment.node import Assessment
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.threshold import DISK, INODES, PIDS
from kube_headroom.facts.workload import Workload
from kube_headroom.kubelet.change import Change, change_of_total, changes_to
from kube_headroom.kubelet.messages import HAD_CONDITION, gc_yield, own_storage_limit, shortage, victims_use
from kube_headroom.units.resources import GI, MEMORY, MI, PODS, RESERVABLE, format_amount
from kube_headroom.wording.causes import cause_name
from kube_headroom.wording.figures import RESOURCE_WORDS, figure
from kube_headroom.wording.image_gc import how_to_make_room

SPARE = 0.1  # of a resource's capacity, that a proposed limit leaves free
MORE = 1.5  # what a limit that was met is multiplied by. A killed container does not show how much it wanted.


class Remedy(Struct, frozen=True):
    text: str
    changes: tuple[Change, ...] = ()  # to the kubelet's settings, to be tried on the node before they are shown


def what_to_change(incident: Incident, assessment: Assessment) -> Remedy:
    pod, kill = incident.pod, incident.termination
    match incident.kind:
        case Kind.CONTAINER_OOM | Kind.UNKNOWN_OOM if pod and kill:
            container = f"container {kill.container} in {pod.workload}"
            if kill.limit is None:
                return Remedy(f"Give {container} a memory limit, which sizes its sandbox.")
            what = "limit" if incident.kind == Kind.CONTAINER_OOM else "request and limit"
            return Remedy(f"Unless it leaks, raise the memory {what} of {container} to {_up(kill.limit * MORE)}.")
        case Kind.STORAGE_LIMIT if pod:
            limit = own_storage_limit(incident.message)
            what = "emptyDir sizeLimit" if "EmptyDir" in incident.message else "ephemeral-storage limit"
            return Remedy(
                f"Have {pod.workload} write less, or raise its {what}{f' to {_up(limit * MORE)}' if limit else ''}."
            )
        case Kind.REFUSAL | Kind.DISPLACEMENT if pod:
            return Remedy(_for_refusal(incident, pod))
        case Kind.IMAGE_GC:
            return Remedy(how_to_make_room(assessment.collection, gc_yield(incident.message)[0]))
        case Kind.CONTAINER_GC:
            return Remedy("Read the container runtime's log on the node, and restart the runtime if it hangs.")
    return _for_shortage(incident, assessment)


def _for_refusal(incident: Incident, pod: Pod) -> str:
    if HAD_CONDITION in incident.message:
        return "It can start once the pressure ends. Unless it is a DaemonSet's, let the scheduler place it."
    found = shortage(incident.message)
    if found is None or found[0] not in (*RESERVABLE, PODS):
        return f"Make {pod.workload} ask only for what this node offers, or keep it off the node."
    resource, requested, free = found
    if incident.kind == Kind.DISPLACEMENT:
        lacking = _up(requested - free) if resource == MEMORY else format_amount(resource, requested - free)
        return f"Drain a node before its allocatable shrinks. This one lacked {lacking} of {resource} for the pod."
    fitting = _down(free) if resource == MEMORY else format_amount(resource, free)
    lower = f", or lower its {resource} request to {fitting}" * (free > 0 and resource != PODS)
    return f"Let the scheduler place {pod.workload}, with no `nodeName`{lower}."


def _for_shortage(incident: Incident, assessment: Assessment) -> Remedy:
    scene, cause, victim = incident.scene, incident.cause, incident.pod
    protection, words = _protect(incident), RESOURCE_WORDS.get(incident.resource, "that resource")
    if scene is None:
        return Remedy(protection or f"Limit the workload that uses most {words}, or move pods off the node.")
    if cause and cause.workload is None:
        return _for_system(cause_name(cause), cause.amount, scene, assessment)
    if blamed := _blamed(incident):
        remedy = _bound(blamed, incident.resource, assessment)
        if victim and victim.workload != blamed:
            return Remedy(f"{remedy.text} {protection}".strip(), remedy.changes)
        return remedy
    if incident.resource == PIDS:
        largest = scene.users[0][1] if scene.users else 0
        change = _pids_limit(max(largest + 100, _fitting(largest, scene)), assessment)
        return Remedy("Then a pod that leaks processes harms only itself.", (change,))
    room = figure(incident.resource, max(0, scene.pods_use + scene.outlook.left))
    return Remedy(f"{protection} Limit the pods' use of {words} to {room} in all, or move some off the node.".strip())


def _blamed(incident: Incident) -> Workload | None:
    if incident.cause:
        return incident.cause.workload
    return incident.pod.workload if incident.pod and incident.kind == Kind.NODE_OOM else None


def _fitting(use: int, scene: Scene) -> int:
    outlook = scene.outlook
    return int(use + outlook.left - SPARE * (outlook.capacity - outlook.threshold))


def _tightest(workload: Workload, resource: str, assessment: Assessment) -> tuple[int, int]:
    """What fits of a workload and what it used, over all that is laid at its door, so that it gets one value."""
    found = []
    for each in assessment.incidents.timeline if assessment.incidents else ():
        if (scene := each.scene) and each.resource == resource and _blamed(each) == workload:
            # Seen afterwards, the room that is left includes what another victim had.
            freed = not scene.before and each.pod is not None and each.pod.workload != workload
            found.append((_fitting(scene.cause_use, scene) - freed * (scene.victim_use or 0), scene.cause_use))
    return min(found, default=(0, 0))


def _pids_limit(fits: int, assessment: Assessment) -> Change:
    running = assessment.reserve.running
    return Change(
        "podPidsLimit", running.other.get("podPidsLimit", "") if running else "", str(max(fits // 100, 1) * 100)
    )


def _bound(workload: Workload, resource: str, assessment: Assessment) -> Remedy:
    fits, use = _tightest(workload, resource, assessment)
    if resource == PIDS:
        return Remedy(f"Stop {workload} from leaking processes.", (_pids_limit(fits, assessment),))
    if resource == INODES:
        most = f"keep fewer than {fits:,} files" if fits > 0 else "delete its old files"
        return Remedy(f"Have {workload} {most}, or keep them on a volume of its own.")
    name = "memory" if resource == MEMORY else "ephemeral-storage"
    pods = [each for each in assessment.pods or () if each.workload == workload]
    request, why = max((_request(each, resource) for each in pods), default=0), "so that it is placed where it fits"
    if fits <= max(request, use // 4, MI):
        needed = _up(max(use, request, MI) * (1 + SPARE))
        return Remedy(f"Set the {name} request and limit of {workload} to {needed}, {why}.")
    more = f"If it needs more, raise its request too, {why}."
    return Remedy(f"Set the {name} limit of {workload} to {_down(fits)} a pod, which this node can give. {more}")


def _request(pod: Pod, resource: str) -> int:
    if pod.demand is None:
        return 0
    return pod.demand.eviction_request if resource == MEMORY else pod.demand.storage_request


def _protect(incident: Incident) -> str:
    """Pods within their requests go last, with the kubelet and with the kernel."""
    victim, scene = incident.pod, incident.scene
    if victim is None or incident.resource not in (MEMORY, DISK):
        return ""
    use = max((scene and scene.victim_use) or 0, victims_use(incident.message) or 0)
    if use <= _request(victim, incident.resource) or use < MI:
        return ""
    name = "a memory" if incident.resource == MEMORY else "an ephemeral-storage"
    return f"Give {victim.workload} {name} request of {_up(use * (1 + SPARE))}, so that it goes last."


def _for_system(part: str, amount: int, scene: Scene, assessment: Assessment) -> Remedy:
    resource, running = scene.outlook.resource, assessment.reserve.running
    if resource != MEMORY:
        outlook = scene.outlook
        size = figure(resource, min(amount, max(0, -outlook.left) + SPARE * outlook.capacity))
        return Remedy(f"Cut the {part} down by {size}, or give the node more {RESOURCE_WORDS[resource]}.")
    leak = f"If {part} leaks, mend that instead."
    if running is None and MEMORY not in assessment.reserve.budgets:  # the Node does not say what it holds back
        return Remedy(f"Reserve {_up(amount)} more memory for the system. {leak}")
    if running is None:
        return Remedy(leak, (change_of_total(assessment.node, MEMORY, math.ceil(amount / MI) * MI),))
    value = _up(float(running.system_reserved.get(MEMORY, 0)) + amount)
    return Remedy(leak, changes_to(running, {"systemReserved.memory": value}))


def _up(size: float) -> str:
    return f"{math.ceil(size / GI)}Gi" if size >= 10 * GI else f"{math.ceil(size / MI)}Mi"


def _down(size: float) -> str:
    return f"{int(size // GI)}Gi" if size >= 10 * GI else f"{int(size // MI)}Mi"
