"""A node with a real kubelet."""

import json
from contextlib import contextmanager

from lab.driver import RUN, eventually, script

MI = 2**20
KUBELET_INTERVAL = 10  # a shorter one also shortens the timeout, and an emulated kubelet can be slow to answer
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

    def restart_kubelet(self, *, allocatable_memory=None, **changes):
        """Does not wait for the new kubelet.

        A kubelet admits its pods against the Node in the API, while it writes its new allocatable there, so each pod
        can meet either figure. `allocatable_memory` settles that race by being there first.
        """
        self.settings = self.settings | changes
        for key, value in changes.items():
            self.sh(f"sed -i 's|^{key}:.*|{key}: {json.dumps(value)}|' /etc/kubernetes/kubelet.yaml")
        if allocatable_memory is None:
            self.sh("kill $(pidof kubelet)")
            return
        self.sh("kill -STOP $(pidof kubelet)")
        status = json.dumps({"status": {"allocatable": {"memory": str(allocatable_memory)}}})
        self._lab.kubectl("patch", "node", self.name, "--subresource=status", "--patch", status)
        self.sh("kill -KILL $(pidof kubelet)")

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
