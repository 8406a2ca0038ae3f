"""Pods in a line, taken through the real decoder."""

import msgspec

from kube_headroom.sources.decode.pod import PodObject, to_pod


def running_pod(name, *, made=0, started=None, priority=0, static=False, guaranteed=False, evicted=False, **requests):
    """`made` and `started` are minutes of one hour."""
    requests = {resource.replace("_", "-"): size for resource, size in requests.items()}
    resources = {"requests": requests} | ({"limits": requests} if guaranteed else {})
    metadata = {"name": name, "uid": name, "creationTimestamp": f"2027-01-01T00:{made:02}:00Z"}
    pod = {
        "metadata": metadata | ({"annotations": {"kubernetes.io/config.mirror": name}} if static else {}),
        "spec": {
            "nodeName": "node",
            "priority": priority,
            "containers": [{"name": "main", "image": "app:1", "resources": resources}],
        },
        "status": {"phase": "Running", "startTime": f"2027-01-01T00:{started or made:02}:00Z"},
    }
    if evicted:
        ended = {"type": "DisruptionTarget", "status": "True", "reason": "TerminationByKubelet"}
        pod["status"] |= {"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory."}
        pod["status"]["conditions"] = [ended | {"lastTransitionTime": "2027-01-01T00:59:50Z"}]
    return to_pod(msgspec.convert(pod, PodObject))
