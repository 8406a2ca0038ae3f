"""Adds a node's new facts to its history."""

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.outlook import STALLING_SHARE
from kube_headroom.facts.threshold import RESOURCE_OF_CONDITION
from kube_headroom.history.history import GC_DUE, SILENT, STALLING, History, NodeHistory
from kube_headroom.units.resources import MEMORY

# The faults that a node which has run out gives. The others lie with us, or with the way to it.
_SILENCES = ("unreachable", "timeout", "server_error", "frozen")


def observe_use(history: History, assessment: Assessment) -> NodeHistory:
    """The first step, which needs only the node's facts and thresholds. The outlooks are worked out from its result."""
    facts, node, now = assessment.facts, assessment.node, assessment.now
    known = history.nodes.get(node.name)
    if known is None or (known.uid, known.boot_id) != (node.uid, node.boot_id):
        known = history.nodes[node.name] = NodeHistory(node.uid, node.boot_id)
    if facts.stats:
        known.usage.add(facts.stats, facts.pods)
    known.sweeps.add(facts.node.images, facts.stats, now)
    conditions = _conditions(assessment)
    if facts.stats is None and "summary" not in facts.endpoints:  # it has not been asked since our start
        conditions += known.began.keys() - RESOURCE_OF_CONDITION.keys()
    if conditions or known.began:
        known.began = {each: known.began.get(each, now) for each in conditions}
    return known


def observe_outlooks(history: NodeHistory, assessment: Assessment, *, lost_pods: bool) -> None:
    outlooks, now = assessment.outlooks.values(), assessment.now
    if assessment.pressure:
        history.usage.leaking = tuple([each.resource for each in outlooks if each.growth])
    history.soon_since = {each.resource: history.soon_since.get(each.resource, now) for each in outlooks if each.soon}
    ran_out = any(each.age or each.room + each.reclaimable < 0 for each in outlooks)
    if lost_pods or ran_out or assessment.node.pressures:
        history.usage.forget_peaks()


def _conditions(assessment: Assessment) -> list[str]:
    conditions, pressure = list(assessment.node.pressures), assessment.pressure
    if (fault := assessment.facts.endpoints.get("summary")) and fault.reason in _SILENCES:
        conditions.append(SILENT)
    if pressure:
        for name, signal in pressure.signals.items():
            if signal.available < signal.thresholds.get("soft", 0):  # its grace period is running
                conditions.append(name)
        if pressure.image_gc and pressure.image_gc.due:
            conditions.append(GC_DUE)
        if pressure.stats.stalls.get(MEMORY, 0) >= STALLING_SHARE:
            conditions.append(STALLING)
    return conditions
