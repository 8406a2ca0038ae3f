"""Workload objects, and the marks that a deletion leaves on them."""

import uuid

from kube_headroom.demo.objects import Object, pod_object, timestamp


def workload_object(kind: str, name: str, namespace: str = "default") -> Object:
    return {
        "apiVersion": "batch/v1" if kind.endswith("Job") else "apps/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace, "uid": str(uuid.uuid4())},
    }


def owned_by(owner: Object, item: Object, *, blocking: bool = True) -> Object:
    reference = {key: owner[key] for key in ("apiVersion", "kind")}
    reference |= {key: owner["metadata"][key] for key in ("name", "uid")}
    item["metadata"].setdefault("ownerReferences", []).append(reference | {"blockOwnerDeletion": blocking})
    return item


def stateful_pod(name: str, node: str, limit: str = "512Mi", sidecar: str = "") -> Object:
    """The first pod of one of the shop's StatefulSets."""
    pod = pod_object(f"{name}-0", node, namespace="shop", limit=limit, containers=1, sidecar=sidecar)
    return owned_by(workload_object("StatefulSet", name, "shop"), pod)


def deleted(item: Object, ago: float, *finalizers: str) -> Object:
    """For a pod, `ago` counts from the end of its grace period."""
    item["metadata"] |= {"deletionTimestamp": timestamp(ago), "finalizers": list(finalizers)}
    return item


def finished(pod: Object, phase: str = "Succeeded") -> Object:
    pod["status"]["phase"] = phase
    return pod
