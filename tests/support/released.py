"""Earlier releases, from the repository's history."""

import re
import sys

import yaml

from support.rule_files import REPOSITORY, run

COMMITS = {"0.1.0": "422b417", "0.2.0": "fc59d84"}


class Released:
    def __init__(self, folder, version="0.2.0"):
        archive = folder / "released.tar"
        parts = ("exporter", "helm", "rules", "grafana", "docs")
        run("git", "-C", REPOSITORY, "archive", f"--output={archive}", COMMITS[version], *parts)
        run("tar", "-xf", archive, "-C", folder)
        self.folder, self.version = folder, version
        self.chart = folder / "helm/kube-headroom"
        self.program = ("env", f"PYTHONPATH={folder / 'exporter'}", sys.executable, "-m", "kube_headroom")
        rules = "".join(path.read_text() for path in folder.glob("rules/*.yaml"))
        self.alerts = set(re.findall(r"alert: (\w+)", rules))

    def examples(self, page):
        """The YAML that a page of its manual shows."""
        return re.findall(r"(?ms)^```yaml\n(.*?)^```", (self.folder / "docs" / page).read_text())

    def documented_values(self):
        """The values file of its install command, with its example of changed alerts."""
        values = yaml.safe_load((self.chart / "values-kube-prometheus-stack.yaml").read_text())
        values["prometheusRule"] |= yaml.safe_load(self.examples("alerts.md")[-1])["prometheusRule"]
        return values
