"""Plays a node's story through the real assessment and the shipped rules, with the delays of a default set-up."""

import random
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
import yaml

from kube_headroom.assessment.outlook.polling import polling_urgency
from kube_headroom.audit import Audit
from kube_headroom.facts.cluster import ClusterFacts, NodeFacts
from kube_headroom.facts.images import Image
from kube_headroom.history.history import History
from kube_headroom.history.saved import merge, pack
from kube_headroom.metrics.shortages import LEVELS, SHORTAGES
from kube_headroom.sources.decode import summary as wire
from kube_headroom.sources.decode.pod import PodObject, to_pod
from kube_headroom.units.resources import GI, MI
from support.alertmanager import shipped
from support.nodes import BUILT_IN, DEFAULT_HARD, kubelet, make_node
from support.rule_files import GROUPS, with_labels

POLL, FAST_POLL, SCRAPE = 30, 10, 30
RESTART = 20
EPOCH = 1_800_000_000

MEMORY, RESERVED, SYSTEM = 32 * GI, 2 * GI, 1 * GI
DISK, INODES, PIDS = 100 * GI, 6_000_000, 32768
# The use at which each threshold is met. A story gives shares of these.
LIMITS = {"memory": MEMORY - RESERVED - 100 * MI, "disk": 0.85 * DISK, "inodes": 0.95 * INODES, "pids": 0.9 * PIDS}
LIMIT_OF = LIMITS | dict.fromkeys(("volume", "log", "layer", "images"), LIMITS["disk"])
# How often a kubelet renews a pod's figures, in seconds. The figures of a whole disk and of all processes are fresh.
RENEWED_EVERY = {"memory": 15, "pids": 15, "layer": 15, "log": 15, "volume": 120, "inodes": 120}

NODE = make_node(("8", str(MEMORY), str(DISK), "110"), held=("0", str(RESERVED + 100 * MI), "10Gi"))
SETTINGS = kubelet(kubeReserved={"memory": str(RESERVED)}, evictionHard=DEFAULT_HARD | {"pid.available": "10%"})
# What people write themselves, with our damping: a level has to last, a forecast does not, and both are held for hours.
_PRESSURE = "headroom_node_working_set_pressure_ratio"
RIVALS = {
    "OneLine": {"expr": f"{_PRESSURE} > 0.9", "for": "5m", "keep_firing_for": "210m"},
    "PredictLinear": {"expr": f"predict_linear({_PRESSURE}[1h], 3600) > 1", "keep_firing_for": "210m"},
}


@dataclass
class Actor:
    """A pod of a Deployment of the same name. `uses` gives shares of LIMITS as functions of time, by measure."""

    name: str
    uses: dict[str, Callable[[float], float]]
    request: float = 0
    limit: float | None = None
    starts: float = -1e6
    ends: float = float("inf")

    def pod(self):
        resources = {"requests": {"memory": int(self.request * LIMITS["memory"])}}
        if self.limit:
            resources["limits"] = {"memory": int(self.limit * LIMITS["memory"])}
        owner = {"kind": "Deployment", "name": self.name.partition("#")[0]}
        meta = {"name": self.name, "uid": self.name, "ownerReferences": [owner]}
        spec, status = {"containers": [{"resources": resources}]}, {"containerStatuses": [{"image": "app:1"}]}
        return to_pod(msgspec.convert({"metadata": meta, "spec": spec, "status": status}, PodObject))

    def use(self, measure, time):
        uses = self.uses.get(measure)
        return max(0, int(uses(max(time, self.starts)) * LIMIT_OF[measure])) if uses else 0


@dataclass
class Story:
    actors: list[Actor]
    seconds: float
    outside: dict[str, Callable[[float], float]] = field(default_factory=dict)  # memory, disk and images
    restarts: tuple[float, ...] = ()  # of the exporter, which saves its history and is then away for RESTART seconds
    saved: bool = True
    images: tuple[Image, ...] = ()  # as the Node lists them; the pods use app:1


@dataclass
class Recording:
    """What Prometheus holds at each evaluation."""

    steps: int = 0
    series: dict[tuple, dict[int, float]] = field(default_factory=lambda: defaultdict(dict))


def summary_at(story, actors, time, phase):
    def stale(actor, measure):
        return actor.use(measure, time - (time + phase) % RENEWED_EVERY[measure]) if measure in actor.uses else 0

    def fresh(*measures):
        return sum(actor.use(measure, time) for actor in actors for measure in measures if measure in actor.uses)

    def memory(used, limit):
        return wire.Memory(time=measured, available_bytes=max(0, limit - used), working_set_bytes=used)

    now, measured = (
        datetime.fromtimestamp(int(EPOCH + time - ago), UTC) for ago in (0, (time + phase) % RENEWED_EVERY["memory"])
    )
    pods, layers = [], 0
    for actor in actors:
        pod = wire.PodSummary(wire.PodReference(actor.name), wire.PodMemory(stale(actor, "memory"), measured))
        if actor.uses.keys() - {"memory"}:
            layer, log = stale(actor, "layer"), stale(actor, "log")
            layers += layer
            pod.containers = [wire.ContainerSummary(wire.Files(layer), wire.Files(log))]
            pod.files = wire.Files(layer + log + stale(actor, "volume"), stale(actor, "inodes"))
            pod.processes = wire.Processes(stale(actor, "pids"))
        pods.append(pod)
    of_pods = sum(pod.memory.working_set_bytes for pod in pods)
    outside = {name: int(uses(time) * LIMIT_OF[name]) for name, uses in story.outside.items()}
    images = outside.get("images", 0)
    free = max(0, DISK - fresh("layer", "log", "volume") - outside.get("disk", 0) - images)
    disk = wire.Filesystem(free, DISK, images + layers, max(0, INODES - fresh("inodes")), INODES)
    node = wire.NodeSummary(
        system_containers=[wire.SystemContainer("pods", memory=memory(of_pods, MEMORY - RESERVED))],
        memory=memory(of_pods + SYSTEM + outside.get("memory", 0), MEMORY),
        fs=disk,
        runtime=wire.Runtime(disk),
        rlimit=wire.ProcessLimit(now, PIDS, fresh("pids")),
    )
    return wire.Summary(node, pods)


