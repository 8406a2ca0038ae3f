"""A simulated cluster in a process of its own, with TLS kubelets and steady churn."""

import asyncio
import gc
import itertools
import json
import random
import sys
import tempfile
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from kube_headroom.demo.cluster import SimulatedCluster
from kube_headroom.demo.extras import add_extras
from kube_headroom.demo.incidents import oom_killed
from kube_headroom.demo.objects import pod_object
from kube_headroom.server.process import allow_many_connections
from kube_headroom.units.resources import MI
from support.cluster import Site
from support.events import evicted_event

LOW_ON_MEMORY = "The node was low on resource: memory. "
LEAK_SECONDS = 400  # from a leak's start to its eviction
MOVE_SECONDS = 5


@dataclass(frozen=True)
class Shape:
    nodes: int
    pods_per_node: int = 30
    containers: int = 2
    nodes_per_pool: int = 100
    workloads: int = 1000  # each has its own requests
    extras: bool = False  # OpenShift objects, stuck deletions, and one ReplicaSet for every three pods
    nodes_replaced_per_minute: int = 0
    delay: float = 0  # seconds until a kubelet answers, by either route
    together: bool = False  # replies are held until the next multiple of `delay`
    env_bytes: int = 0  # of each pod
    evicted: int = 0  # pods that the first node evicts in a burst, 10 s after it is first polled
    events: int = 0  # of evicted pods that are gone, on the first 50 nodes, at the same moment
    restless_every: int = 10  # one pod in so many swings
    kills_per_node_hour: int = 1  # at a container's own limit

    @property
    def pod_changes_per_second(self):
        return self.nodes / 50


def make_pod(shape, node, number):
    workload = random.randrange(shape.workloads)
    memory = f"{32 * MI + workload * 4096}"
    pod = pod_object(f"workload-{workload}-7d9f8c6b5d-{number:x}", node, memory=memory, containers=shape.containers)
    owner = {
        "apiVersion": "apps/v1",
        "name": f"workload-{workload}",
        "kind": "ReplicaSet",
        "uid": f"replica-set-{workload}",
        "blockOwnerDeletion": True,
    }
    pod["metadata"]["ownerReferences"] = [owner]
    if shape.env_bytes:
        pod["spec"]["containers"][0]["env"] = [{"name": "SETTINGS", "value": "x" * shape.env_bytes}]
    return pod


