"""A plan as plain data, for `-o json`. Amounts are millicores, bytes or counts; what is unknown is null."""

from collections.abc import Sequence

from kube_headroom.assessment.node import Assessment
from kube_headroom.change.costs import Cost
from kube_headroom.change.plan import PoolPlan, Verdict, verdict_of
from kube_headroom.change.preview import Preview
from kube_headroom.report.data import VERSION, Data
from kube_headroom.report.gaps import Gap
from kube_headroom.units.resources import RESOURCES


def plan_data(pools: Sequence[PoolPlan], notes: Sequence[str], gaps: Sequence[Gap], verdict: Verdict) -> Data:
    return {"version": VERSION, "verdict": verdict, "notes": notes, "notRead": gaps, "pools": list(map(_pool, pools))}


def _pool(pool: PoolPlan) -> Data:
    rooms = {resource: pool.room(resource) for resource in RESOURCES}
    return {
        "pool": pool.name or None,
        "totals": {
            resource: each and {"requests": each.requested, "roomBefore": each.before, "roomAfter": each.after}
            for resource, each in rooms.items()
        },
        "costs": list(map(cost_data, pool.costs())),
        "nodes": list(map(_node, pool.previews)),
    }


def _node(preview: Preview) -> Data:
    return {
        "name": preview.before.node.name,
        "verdict": verdict_of([preview]),
        "changes": [
            {"setting": each.setting, "before": each.now or None, "after": each.value or None}
            for each in preview.changes
        ],
        "before": _figures(preview.before),
        "after": preview.after and _figures(preview.after),
        "costs": list(map(cost_data, preview.costs)),
        "unknown": preview.unknown,
        "note": preview.note or None,
    }


def _figures(assessment: Assessment) -> Data:
    pressure = assessment.pressure
    signals = pressure.signals if pressure else {}
    return {
        "allocatable": assessment.node.allocatable,
        "headroom": {name: {mode: each.headroom(mode) for mode in each.thresholds} for name, each in signals.items()},
        "imageGCMargin": pressure and pressure.image_gc and pressure.image_gc.eviction_margin,
    }


def cost_data(cost: Cost) -> Data:
    data = {"kind": cost.kind, "message": cost.text, "pods": [pod.title for pod in cost.pods], "toFree": cost.to_free}
    if (outlook := cost.outlook) is None:
        return data
    return data | {"signal": outlook.signal, "available": outlook.available, "threshold": outlook.threshold}
