"""The policy, reloaded when its files change."""

import asyncio
import logging
import math
import time
from collections.abc import Iterable

from kube_headroom.checks.registry import NAMES
from kube_headroom.errors import HeadroomError
from kube_headroom.facts.node import Node
from kube_headroom.policy.loading import policy_files
from kube_headroom.policy.policy import Policy, load_policy
from kube_headroom.server.options import Options
from kube_headroom.server.reloading import FileWatch

log = logging.getLogger(__name__)


class LivePolicy:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._watch = FileWatch(lambda: policy_files(options.policy_paths))
        self.current = self._load()
        self.problem: str | None = None
        self._applied, self._applied_from, self._applied_at = self.current, self.current, -math.inf

    def among(self, nodes: Iterable[Node]) -> Policy:
        """As a command applies it to these nodes. It stays the same object until that changes."""
        if self._applied_from is not self.current:
            self._applied, self._applied_from, self._applied_at = self.current, self.current, -math.inf
        if self.current.overlays.all and time.monotonic() - self._applied_at >= self._options.interval:
            policy, self._applied_at = self.current.among(nodes), time.monotonic()
            if [each.scope for each in policy.overlays.all] != [each.scope for each in self._applied.overlays.all]:
                self._applied = policy
        return self._applied

    async def follow(self) -> None:
        async for _ in self._watch.changes():
            try:
                self.current, self.problem = await asyncio.to_thread(self._load), None
            except HeadroomError as error:
                self.problem = str(error)
                log.error("keeping the last good policy: %s", error)
            else:
                log.info("reloaded the policy")

    def _load(self) -> Policy:
        options = self._options
        policy = load_policy(
            options.policy_paths, profile=options.profile, pool_label=options.pool_label, check_names=NAMES
        )
        for note in policy.notes():
            log.info("%s", note)
        return policy
