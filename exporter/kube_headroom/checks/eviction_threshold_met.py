"""One of the kubelet's own eviction thresholds is met now."""

from kube_headroom.assessment.node import Assessment
from kube_headroom.model.finding import Finding
from kube_headroom.model.resources import format_bytes
from kube_headroom.model.threshold import counts_bytes

NAME = "eviction_threshold_met"


def check(assessment: Assessment) -> Finding | None:
    pressure = assessment.pressure
    if pressure is None or pressure.source != "kubelet":
        return None
    met = []
    for signal in pressure.signals.values():
        for mode, threshold in signal.thresholds.items():
            if signal.available < threshold:
                shown = format_bytes if counts_bytes(signal.name) else str
                met.append(
                    f"{signal.name} is {shown(signal.available)}, below its {mode} threshold of {shown(threshold)}"
                )
                break
    if not met:
        return None
    return Finding(
        NAME,
        "warning",
        f"An eviction threshold is met: {'; '.join(met)}.",
        "Move pods off the node or free what is short. `kube-headroom explain NODE` shows which pod goes first.",
    )
