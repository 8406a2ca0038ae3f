"""The usual way to write such an exporter: the official client's models and a stock collector.

It lists nodes and pods, reads no kubelet, and renders as many series for each node as it is told to.
"""

import gzip
import json
import os
import sys
import time

from kubernetes import client, config
from kubernetes.utils import parse_quantity
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily

from bench.probe import cpu_seconds, mebibytes


def everything(list_page):
    token = None
    while True:
        page = list_page(limit=500, _continue=token)
        yield from page.items
        if not (token := page.metadata._continue):
            return


class Collector:
    def __init__(self, nodes, pods, series_per_node):
        self._nodes, self._pods, self._series_per_node = nodes, pods, series_per_node

    def collect(self):
        requested = dict.fromkeys((node.metadata.name for node in self._nodes), 0)
        for pod in self._pods:
            for container in pod.spec.containers:
                requested[pod.spec.node_name] += parse_quantity(container.resources.requests["memory"])
        for number in range(self._series_per_node):
            family = GaugeMetricFamily(f"baseline_node_figure_{number}", "", labels=["node", "resource", "unit"])
            for name, value in requested.items():
                family.add_metric([name, "memory", "byte"], float(value))
            yield family


if __name__ == "__main__":
    api = client.CoreV1Api(config.new_client_from_config(sys.argv[1], persist_config=False))
    nodes, pods = list(everything(api.list_node)), list(everything(api.list_pod_for_all_namespaces))
    cpu = cpu_seconds(os.getpid())
    registry = CollectorRegistry()
    registry.register(Collector(nodes, pods, int(sys.argv[2])))
    times = []
    for _ in range(3):
        started = time.perf_counter()
        gzip.compress(generate_latest(registry))
        times.append((time.perf_counter() - started) * 1000)
    print(json.dumps({"pods": len(pods), "cpu": cpu, "scrape": min(times), "memory": mebibytes(os.getpid())}))
