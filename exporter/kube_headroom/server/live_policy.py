"""The policy, reloaded when its files change."""

import asyncio
import logging

from kube_headroom.checks.registry import NAMES
from kube_headroom.errors import HeadroomError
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