def restarted(history, now, into=None):
    """The history as the next process has it."""
    into = into or History()
    list(merge(into, b"".join(pack(history, now - RESTART, MI)), now, wanted=lambda name: True))
    return into


def assessments(story, seed):
    """The time of each poll, with the assessment that follows it."""
    chance = random.Random(seed)
    time, phase = chance.uniform(0, POLL), chance.uniform(0, 120)
    facts = NodeFacts(msgspec.structs.replace(NODE, images=story.images), settings=SETTINGS)
    audit = Audit(ClusterFacts({NODE.name: facts}), BUILT_IN, history=History(), deletions=False)
    pods = {actor.name: actor.pod() for actor in story.actors}
    restarts = list(story.restarts)
    while time < story.seconds:
        if restarts and time >= restarts[0]:
            time = max(time, restarts.pop(0) + RESTART)
            history = restarted(audit.history, EPOCH + time) if story.saved else History()
            audit = Audit(audit.cluster, BUILT_IN, history=history, deletions=False)
        actors = [actor for actor in story.actors if actor.starts <= time < actor.ends]
        facts.pods = {actor.name: pods[actor.name] for actor in actors}
        facts.stats = wire.to_stats(summary_at(story, actors, time, phase), read_at=EPOCH + time)
        assessment = audit.update(NODE.name)
        yield time, assessment
        time += POLL if polling_urgency(assessment, audit.history.nodes[NODE.name]) is None else FAST_POLL


def record(story, seed):
    """An evaluation sees the scrape before it, which sees the poll before that."""
    recording, latest = Recording(), None
    scrape_lead = random.Random(f"scrape {seed}").uniform(0, SCRAPE)
    for time, assessment in assessments(story, seed):
        while recording.steps * SCRAPE - scrape_lead < time:
            if latest:
                _scrape(latest, recording)
            recording.steps += 1
        latest = assessment
    return recording


def _scrape(assessment, recording):
    step = recording.steps
    for group in (SHORTAGES, LEVELS):
        for metric in group.metrics[:2]:  # the words only fill in the text
            for labels, value in metric.samples(part) if (part := group.part(assessment)) else ():
                if value is not None:
                    recording.series[metric.name, tuple(zip(metric.labels, labels, strict=True))][step] = value
    if assessment.pressure:
        recording.series[_PRESSURE, ()][step] = round(assessment.pressure.ratio, 4)


class Raised(NamedTuple):
    name: str
    time: int  # when it reaches its receiver
    workload: str


def _group_wait(name):
    route = shipped()["route"]["routes"][0]
    paging = next(each for each in route["routes"] if each.get("receiver") == "pager")
    return int((paging if name == "EvictionImminent" else route["routes"][-1])["group_wait"].removesuffix("s"))


def alerts_raised(recordings, folder, rivals=()):
    """For each recording, each start of an alert, by Prometheus's own evaluation and with Alertmanager's wait."""
    steps = max(each.steps for each in recordings)
    inputs = []
    for number, recording in enumerate(recordings):
        for (name, labels), values in recording.series.items():
            points = (values.get(step, "stale" if step - 1 in values else "_") for step in range(max(values) + 2))
            series = with_labels(name, node=number, **{label: value for label, value in labels if value})
            inputs.append({"series": series, "values": " ".join(map(str, points))})
    (ours,) = (group["rules"] for group in GROUPS if group["name"] == "kube-headroom.eviction")
    firing = 'ALERTS{alertstate="firing"}'
    starts = f"time() * ({firing} unless {firing} offset {SCRAPE}s)"
    rules = [
        *({key: value for key, value in rule.items() if key != "annotations"} for rule in ours),
        *({"alert": name, **RIVALS[name]} for name in rivals),
        {"record": "started", "expr": f'count_values by (node, alertname, workload) ("at", {starts})'},
    ]
    (folder / "rules.yaml").write_text(yaml.safe_dump({"groups": [{"name": "all", "rules": rules}]}))
    end = f"{steps * SCRAPE}s"
    # promtool prints what a query gives only when it is not what was expected, so nothing is expected.
    question = {"expr": f"count_over_time(started[{end}])", "eval_time": end}
    case = {"interval": f"{SCRAPE}s", "input_series": inputs, "promql_expr_test": [question]}
    suite = {"rule_files": ["rules.yaml"], "evaluation_interval": f"{SCRAPE}s", "tests": [case]}
    (folder / "suite.yaml").write_bytes(msgspec.json.encode(suite))
    done = subprocess.run(
        ["promtool", "test", "rules", folder / "suite.yaml"], capture_output=True, text=True, check=False
    )
    output = done.stdout + done.stderr
    assert done.returncode == 0 or "got: {alertname" in output, output
    raised = [[] for _ in recordings]
    waits = {name: _group_wait(name) for name in ("EvictionImminent", "")}
    found = re.findall(r'alertname="(?:KubeHeadroom)?(\w+)", at="(\d+)", node="(\d+)"(?:, workload="(.*?)")?', output)
    for name, time, number, workload in found:
        raised[int(number)].append(Raised(name, int(time) + waits.get(name, waits[""]), workload))
    return [sorted(each, key=lambda alert: alert.time) for each in raised]
