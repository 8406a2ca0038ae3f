"""A workload's troubles in words."""

from kube_headroom.assessment.workloads.fix import AtLimit
from kube_headroom.assessment.workloads.troubles import Problem, Trouble
from kube_headroom.history.shortage import MemoryKind
from kube_headroom.text import count
from kube_headroom.units.age import format_age
from kube_headroom.units.resources import format_bytes
from kube_headroom.wording.causes import cause_name, cause_sentence
from kube_headroom.wording.figures import RESOURCE_WORDS, ago
from kube_headroom.wording.outlook import time_left_words

PROBLEM_WORDS = {
    Problem.SHORTAGE: "causing a shortage",
    Problem.LEAKING: "leaking",
    Problem.LEAKING_TO_LIMIT: "leaking",
    Problem.OOM_KILLED: "killed at its limit",
    Problem.CAUSED_KILLS: "caused kills",
    Problem.LOST_PODS: "lost a pod",
    Problem.SUSPECT: "suspected",
    Problem.GROWING: "growing",
    Problem.NEAR_LIMIT: "near its limit",
}
_WHY_KILLED = {
    AtLimit.LEAKS: "It grows steadily until it is killed, so it leaks.",
    AtLimit.NEEDS_MORE: "It shows no steady growth before it is killed, so it seems to need more.",
    AtLimit.UNKNOWN: "Not enough was seen to tell whether it leaks or needs more.",
}


def trouble_sentences(trouble: Trouble, now: float) -> str:
    cause, resource = trouble.cause, RESOURCE_WORDS.get(trouble.resource, "")
    container = f"Container {cause.container}" if cause.container else "It"
    limit = f"its limit of {format_bytes(trouble.limit)}" if trouble.limit else "its limit"
    last = f", {'the last ' if trouble.kills > 1 else ''}{ago(trouble.last_kill, now)}" if trouble.last_kill else ""
    left = time_left_words(trouble.time_left, uneven=trouble.uneven) if trouble.time_left else ""
    times = "once" if trouble.kills == 1 else count(trouble.kills, "time")
    match trouble.problem:
        case Problem.SUSPECT if trouble.last_kill:
            return f"A node killed or refused a pod {times}{last}. {cause_sentence(cause, trouble.resource)}"
        case Problem.SHORTAGE | Problem.SUSPECT:
            soon = f" Pods are evicted {left}." if left else ""
            return f"A node runs short of {resource}. {cause_sentence(cause, trouble.resource)}{soon}"
        case Problem.OOM_KILLED:
            why = _WHY_KILLED[trouble.at_limit or AtLimit.UNKNOWN]
            return f"{container} was killed {times} at {limit}{last}. {why}"
        case Problem.CAUSED_KILLS:
            return f"Its use of {resource} made a node kill or refuse a pod {times}{last}."
        case Problem.LOST_PODS:
            culprit = f" {cause_sentence(trouble.culprit, trouble.resource)}" if trouble.culprit else ""
            return (
                f"It lost a pod or a container {times}{f' for want of {resource}' if resource else ''}{last}.{culprit}"
            )
        case Problem.NEAR_LIMIT:
            return f"{container} of pod {cause.pod} holds {format_bytes(trouble.use or 0)}, near {limit}."
    where = f", in its volume {cause.volume}" if cause.kind == MemoryKind.VOLUME else ""
    grew = f"grew by {format_bytes(cause.amount)} in {format_age(cause.seconds or 0)}{where}"
    end = f"meets {limit}" if trouble.limit else "exhausts its node"
    ahead = f"At that pace it {end} {left or 'now'}." if trouble.time_left is not None else "That pod was then killed."
    doubt = " It may still level off." if trouble.problem == Problem.GROWING else ""
    return f"{container} of pod {cause.pod} {grew}, to {format_bytes(trouble.use or 0)}. {ahead}{doubt}"


def bystander_fix(trouble: Trouble) -> str:
    culprit = trouble.culprit
    if culprit and culprit.sure:
        return f"The change is for {cause_name(culprit)} to make. A request that covers its use makes a pod go later."
    return f"Run `kube-headroom incidents -n {trouble.workload.namespace}` for what is known of each kill."
