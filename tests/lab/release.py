"""The chart, installed for real."""

from contextlib import contextmanager

import yaml

from lab import image
from lab.driver import HOST, eventually
from lab.exporter import Exporter
from lab.node import KUBELET_INTERVAL
from support.chart import CHART

NAMESPACE = "monitoring"
USER_ID = 1000680000  # as OpenShift would assign: in no passwd file, and the owner of no file
# The lab has no registry and no kube-proxy, and its CPU is emulated. Rights and security context stay the chart's.
LAB_VALUES = {
    "image": {"repository": image.NAME, "tag": image.TAG, "pullPolicy": "Never"},
    "extraEnv": [
        {"name": "KUBERNETES_SERVICE_HOST", "value": HOST},
        {"name": "KUBERNETES_SERVICE_PORT", "value": "6443"},
    ],
    "podSecurityContext": {"runAsUser": USER_ID},
    "nodeSelector": {"kubernetes.io/hostname": "node1"},
    "minReadySeconds": 0,
    "startupProbe": {"periodSeconds": 2, "failureThreshold": 300},
    "livenessProbe": {"failureThreshold": 30},
    "readinessProbe": {"periodSeconds": 2, "failureThreshold": 30},
}


class Release:
    def __init__(self, lab):
        self._lab = lab

    def upgrade(self, policy=None, *, chart=CHART, values=None, **kubelet):
        """Installs or upgrades, and returns the exporter."""
        own = {"policy": policy or {}, "kubelet": {"intervalSeconds": KUBELET_INTERVAL} | kubelet}
        self.helm("upgrade", chart, "--install", values=LAB_VALUES | own | (values or {}))
        return self.exporter()

    def exporter(self):
        """Waits until the pod of the latest values is the only one."""
        eventually(self._rolled_out, lambda: self.kubectl("describe", "replicasets,pods"))
        pod = self.pod()
        name = pod["metadata"]["name"]
        return Exporter(self._lab, f"{pod['status']['podIP']}:9877", lambda: self.kubectl("logs", name))

    def rules(self, alerts):
        """The chart's rules as a plain rule file, with changes to single alerts."""
        values = {"prometheusRule": {"enabled": True, "alerts": alerts}}
        text = self.helm("template", CHART, "-s", "templates/prometheusrule.yaml", values=values).stdout
        return yaml.safe_load(text)["spec"]

    def test(self):
        """Whether `helm test` passes, and what it prints."""
        done = self.helm("test", "--logs", "--timeout=10m", check=False)
        self.kubectl("delete", "pod", "kube-headroom-test", "--ignore-not-found")
        return done.returncode == 0, done.stdout + done.stderr

    def uninstall(self):
        """Waits for its pods to go, since what they request counts in the tests that follow."""
        self.helm("uninstall", "--ignore-not-found")
        eventually(lambda: not self._pods(), lambda: self.kubectl("describe", "pods"))

    def helm(self, verb, *arguments, values=None, check=True):
        command = ["helm", verb, "kube-headroom", *arguments, f"--namespace={NAMESPACE}"]
        return self._lab.run(*command, *["--values=-"] * bool(values), stdin=yaml.safe_dump(values), check=check)

    def pod(self):
        (pod,) = self._pods()
        return pod

    def addresses(self):
        return [f"{pod['status']['podIP']}:9877" for pod in self._pods() if "podIP" in pod["status"]]

    def kubectl(self, *arguments):
        return self._lab.kubectl(f"--namespace={NAMESPACE}", *arguments)

    def _pods(self):
        pods = self._lab.get("pods", f"--namespace={NAMESPACE}")["items"]
        return [pod for pod in pods if pod["status"]["phase"] not in ("Succeeded", "Failed")]

    def _rolled_out(self):
        deployment = self._lab.get("deployment", "kube-headroom", f"--namespace={NAMESPACE}")
        status = deployment["status"]
        seen = status.get("observedGeneration") == deployment["metadata"]["generation"]
        counts = {status.get(count) for count in ("replicas", "updatedReplicas", "readyReplicas")}
        return seen and counts == {1} and len(self._pods()) == 1


@contextmanager
def restricted_namespace(lab):
    lab.kubectl("create", "namespace", NAMESPACE)
    lab.kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted")
    try:
        yield
    finally:
        Release(lab).uninstall()
