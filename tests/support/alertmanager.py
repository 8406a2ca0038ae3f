"""Runs a real Alertmanager on loopback."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.request import ProxyHandler, Request, build_opener

import yaml

from support.program import PATIENCE
from support.rule_files import REPOSITORY, run

FOLDER = REPOSITORY / "rules/alertmanager"
TITLE_AND_TEXT = '{{ template "kube_headroom.title" . }}\n{{ template "kube_headroom.text" . }}'


def _mutes(source, target, *equal):
    return {"source_matchers": [source], "target_matchers": [target], "equal": list(equal)}


# `alertmanager.config` in kube-prometheus-stack's values, without its receivers.
STACK = {
    "inhibit_rules": [
        _mutes("severity = critical", "severity =~ warning|info", "namespace", "alertname"),
        _mutes("severity = warning", "severity = info", "namespace", "alertname"),
        _mutes("alertname = InfoInhibitor", "severity = info", "namespace"),
        {"target_matchers": ["alertname = InfoInhibitor"]},
    ],
    "route": {"group_by": ["namespace"], "group_wait": "30s", "group_interval": "5m", "repeat_interval": "12h"},
}


def shipped():
    return yaml.safe_load((FOLDER / "alertmanager.yaml").read_text()) | {"templates": [f"{FOLDER}/*.tmpl"]}


@contextmanager
def alertmanager(config, folder):
    """Gives its address."""
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    options = [f"--config.file={folder}/config.yaml", f"--storage.path={folder}", "--cluster.listen-address="]
    with subprocess.Popen(["prometheus-alertmanager", *options, f"--web.listen-address={address}"]) as process:
        try:
            yield address
        finally:
            process.terminate()


def outcome(config, alerts, muted, folder):
    """For the labels of each alert, the receivers that would get it, once `muted` alerts are inhibited."""
    silent = config | {"receivers": [{"name": receiver["name"]} for receiver in config["receivers"]]}

    def call(body=None):
        request = Request(f"http://{address}/api/v2/alerts", body, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE) as reply:
            return reply.read()

    with alertmanager(silent, folder) as address:
        deadline, known = time.monotonic() + PATIENCE, []
        while sum(bool(each["status"]["inhibitedBy"]) for each in known) < muted:
            assert time.monotonic() < deadline, known
            time.sleep(0.1)
            with suppress(OSError):
                call(json.dumps([{"labels": labels} for labels in alerts]).encode())
                known = json.loads(call())
    heard = [each for each in known if not each["status"]["inhibitedBy"]]
    return [{to["name"] for each in heard if each["labels"] == labels for to in each["receivers"]} for labels in alerts]


def notification(firing, resolved, folder, template=TITLE_AND_TEXT, **labels):
    """The lines of a message about one workload on these nodes, of which the first began 30 s before the last."""
    alerts = [
        {
            "status": status,
            "labels": {"node": node, "alertname": "KubeHeadroomFull", **labels},
            "fingerprint": node,
            "annotations": {"summary": f"It fills {node}", "description": f"Look at {node}."},
            "startsAt": f"2030-01-01T00:00:{30 if node == nodes[-1] else 0 if node == nodes[0] else 15:02}Z",
        }
        for status, nodes in (("firing", firing), ("resolved", resolved))
        for node in nodes
    ]
    group = {"cluster": "east", "workload": "shop/Job/cart"}
    common = {"groupLabels": group, "commonLabels": group | labels, "commonAnnotations": {"runbook_url": "full.md"}}
    (folder / "data.json").write_text(json.dumps({"alerts": alerts, **common}))
    options = [f"--template.glob={FOLDER}/*.tmpl", f"--template.data={folder}/data.json", f"--template.text={template}"]
    return run("amtool", "template", "render", *options).splitlines()
