"""From `helm install` and a real kubelet to a notification."""

import html
import json
import re

import pytest

from lab.driver import eventually, rule
from lab.monitoring import notifying, scraping
from lab.node import BUSYBOX, MI
from lab.release import USER_ID
from support.command import words
from support.program import PROGRAM

pytestmark = pytest.mark.lab

TICKET, PAGE, DRIFT = "KubeHeadroomMemoryPressureHigh", "KubeHeadroomEvictionImminent", "KubeHeadroomReserveDrift"
SHIPPED_INTERVAL = 30
LEAK_SECONDS = 360
READERS = {"rbac": {"readers": [{"kind": "ServiceAccount", "name": "on-call", "namespace": "default"}]}}


def policy_of(settings):
    """The kubelet's configuration, pasted in."""
    return {"profile": [{"name": "lab"} | settings], "recommend": [{"profile": "lab", "priority": 10}]}


@pytest.fixture(scope="module")
def exporter(node, release):
    return release.upgrade(policy_of(node.settings), values=READERS, intervalSeconds=SHIPPED_INTERVAL)


@pytest.fixture(scope="module")
def on_call(lab):
    """Runs a command with no right to nodes, pods or kubelets, but only those of `rbac.readers`."""
    kubeconfig = lab.account("on-call", rule("namespaces", "get"))
    return lambda *arguments: lab.run("env", f"KUBECONFIG={kubeconfig}", *PROGRAM, *arguments, check=False)


@pytest.fixture
def monitoring(lab, release, exporter, tmp_path):
    rules = release.rules({DRIFT: {"for": "4s"}})
    with notifying(lab, tmp_path) as webhook, scraping(lab, tmp_path, exporter, rules) as prometheus:
        yield prometheus, webhook


def test_the_pod_runs_restricted_under_an_arbitrary_user_and_is_scraped(lab, node, release, monitoring):
    prometheus, _ = monitoring
    prometheus.until('headroom_node_kubelet_up{node="node1", kubelet_endpoint="summary"} == 1')
    source = "kubelet" if lab.has_configz_right else "summary"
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
def leak(lab, node):
    """Starts three pods, and gives a function that makes one leak until the node is just past its threshold.

    The victim is the smallest: one of the others is within its request, and one has a higher priority.
    """

    def all_hold_their_memory():
        used = {
            pod["podRef"]["name"]: pod.get("memory", {}).get("workingSetBytes", 0) for pod in node.summary()["pods"]
        }
        return used.get("modest", 0) > 200 * MI and used.get("victim", 0) > 150 * MI and used.get("important", 0) > MI

    def start():
        # Not from the summary, whose figures can be many seconds old.
        cgroup = node.sh("cd /sys/fs/cgroup/kubepods; cat memory.current; grep ^inactive_file memory.stat").split()
        allocatable = int(node.status()["allocatable"]["memory"].removesuffix("Ki")) * 1024
        each_second = (allocatable - (int(cgroup[0]) - int(cgroup[2]))) // LEAK_SECONDS
        # By the clock, so that it takes as long on a slow machine. It stops short of a second victim.
        grow = f"""start=$(date +%s)
            while sleep 2; passed=$(($(date +%s) - start)); [ $passed -le {LEAK_SECONDS + 60} ]; do
            fallocate -l $((passed * {each_second})) /memory/leak; done"""
        lab.kubectl("exec", "important", "--", "sh", "-c", f"({grow}) >/dev/null 2>&1 &")

    lab.kubectl("create", "priorityclass", "important", "--value=1000")
    lab.apply(
        eater("modest", holds=200, requests=300),
        eater("victim", holds=150, requests=50),
        eater("important", holds=1, requests=0, priorityClassName="important"),
    )
    try:
        lab.kubectl("wait", "pods", "--selector=eats", "--for=condition=Ready", "--timeout=5m")
        eventually(all_hold_their_memory, lambda: lab.kubectl("describe", "pods"))
        yield start
    finally:
        lab.kubectl("delete", "pods", "--selector=eats", "--timeout=5m")


@pytest.fixture
def as_shipped(lab, release, exporter, tmp_path):
    """No rule, interval or wait is shortened."""
    with (
        notifying(lab, tmp_path, hurried=False) as webhook,
        scraping(lab, tmp_path, exporter, release.rules({}), f"{SHIPPED_INTERVAL}s"),
    ):
        yield webhook


