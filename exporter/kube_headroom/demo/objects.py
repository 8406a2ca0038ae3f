"""Node and Pod objects, with the bulk that real ones carry."""

import hashlib
import time
import uuid
from typing import Any

from kube_headroom.demo.machines import Machine

Object = dict[str, Any]


def timestamp(ago: float = 0) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - ago))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def image_object(name: str, size: int) -> Object:
    digest = f"registry.invalid/{name.partition(':')[0]}@sha256:{_digest(name)}"
    return {"names": [digest, f"registry.invalid/{name}"], "sizeBytes": size}


IMAGES_IN_USE = [image_object("app:1", 3 * 10**9), image_object("helper-1:1", 10**9)]
_IMAGES = [*IMAGES_IN_USE, *(image_object(f"tool-{n}:1", 10**8) for n in range(28))]


def _managed_fields(manager: str, count: int) -> Object:
    fields: Object = {f'k:{{"name":"field-{n}"}}': {".": {}, "f:name": {}, "f:value": {}} for n in range(count)}
    return {"manager": manager, "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": fields}


BOOT_ID = "0" * 32
_SYSTEM = dict.fromkeys(("machineID", "systemUUID", "bootID"), BOOT_ID) | {
    "architecture": "amd64",
    "containerRuntimeVersion": "containerd://2.1.4",
    "kernelVersion": "6.12.0",
    "kubeProxyVersion": "",
}
_MANAGED_FIELDS = [_managed_fields("kube-controller-manager", 22), _managed_fields("kubelet", 20)]


def node_object(name: str, machine: Machine, pool: str) -> Object:
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
    labels |= machine.labels | ({machine.pool_label: pool} if machine.pool_label else {})
    conditions = {"MemoryPressure": "False", "DiskPressure": "False", "PIDPressure": "False", "Ready": "True"}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {
            "name": name,
            "uid": str(uuid.uuid4()),
            "creationTimestamp": timestamp(ago=7 * 86400),
            "labels": labels,
            "managedFields": _MANAGED_FIELDS,
        },
        "spec": {"providerID": machine.provider_id},
        "status": {
            "capacity": machine.capacity,
            "allocatable": machine.allocatable,
            "conditions": [
                {"type": kind, "status": status, "lastHeartbeatTime": timestamp()}
                for kind, status in conditions.items()
            ],
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}, {"type": "Hostname", "address": name}],
            "nodeInfo": {"kubeletVersion": machine.version, "osImage": machine.os_image, "operatingSystem": "linux"}
            | _SYSTEM,
            "images": _IMAGES,
        },
    }


def node_event(node: str, reason: str, message: str, *, ago: float = 0) -> Object:
    uid = str(uuid.uuid4())
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": f"{node}.{uid}", "namespace": "default", "uid": uid},
        "involvedObject": {"kind": "Node", "name": node, "uid": node},
        "type": "Warning",
        "reason": reason,
        "message": message,
        "count": 1,
        "lastTimestamp": timestamp(ago),
    }


def pod_object(
    name: str,
    node: str,
    *,
    memory: str = "128Mi",
    limit: str = "512Mi",
    namespace: str = "default",
    containers: int = 2,
    sidecar: str = "",
) -> Object:
    """`memory` is what each container requests, and `limit` its limit."""
    names = ["app", *(f"helper-{n}" for n in range(1, containers)), *filter(None, [sidecar])]
    resources = {"requests": {"cpu": "50m", "memory": memory}, "limits": {"memory": limit}}
    started, digest = timestamp(), _digest(name)
    mount = {"name": "kube-api-access", "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "readOnly": True}
    conditions = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": name,
            "namespace": namespace,
            "uid": str(uuid.uuid4()),
            "creationTimestamp": started,
            "labels": {"app": name.rsplit("-", 1)[0]},
            "managedFields": _MANAGED_FIELDS,
        },
        "spec": {
            "nodeName": node,
            "priority": 0,
            "containers": [
                {
                    "name": each,
                    "image": f"registry.invalid/{each}:1",
                    "args": ["--password=simulated-argument"],
                    "env": [{"name": f"SETTING_{n}", "value": "simulated-env-value"} for n in range(6)],
                    "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}, "periodSeconds": 10},
                    "resources": resources,
                    "volumeMounts": [mount],
                }
                for each in names
            ],
        },
        "status": {
            "phase": "Running",
            "startTime": started,
            "conditions": [{"type": each, "status": "True", "lastTransitionTime": started} for each in conditions],
            "containerStatuses": [
                {
                    "name": each,
                    "image": f"registry.invalid/{each}:1",
                    "imageID": f"registry.invalid/{each}@sha256:{_digest(f'{each}:1')}",
                    "containerID": f"containerd://{digest}",
                    "ready": True,
                    "restartCount": 0,
                    "state": {"running": {"startedAt": started}},
                    "allocatedResources": resources["requests"],
                    "resources": resources,
                    "volumeMounts": [mount],
                }
                for each in names
            ],
        },
    }
