"""An incident in words. Findings, the timeline and the log all say it this way."""

from kube_headroom.assessment.incidents.incident import Incident, Kind, Scene
from kube_headroom.kubelet.messages import HAD_CONDITION, gc_yield, own_storage_limit, shortage
from kube_headroom.text import shorten
from kube_headroom.units.age import format_age
from kube_headroom.units.resources import RESOURCES, format_amount, format_bytes
from kube_headroom.wording.causes import cause_sentence
from kube_headroom.wording.figures import RESOURCE_WORDS, figure


def incident_sentences(incident: Incident) -> str:
    return " ".join(filter(None, (what_happened(incident), repeats(incident), who_did_it(incident))))


def what_happened(incident: Incident) -> str:
    pod, kill, message = incident.pod, incident.termination, incident.message
    name, resource = pod.title if pod else "", RESOURCE_WORDS.get(incident.resource)
    container = f"container {kill.container} of pod {name}" if kill else ""
    limit = format_bytes(kill.limit) if kill and kill.limit else ""
    match incident.kind:
        case Kind.EVICTION:
            return f"Pod {name} was evicted" + (f" for {resource}." if resource else _quoted(message))
        case Kind.NODE_OOM:
            process = message.partition("victim process: ")[2].partition(",")[0]
            victim = container or (f"the process {shorten(process)}" if process else "a process")
            return f"The node ran out of memory, and the kernel killed {victim}."
        case Kind.CONTAINER_OOM:
            return f"The kernel killed {container} at its own memory limit of {limit}."
        case Kind.UNKNOWN_OOM:
            bound = f"its limit of {limit}" if limit else "its sandbox"
            return f"The kernel killed {container}. Nothing shows whether {bound} or the node ran out of memory."
        case Kind.STORAGE_LIMIT:
            size = own_storage_limit(message)
            return f"Pod {name} was evicted at its own storage limit{f' of {format_bytes(size)}' if size else ''}."
        case Kind.DISPLACEMENT:
            return f"The kubelet restarted, and ended the running pod {name}{_why_refused(message, resource)}"
        case Kind.REFUSAL:
            return f"The kubelet refused pod {name}{_why_refused(message, resource)}"
        case Kind.THRESHOLD_MET:
            return f"The kubelet met an eviction threshold{f' for {resource}' if resource else ''}."
        case Kind.IMAGE_GC:
            wanted, freed = gc_yield(message)
            if freed is None or "errors in image deletion" in message:
                return f"Image GC failed{_quoted(message)}"
            of_wanted = f" of the {format_bytes(wanted)} that it wanted" if wanted else ""
            return f"Image GC fell short: it freed {format_bytes(freed) if freed else 'nothing'}{of_wanted}."
        case Kind.CONTAINER_GC:
            return f"Container GC failed{_quoted(message)}"


def repeats(incident: Incident) -> str:
    if incident.count == 1:
        return ""
    seconds = incident.time - incident.since if incident.time and incident.since else 0
    within = f" in {format_age(seconds)}" if seconds else ""
    return f"That happened {incident.count:,} times{within}{', to several workloads' * incident.mixed}."


def who_did_it(incident: Incident) -> str:
    scene = incident.scene
    if scene is None or incident.kind == Kind.UNKNOWN_OOM:
        return ""
    return " ".join(filter(None, (_cause(scene), _standing(scene), _ranked("Growers", scene, scene.growers))))


def _cause(scene: Scene) -> str:
    cause = scene.cause
    if cause is None:
        return ""
    return cause_sentence(cause, scene.outlook.resource)


def _standing(scene: Scene) -> str:
    outlook = scene.outlook
    level = f"{figure(outlook.resource, abs(outlook.left))} {'past the threshold' if outlook.met else 'left'}"
    return _ranked(f"Largest users {'just before' if scene.before else 'afterwards'}, with {level}", scene, scene.users)


def _ranked(title: str, scene: Scene, amounts: tuple[tuple[str, int], ...]) -> str:
    listed = ", ".join(f"{name} {figure(scene.outlook.resource, amount)}" for name, amount in amounts)
    return f"{title}: {listed}." if listed else ""


def _why_refused(message: str, resource: str | None) -> str:
    if HAD_CONDITION in message and resource:
        return f", since the node was short of {resource}."
    if (found := shortage(message)) and found[0] in RESOURCES:
        name, requested, free = found
        asked, had = format_amount(name, requested), format_amount(name, max(0, free))
        return f": it requests {asked} of {name}, and {had} was not yet requested."
    return _quoted(message.removeprefix("Pod was rejected: "))


def _quoted(message: str) -> str:
    return f': "{shorten(message.strip(), 200)}"' if message.strip() else "."
