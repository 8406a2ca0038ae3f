"""What could not be read. A report says so, since a figure that is missing can hide a finding."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from kube_headroom.facts.kubelet_status import FIXES, KubeletFault
from kube_headroom.report.blocks import Block, Entry
from kube_headroom.report.findings import case
from kube_headroom.text import count


class Gap(Struct, frozen=True, omit_defaults=True):
    what: str
    detail: str
    fix: str = ""
    reason: str = ""
    nodes: Sequence[str] = ()


def kubelet_gaps(faults: Mapping[str, Mapping[str, KubeletFault | None]]) -> list[Gap]:
    """From the faults by node and endpoint, one gap for each reason. Kubelets that were not to be read are no gap."""
    nodes: defaultdict[str, dict[str, None]] = defaultdict(dict)
    endpoints: defaultdict[str, set[str]] = defaultdict(set)
    details: dict[str, str] = {}
    for name, by_endpoint in faults.items():
        for endpoint, fault in by_endpoint.items():
            if fault and fault.reason != "disabled":
                nodes[fault.reason][name] = None
                endpoints[fault.reason].add(endpoint)
                details.setdefault(fault.reason, fault.detail)
    gaps = []
    for reason, names in sorted(nodes.items()):
        what = f"the {' and '.join(sorted(endpoints[reason]))} of {count(len(names), 'kubelet')}"
        gaps.append(Gap(what, details[reason], FIXES[reason], reason, list(names)))
    return gaps


def listing_gaps(unread: Mapping[str, str], problems: Sequence[str]) -> list[Gap]:
    lists = [Gap(resource, why, f"Check the right to list {resource}.") for resource, why in unread.items()]
    return [*lists, *(Gap("a Node", problem) for problem in problems)]


def gap_entries(gaps: Iterable[Gap], *, name_nodes: bool = True) -> list[Block]:
    return [
        Entry(
            "unread",
            "warning",
            f"{gap.what}: {gap.reason}" if gap.reason else gap.what,
            [case(gap.detail, gap.nodes if name_nodes else (), gap.reason)],
            [gap.fix] if gap.fix else [],
        )
        for gap in gaps
    ]
