"""Workload objects. Only their metadata is decoded, and it looks the same in a metadata-only reply."""

import sys
from datetime import datetime

from kube_headroom.facts.owner import Owner
from kube_headroom.facts.pod import OwnerReference
from kube_headroom.sources.decode.meta import Wire, epoch


class OwnerMetadata(Wire):
    name: str
    namespace: str = "default"
    uid: str = ""
    deletion_timestamp: datetime | None = None
    finalizers: tuple[str, ...] | None = None
    owner_references: tuple[OwnerReference, ...] | None = None


class OwnerObject(Wire):
    metadata: OwnerMetadata


def to_owner(kind: str, wire: OwnerObject) -> Owner:
    """The kind comes from the caller, since a metadata-only reply does not name it."""
    meta = wire.metadata
    return Owner(
        uid=meta.uid or f"{kind}/{meta.namespace}/{meta.name}",
        kind=kind,
        namespace=sys.intern(meta.namespace),
        name=meta.name,
        deletion_requested=epoch(meta.deletion_timestamp),
        finalizers=meta.finalizers or (),
        owners=meta.owner_references or (),
    )
