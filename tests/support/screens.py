"""A cluster with a node in any state and a past on a simulated clock, and the status page on it."""

import shutil
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace

import msgspec
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from kube_headroom.audit import Audit
from kube_headroom.demo.cluster import SimulatedCluster
from kube_headroom.demo.machines import EKS, EKS_DRIFTED
from kube_headroom.demo.objects import pod_object, timestamp
from kube_headroom.facts.cluster import ClusterFacts, NodeFacts
from kube_headroom.facts.kubelet_status import KubeletFault
from kube_headroom.history.history import History
from kube_headroom.server import page
from kube_headroom.sources.decode.configz import Configz, to_settings
from kube_headroom.sources.decode.node import NodeObject, to_node
from kube_headroom.sources.decode.pod import PodObject, to_pod
from kube_headroom.sources.decode.summary import Summary, to_stats
from kube_headroom.units.resources import MI
from support.nodes import BUILT_IN

POOL = "prod-general-m5-xlarge-20260105143012345600000012"  # as Terraform's EKS module names a node group
LEAKER = "report-builder-7d9f8c6b5d-x2k4q"
STEP_SECONDS = 30


def eks_name(number):
    return f"ip-10-100-{100 + number // 250}-{number % 250}.eu-central-1.compute.internal"


class Fleet:
    def __init__(self):
        self.audit = Audit(ClusterFacts(now=time.time()), BUILT_IN, history=History())
        self.ready, self.notices, self.context = True, [], "arn:aws:eks:eu-central-1:111122223333:cluster/production"
        self._simulated = SimulatedCluster()

    def add(self, kind, name=None, *, pool=POOL):
        """A kind is a state, `leaking`, `loop` or `kubelets_off`. A leak leaves 150Mi, and takes 90Mi in each step."""
        name = name or eks_name(len(self.audit.cluster.nodes))
        kubelet = self._simulated.add_node(name, EKS_DRIFTED if kind == "warnings" else EKS, pool=pool)
        node = self._simulated.get("nodes", name)
        changed = {"evicting": {"MemoryPressure": "True"}, "not_ready": {"Ready": "Unknown"}}.get(kind, {})
        for condition in node["status"]["conditions"]:
            condition["status"] = changed.get(condition["type"], condition["status"])
        leaker = self._pod(LEAKER, name, "report-builder", memory="2Gi", limit="16Gi")
        pods = [leaker, self._pod("web-7d9f8c6b5d-m8p2z", name, "web")]
        facts = NodeFacts(
            to_node(msgspec.convert(node, NodeObject)),
            pods={each["metadata"]["uid"]: to_pod(msgspec.convert(each, PodObject)) for each in pods},
        )
        self.audit.cluster.nodes[name], self.audit.cluster.pods[name] = facts, facts.pods
        self.audit.regroup([name])
        fault = {"not_ready": "unreachable", "not_measured": "unreachable", "kubelets_off": "disabled"}.get(kind)
        facts.endpoints = dict.fromkeys(("summary", "configz"), fault and KubeletFault(fault, "connection refused"))
        if fault:
            self.audit.update(name)
            return name
        facts.settings = to_settings(msgspec.json.decode(kubelet.reply("/configz"), type=Configz))
        left = {"evicting": -40, "near_eviction": 600, "leaking": 150, "loop": 150}.get(kind, 6000)
        growing = kubelet.pods[leaker["metadata"]["uid"]]
        for step in reversed(range(40 if kind in ("leaking", "evicting", "loop") else 2)):
            free = (100 + left + 90 * step * (kind in ("leaking", "evicting", "loop"))) * MI
            growing.working_set += kubelet.pods_limit - kubelet.pods_working_set - free
            summary = msgspec.json.decode(kubelet.reply("/stats/summary"), type=Summary)
            facts.stats = to_stats(summary, read_at=self.audit.cluster.now - step * STEP_SECONDS)
            self.audit.update(name)
        if kind in ("recent_incident", "loop"):
            victim = leaker if kind == "loop" else pods[1]
            self._simulated.evict(victim, "The node was low on resource: memory. ")
            self.audit.cluster.now += 1
            summary = msgspec.json.decode(kubelet.reply("/stats/summary"), type=Summary)
            facts.stats = to_stats(summary, read_at=self.audit.cluster.now)
            evicted = to_pod(msgspec.convert(victim, PodObject))
            facts.pods[evicted.uid] = evicted
            facts.new_terminations += [(evicted, termination) for termination in evicted.terminations]
            self.audit.update(name)
        return name

    def silence(self, name, seconds, *, ready=True):
        """Its kubelet stops answering, and so much time passes."""
        facts = self.audit.cluster.nodes[name]
        facts.stats, facts.endpoints = None, {"summary": KubeletFault("timeout", "no answer in 10s")}
        facts.node = msgspec.structs.replace(facts.node, ready=ready, silent=not ready)
        for step in (0, seconds - 10, 10):
            self.audit.cluster.now += step
            self.audit.update(name)

    def _pod(self, name, node, deployment, **resources):
        pod = pod_object(name, node, namespace="analytics", containers=1, **resources)
        pod["metadata"]["labels"]["pod-template-hash"] = "7d9f8c6b5d"
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": f"{deployment}-7d9f8c6b5d", "uid": deployment}
        pod["metadata"]["ownerReferences"] = [owner | {"controller": True}]
        pod["status"]["startTime"] = timestamp(ago=86400)
        return self._simulated.add_pod(pod)


def fleet_of(*kinds):
    fleet = Fleet()
    for kind in kinds:
        fleet.add(kind)
    return fleet


def status_of(audit, *, ready=True, notices=()):
    return SimpleNamespace(audit=audit, ready=ready, notices=list(notices), context="")


@asynccontextmanager
async def served(status, *middlewares):
    """Under a prefix, as behind a proxy."""
    inner, app = web.Application(), web.Application(middlewares=middlewares)
    inner.add_routes(page.routes(status))
    app.add_subapp("/prefix", inner)
    async with TestClient(TestServer(app)) as client:
        yield client


@asynccontextmanager
async def chromium():
    from playwright.async_api import async_playwright

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        await browser.close()
