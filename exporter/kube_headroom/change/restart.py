"""A node's facts as they would be just after its kubelet restarts with other settings."""

import dataclasses

from msgspec.structs import replace

from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.node import Node
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.stats import Observation
from kube_headroom.facts.threshold import ALLOCATABLE_MEMORY
from kube_headroom.kubelet.allocatable import allocatable, held_back, ignores_thresholds
from kube_headroom.units.resources import MEMORY, PODS


def restarted(facts: NodeFacts, running: KubeletSettings, settings: KubeletSettings) -> NodeFacts:
    """Use stays as it is: pods that the kubelet ends hold their memory and disk for a grace period still."""
    node, stats = facts.node, facts.stats
    ignores = ignores_thresholds(node, running, facts.flags)
    amounts = allocatable(node, replace(settings, eviction_hard={}) if ignores else settings)
    pod_limit = {PODS: amounts[PODS]} if PODS in amounts else {}
    after = replace(node, allocatable=node.allocatable | amounts, capacity=node.capacity | pod_limit)
    if stats and (pods := stats.signals.get(ALLOCATABLE_MEMORY)):
        less = kept_from_pods(node, settings) - kept_from_pods(node, running)
        cgroup = Observation(pods.available - less, max(0, pods.capacity - less))
        stats = replace(stats, signals=stats.signals | {ALLOCATABLE_MEMORY: cgroup})
    # What was worked out from a Node is kept for as long as it is the same object.
    return dataclasses.replace(facts, node=node if after == node else after, stats=stats, settings=settings)


def kept_from_pods(node: Node, settings: KubeletSettings) -> int:
    """The memory by which the limit of the pods' cgroup lies below the node's. Windows has no such cgroup."""
    if node.is_windows or not settings.enforces_pods or MEMORY not in node.capacity:
        return 0
    parts = held_back(node, settings, MEMORY) or {}
    return parts.get("kube", 0) + parts.get("system", 0)
