"""The demo's node that ran out of memory a while ago, and the one whose disk image GC saves."""

from kube_headroom.demo.cluster import SimulatedCluster
from kube_headroom.demo.objects import IMAGES_IN_USE, Object, image_object, node_event, pod_object, timestamp
from kube_headroom.demo.workloads import owned_by, stateful_pod, workload_object
from kube_headroom.units.resources import GI, MI

RAN_OUT, COLLECTING = "ran-out", "gc-working"
SWEEP_AT = 120  # seconds into the demo
_OLD_BUILDS = [image_object(f"build-tools:{version}", 2 * 10**9) for version in range(1, 6)]


def add_incidents(cluster: SimulatedCluster) -> None:
    """A job outgrew its request and the kernel killed another pod. A third keeps meeting its own limit."""
    trainer = pod_object("trainer-x7k2p", RAN_OUT, namespace="ml", memory="2Gi", limit="16Gi", containers=1)
    trainer["status"]["startTime"] = timestamp(ago=3600)
    cluster.add_pod(owned_by(workload_object("Job", "trainer", "ml"), trainer), working_set=8 * GI)
    for name, limit, ago in (("web", "16Gi", 14 * 60), ("thumbnails", "256Mi", 25 * 60)):
        cluster.add_pod(oom_killed(stateful_pod(name, RAN_OUT, limit), ago), working_set=200 * MI)
    message = "System OOM encountered, victim process: nginx, pid: 48211"
    cluster.put("events", node_event(RAN_OUT, "SystemOOM", message, ago=14 * 60))


def oom_killed(pod: Object, ago: float = 0) -> Object:
    """Its first container was killed, and runs again."""
    status = pod["status"]["containerStatuses"][0]
    ending = {"exitCode": 137, "reason": "OOMKilled", "finishedAt": timestamp(ago)}
    status |= {"lastState": {"terminated": ending}, "restartCount": status["restartCount"] + 1}
    return pod


def fill_with_images(cluster: SimulatedCluster) -> None:
    set_images(cluster, COLLECTING, _OLD_BUILDS)
    cluster.kubelets[COLLECTING].disk_used, cluster.kubelets[COLLECTING].images = 0.85, 0.3


def collect_images(cluster: SimulatedCluster) -> None:
    set_images(cluster, COLLECTING, _OLD_BUILDS[2:])
    cluster.kubelets[COLLECTING].disk_used -= 0.08
    cluster.kubelets[COLLECTING].images -= 0.08


def set_images(cluster: SimulatedCluster, name: str, unused: list[Object]) -> None:
    node = cluster.get("nodes", name)
    node["status"]["images"] = [*IMAGES_IN_USE, *unused]
    cluster.put("nodes", node)
