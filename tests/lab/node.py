"""A node with a real kubelet."""

import json
import time
from contextlib import contextmanager

from lab.driver import RUN, eventually, script

MI = 2**20
KUBELET_INTERVAL = 10  # a shorter one also shortens the timeout, and an emulated kubelet can be slow to answer
ADMISSION_SECONDS = 45
BUSYBOX = {"image": "lab.invalid/busybox:1", "imagePullPolicy": "Never"}


class Node:
    def __init__(self, lab, number, settings):
        self.name = f"node{number}"
        self.settings = settings
        self._lab = lab
        self._number = number

    def sh(self, command):
        return script("sh", self._number, command).stdout

    def summary(self):
        """The kubelet's own figures, to judge the exporter's by."""
        question = ("kubectl", "get", "--raw", f"/api/v1/nodes/{self.name}/proxy/stats/summary")
        return json.loads(eventually(lambda: self._lab.run(*question, check=False).stdout))

    def status(self):
        return self._lab.get("node", self.name)["status"]

    def restart_kubelet(self, **changes):
        """Does not wait for the new kubelet."""
        self.settings = self.settings | changes
        for key, value in changes.items():
            self.sh(f"sed -i 's|^{key}:.*|{key}: {json.dumps(value)}|' /etc/kubernetes/kubelet.yaml")
        self.sh("kill $(pidof kubelet)")

    def until_pods_end(self, ended):
        """After a restart with less allocatable, once the Node shows it.

        A kubelet admits its pods against the Node in the API, and may do so before it has written its new allocatable
        there. Then only its next start ends them.
        """
        deadline = time.monotonic() + ADMISSION_SECONDS
        eventually(lambda: ended() or time.monotonic() > deadline)
        if not ended():
            self.restart_kubelet()
            eventually(ended, self.log)

    def power_off(self):
        if (RUN / f"{self.name}.pid").exists():
            script("stop", self.name)

    def log(self):
        return (RUN / f"{self.name}.log").read_text(errors="replace")


@contextmanager
def booted(lab, number, cpus, memory_mib, settings, **variables):
    """`variables` are the `lab` script's."""
    lines = RUN / f"node{number}.settings"
    lines.write_text("".join(f"{key}: {json.dumps(value)}\n" for key, value in settings.items()))
    node = Node(lab, number, settings)
    try:
        script("node", number, cpus, memory_mib, lines, env=variables)
        yield node
    finally:
        node.power_off()
        lab.kubectl("delete", "node", node.name, "--ignore-not-found")
