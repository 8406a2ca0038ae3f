"""The kinds of object that are read, from the API server and from saved files alike."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from kube_headroom.sources.decode.node import NodeObject, to_node
from kube_headroom.sources.decode.pod import PodObject, to_pod


@dataclass(frozen=True, kw_only=True)
class Kind:
    name: str  # as in an object's `kind`
    api_version: str
    resource: str
    wire: type[Any]  # the struct that an object is decoded into
    convert: Callable[[Any], Any]  # from that struct to the model
    key: Callable[[Any], str]  # of a model object
    namespace: str = ""  # empty for all
    metadata_only: bool = False
    optional: bool = False  # its collector works where this API does not exist

    @property
    def path(self) -> str:
        root = "apis" if "/" in self.api_version else "api"
        scope = f"namespaces/{self.namespace}/" if self.namespace else ""
        return f"/{root}/{self.api_version}/{scope}{self.resource}"


NODES = Kind(name="Node", api_version="v1", resource="nodes", wire=NodeObject, convert=to_node, key=attrgetter("name"))
PODS = Kind(name="Pod", api_version="v1", resource="pods", wire=PodObject, convert=to_pod, key=attrgetter("uid"))
