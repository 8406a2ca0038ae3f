"""Polls each node's kubelet in the background."""

import asyncio
import logging
import math
import random
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.kubelet_status import KubeletFault
from kube_headroom.facts.pod_use import PodUse
from kube_headroom.facts.stats import Stats
from kube_headroom.sources.decode.summary import Summary
from kube_headroom.sources.kubelet.endpoints import CONFIGZ, FLAGZ, SUMMARY, Endpoint
from kube_headroom.sources.kubelet.pace import Pace
from kube_headroom.sources.kubelet.reader import KubeletAnswer, Kubelets
from kube_headroom.units.age import format_age

log = logging.getLogger(__name__)

CONCURRENT_POLLS = 1024
CONCURRENT_RETRIES = 256
SETTINGS_REREAD_SECONDS = 600
SUMMARY_HELD_SECONDS = 2
FROZEN_AFTER_SECONDS = 180  # a healthy kubelet samples the node at least once a minute


@dataclass(slots=True)
class _Followed:
    """A node has a task only while it is polled, since 5,000 sleeping ones would take 10 MB."""

    facts: NodeFacts
    poll: asyncio.Task[None] | None = None
    settings_due: float = -math.inf
    kubelet_started: str = ""
    sample_time: datetime | None = None  # by the kubelet's clock
    sample_first_seen: float = 0  # by ours


class Poller:
    def __init__(self, kubelets: Kubelets, *, interval: float, on_change: Callable[[str], None]) -> None:
        self.polls = 0
        self.errors: Counter[tuple[str, str]] = Counter()  # by endpoint and reason
        self._kubelets = kubelets
        self._tasks = asyncio.TaskGroup()
        self._interval = interval
        self._pace = Pace(interval, on_turn=self._start_poll)
        self._on_change = on_change
        self._followed: dict[str, _Followed] = {}
        self._failing: Counter[str] = Counter()  # endpoints, by reason
        # Kubelets that failed last time wait in a lane of their own, so those that hang cannot hold up the rest.
        self._healthy_lane = asyncio.Semaphore(CONCURRENT_POLLS)
        self._failing_lane = asyncio.Semaphore(CONCURRENT_RETRIES)
        self._turnstile = asyncio.Lock()

    async def run(self) -> None:
        async with self._tasks:
            await self._pace.run()

    def hurry(self, name: str, urgency: float | None) -> None:
        """Poll a node more often while it is among the most urgent. Lower is more urgent; None is the normal pace."""
        self._pace.hurry(name, urgency)

    def follow(self, facts: NodeFacts) -> None:
        """Start polling, or start over with a new look at the settings."""
        followed = self._followed.setdefault(facts.node.name, _Followed(facts))
        if followed.poll:
            followed.poll.cancel()
        followed.settings_due, followed.kubelet_started = -math.inf, ""
        self._pace.add(facts.node.name)

    def forget(self, facts: NodeFacts) -> None:
        if followed := self._followed.pop(facts.node.name, None):
            if followed.poll:
                followed.poll.cancel()
            self._pace.forget(facts.node.name)
            self._kubelets.route.forget(facts.node.name)
            self._failing.subtract(fault.reason for fault in facts.endpoints.values() if fault)

    def _start_poll(self, name: str) -> None:
        followed = self._followed[name]
        followed.poll = self._tasks.create_task(self._poll(followed))

    async def _poll(self, followed: _Followed) -> None:
        facts = followed.facts
        lane = self._failing_lane if facts.endpoints.get(SUMMARY.name) else self._healthy_lane
        async with lane, aclosing(self._kubelets.answers(facts.node)) as answers:
            # One start for each turn of the event loop. Short of CPU, polls then start later, not time out.
            async with self._turnstile:
                await asyncio.sleep(0)
            fault = await self._read_summary(followed, answers)
            before, started = followed.kubelet_started, facts.stats.kubelet_started if facts.stats else ""
            restarted = bool(started and before and started != before)
            followed.kubelet_started = started or before
            if fault or restarted or time.monotonic() >= followed.settings_due:  # after a fault, it may be restarting
                lasting = await self._read_settings(facts, answers, restarted=restarted)
                pause = SETTINGS_REREAD_SECONDS * random.uniform(0.8, 1) - self._interval
                followed.settings_due = time.monotonic() + pause if lasting and not fault else -math.inf
        followed.poll = None
        self._on_change(facts.node.name)
        self._pace.rest(facts.node.name)

    async def _read_summary(self, followed: _Followed, answers: AsyncIterator[KubeletAnswer]) -> KubeletFault | None:
        self.polls += 1
        facts = followed.facts
        # A pod that arrives from here on may be too new for this summary.
        newcomers = set(facts.pods_since_stats)
        answer = await anext(answers)
        fault = answer.fault or _frozen(followed, answer.reply)
        if not fault:
            facts.stats = _with_shared_uids(answer.fact, facts)
            facts.pods_since_stats -= newcomers
        self._record(facts, SUMMARY, fault)
        return fault

    async def _read_settings(self, facts: NodeFacts, answers: AsyncIterator[KubeletAnswer], *, restarted: bool) -> bool:
        """Settings hold until the kubelet restarts. Says whether there is no point in asking again soon."""
        # The summary waits a moment for its thresholds, but not for as long as a slow kubelet takes.
        impatience = asyncio.get_running_loop().call_later(SUMMARY_HELD_SECONDS, self._on_change, facts.node.name)
        found = {answer.endpoint: answer async for answer in answers}
        impatience.cancel()
        fault, settings = found[CONFIGZ].fault, found[CONFIGZ].fact
        if restarted or (not fault and settings != facts.settings):
            facts.settings, facts.flags = settings, None
        if FLAGZ in found:
            facts.flags = found[FLAGZ].fact
        self._record(facts, CONFIGZ, fault)
        return fault is None or fault.reason in ("needs_proxy", "not_found")

    def _record(self, facts: NodeFacts, endpoint: Endpoint, fault: KubeletFault | None) -> None:
        """One log line for each cause, however many nodes share it."""
        before = facts.endpoints.get(endpoint.name)
        facts.endpoints[endpoint.name] = fault
        if fault:
            self._failing[fault.reason] += 1
            if fault.reason != "disabled":
                self.errors[endpoint.name, fault.reason] += 1
                if self._failing[fault.reason] == 1:
                    message = "cannot read the %s of %s (%s): %s. %s"
                    log.warning(message, endpoint.name, facts.node.name, fault.reason, fault.detail, fault.fix)
        if before:
            self._failing[before.reason] -= 1
            if not self._failing[before.reason]:
                log.info("no kubelet fails with %s any more", before.reason)


