"""Does what each fix's text says to randomly set up nodes, and checks them again."""

import copy
import inspect
import random
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from kube_headroom.change.fixes import fix_text
from kube_headroom.checks.registry import SETTINGS_CHECKS, STATE_CHECKS
from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.images import Image
from kube_headroom.facts.pod_use import MEMORY_USE, PodUse
from kube_headroom.kubelet.allocatable import allocatable
from kube_headroom.kubelet.change import written
from kube_headroom.units.resources import GI, MI, amount
from support.checks import M5_LARGE, OWN_EKS
from support.nodes import AKS, BUILT_IN, GKE, OPENSHIFT, assess_all, kubelet, make_node, policy_of, summary
from support.pods import running_pod

SMALL = {"capacity": ("2", "3900Mi", "100Gi", "110")}
PLATFORMS = (
    SMALL,
    SMALL | {"kubeadm": True},
    SMALL | GKE,
    SMALL | AKS,
    SMALL | OPENSHIFT,
    M5_LARGE,
    M5_LARGE | {"capacity": ("2", "7670Mi", "100Gi", "110")},  # with prefixes, and a reserve for 29 pods
)
MISTAKES = {
    "kubeReserved.memory": ("0", "200Mi", "1500Mi"),
    "kubeReserved.cpu": ("0", "500m"),
    "systemReserved.memory": ("0", "300Mi"),
    "systemReserved.ephemeral-storage": ("5Gi",),
    "reservedSystemCPUs": ("0",),
    "evictionHard.memory.available": ("0%", "50Mi", "5%"),
    "evictionHard.nodefs.available": ("0%", "5%", "20%"),
    "evictionHard.imagefs.available": ("0%", "25%"),
    "evictionHard.nodefs.inodesFree": ("0%", "1%"),
    "imageGCHighThresholdPercent": ("95", "100"),
    "enforceNodeAllocatable": ("pods,kube-reserved",),
}
INODES = 1_000_000
IMAGES = (Image.named(("app:1",), GI), Image.named(("unused:1",), GI))
NOW = datetime(2027, 1, 1, 1, tzinfo=UTC).timestamp()


@dataclass
class World:
    traits: dict
    config: dict = field(default_factory=dict)
    configz: bool = True
    has_evicted: bool = False
    requested: int = 0
    pods_use: int = 0
    system_use: int = 300 * MI
    disk_free: int = 50 * GI
    inodes_free: int = INODES // 2

    def set(self, setting, value):
        key, _, entry = setting.partition(".")
        if entry:
            self.config.setdefault(key, {})[entry] = value
        else:
            self.config[key] = (
                value.split(",") if key.startswith("enforce") else int(value) if "Percent" in key else value
            )

    def facts(self, name="node"):
        node, settings = make_node(name=name, **self.traits), kubelet(**{"kubeReservedCgroup": "/k"} | self.config)
        node = replace(node, allocatable=node.allocatable | allocatable(node, settings), images=IMAGES)
        memory = node.capacity["memory"]
        limit = memory - int(settings.kube_reserved.get("memory", 0) + settings.system_reserved.get("memory", 0))
        disk = {"capacityBytes": 100 * GI, "availableBytes": self.disk_free}
        disk |= {"inodes": INODES, "inodesFree": self.inodes_free}
        used = self.pods_use + self.system_use
        stats = summary(
            memory={"workingSetBytes": used, "availableBytes": memory - used},
            systemContainers=[
                {"name": "pods", "memory": {"workingSetBytes": self.pods_use, "availableBytes": limit - self.pods_use}},
                {"name": "kubelet", "memory": {"workingSetBytes": self.system_use}},
            ],
            fs=disk,
            runtime={"imageFs": disk},
        )
        pods = {"app": running_pod("app", memory=self.requested)}
        pods |= {"gone": running_pod("gone", evicted=True)} if self.has_evicted else {}
        stats = replace(stats, time=NOW, pods=PodUse(("app",), (MEMORY_USE,), [self.pods_use]))
        return NodeFacts(node, pods, stats=stats, settings=settings if self.configz else None, saved_at=NOW)

    def follow(self, text):
        if "drain the node" in text:
            self.requested = self.pods_use = 0
        for size, what in re.findall(r"free ([\d,]+\w*) (?:of )?(memory|disk space|inodes)", text):
            size = amount("memory", size.replace(",", ""))
            self.pods_use -= min(self.pods_use, size * (what == "memory"))
            self.disk_free += size * (what == "disk space")
            self.inodes_free += size * (what == "inodes")
        for setting, value in re.findall(r"`([\w.-]+)` is [^;]+; (?:set it to (\S+)|remove it)\.(?: |$)", text):
            self.set(setting, value)
        for resource, now, total in re.findall(r"`kubeReserved.([\w-]+)`[^;]+ add up to (\S+); make that (\w+)", text):
            self._add(resource, amount(resource, total) - amount(resource, now))

    def _add(self, resource, more):
        """Whoever knows the settings can take it from any of the three."""
        if resource == "cpu" and self.config.pop("reservedSystemCPUs", None):
            self.set("systemReserved.cpu", "0")
            self.set("kubeReserved.cpu", "1")
        for key in ("kubeReserved", "systemReserved"):
            size = amount(resource, self.config.get(key, {}).get(resource, "0")) + more
            self.set(f"{key}.{resource}", f"{max(0, size)}{'m' * (resource == 'cpu')}")
            more = min(0, size)
        if more:
            signal, capacity = ("memory.available", self.facts().node.capacity[resource])
            signal = signal if resource == "memory" else "nodefs.available"
            size = kubelet(**self.config).eviction_hard[signal].of(capacity) + more
            self.set(f"evictionHard.{signal}", str(size) if size > 0 else "0%")


