"""An incident in words. Findings, the timeline and the log all say it this way."""

from kube_headroom.history.incidents import OOM_KILLS, WORKLOADS_OWN, Incident, Kind, NodeUsage
from kube_headroom.kubelet.messages import HAD_CONDITION, gc_yield, killed_process, shortage
from kube_headroom.text import shorten
from kube_headroom.units.age import format_age
from kube_headroom.units.resources import RESOURCES, format_amount, format_bytes
from kube_headroom.wording.causes import cause_sentence
from kube_headroom.wording.figures import RESOURCE_WORDS, figure

_ROLES = {
    "cause": "So the victim's own workload was at fault.",
    "suspect": "So the victim's own workload may have been at fault.",
    "bystander": "The victim was a bystander.",
    "": "",
}


def incident_sentences(incident: Incident) -> str:
    users = largest_users(incident.usage, incident.resource) if incident.usage else ""
    return " ".join(filter(None, (what_happened(incident), repeats(incident), who_did_it(incident), users)))


def what_happened(incident: Incident) -> str:
    victim, message, resource = incident.victim, incident.message, RESOURCE_WORDS.get(incident.resource)
    name, process = victim.title if victim else "", killed_process(message)
    killed = f"the process {shorten(process[0])}" if process else "a process"
    killed = f"container {victim.container} of pod {name}" if victim else killed
    limit = f" of {format_bytes(victim.limit)}" if victim and victim.limit else ""
    match incident.kind:
        case Kind.EVICTION:
            return f"Pod {name} was evicted" + (f" for {resource}." if resource else _quoted(message))
        case Kind.NODE_OOM:
            return f"The node ran out of memory, and the kernel killed {killed}."
        case Kind.CONTAINER_OOM:
            return f"The kernel killed {killed} at {'its own' if victim else 'a'} memory limit{limit}."
        case Kind.UNKNOWN_OOM:
            bound = "its sandbox" if victim and not limit else f"its limit{limit}"
            return f"The kernel killed {killed}. Nothing shows whether {bound} or the node ran out of memory."
        case Kind.STORAGE_LIMIT:
            return f"Pod {name} was evicted at its own storage limit{limit}."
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
    return f"That happened {incident.count:,} times." if incident.count > 1 else ""


def who_did_it(incident: Incident) -> str:
    if incident.kind in WORKLOADS_OWN:
        return ""
    cause = cause_sentence(incident.cause, incident.resource) if incident.cause else ""
    return " ".join(filter(None, (victims_figures(incident), cause, _ROLES[incident.victim_role])))


def victims_figures(incident: Incident) -> str:
    victim, resource = incident.victim, incident.resource
    if victim is None or not victim.use:
        return ""
    who = "It" if incident.kind in OOM_KILLS or not victim.container else f"Its container {victim.container}"
    request = f", and requests {figure(resource, victim.request)}" if victim.request else ""
    return f"{who} was using {figure(resource, victim.use)}{', with no request' if victim.request == 0 else request}."


def largest_users(usage: NodeUsage, resource: str) -> str:
    when = f"{format_age(usage.seconds_later)} later, of pods that were there" if usage.seconds_later else "just before"
    level = f"{figure(resource, abs(usage.left))} {'past the threshold' if usage.left < 0 else 'left'}"
    lists = {f"Largest users {when}, with {level}": usage.users, "Growers": usage.growers}
    return " ".join(
        f"{title}: {', '.join(f'{name} {figure(resource, amount)}' for name, amount in amounts)}."
        for title, amounts in lists.items()
        if amounts
    )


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
