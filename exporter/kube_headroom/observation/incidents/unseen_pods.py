"""Stands in for a pod that only an event tells of. Its name has to show its workload."""

import math
import re

from msgspec.structs import replace

from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.terminations import NodeEvent
from kube_headroom.facts.workload import Workload
from kube_headroom.observation.incidents.watch import SAME_SECONDS

# A template's hash is decimal digits, which rand.SafeEncodeString maps to these letters. The suffix has no vowels.
_OF_DEPLOYMENT = re.compile(r"(.+)-[bcdf4-9]{8,10}-[bcdfghjklmnpqrstvwxz24-9]{5}")


class UnseenPods:
    def __init__(self, cluster: ClusterFacts, *, live: bool) -> None:
        self._cluster, self._live = cluster, live
        self._indexed = -math.inf
        self._by_generated_name: dict[tuple[str, str], Pod] = {}

    def stand_in(self, event: NodeEvent, now: float) -> Pod:
        uid, namespace, name = event.pod or ("", "", "")
        if abs(now - self._indexed) > (SAME_SECONDS if self._live else 1e12):
            self._indexed, pods = now, (pod for each in self._cluster.pods.values() for pod in each.values())
            self._by_generated_name = {_generated_name(pod.namespace, pod.name): pod for pod in pods if pod.controller}
        sibling = self._by_generated_name.get(_generated_name(namespace, name))
        pod = Pod(uid=uid, namespace=namespace, name=name, node=event.node, demand=None)
        if sibling:
            return replace(pod, controller=sibling.controller, team=sibling.team)
        found = _OF_DEPLOYMENT.fullmatch(name)
        return replace(pod, controller=Workload(namespace, "Deployment", found[1])) if found else pod


def _generated_name(namespace: str, name: str) -> tuple[str, str]:
    """Without a StatefulSet's ordinal, or the five letters that the API server adds."""
    start, _, end = name.rpartition("-")
    return namespace, f"{start}-0" if end.isdecimal() else f"{start}-" if len(end) == 5 else name
