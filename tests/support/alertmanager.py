"""Runs a real Alertmanager on loopback."""

import json
import socket
import subprocess
import time
from contextlib import suppress
from urllib.request import ProxyHandler, Request, build_opener

import yaml

from support.program import PATIENCE


def outcome(config, alerts, muted, folder):
    """For the labels of each alert, the receivers that would get it, once `muted` alerts are inhibited."""
    silent = config | {"receivers": [{"name": receiver["name"]} for receiver in config["receivers"]]}
    (folder / "config.yaml").write_text(yaml.safe_dump(silent))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"

    def call(body=None):
        request = Request(f"http://{address}/api/v2/alerts", body, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE) as reply:
            return reply.read()

    options = [f"--config.file={folder}/config.yaml", f"--storage.path={folder}", "--cluster.listen-address="]
    with subprocess.Popen(["prometheus-alertmanager", *options, f"--web.listen-address={address}"]) as process:
        try:
            deadline, known = time.monotonic() + PATIENCE, []
            while sum(bool(each["status"]["inhibitedBy"]) for each in known) < muted:
                assert time.monotonic() < deadline, known
                time.sleep(0.1)
                with suppress(OSError):
                    call(json.dumps([{"labels": labels} for labels in alerts]).encode())
                    known = json.loads(call())
        finally:
            process.terminate()
    heard = [each for each in known if not each["status"]["inhibitedBy"]]
    return [{to["name"] for each in heard if each["labels"] == labels for to in each["receivers"]} for labels in alerts]
