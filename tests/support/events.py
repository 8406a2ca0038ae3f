"""Events as a kubelet writes them."""

from kube_headroom.demo.objects import node_event


def evicted_event(pod):
    node = pod["spec"]["nodeName"]
    about = {"kind": "Pod"} | {key: pod["metadata"][key] for key in ("namespace", "name", "uid")}
    event = node_event(node, "Evicted", "The node was low on resource: memory. ")
    return event | {"involvedObject": about, "source": {"component": "kubelet", "host": node}}
