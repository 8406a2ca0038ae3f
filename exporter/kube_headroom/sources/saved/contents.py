"""What one saved file holds."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import Raw

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.decode.configz import Configz
from kube_headroom.sources.decode.meta import Wire
from kube_headroom.sources.decode.node import NodeMetadata, NodeObject, NodeSpec, NodeStatus
from kube_headroom.sources.decode.summary import Summary
from kube_headroom.sources.kinds import NODES, PODS, ObjectKind
from kube_headroom.sources.known_collectors import COLLECTORS
from kube_headroom.sources.kubelet.endpoints import CONFIGZ, FLAGZ, SUMMARY, Endpoint
from kube_headroom.sources.saved import snapshot
from kube_headroom.sources.saved.command_output import CommandOutput, find_command_outputs
from kube_headroom.sources.saved.describe import Described
from kube_headroom.sources.saved.documents import (
    Header,
    SavedDocument,
    decode,
    is_object,
    json_documents,
    whole_json,
    yaml_documents,
)
from kube_headroom.sources.saved.files import SavedFile
from kube_headroom.sources.saved.plain_text import SAVE_ALL, PlainText
from kube_headroom.sources.saved.unrelated_text import holds_what_we_need, remove_logs
from kube_headroom.text import shorten, some
from kube_headroom.units.resources import MI

_KINDS = (NODES, *(kind for collector in COLLECTORS.values() for kind in collector.kinds))
_WANTED = f"the output of {SAVE_ALL}, `kubectl describe`, `kubectl get events` or `dmesg`"
_KILL_OR_EVENT = re.compile(rb"Warning  |oom-kill|Killed process")
DUMP_IS_CUT = "the dump is cut short before the pods of a namespace; save it again"


class _NodePart(Wire):
    status: NodeStatus
    metadata: NodeMetadata | None = None
    spec: NodeSpec = msgspec.field(default_factory=NodeSpec)


class _Shape(Wire):
    spec: dict[str, Raw] = msgspec.field(default_factory=dict)
    status: dict[str, Raw] = msgspec.field(default_factory=dict)


@dataclass
class Contents:
    file: SavedFile
    objects: dict[str, list[Any]] = field(default_factory=dict)  # by resource
    text: PlainText = field(default_factory=PlainText)
    replies: list[tuple[Endpoint, Any]] = field(default_factory=list)
    manifest: snapshot.Manifest | None = None
    problems: list[str] = field(default_factory=list)  # Nodes that are left out
    recognised: bool = False
    damage: str = ""  # the first error in text that was passed over
    from_snapshot: bool = False
    other_kinds: set[str] = field(default_factory=set)  # that are passed over, to name in an error
    list_kinds: list[str] = field(default_factory=list)  # such as PodList, in the file's order


def read_contents(file: SavedFile) -> Contents:
    """The contents are not `recognised` if the file only happens to lie in a folder."""
    contents = Contents(file)
    try:
        text = bytearray() if file.is_a_log else file.read_utf8()
        beginning = text[:1000].decode(errors="replace")
        _take_text(contents, text)
        _check_dump_is_whole(contents)
        needed = file.named or (file.expected and not contents.other_kinds)
        if needed and not (contents.recognised or contents.text.not_read):
            raise HeadroomError(contents.damage or _not_recognised(beginning, contents))
    except HeadroomError as error:
        raise HeadroomError(f"{file}: {error}") from None
    return contents


def _take_text(contents: Contents, text: bytearray) -> None:
    with _unless_unrelated(contents, text):
        if document := whole_json(text):
            _take_document(contents, document)
            return
        remove_logs(text)
        for output in find_command_outputs(text):
            with _unless_unrelated(contents, output.utf8):
                _take_output(contents, output)


@contextmanager
def _unless_unrelated(contents: Contents, text: bytearray | memoryview) -> Iterator[None]:
    """An error in this text stands only if the text holds something that we need."""
    try:
        yield
    except (HeadroomError, RecursionError) as error:
        cause = "its nesting is past the limit" if isinstance(error, RecursionError) else str(error)
        if holds_what_we_need(text):
            raise HeadroomError(cause) from None
        contents.damage = contents.damage or cause


def _check_dump_is_whole(contents: Contents) -> None:
    """`kubectl cluster-info dump` writes the nodes, then for each namespace lists that run from events to pods."""
    kinds = contents.list_kinds
    is_a_dump = kinds[:3] == ["NodeList", "EventList", "ReplicationControllerList"]
    if is_a_dump and kinds.count("PodList") < kinds.count("EventList"):
        raise HeadroomError(DUMP_IS_CUT)


def other_kinds(files: Iterable[Contents]) -> str:
    return some(sorted({repr(shorten(kind)) for contents in files for kind in contents.other_kinds if kind}) or [""])


def _not_recognised(text: str, contents: Contents) -> str:
    beginning = text.strip().partition("\n")[0]
    if not beginning:
        return "it is empty"
    if "\0" in text:
        return "it is not text; if it is an archive, unpack it first"
    # Other text is not quoted: a file given by mistake may hold a secret.
    if beginning.lower().startswith(("error", "the connection to the server", "unable to connect")):
        return f"it holds kubectl's error instead of its output: {shorten(beginning, 200)}"
    kinds = f" (objects of kind {names} are not read)" if (names := other_kinds([contents])) else ""
    return f"it holds nothing that can be checked{kinds}; give {_WANTED}"


def _take_output(contents: Contents, output: CommandOutput) -> None:
    is_long = output.format == "text" and not contents.file.named and len(output.utf8) > MI
    if is_long and not _KILL_OR_EVENT.search(output.utf8):  # bundles hold long logs, and lines are slow to read
        contents.damage = contents.damage or "it holds nothing that can be checked"
    elif output.format in ("describe", "text"):
        contents.text.read(output)
        contents.recognised |= bool(contents.text.nodes or contents.text.pods or contents.text.events)
    elif output.format == "flagz":
        _take_reply(contents, FLAGZ, FLAGZ.decode(bytes(output.utf8)))
        contents.recognised = True
    else:
        documents = json_documents(output) if output.format == "json" else yaml_documents(output)
        for number, document in enumerate(documents, start=1):
            try:
                _take_document(contents, document)
            except HeadroomError as error:
                raise HeadroomError(f"document {number}: {error}" if len(documents) > 1 else str(error)) from None


def _take_document(contents: Contents, document: SavedDocument) -> None:
    outline = document.outline
    if outline.kind == snapshot.KIND:
        contents.manifest = snapshot.decode_manifest(document.raw)
    elif outline.kubeletconfig:
        _take_reply(contents, CONFIGZ, decode(document.raw, Configz))
    elif not outline.kind and any(key in bytes(outline.node) for key in (b'"nodeName"', b'"workingSetBytes"')):
        _take_reply(contents, SUMMARY, decode(document.raw, Summary))
    elif outline.kind.endswith("List") or outline.items is not None:
        _take_list(contents, document)
        return
    elif kind := _kind_of(outline):
        _take_object(contents, kind, document.raw, "")
    elif not outline.kind and (outline.allocatable or b'"allocatable"' in bytes(outline.status)):
        contents.text.nodes.append(Described(_cut_down_node(document)))
    else:
        contents.other_kinds.add(outline.kind)
        return
    contents.recognised = True


def _take_reply(contents: Contents, endpoint: Endpoint, reply: Any) -> None:
    endpoint.convert(reply)  # fails here, where the file can be named
    contents.replies.append((endpoint, reply))


def _cut_down_node(document: SavedDocument) -> NodeObject:
    if document.outline.allocatable:
        node = NodeObject(NodeMetadata(""), status=decode(document.raw, NodeStatus))
    else:
        part = decode(document.raw, _NodePart)
        node = NodeObject(part.metadata or NodeMetadata(""), part.spec, part.status)
    if not (node.status.capacity and node.status.allocatable):
        raise HeadroomError("it has only one of a Node's capacity and allocatable; paste both")
    return node


def _take_list(contents: Contents, document: SavedDocument) -> None:
    outline = document.outline
    contents.list_kinds.append(outline.kind)
    contents.from_snapshot |= outline.part_of == snapshot.KIND
    if outline.api_version and not outline.kind:  # kubectl writes a list's kind after its items
        raise HeadroomError("its last list is cut short; if you cut it yourself, add the line `kind: List`")
    # The API server names the kind once, for the list. kubectl names it in each item of a plain List.
    listed = _kind_of(Header(outline.kind.removesuffix("List"), outline.api_version))
    if not outline.items and outline.kind == "List":
        listed = PODS if "pod" in contents.file.stem.lower() else None
        contents.recognised = True
    if listed:
        contents.objects.setdefault(listed.resource, [])
        contents.recognised = True
    elif outline.kind != "List":
        contents.other_kinds.add(outline.kind.removesuffix("List"))
    for index, raw in enumerate(outline.items or ()):
        place = f"items[{index}]"
        if kind := listed or _kind_of(header := _header_of(raw, place)):
            _take_object(contents, kind, raw, place)
            contents.recognised = True
        else:
            contents.other_kinds.add(header.kind)
    if contents.objects and outline.metadata and outline.metadata.next_page:
        raise HeadroomError("it is one page of a longer list; save the whole list with kubectl get -o json")


def _header_of(item: Raw, place: str) -> Header:
    """Items that were lifted out of the API server's list name no kind, so their shape has to tell."""
    header = decode(item, Header, place) if is_object(item) else Header()
    if not header.kind and header.metadata:
        shape = decode(item, _Shape, place)
        header.kind = PODS.name if "containers" in shape.spec else NODES.name if "allocatable" in shape.status else ""
    return header


def _take_object(contents: Contents, kind: ObjectKind, raw: Raw, place: str) -> None:
    try:
        contents.objects.setdefault(kind.resource, []).append(decode(raw, kind.wire, place))
    except HeadroomError as error:
        if kind is not NODES:  # without one pod or rule, the figures of a node would be wrong and not just missing
            raise
        contents.problems.append(f"{contents.file}: {error}")


def _kind_of(header: Header) -> ObjectKind | None:
    if header.kind == PODS.name:
        return PODS
    namespace = header.metadata.namespace if header.metadata else None
    for kind in _KINDS:
        if kind.name == header.kind and _group(header.api_version or kind.api_version) == _group(kind.api_version):
            return None if kind.namespace and namespace and namespace != kind.namespace else kind
    return None


def _group(api_version: str) -> str:
    return api_version.rpartition("/")[0]
