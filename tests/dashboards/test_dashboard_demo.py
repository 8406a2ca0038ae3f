"""The dashboards on a Prometheus that scrapes the demo, with no rules and no `cluster` label."""

import asyncio
import time

import pytest

from support.dashboards import dashboard_queries
from support.program import RunningExporter
from support.prometheus import Prometheus, job

pytestmark = pytest.mark.programs

NODES = ("leaking", "kubelet-down", "openshift-worker")


def needs_more_than_the_demo(query):
    """test_dashboard_figures.py has a cluster in which these have data too."""
    return query.panel == "$cluster" or 'mode="soft"' in query.expression or "expected_missing" in query.expression


def unanswered(folder, port):
    with Prometheus(folder, [job("demo", port)]) as prometheus:
        prometheus.until("count_over_time(headroom_ready[1m]) > 2")
        now = time.time()
        queries = {query for node in NODES for query in dashboard_queries(node=node, seconds=10, step=1)}
        answered = {str(query) for query in queries if query.run(prometheus, now)}
        return {str(query) for query in queries if not needs_more_than_the_demo(query)} - answered


async def test_every_query_has_data_in_the_demo(tmp_path):
    async with RunningExporter("demo") as demo:
        await demo.polled()
        await demo.until(lambda series: series.select("next_eviction_info") and series.select("cluster_finding"))
        assert await asyncio.to_thread(unanswered, tmp_path, demo.port) == set()