class Population:
    def __init__(self, shape, cluster):
        self.shape, self.cluster = shape, cluster
        self._numbers = itertools.count()
        self._nodes = itertools.count()
        self._fullness = {}
        self._leaking = {}  # by node: the pod, and the bytes that it gains each second
        self._restless = {}  # by node: running pods, each with its usual working set

    def add_node(self):
        index = next(self._nodes)
        name = f"ip-10-0-{index // 250}-{index % 250}.eu-west-1.compute.internal"
        self.cluster.add_node(name, pool=f"pool-{index % self.shape.nodes // self.shape.nodes_per_pool}")
        # Of every 100 nodes one stays near eviction and one leaks. The rest run from 55% to 85% full.
        self._fullness[name] = 0.93 if index % 100 == 50 else 0.55 + 0.3 * (index % 10) / 9
        self._restless[name] = {}
        for _ in range(self.shape.pods_per_node):
            self.add_pod(name)
        if index % 100 == 3:
            self._start_leak(name)
        return name

    def add_pod(self, node):
        kubelet, number = self.cluster.kubelets[node], next(self._numbers)
        working_set = int(kubelet.pods_limit * self._fullness[node] / self.shape.pods_per_node)
        pod = self.cluster.add_pod(make_pod(self.shape, node, number), working_set=working_set)
        if number % self.shape.restless_every == 0:
            self._restless[node][pod["metadata"]["uid"]] = working_set

    def remove_pod(self, node):
        uid, oldest = next(iter(self.cluster.kubelets[node].pods.items()))
        self._restless[node].pop(uid, None)
        self.cluster.delete("pods", self.cluster.get("pods", oldest.name, "default"))

    def remove_node(self, node):
        while self.cluster.kubelets[node].pods:
            self.remove_pod(node)
        self.cluster.delete("nodes", self.cluster.get("nodes", node))
        del self._restless[node], self._fullness[node]
        self._leaking.pop(node, None)

    def kill_at_own_limit(self, node):
        running = random.choice(list(self.cluster.kubelets[node].pods.values()))
        self.cluster.put("pods", oom_killed(self.cluster.get("pods", running.name, "default")))

    def move_memory(self, seconds):
        """Each restless pod swings by half of its size, and each leak goes on until its pod is evicted."""
        for node, usual in self._restless.items():
            for uid, working_set in usual.items():
                self.cluster.kubelets[node].pods[uid].working_set = int(working_set * random.uniform(0.5, 1.5))
        for node, (pod, rate) in list(self._leaking.items()):
            kubelet = self.cluster.kubelets[node]
            if running := kubelet.pods.get(pod["metadata"]["uid"]):
                running.working_set += int(rate * seconds)
                if kubelet.pods_working_set < kubelet.pods_limit - 100 * MI:
                    continue
                self.cluster.evict(pod, LOW_ON_MEMORY)
            self._start_leak(node)

    def _start_leak(self, node):
        kubelet = self.cluster.kubelets[node]
        pod = self.cluster.add_pod(pod_object(f"leak-{next(self._numbers):x}", node, limit="64Gi"))
        self._leaking[node] = pod, (kubelet.pods_limit - kubelet.pods_working_set) / LEAK_SECONDS

    def add_extras(self):
        add_extras(self.cluster)
        for number in range(self.shape.nodes * self.shape.pods_per_node // 3):
            meta = {"name": f"workload-{number}", "namespace": "default", "uid": f"replica-set-{number}"}
            self.cluster.put("replicasets", {"metadata": meta})


async def churn(site, population, nodes):
    shape, cluster, clock = population.shape, site.cluster, asyncio.get_running_loop().time
    start, replaced_pods, replaced_nodes, heartbeats, moves, kills = clock(), 0, 0, 0, 0, 0
    while True:
        await asyncio.sleep(0.1)
        elapsed = clock() - start
        while replaced_pods < elapsed * shape.pod_changes_per_second / 2:  # a removal and an arrival each
            replaced_pods += 1
            population.remove_pod(node := random.choice(nodes))
            population.add_pod(node)
        while heartbeats < elapsed * shape.nodes / 300:  # a kubelet reports its status every five minutes
            heartbeats += 1
            cluster.put("nodes", cluster.get("nodes", random.choice(nodes)))
        while moves < elapsed / MOVE_SECONDS:
            moves += 1
            population.move_memory(MOVE_SECONDS)
        while kills < elapsed * shape.nodes * shape.kills_per_node_hour / 3600:
            kills += 1
            population.kill_at_own_limit(random.choice(nodes))
        while replaced_nodes < elapsed * shape.nodes_replaced_per_minute / 60:
            replaced_nodes += 1
            population.remove_node(gone := nodes.pop(0))
            site.close_kubelet(gone)
            nodes.append(population.add_node())
            await site.open_kubelet(nodes[-1])


def delay_kubelets(site, shape):
    async def wait(request, _=None):
        if request.path.endswith(("/summary", "/configz", "/flagz")):
            now = asyncio.get_running_loop().time()
            await asyncio.sleep(shape.delay - (now % shape.delay if shape.together else 0))

    site.api_fault = site.kubelet_fault = wait


async def evict_in_a_burst(site, shape, nodes):
    while not site.kubelet_requests:
        await asyncio.sleep(1)
    await asyncio.sleep(10)
    for number in range(shape.evicted):
        pod = make_pod(shape, nodes[0], 10**9 + number)
        pod["status"] = {"phase": "Failed", "reason": "Evicted", "message": LOW_ON_MEMORY}
        site.cluster.put("pods", pod)
        if number % 1000 == 0:
            await asyncio.sleep(0.01)
    for number in range(shape.events):
        site.cluster.put("events", evicted_event(make_pod(shape, nodes[number % len(nodes)], 10**9 + number)))


async def main(shape, folder):
    random.seed(1)
    gc.disable()
    allow_many_connections()
    async with Site(folder, SimulatedCluster()) as site:
        population = Population(shape, site.cluster)
        nodes = [population.add_node() for _ in range(shape.nodes)]
        if shape.extras:
            population.add_extras()
        for name in site.cluster.kubelets:
            await site.open_kubelet(name)
        if shape.delay:
            delay_kubelets(site, shape)
        gc.freeze()
        gc.enable()
        print(site.kubeconfig(), flush=True)
        churning = asyncio.create_task(churn(site, population, nodes))
        evicting = asyncio.create_task(evict_in_a_burst(site, shape, nodes[:50]))
        while await asyncio.to_thread(sys.stdin.readline):  # each line asks for a relist
            await site.stop_api()
            site.cluster.version += 1
            for table in site.cluster.tables.values():
                table.compacted = site.cluster.version
            await site.start_api()
        churning.cancel()
        evicting.cancel()


@dataclass
class Simulation:
    process: asyncio.subprocess.Process
    kubeconfig: str

    def force_relist(self):
        self.process.stdin.write(b"relist\n")


@asynccontextmanager
async def simulated(shape):
    with tempfile.TemporaryDirectory() as folder:
        command = (sys.executable, "-m", "bench.simulation", json.dumps(asdict(shape)), folder)
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
        try:
            yield Simulation(process, (await process.stdout.readline()).decode().strip())
        finally:
            process.kill()
            await process.wait()


if __name__ == "__main__":
    asyncio.run(main(Shape(**json.loads(sys.argv[1])), Path(sys.argv[2])))
