"""A real Prometheus and Alertmanager, and a listener of the tests' own, all inside the lab."""

import json
import re
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import yaml

from lab.driver import HOST, eventually
from support.rule_files import REPOSITORY

ALERTMANAGER = "127.0.0.1:9093"
_PORTS = count(9100)  # the network is the lab's own, so they are free


class Listener:
    def __init__(self, log):
        self._log = log
        self.port = int(eventually(lambda: re.match(r"(\d+)\n", log.read_text()), log.read_text)[1])

    def requests(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[1:-1]]

    def firing(self, name):
        """The alerts of this name that Alertmanager has delivered."""
        alerts = [alert for request in self.requests() for alert in json.loads(request["body"])["alerts"]]
        return [alert for alert in alerts if alert["status"] == "firing" and alert["labels"]["alertname"] == name]


class Prometheus:
    def __init__(self, lab, address):
        self.url = f"http://{address}"
        self._lab = lab

    def query(self, expression):
        status, body = self._lab.fetch(f"{self.url}/api/v1/query", "--data-urlencode", f"query={expression}")
        assert status == 200, body
        return json.loads(body)["data"]["result"]

    def until(self, expression):
        """The first result that is not empty."""
        return eventually(lambda: self.query(expression), lambda: f"{expression}\nup: {self.query('up')}")


@contextmanager
def listening(lab, folder, *pem_with_key):
    log = folder / "listener.log"
    with lab.background(log, sys.executable, "-I", Path(__file__).with_name("listener.py"), HOST, *pem_with_key):
        yield Listener(log)


def follow(folder, addresses):
    """Has the Prometheus of this folder scrape these exporters from now on."""
    return _written(folder / "new-targets.yaml", [{"targets": addresses}]).replace(folder / "targets.yaml")


@contextmanager
def scraping(lab, folder, exporter, rules=None, interval="2s"):
    """With rules, it sends their alerts to Alertmanager."""
    targets = follow(folder, [exporter.address])
    config = {
        "global": {"scrape_interval": interval, "evaluation_interval": interval},
        "scrape_configs": [{"job_name": "kube-headroom", "file_sd_configs": [{"files": [str(targets)]}]}],
    }
    if rules:
        config["rule_files"] = [str(_written(folder / "rules.yaml", rules))]
        config["alerting"] = {"alertmanagers": [{"static_configs": [{"targets": [ALERTMANAGER]}]}]}
    address = f"127.0.0.1:{next(_PORTS)}"
    with _server(lab, folder, "prometheus", address, config, f"--storage.tsdb.path={folder}/series"):
        yield Prometheus(lab, address)


@contextmanager
def notifying(lab, folder, *, hurried=True, as_slack=False):
    """Alertmanager with the shipped routes and inhibitions, and a webhook for each receiver.

    With `as_slack`, the chat's messages come as the shipped template writes them.
    """
    config = yaml.safe_load((REPOSITORY / "rules/alertmanager/alertmanager.yaml").read_text())
    config["templates"] = [str(REPOSITORY / "rules/alertmanager" / name) for name in config["templates"]]
    if hurried:
        _hurry(config["route"])
    with listening(lab, folder) as webhook:
        for receiver in config["receivers"]:
            url = f"http://{HOST}:{webhook.port}/{receiver['name']}"
            if as_slack and "slack_configs" in receiver:
                receiver["slack_configs"][0].update(api_url=url, api_url_file="")
            elif receiver.pop("slack_configs", None) or receiver.get("webhook_configs"):
                receiver["webhook_configs"] = [{"url": url}]
        flags = (f"--storage.path={folder}/alerts", "--cluster.listen-address=")
        with _server(lab, folder, "prometheus-alertmanager", ALERTMANAGER, config, *flags):
            yield webhook


def _hurry(route):
    route.update(group_wait="1s", group_interval="2s")
    for child in route.get("routes", []):
        _hurry(child)


def _written(path, content):
    path.write_text(yaml.safe_dump(content))
    return path


@contextmanager
def _server(lab, folder, program, address, config, *flags):
    log, config_file = folder / f"{program}.log", _written(folder / f"{program}.yaml", config)
    with lab.background(log, program, f"--config.file={config_file}", f"--web.listen-address={address}", *flags):
        eventually(lambda: lab.fetch(f"http://{address}/-/ready")[0] == 200, log.read_text)
        yield
