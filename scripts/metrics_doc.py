"""Writes docs/metrics.md from the metric declarations."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kube_headroom.metrics.catalog import CLUSTER_FINDING, NODE_GROUPS
from kube_headroom.metrics.deletions import OWNERS
from kube_headroom.metrics.health import HEALTH
from kube_headroom.metrics.metric import Metric
from kube_headroom.metrics.totals import TOTALS
from kube_headroom.model.expectation import MISSING
from kube_headroom.model.kubelet_status import FIXES

PAGE = Path(__file__).parent.parent / "docs" / "metrics.md"

INTRODUCTION = """# Metrics

<!-- Written by `make generate` from exporter/kube_headroom/metrics. -->

`/metrics` serves the Prometheus text format 0.0.4. Names that end in `_total` are counters, and the rest are gauges.
[The arithmetic](arithmetic.md) says how each figure is worked out.

- **Unknown is absent.** A figure that cannot be known has no series; it is never 0.
- Every `headroom_node_` series has the label `node`. No series is per pod.
- `resource` and `unit` are `cpu` and `core`, `memory` and `byte`, `ephemeral_storage` and `byte`, or `pods` and
  `integer`, as in kube-state-metrics. In the outlook, `resource` is `memory`, `disk`, `inodes` or `pids`.
  `signal` is the kubelet's own name.
- `basis` is `profile`, `config` or `pool`.
- `source` says where a setting came from. `kubelet` is its own word, and `summary` follows from its figures.
  `profile` and `default` are assumed, because the kubelet could not be read.
  It is empty on `headroom_node_reserved` where no setting is known.
- A virtual node has only the series under Identity and The Node, so it stays out of every total.
- A node with stock settings has fewer than 120 series. Each soft threshold adds two, and each finding one.
  Each kind of recent incident adds two.
"""


def table(title: str, metrics: Iterable[Metric[Any]]) -> str:
    rows = [f"| `{each.name}` | {', '.join(f'`{label}`' for label in each.labels)} | {each.help} |" for each in metrics]
    return "\n".join([f"## {title}\n", "| Metric | Labels | Meaning |", "|---|---|---|", *rows, ""])


def reasons(title: str, column: str, texts: dict[str, str]) -> str:
    rows = [f"| `{reason}` | {text} |" for reason, text in texts.items()]
    return "\n".join([f"## {title}\n", f"| `reason` | {column} |", "|---|---|", *rows, ""])


def page() -> str:
    return "\n".join(
        [
            INTRODUCTION,
            *(table(group.title, group.metrics) for group in NODE_GROUPS),
            table("The cluster, from the first shard", (CLUSTER_FINDING, *OWNERS)),
            table("Sums over nodes", TOTALS),
            "Each shard sums its own nodes, and adds the labels `shard` and `shards`. Take the `max` of replicas, and "
            "then the `sum` of shards.\n",
            table("The exporter", HEALTH),
            "On Linux the usual `process_` metrics come with these.\n",
            reasons("Why a kubelet cannot be read", "What to do", FIXES),
            reasons("Why a profile gives no expected value", "Meaning", MISSING),
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(page())
