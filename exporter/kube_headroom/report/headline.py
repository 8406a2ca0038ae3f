"""What a node's answer is about, and its headline."""

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.assessment.state import State
from kube_headroom.facts.threshold import CONDITION_OF, DISK
from kube_headroom.history.incidents import HARM, Incident, Kind
from kube_headroom.text import count, listed
from kube_headroom.units.resources import MEMORY
from kube_headroom.wording.figures import RESOURCE_WORDS, ago, percent
from kube_headroom.wording.outlook import time_left_words

_FAULT_WORDS = {"disabled": "kubelets are not read", "api_unreachable": "API server unreachable"}

_HARM_WORDS = {
    Kind.EVICTION: "evicted a pod",
    Kind.NODE_OOM: "ran out of memory",
    Kind.FREEZE: "froze",
    Kind.DISPLACEMENT: "ended a running pod",
    Kind.REFUSAL: "refused a pod",
    Kind.THRESHOLD_MET: "met an eviction threshold",
}


def at_risk(assessment: Assessment) -> bool:
    if assessment.state is State.NOT_READY:
        return bool(assessment.shortages or (assessment.nearest and assessment.nearest.short))
    return assessment.state in (State.EVICTING, State.NEAR_EVICTION)


def leading_outlook(assessment: Assessment) -> Outlook | None:
    """The nearest, unless none is short and a pressure condition or an incident is about another resource."""
    if (incident := leading_incident(assessment)) and incident.resource in assessment.outlooks:
        return assessment.outlooks[incident.resource]
    conditions = assessment.node.pressures
    if not conditions or (assessment.nearest and assessment.nearest.short):
        return assessment.nearest
    return next((each for each in assessment.outlooks.values() if CONDITION_OF[each.resource] in conditions), None)


def opening_outlook(assessment: Assessment) -> Outlook | None:
    """None where the node's warnings are all that is wrong, so that they come first."""
    outlook = leading_outlook(assessment)
    return None if assessment.state is State.WARNINGS and outlook and not outlook.growth else outlook


def why_not_measured(assessment: Assessment) -> str:
    if fault := assessment.endpoints.get("summary"):
        return _FAULT_WORDS.get(fault.reason) or f"kubelet: {fault.reason.replace('_', ' ')}"
    if not assessment.current:
        return _FAULT_WORDS["api_unreachable"]
    if MEMORY in assessment.outlooks and DISK in assessment.outlooks and not assessment.has_history:
        return "the exporter has no figures for it"
    if assessment.pressure:
        return f"no current {'disk' if MEMORY in assessment.outlooks else 'memory'} figures"
    return "kubelet not read yet" if assessment.has_history else "no kubelet data"


def recent_harm(assessment: Assessment) -> str:
    """Such as "evicted a pod 5m ago", for a node whose state that is."""
    incident = leading_incident(assessment)
    if incident is None:
        return ""
    when = "lately" if incident.time is None else ago(incident.time, assessment.now)
    return f"{_HARM_WORDS[incident.kind]} {when}"


def leading_incident(assessment: Assessment) -> Incident | None:
    """The newest of the worst kind, as in the node's finding."""
    if assessment.state is not State.RECENT_INCIDENT or assessment.incidents is None:
        return None
    return min(assessment.incidents.harm, key=lambda each: HARM.index(each.kind), default=None)


def level_words(outlook: Outlook) -> str:
    return f"at {percent(outlook.ratio)} of its usable {RESOURCE_WORDS[outlook.resource]}"


def node_headline(assessment: Assessment, outlook: Outlook | None) -> str:
    state = assessment.state
    danger = danger_words(outlook) if outlook and outlook.short else ""
    if danger and state is State.NOT_READY:
        return f"is not ready, and {danger}"
    if state is State.EVICTING and not (outlook and outlook.met):
        return f"is under {listed(assessment.node.pressures)}" + (f", and {danger}" if danger else "")
    if told := danger or recent_harm(assessment):
        return told
    if assessment.shortages and state in (State.NEAR_EVICTION, State.RECENT_INCIDENT):
        return f"has an open shortage of {RESOURCE_WORDS[assessment.shortages[0].resource]}"
    if state is State.WARNINGS:
        checks = [each.check.replace("_", " ") for each in assessment.findings if each.severity == "warning"]
        return f"has {count(len(checks), 'warning')}: {listed(checks)}"
    words = state.in_words(sees_growth=assessment.has_history)
    if state is State.OK and outlook and outlook.named:
        return f"is {words} for now, {level_words(outlook)}"
    return f"is {words}"


def danger_words(outlook: Outlook) -> str:
    words = RESOURCE_WORDS[outlook.resource]
    if outlook.age:
        return f"fell silent {level_words(outlook)}"
    if outlook.time_left:
        end = f"run out of {words}" if outlook.mode == "none" else "evict pods"
        when = time_left_words(outlook.time_left, uneven=outlook.uneven)
        return f"will {end} {when}" + ("" if outlook.growth else " unless use falls")
    if outlook.met:
        certain = outlook.time_left == 0 and not outlook.assumed
        return f"is evicting pods to free {words}" if certain else f"is past its eviction threshold for {words}"
    if outlook.stalling:
        return "is stalling for memory"
    return f"is nearly out of {words}" if outlook.mode == "none" else f"is near eviction, {level_words(outlook)}"
