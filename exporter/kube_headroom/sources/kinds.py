"""The kinds of object that are read, from the API server and from saved files alike."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from msgspec import field, structs

from kube_headroom.facts.pod import Pod
from kube_headroom.sources.decode.meta import Wire
from kube_headroom.sources.decode.node import NodeObject, to_node
from kube_headroom.sources.decode.pod import PodMetadata, PodObject, PodSpec, to_pod
from kube_headroom.sources.decode.pod_status import PodStatus


class Identity(Wire):
    name: str = ""
    namespace: str = ""
    uid: str = ""


class _Placement(Wire):
    node_name: str = ""


class _Progress(Wire):
    phase: str = ""


class Outline(Wire):
    """The little that is asked of an object that cannot be read whole."""

    metadata: Identity
    spec: _Placement = field(default_factory=_Placement)
    status: _Progress = field(default_factory=_Progress)


@dataclass(frozen=True, kw_only=True)
class ObjectKind:
    name: str  # as in an object's `kind`
    api_version: str
    resource: str
    wire: type[Any]  # the struct that an object is decoded into
    convert: Callable[[Any], Any]  # from that struct to the model
    key: Callable[[Any], str]  # of a model object or an Identity
    stand_in: Callable[[Outline], Any] | None = None  # for an unreadable object; without it, its last version stays
    namespace: str = ""  # empty for all
    field_selector: str = ""
    further_selector: str = ""  # these are read too; a field selector cannot say "or"
    metadata_only: bool = False
    optional: bool = False  # its collector works where this API does not exist

    @property
    def path(self) -> str:
        root = "apis" if "/" in self.api_version else "api"
        scope = f"namespaces/{self.namespace}/" if self.namespace else ""
        return f"/{root}/{self.api_version}/{scope}{self.resource}"


def _unknown_pod(outline: Outline) -> Pod:
    """It makes its node's requests unknown, where leaving it out would lower them."""
    meta = outline.metadata
    wire = PodObject(
        PodMetadata(name=meta.name, namespace=meta.namespace, uid=meta.uid),
        PodSpec(node_name=outline.spec.node_name),
        PodStatus(phase=outline.status.phase),
    )
    return structs.replace(to_pod(wire), demand=None)


NODES = ObjectKind(
    name="Node", api_version="v1", resource="nodes", wire=NodeObject, convert=to_node, key=attrgetter("name")
)
PODS = ObjectKind(
    name="Pod",
    api_version="v1",
    resource="pods",
    wire=PodObject,
    convert=to_pod,
    key=attrgetter("uid"),
    stand_in=_unknown_pod,
)
