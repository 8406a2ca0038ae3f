"""Runs the real exporter against the demo's cluster."""

import asyncio
import logging

from kube_headroom.demo.hosting import hosted
from kube_headroom.demo.scenario import Scenario
from kube_headroom.server.options import Listener, Options
from kube_headroom.server.serving import run_exporter
from kube_headroom.sources.options import Access

log = logging.getLogger(__name__)

SHORTEST_INTERVAL = 5  # a small demo is polled faster than a real cluster, so that there is something to watch


async def run_demo(listener: Listener, nodes: int) -> None:
    scenario = Scenario(nodes)
    async with hosted(scenario.cluster) as kubeconfig:
        story = asyncio.create_task(scenario.run())
        interval = min(30, max(SHORTEST_INTERVAL, nodes / 20))
        options = Options(listener=listener, access=Access(kubeconfig=kubeconfig), interval=interval, owners=True)
        try:
            await run_exporter(options, scenario.histories, _say_how_to_ask)
        finally:
            story.cancel()


def _say_how_to_ask(url: str) -> None:
    """Without the option, a command would look at the cluster in the kubeconfig."""
    log.info("to ask the demo from a second terminal, run: kube-headroom check --exporter %s", url)
