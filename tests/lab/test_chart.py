"""From `helm install` and a real kubelet to a notification."""

import pytest

from lab.driver import eventually
from lab.monitoring import notifying, scraping
from lab.node import BUSYBOX, MI
from lab.release import USER_ID

pytestmark = pytest.mark.lab

PRESSURE, DRIFT = "KubeHeadroomMemoryPressureHigh", "KubeHeadroomReserveDrift"


def policy_of(settings):
    """The kubelet's configuration, pasted in."""
    return {"profile": [{"name": "lab"} | settings], "recommend": [{"profile": "lab", "priority": 10}]}


@pytest.fixture(scope="module")
def exporter(node, release):
    """Before 1.33, the eviction threshold comes from the policy alone."""
    return release.upgrade(policy_of(node.settings))


@pytest.fixture
def monitoring(lab, release, exporter, tmp_path):
    rules = release.rules({PRESSURE: {"for": "4s"}, DRIFT: {"for": "4s"}})
    with notifying(lab, tmp_path) as webhook, scraping(lab, tmp_path, exporter, rules) as prometheus:
        yield prometheus, webhook


def test_the_pod_runs_restricted_under_an_arbitrary_user_and_is_scraped(lab, node, release, monitoring):
    prometheus, _ = monitoring
    prometheus.until('headroom_node_kubelet_up{node="node1", kubelet_endpoint="summary"} == 1')
    source = "kubelet" if lab.has_configz_right else "profile"
    prometheus.until(f'headroom_node_working_set_pressure_ratio{{node="node1", source="{source}"}} > 0')

    process = node.sh("cat /proc/$(pidof kube-headroom)/status")
    status = {key: value.split() for key, _, value in (line.partition(":") for line in process.splitlines())}
    assert set(status["Uid"]) == {str(USER_ID)}
    assert (status["CapBnd"], status["NoNewPrivs"], status["Seccomp"]) == (["0" * 16], ["1"], ["2"])
    assert release.pod()["status"]["containerStatuses"][0]["restartCount"] == 0

    privileged = lab.run(
        "kubectl", "run", "root", "--namespace=monitoring", "--image=none", "--dry-run=server", check=False
    )
    assert 'violates PodSecurity "restricted' in privileged.stderr


def test_the_service_leads_to_the_pod(lab, exporter):
    def ready_targets():
        slices = lab.get("endpointslices", "--namespace=monitoring", "--selector=kubernetes.io/service-name")["items"]
        return [
            (port["name"], f"{endpoint['addresses'][0]}:{port['port']}")
            for each in slices
            for endpoint in each["endpoints"] or ()
            for port in each["ports"]
            if endpoint["conditions"]["ready"]
        ]

    # A ServiceMonitor finds its targets here, by the port's name.
    assert eventually(ready_targets) == [("metrics", exporter.address)]


def eater(name, *, holds, requests, **spec):
    container = BUSYBOX | {
        "name": "main",
        "command": ["sh", "-c", f"dd if=/dev/zero bs={holds}M count=1 | sleep 999999"],
        "resources": {"requests": {"memory": f"{requests}Mi"}},
        "volumeMounts": [{"name": "memory", "mountPath": "/memory"}],
    }
    spec |= {"containers": [container], "volumes": [{"name": "memory", "emptyDir": {"medium": "Memory"}}]}
    spec |= {"nodeName": "node1", "terminationGracePeriodSeconds": 1, "automountServiceAccountToken": False}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"eats": "memory"}}, "spec": spec}


