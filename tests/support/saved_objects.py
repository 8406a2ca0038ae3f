"""Takes API objects through the same steps as `check` on a saved file."""

import json
import tempfile
from pathlib import Path

from kube_headroom.audit import audit_once
from kube_headroom.checks.registry import NAMES, cluster_findings
from kube_headroom.metrics.exposition import render_audit
from kube_headroom.policy.policy import load_policy
from kube_headroom.sources.saved.assembly import read_inventory
from support.series import Series

_POLICY = load_policy((), check_names=NAMES)


def read_paths(paths, pod_label_keys=frozenset()):
    return read_inventory(paths).facts(pod_label_keys)


def write_list(path, objects):
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": list(objects)}))
    return path


def read_objects(*objects):
    with tempfile.TemporaryDirectory() as folder:
        return read_paths([write_list(Path(folder, "saved.json"), objects)])


class Checked:
    def __init__(self, cluster):
        self.cluster = cluster
        self._audit = audit_once(cluster, _POLICY)
        self.nodes = self._audit.assessments
        of_nodes = [finding for each in self.nodes.values() for finding in each.findings]
        self.findings = [*of_nodes, *cluster_findings(cluster)]

    @property
    def series(self):
        return Series(render_audit(self._audit))

    def found(self, prefix):
        """The findings of the checks whose names start so."""
        return [each for each in self.findings if each.check.startswith(prefix)]


def check_objects(*objects):
    return Checked(read_objects(*objects))