def test_a_six_minute_leak_is_named_in_a_page_before_anything_is_killed(lab, node, exporter, as_shipped, leak, on_call):
    def evicted():
        pods = lab.get("pods", "--selector=eats")["items"]
        return [pod["metadata"]["name"] for pod in pods if pod["status"].get("reason") == "Evicted"]

    def counted(series):
        return {each.labels["cause"]: each.value for each in series.select("evicted_pods_total", node="node1")}

    def figures():
        return "\n".join(line for line in exporter.scrape().text.splitlines() if "_outlook_" in line)

    assert not as_shipped.firing(TICKET) + as_shipped.firing(PAGE)
    leak()

    alert = eventually(lambda: as_shipped.firing(PAGE), figures, 2 * LEAK_SECONDS)[0]
    assert evicted() == []
    assert alert["labels"]["workload"] == "default/Pod/important"
    assert alert["annotations"]["summary"].startswith("default/important will fill node1's memory in ")
    assert alert["annotations"]["description"].startswith("The cause is default/Pod/important")
    assert "Pod default/victim goes first." in alert["annotations"]["description"]

    def same_forecast():
        """A poll can come between the two."""
        page = words(html.unescape(re.sub("<[^>]*>", " ", lab.fetch(f"http://{exporter.address}/node?name=node1")[1])))
        told = words(on_call("explain", "node1").stdout)
        forecast = re.match(r"node1 will evict pods in about \w+ ", told)
        return forecast and forecast[0] in page and told

    told = eventually(same_forecast, lambda: str(on_call("explain", "node1")), 60)
    assert "Cause default/Pod/important" in told
    eventually(lambda: on_call("check").returncode == 1, lambda: str(on_call("check")), 60)

    assert eventually(evicted, node.log, 2 * LEAK_SECONDS) == ["victim"]
    exporter.until(lambda series: counted(series)["memory"])
    lab.kubectl("label", "pod", "victim", "changed=again")
    lab.kubectl("delete", "pod", "victim")
    lab.kubectl("delete", "pod", "modest")
    # Its count of pods falls only after it has seen all the victim's events, which came earlier in the same watch.
    series = exporter.until(lambda series: series.value("requests", node="node1", resource="pods") == 2)
    assert counted(series) == {"memory": 1, "disk": 0, "pids": 0, "pod_limit": 0, "other": 0}
    assert series.labels("incident_timestamp_seconds", "cause", victim="default/victim") == {"default/Pod/important"}
    assert series.value("oom_kills_total", node="node1", scope="node") == 0
    told = "Pod default/victim was evicted for memory."
    assert exporter.read_log().count(told) == 1
    page = lab.fetch(f"http://{exporter.address}/node?name=node1")[1]
    assert told in page
    assert re.search(r"The cause \w+ default/Pod/important[^.]*, which grew by", page)
    assert "Give volume memory of default/Pod/important a sizeLimit" in page


def test_a_policy_changed_by_helm_upgrade_gives_a_drift_alert(node, release, monitoring):
    prometheus, webhook = monitoring
    prometheus.until('headroom_node_reserve_drift{node="node1", basis="profile", resource="memory"} == 0')
    assert not prometheus.query('headroom_node_finding{check=~".*_drift"}')
    pod = release.pod()["metadata"]["uid"]

    assert node.settings["systemReserved"] == {"memory": "100Mi"}
    changed = policy_of(node.settings | {"systemReserved": {"memory": "356Mi"}})
    release.upgrade(changed, values=READERS, intervalSeconds=SHIPPED_INTERVAL)

    alert = eventually(lambda: webhook.firing(DRIFT), lambda: str(prometheus.query("ALERTS")))[0]
    assert "node1 holds back -256MiB of memory against its profile" in alert["annotations"]["description"]
    assert release.pod()["metadata"]["uid"] == pod


def test_an_incident_keeps_its_cause_without_its_exporter_its_victim_or_its_node(lab, node, release, on_call):
    """It is the eviction of the leak above, whose pods are gone. The exporter needs a node, so a new one registers."""

    def evictions():
        listed = json.loads(on_call("incidents", "--kind=eviction", "-o", "json").stdout or "{}").get("incidents", ())
        return [(each["victim"], each["cause"], each["nodeGone"]) for each in listed]

    def node_uids():
        return {each["metadata"]["uid"] for each in lab.get("nodes")["items"] if each["metadata"]["name"] == node.name}

    assert not lab.get("pods", "--selector=eats")["items"]
    before, pod = node_uids(), release.pod()["metadata"]
    lab.kubectl("delete", "--raw", "/api/v1/namespaces/default/events")
    lab.kubectl("delete", "node", node.name)
    node.restart_kubelet()
    eventually(lambda: node_uids() - before, node.log)
    release.kubectl("delete", "pod", pod["name"])
    exporter = release.exporter()

    assert release.pod()["metadata"]["uid"] != pod["uid"]
    assert eventually(evictions, exporter.read_log) == [("default/victim", "default/Pod/important", True)]
    assert re.search(r"The cause \w+ default/Pod/important", words(on_call("explain", node.name, "--all").stdout))
