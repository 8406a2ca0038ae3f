"""Node objects."""

import sys
from datetime import datetime
from functools import lru_cache

from msgspec import Struct, field

from kube_headroom.errors import HeadroomError
from kube_headroom.facts.images import Image
from kube_headroom.facts.node import KEPT_ANNOTATIONS, Node
from kube_headroom.facts.sharing import shared, sharer
from kube_headroom.facts.threshold import CONDITION_OF
from kube_headroom.sources.decode.meta import Wire, epoch
from kube_headroom.text import shorten
from kube_headroom.units.quantity import LARGEST, Written
from kube_headroom.units.resources import MEMORY, RESOURCES, Amounts, amount

_ADDRESS_ORDER = ("InternalIP", "ExternalIP", "InternalDNS", "Hostname", "ExternalDNS")
_shared = sharer(1024)  # most images are on many nodes
_to_image = lru_cache(maxsize=1024)(Image.named)


class NodeMetadata(Wire):
    name: str
    uid: str = ""
    creation_timestamp: datetime | None = None
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None


class NodeSpec(Wire):
    provider_id: str = field(default="", name="providerID")
    unschedulable: bool = False


class NodeInfo(Wire):
    kubelet_version: str = ""
    os_image: str = ""
    operating_system: str = ""
    boot_id: str = field(default="", name="bootID")


class NodeCondition(Wire):
    type: str = ""
    status: str = ""
    last_heartbeat_time: datetime | None = None
    reason: str = ""
    message: str = ""

    def __post_init__(self) -> None:
        """Only the words of a node that is not ready are kept."""
        if self.type != "Ready" or self.status == "True":
            self.reason = self.message = ""


class Address(Wire):
    type: str = ""
    address: str = ""


class KubeletPort(Wire):
    port: int = field(default=0, name="Port")


class DaemonEndpoints(Wire):
    kubelet_endpoint: KubeletPort = field(default_factory=KubeletPort)


class ListedImage(Struct, frozen=True, gc=False, omit_defaults=True, rename="camel"):
    names: tuple[str, ...] | None = None
    size_bytes: int = 0


class NodeStatus(Wire):
    capacity: dict[str, Written] | None = None
    allocatable: dict[str, Written] | None = None
    conditions: list[NodeCondition] | None = None
    addresses: list[Address] | None = None
    daemon_endpoints: DaemonEndpoints = field(default_factory=DaemonEndpoints)
    node_info: NodeInfo = field(default_factory=NodeInfo)
    images: tuple[ListedImage, ...] | None = None

    def __post_init__(self) -> None:
        if self.images:
            self.images = tuple(map(_shared, self.images))


class NodeObject(Wire):
    metadata: NodeMetadata
    spec: NodeSpec = field(default_factory=NodeSpec)
    status: NodeStatus = field(default_factory=NodeStatus)


def to_node(wire: NodeObject) -> Node:
    meta, status, info = wire.metadata, wire.status, wire.status.node_info
    problems: list[str] = []
    capacity = _amounts("capacity", status.capacity or {}, problems)
    allocatable = _amounts("allocatable", status.allocatable or {}, problems)
    page_sizes = [name for name in status.capacity or {} if name.startswith("hugepages-")]
    if any(name not in capacity for name in page_sizes):
        capacity.pop(MEMORY, None)  # what is held back cannot be itemised without them
    addresses = {each.type: each.address for each in reversed(status.addresses or [])}
    ready = next((each for each in status.conditions or [] if each.type == "Ready"), None)
    holding = {each.type for each in status.conditions or [] if each.status == "True"}
    return Node(
        name=sys.intern(meta.name),
        uid=meta.uid,
        labels={sys.intern(key): sys.intern(value) for key, value in (meta.labels or {}).items()},
        annotations={key: value for key, value in (meta.annotations or {}).items() if key in KEPT_ANNOTATIONS},
        provider_id=wire.spec.provider_id,
        capacity=shared({name: capacity[name] for name in RESOURCES if name in capacity}),
        allocatable=shared({name: allocatable[name] for name in RESOURCES if name in allocatable}),
        hugepages=sum(capacity.get(name, 0) for name in page_sizes),
        kubelet_version=sys.intern(info.kubelet_version),
        os_image=sys.intern(info.os_image),
        operating_system=sys.intern(info.operating_system),
        boot_id=info.boot_id,
        ready=ready.status == "True" if ready else None,
        why_not_ready=shorten(ready.message or ready.reason, 500) if ready else "",
        silent=ready is not None and ready.status == "Unknown",
        pressures=tuple(sorted(holding.intersection(CONDITION_OF.values()))),
        unschedulable=wire.spec.unschedulable,
        created=epoch(meta.creation_timestamp),
        address=next((addresses[kind] for kind in _ADDRESS_ORDER if kind in addresses), ""),
        hostname=addresses.get("Hostname", ""),
        kubelet_port=status.daemon_endpoints.kubelet_endpoint.port,
        images=tuple([_to_image(each.names or (), each.size_bytes) for each in status.images or ()]),
        problems=tuple(problems),
    )


def _amounts(place: str, written: dict[str, Written], problems: list[str]) -> Amounts:
    amounts = {}
    for name, text in written.items():
        if name in RESOURCES or name.startswith("hugepages-"):
            try:
                value = amount(name, text)
            except HeadroomError as error:
                problems.append(f"status.{place}.{name}: {error}")
                continue
            if 0 <= value <= LARGEST:
                amounts[name] = value
            else:
                problems.append(f"status.{place}.{name}: {text!r} is out of range")
    return amounts
