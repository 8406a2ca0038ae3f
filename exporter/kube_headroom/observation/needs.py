"""Notes what a container needs when it is well, as soon as it is a cause. Later the pod that shows it is gone."""

from collections.abc import Iterable, Mapping

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.workloads.fix import replicas_on
from kube_headroom.assessment.workloads.need import use_when_well
from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.history.history import History
from kube_headroom.history.needs import Need, merged_need
from kube_headroom.history.series import KEPT_SECONDS
from kube_headroom.history.shortage import Cause

MAX_NEEDS, MAX_NODES = 200, 100
ANEW_SECONDS = 3600  # a container that becomes a cause again after this long may have changed


def observe_needs(
    history: History, assessment: Assessment, causes: Iterable[Cause], nodes: Mapping[str, NodeFacts]
) -> None:
    """`causes` are those for memory on the assessment's node."""
    now, name = assessment.now, assessment.node.name
    for cause in causes:
        pods = (assessment.pods or ()) if cause.sure else ()
        pod = next((each for each in pods if each.name == cause.pod and each.workload == cause.workload), None)
        if not (pod and pod.demand and (container := pod.demand.container(cause.container))):
            continue
        need = history.needs.get((pod.workload, container.name))
        anew = need is None or now - need.seen > ANEW_SECONDS or _differs(need, cause, now)
        if need is None or anew or need.well is None:  # once it is known it stays, so that the fix does
            kind, volume = (cause.kind, cause.volume) if anew or need is None else (need.kind, need.volume)
            found = Need(workload=pod.workload, container=container, kind=kind, volume=volume, seen=now)
            found.static, found.replicas = pod.static_uid is not None, need.replicas if need and not anew else {}
            everywhere = anew and pod.controller
            uses = [
                use_when_well(found, replica, history.nodes[node].usage, cause.seconds)
                for node in (history.nodes.keys() & nodes.keys() if everywhere else [name])
                for replica in replicas_on(nodes[node], pod.workload)
                if cause.seconds  # one that is only large may need all that it has, or have leaked before we looked
            ]
            found.well = max((round(each) for each in uses if each is not None), default=None)
            need = merged_need(need or found, found)
            kept = sorted(history.needs.values(), key=lambda each: each.seen)[1 - MAX_NEEDS :]
            history.needs = {each.key: each for each in (*kept, need) if now - each.seen <= KEPT_SECONDS}
            if anew or need.well is not None:
                history.changes += 1
        if cause.kind == need.kind:
            need.seen = now
        if name in need.replicas or len(need.replicas) < MAX_NODES:
            need.replicas[name] = max(1, len(replicas_on(assessment.facts, pod.workload)), need.replicas.get(name, 0))


def _differs(need: Need, cause: Cause, now: float) -> bool:
    """Two nodes that disagree on the kind of memory must not take turns."""
    return cause.kind not in (None, need.kind) and (need.kind is None or now - need.seen > 60)
