"""An audit as plain data, for `-o json`. Amounts are millicores, bytes or counts; what is unknown is null."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec
from msgspec.structs import replace

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.assessment.outlook.pressure import Pressure
from kube_headroom.change.fixes import fix_text
from kube_headroom.history.shortage import Cause
from kube_headroom.report.findings import FixText, fix_text_among, with_whole_fixes
from kube_headroom.report.garbage_collection import collection_data
from kube_headroom.report.node_incidents import incident_data, incident_fix
from kube_headroom.wording.causes import cause_name, cause_pod, certainty

VERSION = 1

Data = dict[str, Any]


def nodes_json(assessments: list[Assessment]) -> Iterator[msgspec.Raw]:
    """A workload's fix is tried on all its nodes, so that is done once, however long the answer takes to send."""
    if not assessments:
        return
    text, fix_for = fix_text_among(assessments), cache(assessments[0].fix_for)
    for each in assessments:
        yield msgspec.Raw(msgspec.json.encode(node_data(replace(each, fix_for=fix_for), text)))


def node_data(assessment: Assessment, text: FixText = fix_text) -> Data:
    node, reserve, load, victim = assessment.node, assessment.reserve, assessment.load, assessment.next_victim
    identity = {
        "name": node.name,
        "pool": reserve.expectation.platform.pool or None,
        "profile": reserve.expectation.profile or None,
        "virtual": assessment.virtual,
        "ready": node.ready,
        "unschedulable": node.unschedulable,
        "findings": list(map(finding_data, with_whole_fixes(assessment, assessment.findings, text))),
    }
    if assessment.virtual:
        return identity
    return identity | {
        "state": assessment.state.value,
        "conditions": node.pressures,
        "outlook": {resource: _outlook(each) for resource, each in assessment.outlooks.items()},
        "capacity": node.capacity,
        "allocatable": node.allocatable,
        "reserved": reserve.budgets,
        "expected": {basis: comparison.expected for basis, comparison in reserve.bases.items()},
        "drift": {basis: comparison.drift for basis, comparison in reserve.bases.items()},
        "expectedMissing": reserve.profile.missing,
        "requests": load.requests if load else None,
        "limits": load.limits if load else None,
        "use": _use(assessment.pressure) if assessment.pressure else None,
        "eviction": _eviction(assessment.pressure) if assessment.pressure else None,
        "nextVictim": victim.title if victim else None,
        "incidents": [incident_data(each, incident_fix(each, assessment)) for each in assessment.timeline],
        "garbageCollection": assessment.collection and collection_data(assessment.collection),
        "kubeletErrors": {endpoint: fault.reason for endpoint, fault in assessment.endpoints.items() if fault},
    }


def finding_data(finding: Finding) -> Data:
    data: Data = {"check": finding.check, "severity": finding.severity, "message": finding.message, "fix": finding.fix}
    data |= {"commands": finding.commands} if finding.commands else {}
    return data | ({"object": finding.subject} if finding.subject else {})


def cause_data(cause: Cause) -> Data:
    return {
        "name": cause_name(cause),
        "pod": cause_pod(cause) or None,
        "container": cause.container or None,
        "kind": cause.kind,
        "certainty": certainty(cause),
        "amount": cause.amount,
        "seconds": cause.seconds,
    }


def _outlook(outlook: Outlook) -> Data:
    cause = outlook.cause
    return {
        "signal": outlook.signal,
        "mode": outlook.mode,
        "source": outlook.source,
        "threshold": outlook.threshold,
        "left": outlook.left,
        "reclaimable": outlook.reclaimable,
        "usedRatio": outlook.ratio,
        "limitsFit": outlook.limits_fit,
        "near": outlook.near,
        "cause": cause and cause_data(cause),
        "otherCauses": list(map(cause_data, outlook.causes[1:])),
        "timeLeft": outlook.time_left,
        "growth": outlook.growth,
        "age": outlook.age,
        "victim": outlook.victim and outlook.victim.title,
    }


def _use(pressure: Pressure) -> Data:
    stats = pressure.stats
    return {
        "cpu": stats.node.millicores,
        "workingSet": stats.node.working_set,
        "withPageCache": stats.memory_usage,
        "rss": stats.memory_rss,
        "committed": stats.memory_committed,
        "stalls": stats.stalls,
        "swap": stats.swap,
        "workingSetByComponent": {name: usage.working_set for name, usage in stats.usage_by_component().items()},
    }


def _eviction(pressure: Pressure) -> Data:
    collection = pressure.image_gc
    return {
        "source": pressure.source,
        "pressure": pressure.ratio,
        "signals": {
            name: {
                "available": signal.available,
                "capacity": signal.capacity,
                "threshold": signal.thresholds,
                "source": signal.source,
                "headroom": {mode: signal.headroom(mode) for mode in signal.thresholds},
            }
            for name, signal in pressure.signals.items()
        },
        "imageGC": collection
        and {
            "headroom": collection.headroom,
            "toFree": collection.to_free,
            "evictionMargin": collection.eviction_margin,
        },
    }
