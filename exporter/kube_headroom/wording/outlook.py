"""An outlook in words. Findings, the terminal and the page all say it this way."""

from kube_headroom.assessment.outlook.outlook import Cause, Outlook
from kube_headroom.facts.threshold import DISK, INODES, PIDS
from kube_headroom.units.age import format_age
from kube_headroom.units.resources import MEMORY, format_bytes

RESOURCE_WORDS = {MEMORY: "memory", DISK: "disk space", INODES: "inodes", PIDS: "process IDs"}


def figure(resource: str, amount: float) -> str:
    return format_bytes(round(amount)) if resource in (MEMORY, DISK) else f"{round(amount):,}"


def outlook_sentences(outlook: Outlook) -> str:
    sentences = (what_is_left(outlook), how_soon(outlook), cause_sentence(outlook), _victim(outlook))
    return " ".join(filter(None, sentences))


def cause_sentence(outlook: Outlook) -> str:
    cause = outlook.cause
    if cause is None:
        return ""
    return f"The {'largest user' if cause.seconds is None else 'cause'} is {cause_in_words(outlook)}."


def cause_in_words(outlook: Outlook) -> str:
    cause = outlook.cause
    if cause is None:
        return ""
    size = figure(outlook.resource, cause.amount)
    if cause.seconds is not None:
        return f"{cause.name}, which grew by {size} in {format_age(cause.seconds)}"
    return f"{cause.name}, with {size}{_above_what(outlook.resource, cause)}"


def what_to_do(outlook: Outlook) -> str:
    cause = outlook.cause
    if cause is None:
        return "Move pods off the node, or give it more " + RESOURCE_WORDS[outlook.resource] + "."
    if cause.pod is None:
        if outlook.resource == MEMORY:
            return f"Find out why {cause.name} needs so much. `kube-headroom advise` sizes a reserve that covers it."
        return f"Cut down the {cause.name}, or give the node more {RESOURCE_WORDS[outlook.resource]}."
    owner = f"its {cause.pod.controller.partition('/')[0]}" if cause.pod.controller else "it"
    lasting = {
        MEMORY: f"give {owner} a memory request that covers its use, and a limit that fits the node",
        DISK: f"give {owner} an ephemeral-storage request and limit",
        INODES: f"have {owner} delete its old files, or keep them on a volume of its own",
        PIDS: "set podPidsLimit on the kubelet",
    }
    return f"Restart or move pod {cause.pod.title}, then {lasting[outlook.resource]}."


def what_is_left(outlook: Outlook) -> str:
    resource, words = outlook.resource, RESOURCE_WORDS[outlook.resource]
    amount, threshold = figure(resource, abs(outlook.left)), figure(resource, outlook.threshold)
    what = f"{amount} of {words}" if resource in (MEMORY, DISK) else f"{amount} {words}"
    verb = "is" if resource in (MEMORY, DISK) else "are"
    if outlook.mode == "none":
        return f"{what} {verb} left, with no eviction threshold{' assumed' * outlook.assumed}."
    which = f"{'the assumed' if outlook.assumed else 'its'} {outlook.mode} threshold"
    if outlook.reclaiming:
        return f"The kubelet evicts until {threshold} is free on {outlook.signal}, so {amount} more must go."
    free = figure(resource, outlook.available)
    if outlook.disproved:
        below = f"{outlook.signal} is {free}, below {which} of {threshold}."
        return f"{below} The Node reports no pressure, so the real threshold may be lower."
    if outlook.met:
        return f"{outlook.signal} is {free}, below {which} of {threshold}, so {what} must go."
    return f"{what} {verb} left until {outlook.signal} reaches {which} of {threshold}."


def how_soon(outlook: Outlook) -> str:
    if outlook.time_left:
        ends = "it runs out" if outlook.mode == "none" else "pods are evicted"
        premise = "At its present growth" if outlook.growth else "Unless use falls"
        return f"{premise}, {ends} in about {format_age(outlook.time_left)}."
    if outlook.stalling:
        return "The node is stalling while it waits for memory."
    return what_holds_it(outlook)


def what_holds_it(outlook: Outlook) -> str:
    if outlook.limits_fit:
        return "The pods' limits all fit, so they cannot take that much."
    if outlook.reclaimable and outlook.left < outlook.capacity / 10:
        return f"Image GC can free about {figure(DISK, outlook.reclaimable)} more."
    return ""


def _above_what(resource: str, cause: Cause) -> str:
    if cause.pod is None:
        return " more than is reserved" * (resource == MEMORY)
    return " above its request" * (resource in (MEMORY, DISK))


def _victim(outlook: Outlook) -> str:
    """Without a threshold the kubelet evicts nothing."""
    return f"Pod {outlook.victim.title} goes first." if outlook.victim and outlook.mode != "none" else ""
