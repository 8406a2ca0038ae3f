"""What saved files tell of nodes whose Node is not among them. People have a pod or its events, and seldom a Node."""

import math
import shlex
from collections.abc import Sequence

from msgspec.structs import replace

from kube_headroom.assessment.incidents.recent import assess_incidents
from kube_headroom.assessment.node import Assessment
from kube_headroom.audit import Audit, audit_once
from kube_headroom.facts.cluster import ClusterFacts, NodeFacts
from kube_headroom.facts.node import UNKNOWN_NODE, Node
from kube_headroom.report.blocks import Answer, Note, Section
from kube_headroom.report.findings import more
from kube_headroom.report.node_incidents import timeline_section

SHOWN = 5


def assess_missing(names: list[str], audit: Audit) -> list[Assessment]:
    """Each has only a name and incidents. The node with the newest comes first."""
    newest = {name: found[0].time or -math.inf for name in names if (found := audit.incidents.by_node.get(name))}
    names = sorted(newest, key=lambda name: -newest[name])
    bare = ClusterFacts({name: NodeFacts(Node(name=name)) for name in names}, now=audit.cluster.now)
    assessments = audit_once(bare, audit.policy).assessments
    for name, each in assessments.items():
        each.incidents = assess_incidents(audit.incidents.by_node[name], "", None, each.now, has_events=True)
    return [assessments[name] for name in names]


def missing_sections(missing: list[Assessment], notes: Sequence[str] = ()) -> list[Section]:
    rest = more(len(missing), SHOWN, "`kube-headroom incidents` lists those of every node.")
    return [
        *(replace(timeline_section(each), title=f"What happened on {each.node.name}") for each in missing[:SHOWN]),
        Section("", [*rest, *(Note(note, "quiet") for note in notes)]),
        what_to_save([each.node.name for each in missing]),
    ]


def what_to_save(names: list[str]) -> Section:
    """The one command that would show more."""
    wanted, lacking = "nodes,pods,events -A", "The files hold no Node for these incidents"
    if len(names) == 1 and names[0] != UNKNOWN_NODE:
        wanted, lacking = f"node {shlex.quote(names[0])}", f"The files do not hold the Node {names[0]}"
    how, command = "To see more, save this and give it beside them:", f"kubectl get {wanted} -o json > more.json"
    return Section("", [Answer("", lacking, "warning", how, commands=[command])] if names else [])
