"""Reads saved files, or else the live cluster, for the commands that look once."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kube_headroom.assessment.knowledge import Knowledge
from kube_headroom.audit import Audit, audit_once
from kube_headroom.checks.registry import NAMES
from kube_headroom.cli.ask import ask
from kube_headroom.cli.messages import print_error
from kube_headroom.cli.progress import progress_bar
from kube_headroom.errors import HeadroomError
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.facts.node import Node
from kube_headroom.policy.policy import Policy, load_policy
from kube_headroom.sources.decode.node import to_node
from kube_headroom.sources.inventory import Inventory
from kube_headroom.sources.known_collectors import COLLECTORS, TUNEDS
from kube_headroom.sources.options import Access
from kube_headroom.sources.saved.assembly import read_inventory
from kube_headroom.sources.saved.files import STANDARD_INPUT

Chooser = Callable[[list[Node]], list[Node]]


@dataclass(frozen=True)
class Seen:
    cluster: ClusterFacts
    chosen: list[Node]
    unread: dict[str, str]  # why a resource could not be listed
    problems: list[str]  # Nodes that could not be read
    skipped: list[str]  # what was not read of the files
    saved: bool  # by the user with kubectl, so it may be a part only
    known: Knowledge | None = None
    missing: list[str] = field(default_factory=list)  # nodes that the files tell of, but do not hold

    @property
    def source(self) -> str:
        return f"one look, and {self.known.source}" if self.known else ""

    @property
    def doubts(self) -> str:
        return " ".join(self.known.doubts) if self.known else ""

    @property
    def doubts_and_unread(self) -> str:
        unread = [f"Cannot list {resource}: {why}." for resource, why in self.unread.items()]
        return " ".join([self.doubts, *unread]).strip()

    def audit(self, policy: Policy, *, deletions: bool = True) -> Audit:
        only = [*(node.name for node in self.chosen), *self.missing]
        whole = len(self.chosen) == len(self.cluster.nodes)  # then the events of nodes that are gone count too
        return audit_once(self.cluster, policy, deletions=deletions, only=None if whole else only, known=self.known)


def ask_knowledge(
    access: Access, paths: Sequence[Path] | None, node: str = "", down: list[str] | None = None
) -> Knowledge | None:
    """Of the nodes whose names begin so."""
    asked = ask(access, paths, "knowledge", Knowledge, {"node": node}, down)
    if asked is None:
        return None
    known = Knowledge(source=asked.source, doubts=asked.doubts)
    for shard in asked.replies:
        known.add(shard)
    return known


def read_policy(paths: Sequence[Path] | None, profile: str | None, pool_label: str | None) -> Policy:
    return load_policy(paths or (), profile=profile, pool_label=pool_label, check_names=NAMES)


def look(
    paths: Sequence[Path] | None,
    access: Access,
    policy: Policy,
    *,
    choose: Chooser = list,
    tuned: bool = False,
    owners: bool | None = False,
    known: Knowledge | None = None,
    needs_node: bool = True,
) -> Seen:
    inventory = take_inventory(paths, access, policy, choose=choose, tuned=tuned, owners=owners, known=known)
    cluster = inventory.facts(policy.pod_label_keys)
    if paths and needs_node and not cluster.nodes:
        raise HeadroomError("there is no Node in the files; save `kubectl get nodes -o json`, and give that too")
    chosen = choose([facts.node for facts in cluster.nodes.values()]) if cluster.nodes or not paths else []
    missing = cluster.missing_nodes() if paths else []
    saved, known = inventory.taken_at is None, inventory.known
    return Seen(cluster, chosen, inventory.unread, inventory.problems, inventory.skipped, saved, known, missing)


def take_inventory(
    paths: Sequence[Path] | None,
    access: Access,
    policy: Policy,
    *,
    choose: Chooser = list,
    tuned: bool,
    owners: bool | None,
    known: Knowledge | None = None,
) -> Inventory:
    """With `owners` left open, they are read from files but not from a cluster, where that needs further rights."""
    wanted = {"tuned": tuned, "owners": bool(paths) if owners is None else owners, "events": True}
    if paths:
        if access.kubeconfig or access.context:
            raise HeadroomError("give either saved files or a cluster (--kubeconfig, --context), not both")
        inventory = _read_saved(paths)
        for kind in (kind for name, collector in COLLECTORS.items() if not wanted[name] for kind in collector.kinds):
            inventory.collected.pop(kind.resource, None)
            inventory.unread.pop(kind.resource, None)
        return inventory

    import asyncio

    from kube_headroom.sources.once import PassScope, read_cluster

    scope = PassScope(
        choose=choose,
        polls=lambda node: not policy.recognise(node).virtual,
        collectors=[collector for name, collector in COLLECTORS.items() if wanted[name]],
    )
    with progress_bar() as progress:
        inventory = asyncio.run(read_cluster(access, scope, progress, print_error))
    if TUNEDS.resource in inventory.unread and not any(
        policy.recognise(to_node(node)).name == "openshift" for node in inventory.nodes.values()
    ):
        inventory.unread.pop(TUNEDS.resource, None)  # RBAC refuses a list even where its API does not exist
    if known and access.exporter:  # the chart's exporter was found in this very cluster
        uids = {node.metadata.uid for node in inventory.nodes.values()}
        if uids.isdisjoint(each.uid for each in known.nodes.values()):
            raise HeadroomError(
                f"{known.source} knows none of these nodes, so it may watch another cluster. "
                "This request also reads the cluster: name the exporter's with --context or --kubeconfig"
            )
    inventory.known = known
    return inventory


def _read_saved(paths: Sequence[Path]) -> Inventory:
    if STANDARD_INPUT in paths:  # a bar would draw over what is pasted, or over kubectl's own prompts
        if os.isatty(0):
            print("Paste the text, then press Ctrl-D.", file=sys.stderr)
        return read_inventory(paths)
    with progress_bar() as progress:
        return read_inventory(paths, progress)
