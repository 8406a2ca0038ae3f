"""The exporter inside the test's own process, where parts of it can be replaced."""

import asyncio
from contextlib import asynccontextmanager, suppress

from kube_headroom.server.exporter import Exporter
from kube_headroom.server.live_policy import LivePolicy
from kube_headroom.server.options import Listener, Options
from kube_headroom.sources.connection import connect
from kube_headroom.sources.options import Access, KubeletAccess
from support.program import eventually
from support.series import Series


class InProcess:
    def __init__(self, exporter, task):
        self.exporter, self._task = exporter, task

    def scrape(self):
        if self._task.done():
            self._task.result()
        return Series(b"".join(self.exporter.exposition()).decode())

    async def until(self, condition, *, always=lambda series: True):
        def look():
            series = self.scrape()
            assert always(series), series.text
            return series if condition(series) else None

        def samples():
            return "\n".join(line for line in self.scrape().text.splitlines() if not line.startswith("#"))

        return await eventually(look, samples)

    async def polled(self):
        """The first scrape with the use of every node."""
        return await self.until(
            lambda s: s.select("info") and s.labels("memory_working_set_bytes", "node") == s.labels("info", "node")
        )


@asynccontextmanager
async def exporting(site, route="direct", *, timeout=10, **options):
    access = Access(kubeconfig=site.kubeconfig(), kubelet_access=KubeletAccess(route), kubelet_timeout=timeout)
    options = Options(listener=Listener(host=None, port=0), access=access, **{"interval": 1, "tuned": False} | options)
    async with connect(access) as (api, kubelets):
        exporter = Exporter(options, LivePolicy(options), api, kubelets)
        task = asyncio.create_task(exporter.run())
        try:
            yield InProcess(exporter, task)
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
