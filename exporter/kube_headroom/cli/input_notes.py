"""What the input of `check` never held, as opposed to what could not be read."""

from kube_headroom.assessment.node import Assessment
from kube_headroom.audit import Audit
from kube_headroom.cli.look import Seen
from kube_headroom.facts.owner import FOREGROUND
from kube_headroom.history.incidents import HARM, Incident
from kube_headroom.report.ordering import unread
from kube_headroom.text import count
from kube_headroom.wording.incidents import what_happened


def input_notes(seen: Seen, audit: Audit) -> list[str]:
    nodes = list(audit.assessments.values())
    notes = [*_lacking(seen, [each for each in nodes if not each.virtual]), *audit.policy.notes()]
    if idle := idle_policy(audit):
        notes.append(f"The policy applies to none of these nodes: {idle}.")
    owners = (seen.cluster.owners or {}).values()
    if waiting := sum(each.held_by == FOREGROUND and not each.dependents_known for each in owners):
        lacking = "without all the pods and workloads that they may wait for"
        notes.append(f"{count(waiting, 'owner')} in deletion cannot be fully judged {lacking}.")
    if earlier := [each for node in nodes for each in _earlier_harm(node)]:
        more = f", with {len(earlier) - 1:,} more like it" if earlier[1:] else ""
        when = "At an unknown time" if earlier[0].time is None else "Over an hour ago"
        notes.append(f"{when} on {earlier[0].node}{more}: {what_happened(earlier[0])} See `kube-headroom explain`.")
    notes += seen.skipped
    return notes + (_few_namespaces(seen, nodes) if seen.saved and any(each.pods for each in nodes) else [])


def _earlier_harm(node: Assessment) -> list[Incident]:
    """No finding tells of it."""
    incidents = node.incidents
    return [each for each in incidents.timeline if each.kind in HARM] if incidents and not incidents.harm else []


def idle_policy(audit: Audit) -> str:
    """Why the user's policy applies to no node. Empty if it applies to some, or there is none."""
    followed = any(each.reserve.expectation.from_user for each in audit.assessments.values())
    if followed or not audit.policy.has_own_profiles:
        return ""
    if audit.policy.overlays.all:
        return "its files name other nodes"
    return "a profile needs a recommend rule or --profile"


def _lacking(seen: Seen, nodes: list[Assessment]) -> list[str]:
    without = {
        "kubelet data (use, thresholds, settings)": sum(
            not (each.pressure or each.reserve.running or unread(each)) for each in nodes
        ),
        "pods (requests, limits)": sum(each.load is None and not seen.unread for each in nodes),
        "labels (some formulas test a role or an instance type)": sum(not each.node.labels for each in nodes),
        "a profile or anything else to compare with": sum(not each.reserve.bases for each in nodes),
    }
    return [f"{count(number, 'node')} without {what}." for what, number in without.items() if number]


def _few_namespaces(seen: Seen, nodes: list[Assessment]) -> list[str]:
    """kubectl saves one namespace unless told otherwise, and dumps add only the platform's own."""
    namespaces = {pod.namespace for pods in seen.cluster.pods.values() for pod in pods.values()}
    of_users = [name for name in namespaces if not name.startswith(("kube-", "openshift"))]
    if not namespaces or len(of_users) > 1 or (len(nodes) == 1 and nodes[0].pressure):
        return []
    where = (
        f"the namespace {min(namespaces)}" if len(namespaces) == 1 else " or ".join([*of_users, "a system namespace"])
    )
    return [f"Every pod is in {where}, so requests may be too low. Were they saved with --all-namespaces?"]
