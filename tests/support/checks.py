"""Stock nodes and kubelets that the tests of several checks start from."""

from kube_headroom.units.resources import GI
from support.nodes import EKS, assess, finding, kubelet, make_node, summary

PLAIN = make_node(held=("0", "100Mi", "10Gi"))
KUBEADM = make_node(held=("0", "100Mi", "10Gi"), kubeadm=True)

M5_LARGE = {"capacity": ("2", "7670Mi", "100Gi", "29"), "type": "m5.large"} | EKS
EKS_HARD = {"memory.available": "100Mi", "nodefs.available": "10%", "nodefs.inodesFree": "5%"}
EKS_RESERVED = {"cpu": "70m", "memory": "574Mi", "ephemeral-storage": "1Gi"}
STOCK = make_node(held=("70m", "674Mi", "11Gi"), **M5_LARGE)
OWN_EKS = "profile: [{name: mine, extends: eks}]\nrecommend: [{profile: mine}]"


def eks_kubelet(**changes):
    return kubelet(**{"kubeReserved": EKS_RESERVED, "evictionHard": EKS_HARD} | changes)


def severity(check, node, **facts):
    found = finding(assess(node, **facts), check)
    return found and found.severity


def disks(capacity=100 * GI, available=50 * GI, images=None):
    root = {"capacityBytes": capacity, "availableBytes": available, "inodes": 1000, "inodesFree": 900}
    return summary(fs=root, runtime={"imageFs": root | (images or {})})
