"""A saved node of 16Gi and four CPUs, whose pods request 10Gi."""

import json
from pathlib import Path

from kube_headroom.units.resources import GI, MI
from support.captures import read

SAMPLE = Path(__file__).parent.parent / "cases" / "settings-formats" / "node"
RUNNING = read("before-eviction", "configz")["kubeletconfig"] | {
    "kubeReserved": {"cpu": "100m", "memory": "1Gi"},
    "evictionHard": {
        "memory.available": "100Mi",
        "nodefs.available": "10%",
        "nodefs.inodesFree": "5%",
        "imagefs.available": "15%",
        "imagefs.inodesFree": "5%",
    },
    "evictionSoft": {},
    "evictionSoftGracePeriod": {},
    "staticPodPath": "/etc/kubernetes/manifests",
}


def save_node(folder, name="worker-1", labels=(), *, requested=10240, system_use=1024, image="Amazon Linux 2023.9"):
    """Amounts are in MiB."""
    node, pods = (json.loads((SAMPLE / f"{part}.json").read_text()) for part in ("node", "pods"))
    node["metadata"] = {"name": name, "labels": {"node-role.kubernetes.io/worker": ""} | dict(labels)}
    node["status"]["capacity"]["memory"], node["status"]["allocatable"]["memory"] = "16Gi", "15260Mi"
    node["status"]["nodeInfo"]["osImage"] = image
    (pod,) = pods["items"]
    pod["metadata"] |= {"name": f"db-{name}", "uid": f"uid-{name}"}
    pod["spec"]["nodeName"] = name
    pod["spec"]["containers"][0]["resources"]["requests"]["memory"] = f"{requested}Mi"

    def use(size, limit):
        return {
            "memory": {"workingSetBytes": size, "availableBytes": limit - size},
            "cpu": {"usageNanoCores": size // 99},
        }

    disk = {"capacityBytes": 100 * GI, "availableBytes": 60 * GI, "inodes": 10**6, "inodesFree": 9 * 10**5}
    parts = [{"name": "pods"} | use(4 * GI, 15 * GI), {"name": "kubelet"} | use(100 * MI, 16 * GI)]
    summary = {"nodeName": name, "systemContainers": parts, "fs": disk, "runtime": {"imageFs": disk}}
    summary |= use(4 * GI + system_use * MI, 16 * GI)
    files = {"node": node, "pods": pods, "summary": {"node": summary}, "configz": {"kubeletconfig": RUNNING}}
    (folder / name).mkdir()
    for part, content in files.items():
        (folder / name / f"{part}.json").write_text(json.dumps(content))
    return folder / name
