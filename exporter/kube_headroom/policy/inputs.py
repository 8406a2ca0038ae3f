"""The named figures that formulas start from. Each is read from the Node, and never from its allocatable."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from kube_headroom.facts.node import Node
from kube_headroom.units.resources import CPU, GI, MEMORY, MI, PODS, STORAGE

Number = Fraction | int
Unit = Literal["cores", "bytes", "pods", "disks"]

_EC2_TYPES = Path(__file__).with_name("instance_types.tsv")  # scripts/eks_table.py generates it


class Reading(Struct, frozen=True, gc=False):
    """An input's value, or its range where the Node does not settle it."""

    low: Number
    high: Number
    origin: str = ""


class Input(Struct, frozen=True):
    title: str
    unit: Unit
    resource: str  # the capacity that it is read from
    read: Callable[[Node, int], Reading | str]  # text is a key of MISSING

    def of(self, node: Node) -> Reading | str:
        capacity = node.capacity.get(self.resource)
        return "not_reported" if capacity is None else self.read(node, capacity)


def exactly(value: Number, origin: str = "") -> Reading:
    return Reading(value, value, origin)


_ESTIMATED = "estimated from capacity"
_FROM_TYPE = "from the instance type"
_FROM_LABEL = "from the Node's label"

_N1_MIB_PER_CPU = {"standard": 3840, "highmem": 6656, "highcpu": 921.6, "megamem": 15291.73}
_GCE_N1 = re.compile(r"(?:n1|m1)-(standard|highmem|highcpu|megamem)-([0-9]{1,3})")
_GCE_CUSTOM = re.compile(r"(?:\w+-)?custom-\w+-([0-9]{1,8})(?:-ext)?")
_AZURE_CONSTRAINED = re.compile(r"standard_([a-z]+([0-9]{1,4}))-[0-9]")
# In these older families the number in the name is a step in the range, and no count of vCPUs.
_AZURE_OLD_CORES = {"ds11": 2, "ds12": 4, "ds13": 8, "ds14": 16, "gs4": 16, "gs5": 32}
_LOCAL_SSD = 369 * GI  # a disk of 375 GiB, once formatted


class InstanceType(Struct, frozen=True):
    pods: int  # what its network interfaces allow without prefix delegation
    cores: int | None = None
    memory_mib: int | None = None


def instance_type(name: str) -> InstanceType | None:
    row = _ec2_rows().get(name)
    return InstanceType(*map(int, row.split())) if row else None


def instance_type_names() -> list[str]:
    return list(_ec2_rows())


@cache
def _ec2_rows() -> dict[str, str]:
    lines = (line.partition("\t") for line in _EC2_TYPES.read_text().splitlines() if not line.startswith("#"))
    return {name: row for name, _, row in lines}


