"""Notes what a container needs when it is well, as soon as it is a cause. Later the pod that shows it is gone."""

from collections.abc import Iterable, Mapping

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.causes import GROWTH_SECONDS
from kube_headroom.assessment.workloads.fix import replicas_on
from kube_headroom.assessment.workloads.need import use_when_well
from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.history.history import History
from kube_headroom.history.needs import Need
from kube_headroom.history.shortage import Cause

KEPT_SECONDS = 2 * 86400  # so that the night's incidents still have their fix
MAX_NEEDS = 200
ANEW_SECONDS = 3600  # a container that becomes a cause again after this long may have changed


def observe_needs(
    history: History, assessment: Assessment, causes: Iterable[Cause], nodes: Mapping[str, NodeFacts]
) -> None:
    """`causes` are those for memory on the assessment's node."""
    now, name = assessment.now, assessment.node.name
    for cause in causes:
        pods = replicas_on(assessment.facts, cause.workload) if cause.sure and cause.workload else []
        pod = next((each for each in pods if each.name == cause.pod), None)
        if not (pod and pod.demand and (container := pod.demand.container(cause.container))):
            continue
        key, asked = (pod.workload, container.name), [name]
        need = history.needs.get(key)
        if need is None or now - need.seen > ANEW_SECONDS or _differs(need, cause, now):
            static, asked = pod.static_uid is not None, list(history.nodes.keys() & nodes.keys())
            need = Need(
                workload=pod.workload,
                container=container,
                static=static,
                kind=cause.kind,
                volume=cause.volume,
                seen=now,
            )
            kept = sorted(history.needs.items(), key=lambda each: each[1].seen)[1 - MAX_NEEDS :]
            history.needs = {key: each for key, each in kept if now - each.seen <= KEPT_SECONDS} | {key: need}
            history.changes += 1
        if cause.kind == need.kind:
            need.seen = now
        need.replicas[name] = max(len(pods), need.replicas.get(name, 0))
        if need.well is None:  # once it is known it stays, so that the fix does
            uses = [
                use_when_well(need, replica, history.nodes[node].usage, cause.seconds or GROWTH_SECONDS)
                for node in asked
                for replica in replicas_on(nodes[node], pod.workload)
            ]
            need.well = max((round(each) for each in uses if each is not None), default=None)


def _differs(need: Need, cause: Cause, now: float) -> bool:
    """Two nodes that disagree on the kind of memory must not take turns."""
    return cause.kind not in (None, need.kind) and (need.kind is None or now - need.seen > 60)
