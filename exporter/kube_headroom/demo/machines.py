"""The machines of the simulated cluster. Their figures are those of real nodes, not results of our own arithmetic."""

from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Machine:
    capacity: dict[str, str]
    allocatable: dict[str, str]
    kubelet: dict[str, Any]  # its KubeletConfiguration, where that differs from the defaults
    labels: dict[str, str]
    pool_label: str
    version: str
    os_image: str
    provider_id: str


EKS = Machine(
    capacity={"cpu": "4", "memory": "15896240Ki", "ephemeral-storage": "83873772Ki", "pods": "58"},
    allocatable={"cpu": "3920m", "memory": "14879408Ki", "ephemeral-storage": "76224326324", "pods": "58"},
    kubelet={
        "kubeReserved": {"cpu": "80m", "memory": "893Mi", "ephemeral-storage": "1Gi"},
        "evictionHard": {"memory.available": "100Mi", "nodefs.available": "10%", "nodefs.inodesFree": "5%"},
        "maxPods": 58,
    },
    labels={"node.kubernetes.io/instance-type": "m5.xlarge"},
    pool_label="eks.amazonaws.com/nodegroup",
    version="v1.34.2-eks-0000000",
    os_image="Amazon Linux 2023.9.20251208",
    provider_id="aws:///zone-a/i-0",
)

# The same machine from an image that reserves 600Mi too little.
EKS_DRIFTED = replace(
    EKS,
    allocatable=EKS.allocatable | {"memory": "15493808Ki"},
    kubelet=EKS.kubelet | {"kubeReserved": EKS.kubelet["kubeReserved"] | {"memory": "293Mi"}},
    os_image="Amazon Linux 2023.10.20260105",
)

OPENSHIFT = Machine(
    capacity={"cpu": "4", "memory": "16014512Ki", "ephemeral-storage": "125238252Ki", "pods": "250"},
    allocatable={"cpu": "3500m", "memory": "14863536Ki", "ephemeral-storage": "114345831029", "pods": "250"},
    kubelet={"systemReserved": {"cpu": "500m", "memory": "1Gi", "ephemeral-storage": "1Gi"}, "maxPods": 250},
    labels={
        "node.kubernetes.io/instance-type": "m6a.xlarge",
        "node.openshift.io/os_id": "rhcos",
        "node-role.kubernetes.io/worker": "",
    },
    pool_label="",
    version="v1.33.2",
    os_image="Red Hat Enterprise Linux CoreOS 9.6",
    provider_id="aws:///zone-a/i-0",
)
