"""Keeps the rendered series in step with a live cluster."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse

from msgspec import structs

from kube_headroom.assessment.outlook.polling import polling_urgency
from kube_headroom.assessment.state import State
from kube_headroom.audit import Audit
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.history.history import History
from kube_headroom.history.incidents import WORKLOADS_OWN, Incident, Kind
from kube_headroom.metrics.deflate import deflate, gzip_of
from kube_headroom.metrics.exposition import render_cluster
from kube_headroom.metrics.health import Health, render_health
from kube_headroom.metrics.incidents import render_incidents
from kube_headroom.metrics.store import Store
from kube_headroom.metrics.totals import Totals
from kube_headroom.metrics.workloads import render_workloads
from kube_headroom.server.history_keeper import HistoryKeeper
from kube_headroom.server.history_stores import ConfigMapStore, FileStore, HistoryStore
from kube_headroom.server.live_policy import LivePolicy
from kube_headroom.server.options import Options
from kube_headroom.server.turns import Turns
from kube_headroom.sources.api.client import Api
from kube_headroom.sources.known_collectors import COLLECTORS
from kube_headroom.sources.kubelet.reader import Kubelets
from kube_headroom.sources.live import LiveCluster
from kube_headroom.text import listed, shorten
from kube_headroom.units.age import format_age
from kube_headroom.wording.incidents import incident_sentences

log = logging.getLogger(__name__)

TICK_SECONDS = 0.25
LAST_SAVE_SECONDS = 20  # within the 30 that Kubernetes gives a pod to stop
CLUSTER_SERIES_SECONDS = 5
CLUSTER_SERIES_CPU_SHARE = 0.03  # thousands of stuck owners take long to follow


class Exporter:
    def __init__(self, options: Options, policy: LivePolicy, api: Api, kubelets: Kubelets) -> None:
        self.ready = False
        self.healthy = True
        self.scrapes_cut_off = 0
        self.context = api.credentials.login.context
        self.shard = options.shard
        self._options = options
        self._policy = policy
        wanted = {"tuned": options.tuned, "owners": options.owners, "events": options.events}
        self._live = LiveCluster(
            api,
            kubelets,
            interval=options.interval,
            shard=options.shard,
            collectors=[collector for name, collector in COLLECTORS.items() if wanted[name]],
            pod_label_keys=policy.current.pod_label_keys,
            team_label=options.team_label,
            is_virtual=lambda node: policy.current.recognise(node).virtual,
        )
        self.history = History(shards=options.shard.count)
        self.audit = Audit(
            self._live.facts,
            policy.current,
            deletions=options.deletions,
            history=self.history,
            owns=options.shard.owns,
            on_incident=_log_incident,
        )
        store = _history_store(options, api)
        self.keeper = HistoryKeeper(self.history, store, self._has_node) if store else None
        self._store = Store()
        self._totals = Totals(options.shard.index, options.shard.count)
        self._cluster_series = _NO_CLUSTER_SERIES
        self._cluster_series_due = 0.0
        self._assessment_errors = 0
        self._failing: dict[str, type[Exception]] = {}  # what the last assessment of a node threw

    async def run(self) -> None:
        """Ends only with an error. Nothing is kept current after that, so nothing more is served."""
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._live.run())
                if self._options.policy_paths:
                    tasks.create_task(self._policy.follow())
                await self._start()
                if self.keeper:
                    tasks.create_task(self.keeper.keep_saving())
                while True:
                    await asyncio.sleep(TICK_SECONDS)
                    await self._refresh()
        finally:
            was_ready, self.ready, self.healthy = self.ready, False, False
            if self.keeper and was_ready:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.keeper.save(), LAST_SAVE_SECONDS)

    async def _start(self) -> None:
        """The saved history comes before the first assessment, which would otherwise take old trouble for new."""
        while not self._live.listed:
            await asyncio.sleep(TICK_SECONDS / 10)
        self._live.refresh()
        if self.keeper:
            await self.keeper.load()
        await self._refresh()

    def _has_node(self, name: str) -> bool:
        return name in self._live.facts.nodes and self._options.shard.owns(name)

    def exposition(self) -> Iterator[bytes]:
        yield from (self._store if self.ready else Store()).chunks(node_watch_alive=self._live.nodes.fresh)
        yield from self._series_of_no_node()

    def gzipped_exposition(self) -> Iterator[bytes]:
        of_nodes = (self._store if self.ready else Store()).deflated(node_watch_alive=self._live.nodes.fresh)
        return gzip_of([*of_nodes, deflate(self._series_of_no_node())])

    def _series_of_no_node(self) -> Iterator[bytes]:
        ready, alive = self.ready, self._live.nodes.fresh
        yield self._totals.render(current=ready and alive)
        yield self._cluster_series if ready else _NO_CLUSTER_SERIES
        yield render_incidents(self.audit.incidents, time.time())
        yield render_workloads(self.audit.assessed().troubles if ready else [], self.shard.index)
        health = Health(
            live=self._live,
            shard=self._options.shard,
            ready=ready,
            policy_loaded=self._policy.problem is None,
            assessment_errors=self._assessment_errors,
            failing_nodes=len(self._failing),
            scrapes_cut_off=self.scrapes_cut_off,
            deletions=self._options.deletions,
            history_saved_at=self.keeper.saved_at if self.keeper else None,
            history_problem=self.keeper.problem.reason if self.keeper and self.keeper.problem else None,
        )
        yield render_health(health)

    @property
    def api_fault(self) -> str | None:
        """Why nodes and pods are not current."""
        faults = (str(mirror.fault) for mirror in (self._live.nodes, self._live.pods.mirror) if mirror.fault)
        return next(faults, None if self._live.facts.current else "no answer")

    @property
    def notices(self) -> list[str]:
        """What a reader of the status page must know before trusting it."""
        notices = self.faults
        if self.keeper and self.keeper.problem:
            notices.append(self.keeper.problem.message)
        if self.shard.count > 1:
            notices.append(f"This is shard {self.shard.index} of {self.shard.count}, and shows only its own nodes.")
        return notices

    @property
    def faults(self) -> list[str]:
        notices = []
        for reason in dict.fromkeys(mirror.fault.reason for mirror in self._live.watches if mirror.fault):
            mirrors = [mirror for mirror in self._live.watches if mirror.fault and mirror.fault.reason == reason]
            ages = [mirror.age for mirror in mirrors if mirror.lists]
            age = f" What is shown of them is up to {format_age(max(ages))} old." if ages else ""
            resources = listed(dict.fromkeys(mirror.kind.resource for mirror in mirrors))
            notices.append(f"Cannot read {resources}: {mirrors[0].fault}.{age}")
        for mirror in self._live.watches:
            if mirror.unreadable:
                notices.append(f"{len(mirror.unreadable)} of the {mirror.kind.resource} cannot be read.")
        if self._failing:
            names = shorten(", ".join(sorted(self._failing)), 300)
            notices.append(f"These nodes cannot be assessed, so what is shown of them is old: {names}. See the log.")
        if self._policy.problem:
            notices.append(f"The last good policy is in use: {self._policy.problem}")
        if not self.healthy:
            notices.append("The exporter has stopped reading the cluster. Its log has the cause.")
        return notices

    async def _refresh(self) -> None:
        live = self._live
        live.refresh()
        policy = self._policy.among(facts.node for facts in live.facts.nodes.values())
        if policy is not self.audit.policy and live.pods.has_labels(policy.pod_label_keys):
            self.audit.use(policy)
            live.reconsider_nodes()
        names = live.changed | self.audit.regroup(live.changed_nodes) | self.audit.due()
        names.update(filterfalse(self._can_wait_for_poll, live.changed_pods))
        live.changed.clear()
        live.changed_pods.clear()
        live.changed_nodes.clear()
        turns = Turns()
        for name in sorted(names):
            # A Node that changed again meanwhile waits a tick for its new pool verdict.
            if name not in live.changed_nodes or not self.ready:
                self._render(name)
            await turns.give_way()
        if self._options.shard.is_first and time.monotonic() >= self._cluster_series_due:
            self._render_cluster()
        if not self.ready:
            self.ready = True
            log.info("ready, with %d nodes and %d pods", len(live.facts.nodes), len(live.pods.mirror.items))
        live.poll_new_nodes()  # only now, since thousands of handshakes would delay being ready

    def _can_wait_for_poll(self, name: str) -> bool:
        """Pods come and go all day. On a node with room to spare, that matters only once they are measured."""
        last = self.audit.assessments.get(name)
        if last is None or last.state is not State.OK or last.facts.new_terminations:
            return False
        return not any(outlook.named for outlook in last.outlooks.values())

    def _render_cluster(self) -> None:
        facts, started = self._live.facts, time.monotonic()
        # Without current pods, one that is long gone could be named as an owner's blocker.
        self._cluster_series = render_cluster(facts if self._live.pods.mirror.fresh else replace(facts, owners=None))
        pause = min(CLUSTER_SERIES_SECONDS, self._options.interval)
        self._cluster_series_due = started + max(pause, (time.monotonic() - started) / CLUSTER_SERIES_CPU_SHARE)

    def _render(self, name: str) -> None:
        try:
            assessment = self.audit.update(name)
            if assessment:
                self._store.put(assessment)
                self._totals.put(assessment)
                self._live.poller.hurry(name, polling_urgency(assessment, self.history.nodes.get(name)))
            else:
                self._store.remove(name)
                self._totals.remove(name)
            self._failing.pop(name, None)
        except Exception as error:  # one bad node must not take the others' figures away, nor resolve its own alerts
            if type(error) not in self._failing.values():
                log.exception("cannot assess %s", name)
            self._failing[name] = type(error)
            self._assessment_errors += 1
            self._withdraw_ok(name)

    def _withdraw_ok(self, name: str) -> None:
        last = self.audit.assessments.get(name)
        if last and last.state == State.OK:
            last = self.audit.assessments[name] = structs.replace(last, state=State.NOT_MEASURED)
            with suppress(Exception):  # rendering may be what fails
                self._store.put(last)


def _history_store(options: Options, api: Api) -> HistoryStore | None:
    if options.state_configmap:
        return ConfigMapStore(api, options.state_configmap, options.shard.index)
    return FileStore(options.state_file) if options.state_file else None


def _log_incident(incident: Incident) -> None:
    level = logging.INFO if incident.kind in WORKLOADS_OWN else logging.WARNING
    said = f" The kubelet said: {incident.message.strip()}" if incident.kind == Kind.EVICTION else ""
    log.log(level, "%s on %s: %s%s", incident.kind, incident.node, incident_sentences(incident), said)


_NO_CLUSTER_SERIES = render_cluster(ClusterFacts())
