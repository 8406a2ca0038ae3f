"""An incident in words. Findings, the timeline and the log all say it this way."""

from collections import Counter
from collections.abc import Iterable

from kube_headroom.facts.threshold import DISK
from kube_headroom.history.incidents import OOM_KILLS, WORKLOADS_OWN, Incident, Kind, NodeUsage
from kube_headroom.kubelet.kernel_messages import kernel_kill
from kube_headroom.kubelet.messages import (
    HAD_CONDITION,
    containers_use,
    eviction_levels,
    gc_yield,
    killed_process,
    shortage,
)
from kube_headroom.text import listed, shorten
from kube_headroom.units.age import format_age
from kube_headroom.units.resources import MEMORY, RESOURCES, format_amount, format_bytes
from kube_headroom.wording.causes import cause_sentence
from kube_headroom.wording.figures import RESOURCE_WORDS, figure, paragraph

_BY_SCOPE = {
    "node": "The node ran out of memory, and the kernel killed {killed}.",
    "pods": "The node's pods together met their memory limit{size}, and the kernel killed {killed}.",
    "pod": "The kernel killed {killed} at its pod's memory limit{size}. The node did not run out.",
    "container": "The kernel killed {killed} at its container's memory limit{size}. The node did not run out.",
    "cgroup": "The kernel killed {killed}, since {cgroup} met its memory limit{size}.",
    "unknown": "The kernel killed {killed}.",
}
KIND_NOUNS = {
    Kind.EVICTION: ("eviction", "evictions"),
    Kind.NODE_OOM: ("OOM kill on a full node", "OOM kills on full nodes"),
    Kind.FREEZE: ("node freeze", "node freezes"),
    Kind.DISPLACEMENT: ("running pod ended", "running pods ended"),
    Kind.REFUSAL: ("pod refused", "pods refused"),
    Kind.THRESHOLD_MET: ("threshold met", "thresholds met"),
    Kind.CONTAINER_OOM: ("OOM kill at a limit", "OOM kills at a limit"),
    Kind.UNKNOWN_OOM: ("unexplained OOM kill", "unexplained OOM kills"),
    Kind.STORAGE_LIMIT: ("eviction at a storage limit", "evictions at a storage limit"),
    Kind.IMAGE_GC: ("failing image GC", "failing image GCs"),
    Kind.CONTAINER_GC: ("failing container GC", "failing container GCs"),
}
_ROLES = {
    "cause": "So the victim's own workload was at fault.",
    "suspect": "So the victim's own workload may have been at fault.",
    "bystander": "The victim was a bystander.",
    "": "",
}


def how_many(kinds: Iterable[Kind]) -> str:
    counts = Counter(kinds)
    return listed(f"{counts[kind]:,} {KIND_NOUNS[kind][counts[kind] > 1]}" for kind in Kind if kind in counts)


def incident_sentences(incident: Incident) -> str:
    users = _largest_users(incident.usage, incident.resource) if incident.usage else ""
    return paragraph(what_happened(incident), repeats(incident), who_did_it(incident), users)


def what_happened(incident: Incident) -> str:
    victim, message, resource = incident.victim, incident.message, RESOURCE_WORDS.get(incident.resource)
    name, process = victim.title if victim else "", killed_process(message)
    killed = f"the process {shorten(process[0])}" if process else "a process"
    killed = f"container {victim.container} of pod {name}" if victim else killed
    limit = f" of {format_bytes(victim.limit)}" if victim and victim.limit else ""
    match incident.kind:
        case Kind.EVICTION:
            return f"Pod {name} was evicted" + (f" for {resource}." if resource else _quoted(message))
        case Kind.NODE_OOM | Kind.CONTAINER_OOM if not victim and (logged := kernel_kill(message)):
            size = f" of {format_bytes(logged.limit)}" if logged.limit else ""
            whose = f" It was in the pod with the UID {logged.pod_uid}." if logged.pod_uid else ""
            return _BY_SCOPE[logged.scope].format(killed=killed, size=size, cgroup=logged.cgroup or "a cgroup") + whose
        case Kind.NODE_OOM:
            return _BY_SCOPE["node"].format(killed=killed)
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
        case Kind.FREEZE:
            return f"The kubelet fell silent while the node was running short of {resource}, and it turned NotReady."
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
    return paragraph(victims_figures(incident), cause, _ROLES[incident.victim_role])


def victims_figures(incident: Incident) -> str:
    victim, resource, levels = incident.victim, incident.resource, eviction_levels(incident.message)
    told = sum(use for use, _ in containers_use(incident.message).values())
    too_little = levels is not None and 0 < 10 * told < levels[0] and incident.victim_role in ("", "bystander")
    if victim and not victim.use and told and resource == DISK:  # the kubelet's figure leaves volumes out
        free = (
            f"{format_bytes(levels[1])} was free, against a threshold of {format_bytes(levels[0])}. " if levels else ""
        )
        verdict = "so it is not the cause, unless it filled an" if too_little else "besides any"
        return f"{free}The pod's containers were using {format_bytes(told)}, {verdict} emptyDir volume."
    if victim is None or not victim.use:
        return ""
    who = "It" if incident.kind in OOM_KILLS or not victim.container else f"Its container {victim.container}"
    request = f", and requests {figure(resource, victim.request)}" if victim.request else ""
    text = f"{who} was using {figure(resource, victim.use)}{', with no request' if victim.request == 0 else request}."
    return f"{text} That is too little to be the cause." if too_little and resource == MEMORY else text


def _largest_users(usage: NodeUsage, resource: str) -> str:
    when = f"{format_age(usage.seconds_later)} later, of pods that were there" if usage.seconds_later else "just before"
    level = f"{figure(resource, abs(usage.left))} {'past the threshold' if usage.left < 0 else 'left'}"
    lists = {f"Largest users {when}, with {level}": usage.users, "Growth within 15 minutes": usage.growers}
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