def _nominal_memory(node: Node, memory: int) -> Reading:
    """Firmware and the kernel keep up to 8% and a little more, depending on the cloud."""
    return Reading(memory // MI * MI, math.ceil(memory * 1.08 / MI + 256) * MI, _ESTIMATED)


def _gce_memory(node: Node, memory: int) -> Reading:
    reported = math.ceil(memory / MI)
    named = _gce_named_mib(node.instance_type)
    if named and reported <= named <= reported * 1.1 + 256:
        return exactly(named * MI, _FROM_TYPE)
    level = _number_in_label(node, "cloud.google.com/gke-memory-gb-scaling-level")
    if level is not None and reported <= level * 1000 + 999 <= reported * 1.1 + 1256:
        low, high = max(reported, level * 1000) * MI, (level * 1000 + 999) * MI
        whole = high // GI * GI
        return exactly(whole, _FROM_LABEL) if whole >= low else Reading(low, high, _FROM_LABEL)
    estimate = float(reported)
    for _ in range(3):  # what the kernel keeps depends on the size that is sought
        estimate = reported + estimate / 64 + (80 if estimate > 3072 else 16) + min(0.00175 * estimate, 248)
    error = min(128 + estimate / 500, 400)
    whole = round(estimate / 1024) * 1024
    if whole >= reported and abs(whole - estimate) <= error:
        return exactly(whole * MI, _ESTIMATED)
    low, high = max(reported, min(whole, int(estimate - error))), max(whole, int(estimate + error))
    return Reading(low * MI, high * MI, _ESTIMATED)


def _gce_named_mib(machine_type: str) -> int | None:
    """The sizes that are not whole GiB can be told from the type's name."""
    if n1 := _GCE_N1.fullmatch(machine_type):
        return round(_N1_MIB_PER_CPU[n1[1]] * int(n1[2]))
    if custom := _GCE_CUSTOM.fullmatch(machine_type):
        return int(custom[1])
    return {"f1-micro": 614, "g1-small": 1740}.get(machine_type)


def _gce_boot_disk(node: Node, storage: int) -> Reading | str:
    image = node.labels.get("cloud.google.com/gke-os-distribution") or node.os_image.lower()
    if image.startswith(("cos", "container-optimized")):
        size = (storage / GI + 4.148) / 0.984365
    elif image.startswith("ubuntu"):
        size = (storage / GI + 0.171) / 0.96917
    else:
        return "unknown_disk"
    if abs(size - round(size)) <= 0.35:
        return exactly(round(size) * GI, _ESTIMATED)
    return Reading(math.floor(size) * GI, math.ceil(size) * GI, _ESTIMATED)


def _gce_local_ssds(node: Node, storage: int) -> Reading:
    count = max(1, round(storage / _LOCAL_SSD))
    # A few families have disks eight or sixteen times the usual size.
    large_disks = node.instance_type.startswith("z") or "-metal" in node.instance_type
    return Reading(max(1, count // 16) if large_disks else count, count, _ESTIMATED)


def _azure_memory(node: Node, memory: int) -> Reading:
    for label in ("kubernetes.azure.com/sku-memory", "karpenter.azure.com/sku-memory"):
        if (size := _number_in_label(node, label)) and size * MI >= memory:
            return exactly(size * MI, _FROM_LABEL)
    next_whole = -(-memory // GI) * GI
    # Windows reports all of the memory. Linux keeps about 2%, which passes a whole GiB on large sizes.
    most = memory + 2 * MI if node.is_windows else int(memory * 1.025) + 512 * MI
    if next_whole > most:
        return Reading(memory // MI * MI, next_whole, _ESTIMATED)
    return Reading(next_whole, most // GI * GI, _ESTIMATED)


def _azure_cores(node: Node, millicores: int) -> Reading:
    constrained = _AZURE_CONSTRAINED.match(node.instance_type.lower())
    if not constrained:
        return _cores(node, millicores)
    return exactly(_AZURE_OLD_CORES.get(constrained[1], int(constrained[2])), _FROM_TYPE)


def _eni_pods(node: Node, _: int) -> Reading | str:
    known = instance_type(node.instance_type)
    return exactly(known.pods, _FROM_TYPE) if known else "unknown_instance_type"


def _cores(node: Node, millicores: int) -> Reading:
    return exactly(Fraction(millicores, 1000) if millicores % 1000 else millicores // 1000)


def _as_reported(node: Node, capacity: int) -> Reading:
    return exactly(capacity)


def _number_in_label(node: Node, label: str) -> int | None:
    text = node.labels.get(label, "")
    return int(text) if re.fullmatch("[0-9]{1,10}", text) else None


INPUTS = {
    "cores": Input("cores", "cores", CPU, _cores),
    "memory": Input("memory", "bytes", MEMORY, _as_reported),
    "wholeMemory": Input("memory in whole GiB", "bytes", MEMORY, lambda node, memory: exactly(memory // GI * GI)),
    "nominalMemory": Input("machine memory", "bytes", MEMORY, _nominal_memory),
    "storage": Input("storage", "bytes", STORAGE, _as_reported),
    "pods": Input("pods", "pods", PODS, _as_reported),
    "eniPods": Input("pod limit", "pods", MEMORY, _eni_pods),
    "gceMemory": Input("machine memory", "bytes", MEMORY, _gce_memory),
    "gceBootDisk": Input("boot disk", "bytes", STORAGE, _gce_boot_disk),
    "gceLocalSSDs": Input("local SSDs", "disks", STORAGE, _gce_local_ssds),
    "azureMemory": Input("machine memory", "bytes", MEMORY, _azure_memory),
    "azureCores": Input("vCPUs of the size", "cores", CPU, _azure_cores),
}
