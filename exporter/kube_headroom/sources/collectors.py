"""The collectors that need objects besides nodes and pods."""

from kube_headroom.sources.collector import Collector

COLLECTORS: dict[str, Collector] = {}
