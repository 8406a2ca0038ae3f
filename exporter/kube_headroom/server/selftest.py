"""The exporter's verdict on whether it can warn of eviction. It names no node, so it needs no client certificate."""

import re
from collections import Counter

from kube_headroom.facts.kubelet_status import FIXES
from kube_headroom.server.exporter import Exporter

# Kubelets that are switched off, and settings that a stock kubelet does not give.
_HARMLESS = {("summary", "disabled"), ("configz", "disabled"), ("configz", "needs_proxy"), ("configz", "not_found")}
_CHART_FIXES = {
    "tls_unverified": "Set kubelet.ca to the CA that signs their certificates or, where each signs its own as on "
    "kubeadm, kubelet.skipVerify=true.",
    "forbidden": "Set rbac.create=true, or grant the chart's rights yourself.",
    "no_token": "Set rbac.create=true, or grant the chart's rights yourself.",
}


def problems(exporter: Exporter) -> list[str]:
    """Each has its cause, and its fix in the chart's values."""
    if not exporter.ready:
        return ["Nodes and pods have not been listed. Check the exporter's rights and its route to the API server."]
    if fault := exporter.api_fault:
        return [f"Nodes and pods are not current ({fault}). Check the API server and the exporter's route to it."]
    nodes = [each for each in exporter.audit.assessments.values() if each.node.ready and not each.virtual]
    reasons: Counter[str] = Counter()
    for node in nodes:
        faults = {(name, fault.reason) for name, fault in node.endpoints.items() if fault}
        reasons.update({reason for _, reason in faults - _HARMLESS})
    found = [
        f"The kubelets of {count} of {len(nodes)} Ready nodes cannot be read ({reason}). {_fix(reason)} "
        "To do without them, set kubelet.access=off."
        for reason, count in reasons.most_common()
    ]
    if untried := sum("summary" not in node.endpoints for node in nodes):
        found.append(f"The kubelets of {untried} of {len(nodes)} Ready nodes have not been asked yet. Try again.")
    if exporter.keeper and exporter.keeper.problem:
        found.append(exporter.keeper.problem.message)
    return found


def _fix(reason: str) -> str:
    return _CHART_FIXES.get(reason) or re.sub(r"--kubelet-access (\w+)", r"kubelet.access=\1", FIXES[reason])
