"""JSON and YAML text as documents. Their objects stay undecoded until their kind is known."""

import re
import textwrap
from typing import TypeVar

import msgspec
from msgspec import Raw, Struct

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.decode.meta import Wire
from kube_headroom.sources.saved.command_output import CommandOutput
from kube_headroom.text import shorten

Decoded = TypeVar("Decoded")

_BYTE = re.compile(r" \(byte (\d+)\)")
_TAIL_BYTES = 4096


class HeaderMetadata(Wire):
    namespace: str | None = None
    next_page: str | None = msgspec.field(default=None, name="continue")


class Header(Wire):
    kind: str = ""
    api_version: str = ""
    metadata: HeaderMetadata | None = None


class DocumentOutline(Header):
    """Enough of a document to tell what it is."""

    items: list[Raw] | None = None
    node: Raw = Raw()  # a kubelet's summary
    kubeletconfig: Raw = Raw()
    part_of: str = ""  # set in the lists of a snapshot
    status: Raw = Raw()
    allocatable: Raw = Raw()  # a Node's status, cut out of it


class SavedDocument(Struct):
    raw: Raw
    outline: DocumentOutline


def json_documents(output: CommandOutput) -> list[SavedDocument]:
    """One value, or several as `jq` prints them."""
    try:
        return _documents(msgspec.json.Decoder(Raw).decode_lines(output.utf8))
    except msgspec.DecodeError as error:
        raise HeadroomError(_located(str(error), output.utf8, output.first_line)) from None


def whole_json(text: bytearray) -> SavedDocument | None:
    """The usual case, in one pass: the text is a single object and nothing else."""
    try:
        return SavedDocument(Raw(text), msgspec.json.decode(text, type=DocumentOutline))
    except msgspec.DecodeError:
        return None


def yaml_documents(output: CommandOutput) -> list[SavedDocument]:
    from kube_headroom.yaml_text import load_documents

    # Blank lines in place of what came before keep the line numbers of errors right.
    text = "\n" * (output.first_line - 1) + textwrap.dedent(output.text.replace("\r\n", "\n"))
    values = load_documents(text, may_hold_secrets=True)
    return _documents([Raw(msgspec.json.encode(value)) for value in values])


def decode(raw: Raw, into: type[Decoded], place: str = "") -> Decoded:
    try:
        return msgspec.json.decode(raw, type=into)
    except msgspec.DecodeError as error:
        cause, _, path = str(error).partition(" - at `$")
        where = (place + path.removesuffix("`")).lstrip(".")
        raise HeadroomError(f"{where}: {shorten(cause, 200)}" if where else shorten(cause, 200)) from None


def is_object(raw: Raw) -> bool:
    return memoryview(raw)[0] == ord("{")


def _documents(values: list[Raw]) -> list[SavedDocument]:
    found = []
    for raw in values:
        if is_object(raw):
            found.append(SavedDocument(raw, decode(raw, DocumentOutline)))
        elif memoryview(raw)[0] == ord("["):  # `jq .items`
            found.append(SavedDocument(raw, DocumentOutline(kind="List", items=decode(raw, list[Raw]))))
    return found


def _located(message: str, text: memoryview, first_line: int) -> str:
    if not (byte := _BYTE.search(message)):
        before, ending = bytes(text[:-_TAIL_BYTES]), bytes(text[-_TAIL_BYTES:]).rstrip()
        last_line = first_line + before.count(b"\n") + ending.count(b"\n")
        return f"line {last_line}: the JSON is cut short" if "truncated" in message else message
    before = bytes(text[: int(byte[1])])
    line, column = first_line + before.count(b"\n"), len(before) - before.rfind(b"\n")
    return f"line {line}, column {column}: {_BYTE.sub('', message)}"
