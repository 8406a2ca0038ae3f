"""An outlook in words. Findings, the terminal and the page all say it this way."""

from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.facts.threshold import DISK
from kube_headroom.units.age import format_age
from kube_headroom.units.resources import MEMORY
from kube_headroom.wording.causes import cause_sentence
from kube_headroom.wording.figures import RESOURCE_WORDS, figure, paragraph

UNEVEN_UP_TO = 4  # times as long; that covers the recorded heap of a JVM


def outlook_sentences(outlook: Outlook) -> str:
    causes = [cause_sentence(each, outlook.resource) for each in outlook.causes]
    return paragraph(what_is_left(outlook), how_soon(outlook), *causes, who_goes_first(outlook))


def what_is_left(outlook: Outlook) -> str:
    if outlook.age:
        return f"Its kubelet has given no figures for {format_age(outlook.age)}. By the last ones: {_level(outlook)}"
    return _level(outlook)


def _level(outlook: Outlook) -> str:
    resource, words = outlook.resource, RESOURCE_WORDS[outlook.resource]
    amount, threshold = figure(resource, abs(outlook.left)), figure(resource, outlook.threshold)
    what = f"{amount} of {words}" if resource in (MEMORY, DISK) else f"{amount} {words}"
    verb = "is" if resource in (MEMORY, DISK) else "are"
    if outlook.mode == "none":
        return f"{what} {verb} left, with no eviction threshold{' assumed' if outlook.assumed else ''}."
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


def time_left_words(seconds: float, *, uneven: bool) -> str:
    if uneven:
        return f"in {format_age(seconds)} to {format_age(seconds * UNEVEN_UP_TO)}"
    return f"in about {format_age(seconds)}"


def how_soon(outlook: Outlook) -> str:
    if outlook.time_left:
        ends = "it runs out" if outlook.mode == "none" else "pods are evicted"
        premise = "At its present growth" if outlook.growth else "Unless use falls"
        return f"{premise}, {ends} {time_left_words(outlook.time_left, uneven=outlook.uneven)}."
    if outlook.stalling:
        return "The node is stalling while it waits for memory."
    return what_holds_it(outlook)


def what_holds_it(outlook: Outlook) -> str:
    if outlook.limits_fit:
        return "The pods' limits all fit, so they cannot take that much."
    if outlook.reclaimable and outlook.left < outlook.capacity / 10:
        return f"Image GC can free about {figure(DISK, outlook.reclaimable)} more."
    return ""


def who_goes_first(outlook: Outlook) -> str:
    """Without a threshold the kubelet evicts nothing."""
    return f"Pod {outlook.victim.title} goes first." if outlook.victim and outlook.mode != "none" else ""
