"""The snapshot format: a folder of ordinary lists, and a manifest with the kubelets' replies."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, structs

from kube_headroom.assessment.knowledge import FORMAT, Knowledge
from kube_headroom.errors import HeadroomError
from kube_headroom.facts.cluster import Load
from kube_headroom.facts.kubelet_status import FIXES
from kube_headroom.facts.node import KEPT_ANNOTATIONS
from kube_headroom.facts.terminations import NodeEvent
from kube_headroom.sources.decode.meta import Wire
from kube_headroom.sources.decode.node import NodeObject
from kube_headroom.sources.inventory import Inventory
from kube_headroom.sources.kinds import NODES, PODS, ObjectKind
from kube_headroom.sources.known_collectors import COLLECTORS, NODE_EVENTS
from kube_headroom.sources.kubelet.endpoints import ENDPOINTS, KubeletRecord
from kube_headroom.sources.saved.documents import decode

KIND = "HeadroomSnapshot"
VERSION = 1
MANIFEST = "snapshot.json"


class _Format(Wire):
    format: int


class _Versions(Wire):
    version: int
    exporter: _Format | None = None


class Manifest(Wire):
    kind: str
    version: int
    taken_at: float | None  # none where it was made of saved files, which have their own times
    counts: dict[str, int]  # objects by resource, so that a missing file is noticed
    pods_unknown_on: list[str] = msgspec.field(default_factory=list)
    described_loads: dict[str, Load] = msgspec.field(default_factory=dict)
    described_events: dict[str, tuple[NodeEvent, ...]] = msgspec.field(default_factory=dict)
    saved_at: dict[str, float] = msgspec.field(default_factory=dict)
    kubelets: dict[str, KubeletRecord] = msgspec.field(default_factory=dict)
    unread: dict[str, str] = msgspec.field(default_factory=dict)
    problems: list[str] = msgspec.field(default_factory=list)
    skipped: list[str] = msgspec.field(default_factory=list)
    exporter: Knowledge | None = None


def decode_manifest(raw: Raw) -> Manifest:
    versions = decode(raw, _Versions)
    if versions.exporter and versions.exporter.format > FORMAT:
        raise HeadroomError(f"its exporter's part has format {versions.exporter.format}, which needs a newer release")
    if (version := versions.version) != VERSION:
        raise HeadroomError(f"it is a snapshot of version {version}, and this release reads version {VERSION}")
    manifest = decode(raw, Manifest)
    can_fail = [endpoint.name for endpoint in ENDPOINTS if not endpoint.optional]
    for record in manifest.kubelets.values():
        for endpoint, reply in record.replies():
            endpoint.convert(reply)
        for name, fault in record.faults.items():
            if name not in can_fail or fault.reason not in FIXES:
                raise HeadroomError("it names a kubelet fault that this release does not know")
    return manifest


def check_destination(folder: Path) -> None:
    """Run before the cluster is read, which can take minutes."""
    try:
        if folder.exists() and any(folder.iterdir()):
            raise HeadroomError(f"{folder} is not empty; name a new folder")
    except OSError as error:
        raise HeadroomError(f"cannot write to {folder}: {error.strerror}") from None


def write_snapshot(inventory: Inventory, folder: Path) -> None:
    """Only the fields that the wire structs name were ever decoded, so nothing else can be written."""
    lists: dict[ObjectKind, list[Any]] = {
        NODES: [_trimmed_node(node) for node in inventory.nodes.values()],
        PODS: inventory.pods,
    }
    for collector in COLLECTORS.values():
        lists |= {
            kind: inventory.collected[kind.resource] for kind in collector.kinds if kind.resource in inventory.collected
        }
    if NODE_EVENTS in lists:
        lists[NODE_EVENTS] = [event for event in lists[NODE_EVENTS] if event.node]
    manifest = Manifest(
        kind=KIND,
        version=VERSION,
        taken_at=inventory.taken_at,
        counts={kind.resource: len(items) for kind, items in lists.items()},
        pods_unknown_on=sorted(inventory.nodes.keys() - inventory.pods_known_on),
        described_loads=inventory.described_loads,
        described_events=inventory.described_events,
        saved_at=inventory.saved_at,
        kubelets=inventory.kubelets,
        unread=inventory.unread,
        problems=inventory.problems,
        skipped=inventory.skipped,
        exporter=inventory.known,
    )
    # The manifest goes first: if writing stops half way, it shows what is missing.
    files: dict[str, object] = {MANIFEST: manifest}
    for kind, items in lists.items():
        header = {"kind": f"{kind.name}List", "apiVersion": kind.api_version, "partOf": KIND}
        files[f"{kind.resource}.json"] = header | {"items": items}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(msgspec.json.encode(content) + b"\n")
    except OSError as error:
        raise HeadroomError(f"cannot write to {folder}: {error.strerror}") from None


def _trimmed_node(node: NodeObject) -> NodeObject:
    kept = {key: value for key, value in (node.metadata.annotations or {}).items() if key in KEPT_ANNOTATIONS}
    return structs.replace(node, metadata=structs.replace(node.metadata, annotations=kept or None))
