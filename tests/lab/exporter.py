"""An exporter in the lab, as a scraper sees it."""

import re
from contextlib import contextmanager

from lab.driver import eventually
from support.program import PROGRAM
from support.series import Series


class Exporter:
    def __init__(self, lab, address, read_log):
        self.address = address
        self.read_log = read_log
        self._lab = lab
        self._text = ""

    def scrape(self):
        status, self._text = self._lab.fetch(f"http://{self.address}/metrics")
        assert status == 200, self.read_log()
        return Series(self._text)

    def status(self, path):
        return self._lab.fetch(f"http://{self.address}{path}")[0]

    def until(self, condition, *, always=lambda series: True):
        """The first scrape that meets `condition`. Every scrape up to it must meet `always`."""

        def look():
            series = self.scrape()
            assert always(series), self._state()
            return series if condition(series) else None

        return eventually(look, self._state)

    def _state(self):
        return re.sub(r"(?m)^#.*\n", "", self._text) + self.read_log()


@contextmanager
def serving(lab, log, interval, *flags):
    """`serve` on the lab's loopback, from when it is ready."""
    with lab.background(log, *PROGRAM, "serve", "--listen", "127.0.0.1:0", "--interval", interval, *flags) as process:

        def address():
            assert process.poll() is None, log.read_text()
            return re.search(r"serving metrics at http://(\S+)/metrics", log.read_text())

        exporter = Exporter(lab, eventually(address, log.read_text)[1], log.read_text)
        exporter.until(lambda series: series.value("headroom_ready"))
        yield exporter
