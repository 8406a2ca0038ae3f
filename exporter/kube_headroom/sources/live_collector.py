"""Runs one collector against a live cluster."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.sources.api.client import Api
from kube_headroom.sources.api.mirror import Mirror
from kube_headroom.sources.collector import Collector


class LiveCollector:
    def __init__(
        self,
        api: Api,
        collector: Collector,
        cluster: ClusterFacts,
        *,
        interval: float,
        on_change: Callable[[str], None],
    ) -> None:
        self.collector = collector
        further = [replace(each, field_selector=also) for each in collector.kinds if (also := each.further_selector)]
        kinds = (*collector.kinds, *further)
        self.mirrors = [Mirror(api, kind, interval=interval, on_change=self._changed) for kind in kinds]
        self._cluster = cluster
        self._on_change = on_change
        self._published = False
        self._affected: set[str | None] = set()  # None stands for every node
        self._stale = False

    @property
    def tried(self) -> bool:
        return all(mirror.lists or mirror.fault for mirror in self.mirrors)

    @property
    def problem(self) -> str | None:
        """Why the collector is off."""
        return next(filter(None, map(_problem, self.mirrors)), None)

    def refresh(self) -> None:
        usable = self.problem is None
        if usable == self._published and not (usable and self._stale):
            return
        tables: dict[str, dict[str, Any]] = {}
        for mirror in self.mirrors:
            name = mirror.kind.resource
            tables[name] = tables[name] | mirror.items if name in tables else mirror.items
        self.collector.publish(self._cluster, tables if usable else None)
        everywhere = None in self._affected or (usable != self._published and self.collector.per_node)
        # Events outlast their Node.
        nodes = (*self._cluster.nodes, *(self._cluster.events or ())) if everywhere else ()
        for name in nodes or filter(None, self._affected):
            self._on_change(name)
        self._published, self._stale, self._affected = usable, False, set()

    def _changed(self, old: Any, new: Any) -> None:
        self._stale = True
        if self._published:
            for item in (old, new):
                nodes = () if item is None else self.collector.affects(item)
                self._affected.update([None] if nodes is None else nodes)


def _problem(mirror: Mirror) -> str | None:
    if mirror.unreadable and not mirror.problem:  # without one rule or owner, the findings would be wrong
        return "bad_object"
    not_needed = mirror.problem == "not_found" and mirror.kind.optional and not mirror.items
    return None if not_needed else mirror.problem
