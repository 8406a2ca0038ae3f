"""Keeps the cluster's pods in its facts, and passes on what befalls them."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from msgspec import structs

from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.facts.pod import Pod
from kube_headroom.sources.api.client import Api
from kube_headroom.sources.api.mirror import Mirror
from kube_headroom.sources.decode.pod import to_pod
from kube_headroom.sources.kinds import PODS
from kube_headroom.sources.shard import Shard


class LivePods:
    def __init__(
        self,
        api: Api,
        cluster: ClusterFacts,
        *,
        interval: float,
        shard: Shard,
        label_keys: frozenset[str],
        team_label: str,
        on_change: Callable[[str], None],
    ) -> None:
        self.mirror = Mirror(api, PODS, interval=interval, on_change=self._changed, keep=self._keep, required=True)
        self._cluster = cluster
        self._list_again = asyncio.Event()
        self._shard = shard
        self._on_change = on_change
        self._team_label = team_label
        self._known = False
        self._keys_kept: frozenset[str] = frozenset()
        self._keys_wanted = label_keys
        self._lists_before = 0

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._list_again.clear()
                self._lists_before = self.mirror.lists
                convert = partial(to_pod, label_keys=self._keys_wanted, team_label=self._team_label)
                self.mirror.kind = replace(PODS, convert=convert)
                mirroring = tasks.create_task(self.mirror.run())
                await self._list_again.wait()
                mirroring.cancel()

    def has_labels(self, keys: frozenset[str]) -> bool:
        """Whether the pods hold these labels. If not, they are listed again with them."""
        if not keys <= self._keys_wanted:
            self._keys_kept = self._keys_held
            self._keys_wanted |= keys
            self._list_again.set()
        return keys <= self._keys_held

    def of(self, node: str) -> dict[str, Pod] | None:
        return self._cluster.pods.setdefault(node, {}) if self._known and self._shard.owns(node) else None

    def forget(self, node: str) -> None:
        if not self._cluster.pods.get(node):
            self._cluster.pods.pop(node, None)

    def refresh(self) -> None:
        """Withhold the pods while their watch is dead, and bring them back with it."""
        if self._known != self.mirror.fresh:
            self._known = not self._known
            for name, facts in self._cluster.nodes.items():
                facts.pods = self.of(name)
                self._on_change(name)

    @property
    def _keys_held(self) -> frozenset[str]:
        listed_since = self.mirror.lists > self._lists_before and not self._list_again.is_set()
        return self._keys_wanted if listed_since else self._keys_kept

    def _keep(self, pod: Pod) -> bool:
        # A pod that is being deleted can block an owner, and the first shard reports those.
        # A pod that waits for a node may be the next of a workload that one of our nodes has evicted.
        return (
            not pod.node or self._shard.owns(pod.node) or (self._shard.is_first and pod.deletion_deadline is not None)
        )

    def _changed(self, old: Pod | None, new: Pod | None) -> None:
        if old and (new is None or new.node != old.node):
            del self._cluster.pods[old.node][old.uid]
            if facts := self._cluster.nodes.get(old.node):
                facts.pods_since_stats -= {old.uid}
            else:
                self.forget(old.node)
            self._on_change(old.node)
        if new:
            self._cluster.pods.setdefault(new.node, {})[new.uid] = new
            self._on_change(new.node)
            if self.mirror.lists:
                self._note_news(old, new)

    def _note_news(self, old: Pod | None, new: Pod) -> None:
        facts = self._cluster.nodes.get(new.node)
        if facts is None or not self._shard.owns(new.node):
            return
        if old is None or old.node != new.node or (old.pending and not new.pending):
            facts.pods_since_stats |= {new.uid}
        if new.terminations:
            known = {each.identity for each in old.terminations} if old else ()
            # A refusal wipes the statuses that show that the pod had run, and can do so before its phase changes.
            ran = old is not None and not old.pending
            for each in new.terminations:
                if each.identity not in known:
                    facts.new_terminations.append(
                        (new, structs.replace(each, had_run=True) if ran and each.kind == "refused" else each)
                    )
