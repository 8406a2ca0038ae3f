"""The facts of a live cluster, kept current by watches and polls."""

import asyncio
import math
import time
from collections.abc import Callable, Iterable

from kube_headroom.facts.cluster import ClusterFacts, NodeFacts
from kube_headroom.facts.node import Node
from kube_headroom.sources.api.client import Api
from kube_headroom.sources.api.mirror import STALE_AFTER_INTERVALS, Mirror
from kube_headroom.sources.collector import Collector
from kube_headroom.sources.kinds import NODES
from kube_headroom.sources.kubelet.poller import Poller
from kube_headroom.sources.kubelet.reader import Kubelets
from kube_headroom.sources.live_collector import LiveCollector
from kube_headroom.sources.live_pods import LivePods
from kube_headroom.sources.shard import Shard


class LiveCluster:
    def __init__(
        self,
        api: Api,
        kubelets: Kubelets,
        *,
        interval: float,
        shard: Shard,
        collectors: Iterable[Collector],
        pod_label_keys: frozenset[str],
        is_virtual: Callable[[Node], bool],
        team_label: str = "",
    ) -> None:
        self.facts = facts = ClusterFacts()
        self.changed: set[str] = set()  # nodes with new facts; the reader empties these sets
        self.changed_nodes: set[str] = set()  # those whose Node object came, went or changed
        self.changed_pods: set[str] = set()  # those whose pods came, went or changed, which `changed` leaves out
        touch = self.changed.add
        self.nodes = Mirror(api, NODES, interval=interval, on_change=self._node_changed, required=True)
        self.pods = LivePods(
            api,
            facts,
            interval=interval,
            shard=shard,
            label_keys=pod_label_keys,
            team_label=team_label,
            on_change=self.changed_pods.add,
        )
        self.poller = Poller(kubelets, interval=interval, on_change=touch)
        self.collectors = [
            LiveCollector(api, collector, facts, interval=interval, on_change=touch)
            for collector in collectors
            if collector.per_node or shard.is_first
        ]
        self._interval = interval
        self._no_summary_before = -math.inf  # so that they need not all be looked at in every tick
        self._shard = shard
        self._is_virtual = is_virtual
        self._polled: set[str] = set()
        self._unfollowed: set[str] = set()  # to be polled, but not yet handed to the poller

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for part in (self.nodes, self.pods, self.poller):
                tasks.create_task(part.run())
            await self.nodes.first_list.wait()  # until then, collectors would only repeat its fault
            for collector in self.collectors:
                for mirror in collector.mirrors:
                    tasks.create_task(mirror.run())

    @property
    def listed(self) -> bool:
        return bool(self.nodes.lists and self.pods.mirror.lists)

    @property
    def mirrors(self) -> list[Mirror]:
        return [self.nodes, self.pods.mirror, *(mirror for each in self.collectors for mirror in each.mirrors)]

    @property
    def watches(self) -> list[Mirror]:
        """The mirrors, without those of a collector that is off for want of an API or a right."""
        nodes, pods, *others = self.mirrors
        return [nodes, pods, *(mirror for mirror in others if not mirror.refused)]

    @property
    def oldest_summary(self) -> float | None:
        times = (facts.stats.time for facts in self.facts.nodes.values() if facts.stats)
        return min(filter(None, times), default=None)

    def refresh(self) -> None:
        """Take out what has grown too old, and hand over what the collectors found."""
        self.facts.now = now = time.time()
        self.pods.refresh()
        for collector in self.collectors:
            collector.refresh()
        self._hold_tuned_until_pods_have_its_labels()
        self._drop_old_summaries(now)
        current = self.nodes.fresh and self.pods.mirror.fresh
        if current != self.facts.current:
            self.facts.current = current
            self.changed.update(self.facts.nodes)

    def reconsider_nodes(self) -> None:
        """After a change of the policy, which can name pools and says which nodes are virtual."""
        for name, facts in self.facts.nodes.items():
            self._touch(name)
            self._set_polling(facts, wanted=self._polls(facts.node))

    def poll_new_nodes(self) -> None:
        while self._unfollowed:
            self.poller.follow(self.facts.nodes[self._unfollowed.pop()])

    def _hold_tuned_until_pods_have_its_labels(self) -> None:
        tuned = self.facts.tuned
        usable = tuned is None or self.pods.has_labels(tuned.pod_label_keys)
        if usable != self.facts.pods_have_tuned_labels:
            self.facts.pods_have_tuned_labels = usable
            self.changed.update(self.facts.nodes)

    def _drop_old_summaries(self, now: float) -> None:
        limit = now - STALE_AFTER_INTERVALS * self._interval
        if limit <= self._no_summary_before <= now:
            return
        for name, facts in self.facts.nodes.items():
            if facts.stats and facts.stats.time and facts.stats.time < limit:
                facts.stats = None
                self.changed.add(name)
        self._no_summary_before = min(now, self.oldest_summary or now)

    def _node_changed(self, old: Node | None, new: Node | None) -> None:
        if old and (new is None or new.uid != old.uid):  # nothing carries over to a node made again under its name
            self._set_polling(self.facts.nodes.pop(old.name), wanted=False)
            self.pods.forget(old.name)
            self._touch(old.name)
            old = None
        if new is None:
            return
        if old is None:
            self.facts.nodes[new.name] = NodeFacts(new, self.pods.of(new.name))
        facts = self.facts.nodes[new.name]
        facts.node = new
        self._touch(new.name)
        restarted = old is not None and _restart_marks(old) != _restart_marks(new)
        self._set_polling(facts, wanted=self._polls(new), restarted=restarted)

    def _set_polling(self, facts: NodeFacts, *, wanted: bool, restarted: bool = False) -> None:
        name = facts.node.name
        if wanted and (restarted or name not in self._polled):
            facts.settings = facts.flags = None  # old settings beside a new Node would look like drift
            self._polled.add(name)
            self._unfollowed.add(name)
        elif not wanted and name in self._polled:
            self._polled.remove(name)
            self._unfollowed.discard(name)
            self.poller.forget(facts)
            facts.stats = facts.settings = facts.flags = None
            facts.endpoints.clear()

    def _polls(self, node: Node) -> bool:
        return self._shard.owns(node.name) and not self._is_virtual(node)

    def _touch(self, name: str) -> None:
        self.changed.add(name)
        self.changed_nodes.add(name)


def _restart_marks(node: Node) -> object:
    """What changes on a Node when its kubelet may have started with other settings."""
    return node.capacity, node.allocatable, node.kubelet_version, node.boot_id