def stock_world(traits):
    world, node = World(traits), make_node(**traits)
    for variant in (BUILT_IN.expect(node, None).variants or BUILT_IN.expect(make_node(kubeadm=True), None).variants)[
        :1
    ]:
        for setting, value in written(variant.settings).items():
            world.set(setting, value)
    return world


def random_world(rng):
    traits = rng.choice(PLATFORMS) | ({"hugepages": {"hugepages-2Mi": "512Mi"}} if rng.random() < 0.2 else {})
    stock = stock_world(traits)
    world = copy.deepcopy(stock)
    for setting in rng.sample(sorted(MISTAKES), rng.randrange(4)):
        world.set(setting, rng.choice(MISTAKES[setting]))
    room = world.facts().node.allocatable["memory"]
    world.configz = rng.random() < 0.8
    world.requested, world.pods_use = (int(room * rng.choice((0.3, 0.8, 0.99))) for _ in range(2))
    world.system_use = rng.choice((100, 190)) * MI
    if rng.random() < 0.2:  # the system has outgrown its reserve
        world.has_evicted, world.pods_use = True, world.requested // 2
        world.system_use = world.facts().node.capacity["memory"] * 9 // 10 - world.pods_use
    world.disk_free, world.inodes_free = rng.choice((8, 11, 18, 22, 50)) * GI, rng.choice((3, 6, 50)) * INODES // 100
    return world, [stock.facts(f"peer-{number}") for number in range(3)]


def severities(assessment):
    return {finding.check: finding.severity for finding in assessment.findings}


def test_following_a_fix_clears_its_finding_raises_no_other_and_ends_no_pod(tmp_path):
    rng, followed, own = random.Random(1), set(), policy_of(tmp_path, OWN_EKS)
    for _ in range(400):
        world, peers = random_world(rng)
        policy = own if "type" in world.traits and rng.random() < 0.3 else BUILT_IN
        for finding in (each for each in assess_all([world.facts(), *peers], policy)["node"].findings if each.changes):
            others = peers if finding.check == "pool_drift" else []  # any other fix is for the whole pool
            before = assess_all([world.facts(), *others], policy)["node"]
            text, changed = fix_text(before, finding), copy.deepcopy(world)
            changed.follow(text)
            after = assess_all([changed.facts(), *others], policy)["node"]
            story = f"{finding.check} on {world}:\n{text}\n{after.findings}"

            had, has = severities(before), severities(after)
            new = {check for check in has if had.get(check) not in ("warning", has[check])}
            if "Make the same change in your policy" in text:
                assert policy is own, story
                new -= {"profile_drift", "settings_drift"}
            elif "put it in a policy too" in text:
                assert finding.check == "recent_incident", story
                new.discard("profile_drift")
            elif "does not take" in text:
                assert world.traits in (SMALL | GKE, SMALL | AKS) or "hugepages" in world.traits, story
            elif changed != world and finding.check != "recent_incident":  # which tells of the past
                assert not any(each.changes for each in after.findings if each.check == finding.check), story
            if before.state == "evicting":
                new.discard("near_eviction")
            assert not new, story
            assert changed.requested <= after.node.allocatable["memory"], story
            followed |= {finding.check} if changed != world else set()

    proposing = {each.__name__ for each in (*SETTINGS_CHECKS, *STATE_CHECKS) if "changes=" in inspect.getsource(each)}
    assert followed == proposing


@pytest.mark.parametrize("traits", PLATFORMS[1:])
def test_a_stock_node_can_follow_all_its_fixes_until_none_is_left(traits):
    world = stock_world(traits)
    before = assess_all([world.facts()])["node"]
    for finding in before.findings:
        world.follow(fix_text(before, finding))
    after = assess_all([world.facts()])["node"]
    assert all("does not take a hard threshold on imagefs" in fix_text(after, each) for each in after.findings)
    assert len(after.findings) == (traits in (SMALL | GKE, SMALL | AKS))
