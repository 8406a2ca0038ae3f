"""What we keep of a Node."""

import re
from functools import lru_cache

from msgspec import Struct

from kube_headroom.facts.images import Image
from kube_headroom.units.resources import MEMORY, Amounts

ROLE_PREFIX = "node-role.kubernetes.io/"
UNKNOWN_NODE = "an unnamed node"  # where a saved text does not name it
_VERSION = re.compile(r"v?(\d{1,4})\.(\d{1,4})", re.ASCII)


class Node(Struct, frozen=True, kw_only=True):
    name: str
    uid: str = ""
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}  # only those in KEPT_ANNOTATIONS
    provider_id: str = ""
    capacity: Amounts = {}
    allocatable: Amounts = {}
    hugepages: int = 0  # bytes, all page sizes together
    kubelet_version: str = ""
    os_image: str = ""
    operating_system: str = ""
    boot_id: str = ""
    ready: bool | None = None
    why_not_ready: str = ""  # in the words of the Ready condition
    silent: bool = False  # its kubelet has stopped reporting
    pressures: tuple[str, ...] = ()  # the pressure conditions that are True
    unschedulable: bool = False
    created: float | None = None
    address: str = ""
    hostname: str = ""
    kubelet_port: int = 0
    images: tuple[Image, ...] = ()  # the largest
    problems: tuple[str, ...] = ()  # fields that could not be read and are left out

    @property
    def instance_type(self) -> str:
        labels = self.labels
        return labels.get("node.kubernetes.io/instance-type") or labels.get("beta.kubernetes.io/instance-type", "")

    @property
    def is_windows(self) -> bool:
        return (self.operating_system or self.labels.get("kubernetes.io/os")) == "windows"

    @property
    def version(self) -> tuple[int, int] | None:
        return _major_and_minor(self.kubelet_version)

    def held(self, resource: str) -> int:
        """What it keeps from pods. Both figures must be known."""
        return self.capacity[resource] - self.allocatable[resource]

    def held_by_settings(self, resource: str) -> int:
        """The part of that which reserves and thresholds account for."""
        return self.held(resource) - (self.hugepages if resource == MEMORY else 0)


@lru_cache(maxsize=64)
def _major_and_minor(version: str) -> tuple[int, int] | None:
    match = _VERSION.match(version)
    return (int(match[1]), int(match[2])) if match else None


# Profiles recognise platforms and pools by these. Other annotations can be large or hold secrets.
KEPT_ANNOTATIONS = ("kubeadm.alpha.kubernetes.io/cri-socket", "oci.oraclecloud.com/node-pool-id")
