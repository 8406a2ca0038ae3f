"""MachineConfigPools, and which of them the Node Tuning Operator uses for a node."""

from collections.abc import Iterable

from msgspec import Struct

from kube_headroom.facts.label_selector import LabelSelector
from kube_headroom.facts.node import Node

_KUBELET_OF_OPENSHIFT_4_14 = (1, 27)


class MachineConfigPool(Struct, frozen=True, kw_only=True):
    name: str
    node_selector: LabelSelector
    machine_config_selector: LabelSelector


def pools_of(node: Node, pools: Iterable[MachineConfigPool]) -> list[MachineConfigPool]:
    selecting = {pool.name: pool for pool in pools if pool.node_selector.selects(node.labels)}
    custom = [name for name in selecting if name not in ("master", "worker")]
    if len(custom) > 1:
        return []
    if "master" not in selecting:
        return list(selecting.values())
    if not custom:
        return [selecting["master"]]
    if node.version and node.version < _KUBELET_OF_OPENSHIFT_4_14:
        return []
    return [pool for pool in selecting.values() if pool.name not in custom]
