"""Workload objects, and the marks that a deletion leaves on them."""

import uuid

from kube_headroom.demo.objects import Object, timestamp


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


def deleted(item: Object, ago: float, *finalizers: str) -> Object:
    """For a pod, `ago` counts from the end of its grace period."""
    item["metadata"] |= {"deletionTimestamp": timestamp(ago), "finalizers": list(finalizers)}
    return item


def finished(pod: Object, phase: str = "Succeeded") -> Object:
    pod["status"]["phase"] = phase
    return pod
