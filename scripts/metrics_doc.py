"""Writes docs/metrics.md from the metric declarations."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

from kube_headroom.assessment.reserve.expectation import MISSING
from kube_headroom.facts.kubelet_status import FIXES
from kube_headroom.metrics.catalog import CLUSTER_FINDING, NODE_GROUPS
from kube_headroom.metrics.deletions import OWNERS
from kube_headroom.metrics.health import HEALTH
from kube_headroom.metrics.incidents import INCIDENT
from kube_headroom.metrics.metric import Metric
from kube_headroom.metrics.totals import TOTALS
from kube_headroom.metrics.workloads import WORKLOADS
from kube_headroom.text import listed

PAGE = Path(__file__).parent.parent / "docs" / "metrics.md"

INTRODUCTION = """# Metrics

<!-- Written by `make generate` from exporter/kube_headroom/metrics. -->

Names that end in `_total` are counters, which start at 0 with the exporter. The rest are gauges. A figure that is
unknown has no series. Every `headroom_node_` series has the label `node`. A virtual node has only the series
in the first table.

- `resource` is `cpu`, `memory`, `ephemeral_storage` or `pods`, and its `unit` is `core`, `byte` or `integer`. In the
  [outlook](forecasts.md), `resource` is `memory`, `disk`, `inodes` or `pids`.
- `signal` is the kubelet's own name for an [eviction signal](arithmetic.md#eviction).
- `basis` is what a node is [compared with](checks.md#drift): `profile`, `config` or `pool`.
- A node's *used ratio* is its use divided by the use at which pods are evicted.
- `source` says where a setting came from. It was read from the `kubelet`, worked out from its `summary`, or assumed
  from the `profile` or the kubelet's `default`. It is empty if no setting is known.
- `victim` and `cause_pod` name a pod as `NAMESPACE/NAME`. On the same series, `cause` names a workload as
  `NAMESPACE/KIND/NAME`, or a part of the system.
- Among the kinds of incident, a `displacement` is a running pod that no longer fitted when its kubelet restarted.
"""


def table(title: str, metrics: Iterable[Metric[Any]]) -> str:
    rows = [f"| `{each.name}` | {', '.join(f'`{label}`' for label in each.labels)} | {each.help} |" for each in metrics]
    return "\n".join([f"## {title}\n", "| Metric | Labels | Meaning |", "|---|---|---|", *rows, ""])


def reasons(names: Iterable[str]) -> str:
    return listed([f"`{name}`" for name in names])


def page() -> str:
    sections = groupby(NODE_GROUPS, lambda group: group.title)
    return "\n".join(
        [
            INTRODUCTION,
            *(table(title, [each for group in groups for each in group.metrics]) for title, groups in sections),
            table("The cluster, from the first shard", (CLUSTER_FINDING, *OWNERS)),
            table("Each incident", (INCIDENT,)),
            table("Workloads in trouble, from each `shard`", WORKLOADS),
            table("Sums over nodes", TOTALS),
            "Each shard sums its own nodes, and adds the labels `shard` and `shards`. Take the `max` of replicas, and "
            "then the `sum` of shards.\n",
            table("The exporter", HEALTH),
            "On Linux the usual `process_` metrics come with these.\n",
            "## Values of `reason`\n",
            f"For a kubelet they are {reasons(FIXES)}. The status page and `check` give the fix for each.\n",
            "For a watch they are `unreachable`, `timeout`, `tls_unverified`, `unauthorized`, `forbidden`, "
            "`not_found`, `expired`, `throttled`, `server_error`, `redirect`, `bad_reply` and `too_large`.\n",
            f"For a missing expected value they are {reasons(MISSING)}. `explain --all` says what each means.\n",
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(page())