@pytest.fixture
def fill_to(lab, node):
    """Starts three pods, and gives a function that grows one until the pods use that share of allocatable memory.

    The victim is the smallest: one of the others is within its request, and one has a higher priority.
    """

    def all_hold_their_memory():
        used = {
            pod["podRef"]["name"]: pod.get("memory", {}).get("workingSetBytes", 0) for pod in node.summary()["pods"]
        }
        return used.get("modest", 0) > 200 * MI and used.get("victim", 0) > 150 * MI and used.get("important", 0) > MI

    def fill(share):
        # Not from the summary, whose figures can be many seconds old.
        cgroup = node.sh("cd /sys/fs/cgroup/kubepods; cat memory.current; grep ^inactive_file memory.stat").split()
        allocatable = int(node.status()["allocatable"]["memory"].removesuffix("Ki")) * 1024
        missing = (share * allocatable - (int(cgroup[0]) - int(cgroup[2]))) // MI
        write = ("dd", "if=/dev/zero", f"of=/memory/{share}", "bs=1M", f"count={missing:.0f}")
        lab.kubectl("exec", "important", "--", *write)

    lab.kubectl("create", "priorityclass", "important", "--value=1000")
    lab.apply(
        eater("modest", holds=200, requests=300),
        eater("victim", holds=150, requests=50),
        eater("important", holds=1, requests=0, priorityClassName="important"),
    )
    try:
        lab.kubectl("wait", "pods", "--selector=eats", "--for=condition=Ready", "--timeout=5m")
        eventually(all_hold_their_memory, lambda: lab.kubectl("describe", "pods"))
        yield fill
    finally:
        lab.kubectl("delete", "pods", "--selector=eats", "--timeout=5m")


def test_the_alert_comes_before_the_eviction_and_names_its_victim(lab, node, exporter, monitoring, fill_to):
    def evicted():
        return [pod["metadata"]["name"] for pod in lab.get("pods")["items"] if pod["status"].get("reason") == "Evicted"]

    def counted(series):
        return {each.labels["cause"]: each.value for each in series.select("evicted_pods_total", node="node1")}

    prometheus, webhook = monitoring
    prometheus.until('node:headroom_node_working_set_pressure:max{node="node1"} < 0.9')
    assert not webhook.firing(PRESSURE)

    fill_to(0.935)
    alert = eventually(lambda: webhook.firing(PRESSURE), lambda: str(prometheus.query("ALERTS")))[0]
    assert alert["labels"]["node"] == "node1"
    assert "node1" in alert["annotations"]["description"]
    assert "default/victim goes first" in alert["annotations"]["description"]
    series = exporter.until(lambda series: series.select("next_eviction_info"))
    assert series.labels("next_eviction_info", "pod", node="node1") == {"victim"}
    assert "pods ranked for eviction" not in node.log()
    assert evicted() == []

    fill_to(1.04)
    assert eventually(evicted, node.log) == ["victim"]
    exporter.until(lambda series: counted(series)["memory"])
    lab.kubectl("label", "pod", "victim", "changed=again")
    lab.kubectl("delete", "pod", "victim")
    lab.kubectl("delete", "pod", "modest")
    # Its count of pods falls only after it has seen all the victim's events, which came earlier in the same watch.
    series = exporter.until(lambda series: series.value("requests", node="node1", resource="pods") == 2)
    assert counted(series) == {"memory": 1, "disk": 0, "pod_limit": 0, "other": 0}
    assert "The node was low on resource: memory" in exporter.read_log()


def test_a_policy_changed_by_helm_upgrade_gives_a_drift_alert(node, release, monitoring):
    prometheus, webhook = monitoring
    prometheus.until('headroom_node_reserve_drift{node="node1", basis="profile", resource="memory"} == 0')
    assert not prometheus.query('headroom_node_finding{check=~".*_drift"}')
    pod = release.pod()["metadata"]["uid"]

    assert node.settings["systemReserved"] == {"memory": "100Mi"}
    release.upgrade(policy_of(node.settings | {"systemReserved": {"memory": "356Mi"}}))

    alert = eventually(lambda: webhook.firing(DRIFT), lambda: str(prometheus.query("ALERTS")))[0]
    assert "node1 holds back -256MiB of memory against its profile" in alert["annotations"]["description"]
    assert release.pod()["metadata"]["uid"] == pod
