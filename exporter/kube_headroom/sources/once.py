"""One pass over a live cluster."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from kube_headroom.errors import HeadroomError
from kube_headroom.facts.node import Node
from kube_headroom.sources.api.client import Api
from kube_headroom.sources.collector import Collector
from kube_headroom.sources.connection import connect
from kube_headroom.sources.decode.node import to_node
from kube_headroom.sources.inventory import Inventory
from kube_headroom.sources.kinds import NODES, PODS, ObjectKind
from kube_headroom.sources.kubelet.reader import Kubelets
from kube_headroom.sources.options import Access
from kube_headroom.sources.progress import Progress
from kube_headroom.sources.replies import ReadError

CONCURRENT_READS = 64
LIST_RETRIES = 2
LONGEST_PAUSE_SECONDS = 10
_PASSING_FAULTS = ("expired", "throttled", "server_error")


@dataclass(frozen=True, kw_only=True)
class PassScope:
    """Every Node is listed whatever the scope, since a node is compared with its whole pool."""

    choose: Callable[[list[Node]], list[Node]] = list  # the nodes whose pods and kubelets are wanted
    polls: Callable[[Node], bool] = lambda node: True
    collectors: Iterable[Collector] = ()


async def read_cluster(access: Access, scope: PassScope, progress: Progress, say: Callable[[str], None]) -> Inventory:
    async with connect(access) as (api, kubelets):
        say(f"reading {api.credentials.login.title}")
        reading = _Pass(api, kubelets, progress)
        chosen = scope.choose(await reading.nodes())
        # Only then can the pods of other nodes not matter: they may be what holds up a deletion.
        alone = len(chosen) == 1 and all(collector.per_node for collector in scope.collectors)
        # A large list of pods keeps the API server busy for seconds, in which the kubelets can be read.
        await asyncio.gather(
            reading.objects(scope.collectors, chosen[0].name if alone else ""),
            reading.kubelets([node for node in chosen if scope.polls(node)]),
        )
        return reading.inventory


class _Pass:
    def __init__(self, api: Api, kubelets: Kubelets, progress: Progress) -> None:
        self.inventory = Inventory()
        self._api = api
        self._kubelets = kubelets
        self._progress = progress

    async def nodes(self) -> list[Node]:
        try:
            wires = await self._list(NODES)
        except ReadError as error:
            raise HeadroomError(f"cannot list nodes: {error}") from None
        if not wires:
            raise HeadroomError(next(iter(self.inventory.problems), "the cluster has no nodes"))
        self.inventory.nodes = {wire.metadata.name: wire for wire in wires}
        nodes = [to_node(wire) for wire in wires]
        self.inventory.problems += [f"{node.name}: {problem}" for node in nodes for problem in node.problems]
        return nodes

    async def objects(self, collectors: Iterable[Collector], pods_only_on: str) -> None:
        for collector in collectors:
            await self._collect(collector)
        await self._pods(pods_only_on)

    async def _pods(self, only_on: str) -> None:
        inventory = self.inventory
        # Taken before the list: judged by a later time, a pod that has since gone on time would look overdue.
        inventory.taken_at = time.time()
        whole = not only_on or len(inventory.nodes) == 1
        try:
            inventory.pods = await self._list(PODS, "" if whole else f"spec.nodeName={only_on}")
            inventory.pods_known_on = set(inventory.nodes) if whole else {only_on}
        except ReadError as error:
            inventory.unread[PODS.resource] = str(error)

    async def _collect(self, collector: Collector) -> None:
        found = {}
        for kind in collector.kinds:
            try:
                found[kind.resource] = await self._list(kind)
                if kind.further_selector:
                    found[kind.resource] += await self._list(kind, kind.further_selector)
            except ReadError as error:
                if error.reason != "not_found":
                    self.inventory.unread[kind.resource] = str(error)
                if not (error.reason == "not_found" and kind.optional):
                    return
        self.inventory.collected |= found

    async def kubelets(self, nodes: list[Node]) -> None:
        waiting, records = iter(nodes), self.inventory.kubelets

        async def work() -> None:
            for node in waiting:
                records[node.name] = await self._kubelets.record(node)
                self._progress("kubelets", len(records), len(nodes))

        await asyncio.gather(*(work() for _ in range(CONCURRENT_READS)))

    async def _list(self, kind: ObjectKind, field_selector: str = "") -> list[Any]:
        try:
            for attempt in range(LIST_RETRIES):
                try:
                    return await self._list_once(kind, field_selector)
                except ReadError as error:
                    if error.reason not in _PASSING_FAULTS:
                        raise
                    await asyncio.sleep(min(error.retry_after or 0.2 * 4**attempt, LONGEST_PAUSE_SECONDS))
            return await self._list_once(kind, field_selector)
        finally:
            self._progress(kind.resource, 0, 0)

    async def _list_once(self, kind: ObjectKind, field_selector: str) -> list[Any]:
        items, problems = [], []
        self._progress(kind.resource, 0, None)
        async with aclosing(self._api.pages(kind, field_selector=field_selector)) as pages:
            async for page in pages:
                if page.unreadable and kind is not NODES:  # without one pod or rule, a node's figures would be wrong
                    raise page.unreadable[0].error
                items += page.items
                problems += [f"one Node is left out: {each.error}" for each in page.unreadable]
                remaining = page.metadata.remaining_item_count
                self._progress(kind.resource, len(items), None if remaining is None else len(items) + remaining)
        self.inventory.problems += problems
        return items