def _frozen(followed: _Followed, summary: Summary) -> KubeletFault | None:
    """A kubelet whose statistics are stuck still answers. Comparing its times needs no trust in its clock."""
    sampled = summary.node.memory.time if summary.node.memory else None
    if sampled is None or sampled != followed.sample_time:
        followed.sample_time, followed.sample_first_seen = sampled, time.monotonic()
    elif time.monotonic() - followed.sample_first_seen > FROZEN_AFTER_SECONDS:
        return KubeletFault("frozen", f"its figures have not been renewed for {format_age(FROZEN_AFTER_SECONDS)}")
    return None


def _with_shared_uids(stats: Stats, facts: NodeFacts) -> Stats:
    """Each summary names every pod again. A second copy of 150,000 UIDs would take 14 MB."""
    use, last = stats.pods, facts.stats.pods if facts.stats else PodUse()
    containers = use.containers
    if (use.uids, containers.uids, containers.names) == (last.uids, last.containers.uids, last.containers.names):
        uids, containers = last.uids, replace(containers, uids=last.containers.uids, names=last.containers.names)
    else:
        pods = facts.pods or {}
        shared = {uid: pods[uid].uid if uid in pods else uid for uid in use.uids}
        uids = tuple([shared[uid] for uid in use.uids])
        containers = replace(containers, uids=tuple([shared[uid] for uid in containers.uids]))
    return replace(stats, pods=replace(use, uids=uids, containers=containers))
