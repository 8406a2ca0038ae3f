"""Runs a real Prometheus on loopback."""

import json
import re
import signal
import subprocess
import time
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from support.program import PATIENCE
from support.rule_files import run

_OPENER = build_opener(ProxyHandler({}))


def job(name, *ports, **labels):
    """A scrape configuration for exporters on loopback. `labels` are added to all their series."""
    return {
        "job_name": name,
        "static_configs": [{"targets": [f"127.0.0.1:{port}" for port in ports], "labels": labels}],
    }


def backfill(folder, lines, block="2h"):
    """Adds OpenMetrics samples to the data that a `Prometheus` in `folder` starts with."""
    text = folder / "history"
    with text.open("w") as output:
        output.writelines(lines)
        output.write("# EOF\n")
    run("promtool", "tsdb", "create-blocks-from", f"--max-block-duration={block}", "openmetrics", text, folder / "data")


def _config(jobs, rule_files, interval, alertmanagers=()):
    return json.dumps(
        {
            "global": {"scrape_interval": interval, "evaluation_interval": interval},
            "scrape_configs": list(jobs),
            "rule_files": [str(path) for path in rule_files],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": list(alertmanagers)}]}]},
        }
    )


class Prometheus:
    """For use in `with`. Its calls block, so beside a simulated cluster they belong in `asyncio.to_thread`.

    Its data is in `folder`/data, which `backfill` may fill beforehand.
    """

    def __init__(self, folder, jobs=(), *, rule_files=(), interval="1s", flags=(), alertmanagers=()):
        self._folder = folder
        self._flags = flags
        self._config = _config(jobs, rule_files, interval, alertmanagers)

    def __enter__(self):
        config, self._log = self._folder / "prometheus.json", self._folder / "prometheus.log"
        config.write_text(self._config)
        flags = [f"--config.file={config}", f"--storage.tsdb.path={self._folder / 'data'}", *self._flags]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(["prometheus", *flags, "--web.listen-address=127.0.0.1:0"], stderr=log)
        try:
            self._wait(self._started)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def reconfigure(self, jobs=(), *, rule_files=(), interval="1s"):
        (self._folder / "prometheus.json").write_text(_config(jobs, rule_files, interval))
        self.process.send_signal(signal.SIGHUP)

    def api(self, path, **parameters):
        """The `data` of a reply from /api/v1/`path`."""
        try:
            with _OPENER.open(f"{self.url}/api/v1/{path}?{urlencode(parameters)}", timeout=120) as reply:
                return json.load(reply)["data"]
        except HTTPError as error:
            raise AssertionError(f"{error.read().decode()}\n{parameters}") from None

    def query(self, expression, **parameters):
        return self.api("query", query=expression, **parameters)["result"]

    def until(self, expression):
        """Waits until a query gives a series."""
        self._wait(lambda: self.query(expression), expression)

    def _started(self):
        if match := re.search(r'msg="Listening on".* address=(127\.0\.0\.1:\d+)', self._log.read_text()):
            self.url = f"http://{match[1]}"
            try:
                with _OPENER.open(f"{self.url}/-/ready", timeout=PATIENCE):
                    return True
            except URLError:
                pass
        return False

    def _wait(self, condition, what="its start"):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            hope = self.process.poll() is None and time.monotonic() < deadline
            assert hope, f"waited in vain for {what}\n{self._log.read_text()}"
            time.sleep(0.1)
