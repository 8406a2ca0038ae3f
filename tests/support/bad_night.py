"""A bad night in real time: a simulated cluster, the exporter, Prometheus, and an Alertmanager for each routing."""

import asyncio
import json
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

import yaml
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from kube_headroom.demo.cluster import SimulatedCluster
from kube_headroom.demo.hosting import hosted
from kube_headroom.demo.incidents import oom_killed
from kube_headroom.demo.objects import node_event, pod_object
from kube_headroom.demo.workloads import owned_by, workload_object
from kube_headroom.units.resources import MI
from support.alertmanager import STACK, alertmanager, shipped
from support.chart import only, render
from support.program import RunningExporter
from support.prometheus import Prometheus

BASE = 0.6  # of the use at which a node evicts
RESTART_AT, AWAY_SECONDS, END = 475, 35, 870
SUDDEN_KILL_AT = 150
EVICTED = "The node was low on resource: memory. Threshold quantity: 100Mi, available: 90Mi. "


@dataclass
class Leak:
    """A pod that would fill its node in `seconds`. It ends then, unless someone acts `early` seconds before."""

    workload: str
    node: str
    start: float
    seconds: float
    ending: str  # evicted, evicts_another, oom_killed, pod_deleted or node_deleted
    early: float = 0
    pod: dict | None = None
    over: bool = False

    @property
    def full_at(self):
        return self.start + self.seconds

    @property
    def end(self):
        return self.full_at - self.early

    @property
    def short_name(self):
        namespace, _, name = self.workload.split("/")
        return f"{namespace}/{name}"


def _leaks():
    return [
        Leak("shop/Deployment/checkout", "node1", 45, 300, "evicted"),
        Leak("shop/Deployment/checkout", "node1", 375, 190, "evicted"),
        Leak("ml/Job/trainer", "node2", 90, 300, "evicts_another"),
        Leak("ci/Deployment/runner", "node3", 45, 300, "pod_deleted", early=85),
        Leak("data/StatefulSet/cache", "node3", 265, 300, "pod_deleted", early=20),
        Leak("shop/Deployment/search", "node4", 45, 600, "node_deleted", early=175),
        Leak("mail/Deployment/sender", "node5", 120, 300, "oom_killed"),
        *(Leak("infra/DaemonSet/agent", f"fleet{n:02}", 45 + 2 * n, 360, "pod_deleted", 20 + 2 * n) for n in range(50)),
    ]


@dataclass
class Message:
    time: float
    receiver: str
    body: dict

    @property
    def alerts(self):
        """Those that fire, in a webhook's message."""
        return [each for each in self.body.get("alerts", ()) if each["status"] == "firing"]

    @property
    def text(self):
        if "attachments" in self.body:
            return "{fallback}\n{text}".format(**self.body["attachments"][0]).strip()
        return "\n".join("{summary}. {description}".format(**each["annotations"]) for each in self.alerts)


