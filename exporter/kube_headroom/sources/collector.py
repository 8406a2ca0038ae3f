"""A collector: optional kinds of object, and how they enter the cluster's facts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.sources.kinds import ObjectKind

# Model objects by resource and key. A live table keeps changing after it is handed over.
Tables = Mapping[str, dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Collector:
    name: str
    kinds: tuple[ObjectKind, ...]
    # Puts the tables into the facts, or takes them out when given None. Runs again after changes.
    publish: Callable[[ClusterFacts, Tables | None], None]
    # The names of the nodes that a change to this object bears on; None for all of them.
    affects: Callable[[Any], tuple[str, ...] | None]
    per_node: bool = True  # otherwise only the first shard runs it