@dataclass
class Night:
    cluster: SimulatedCluster = field(default_factory=SimulatedCluster)
    leaks: list[Leak] = field(default_factory=_leaks)
    kills: list[tuple[float, str, str]] = field(default_factory=list)  # when, the victim, and the cause if it shows
    messages: list[Message] = field(default_factory=list)
    began: float = 0

    @property
    def now(self):
        return time.monotonic() - self.began

    async def play(self, folder):
        self._add_nodes()
        targets = folder / "targets.json"
        async with AsyncExitStack() as stack:
            receiver = await stack.enter_async_context(RawTestServer(self._receive))
            routings = _routings(f"http://127.0.0.1:{receiver.port}")
            addresses = [stack.enter_context(alertmanager(each, folder / name)) for name, each in routings.items()]
            job = {"job_name": "kube-headroom", "file_sd_configs": [{"files": [str(targets)]}]}
            stack.enter_context(
                Prometheus(folder, [job], rule_files=[_rules(folder)], interval="30s", alertmanagers=addresses)
            )
            kubeconfig = await stack.enter_async_context(hosted(self.cluster))
            flags = ("--kubeconfig", kubeconfig, "--kubelet-access", "proxy", "--team-label", "team")
            self.began = time.monotonic()
            for crashes_at, away in ((RESTART_AT, AWAY_SECONDS), (END, 0)):
                async with RunningExporter("serve", *flags, "--state", folder / "history") as exporter:
                    targets.write_text(json.dumps([{"targets": [f"127.0.0.1:{exporter.port}"]}]))
                    await self._until(crashes_at)
                assert "Traceback" not in exporter.log, exporter.log
                await self._until(crashes_at + away)

    async def _receive(self, request):
        self.messages.append(Message(self.now, request.path[1:], await request.json()))
        return web.Response(text="ok")

    def _add_nodes(self):
        self._bystanders = {}
        for node in sorted({leak.node for leak in self.leaks} | {"sudden", "packed"}):
            self._usable = self.cluster.add_node(node).pods_limit - 100 * MI
            self._add_pod("db/StatefulSet/main", node, node, BASE - 0.02, memory="9Gi")
            self._bystanders[node] = self._add_pod("shop/Deployment/web", node, node, 0.02)
        self._add_pod("data/Deployment/index", "packed", "0", 0.33)

    def _add_pod(self, workload, node, suffix, share, memory="64Mi"):
        namespace, kind, name = workload.split("/")
        pod = pod_object(f"{name}-{suffix}", node, namespace=namespace, memory=memory, limit="64Gi", containers=1)
        pod["metadata"]["labels"]["team"] = f"{namespace}-team"
        owned_by(workload_object(kind, name, namespace), pod)
        return self.cluster.add_pod(pod, working_set=int(share * self._usable))

    async def _until(self, end):
        while self.now < end:
            for number, leak in enumerate(self.leaks):
                if self.now >= leak.start and not leak.over:
                    self._advance(leak, number)
            if self.now >= SUDDEN_KILL_AT and "sudden" in self._bystanders:
                self._oom_kill(self._bystanders.pop("sudden"), "")
            await asyncio.sleep(1)

    def _advance(self, leak, number):
        cluster = self.cluster
        leak.pod = leak.pod or self._add_pod(leak.workload, leak.node, number, 0.001)
        running = cluster.kubelets[leak.node].pods[leak.pod["metadata"]["uid"]]
        running.working_set = int((1 - BASE) * self._usable * (self.now - leak.start) / leak.seconds) + MI
        if self.now < leak.end:
            return
        leak.over = True
        if leak.ending == "oom_killed":
            running.working_set = 20 * MI
            self._oom_kill(leak.pod, leak.workload)
        elif leak.ending == "node_deleted":
            cluster.delete("nodes", cluster.get("nodes", leak.node))
        if leak.ending in ("evicted", "evicts_another"):
            victim = leak.pod if leak.ending == "evicted" else self._bystanders[leak.node]
            cluster.evict(victim, EVICTED)
            self._note_kill(victim, leak.workload)
        if leak.ending in ("pod_deleted", "evicts_another"):
            asyncio.get_running_loop().call_later(0 if leak.early else 15, cluster.delete, "pods", leak.pod)

    def _oom_kill(self, pod, cause):
        self.cluster.put("pods", oom_killed(pod))
        message = "System OOM encountered, victim process: app, pid: 4821"
        self.cluster.put("events", node_event(pod["spec"]["nodeName"], "SystemOOM", message))
        self._note_kill(pod, cause)

    def _note_kill(self, pod, cause):
        self.kills.append((self.now, "{namespace}/{name}".format(**pod["metadata"]), cause))


def _rules(folder):
    values = {"prometheusRule": {"enabled": True, "statusPageUrl": "https://headroom.example"}}
    path = folder / "rules.yaml"
    path.write_text(yaml.safe_dump(only(render(values), "PrometheusRule")["spec"]))
    return path


def _routings(url):
    ours = shipped()
    for receiver in ours["receivers"]:
        for slack in receiver.get("slack_configs", ()):
            del slack["api_url_file"]
            slack["api_url"] = f"{url}/chat"
        for webhook in receiver.get("webhook_configs", ()):
            webhook["url"] = f"{url}/pager"
    stack = STACK | {"route": STACK["route"] | {"receiver": "stack"}}
    return {
        "ours": ours,
        "stack": stack | {"receivers": [{"name": "stack", "webhook_configs": [{"url": f"{url}/stack"}]}]},
    }
