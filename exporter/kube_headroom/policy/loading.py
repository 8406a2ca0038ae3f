"""From files to policy documents whose keys and types are right."""

import json
import stat
import types
import typing
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from kube_headroom.errors import HeadroomError
from kube_headroom.policy.document import VERSION, Name, PolicyDocument, Settings
from kube_headroom.policy.place import Allowance, Place, nearest, not_known
from kube_headroom.policy.unused_keys import UNUSED_KUBELET_KEYS
from kube_headroom.text import printable, shorten
from kube_headroom.yaml_text import load_documents

MAX_BYTES = 1024**2  # for all files together; a ConfigMap holds no more
MAX_FILES = 256
SUFFIXES = (".yaml", ".yml", ".json")


def policy_files(paths: Sequence[Path]) -> list[Path]:
    """The files that these files and folders stand for, each once.

    In a folder, hidden entries are skipped: a mounted ConfigMap keeps its real files under `..data` and links to
    them by name. The links are returned unresolved, so that they still hold after Kubernetes swaps `..data`.
    """
    files: dict[object, Path] = {}
    try:
        for path in paths:
            for file in _folder(path) if stat.S_ISDIR(path.stat().st_mode) else [path]:
                files.setdefault(file.absolute(), file)
    except OSError as error:
        raise _unreadable(error) from None
    if len(files) > MAX_FILES:
        raise HeadroomError(f"the policy has {len(files)} files, past the limit of {MAX_FILES}")
    return list(files.values())


def read_documents(files: Sequence[Path]) -> Iterator[tuple[PolicyDocument, Place]]:
    bytes_left, allowance = MAX_BYTES, Allowance()
    for file in files:
        name = printable(str(file))
        try:
            with file.open("rb") as stream:
                data = stream.read(bytes_left + 1)
        except OSError as error:
            raise _unreadable(error) from None
        bytes_left -= len(data)
        if bytes_left < 0:
            raise HeadroomError(f"{name}: the policy is past the size limit of 1 MiB for all its files")
        try:
            text = data.decode(json.detect_encoding(data))
            documents = load_documents(text, typed=False)
        except UnicodeDecodeError as error:
            raise HeadroomError(f"{name}: byte {error.start} is not valid text; save the file as UTF-8") from None
        except HeadroomError as error:
            raise HeadroomError(f"{name}: {error}") from None
        if not text.strip():  # as a failed `adopt > policy.yaml` leaves it
            raise HeadroomError(f"{name}: the file is empty; for a policy that changes nothing, write {{}}")
        for index, written in enumerate(documents):
            place = Place(name, text, index)
            yield _document(written, place, allowance), place


def _folder(path: Path) -> list[Path]:
    shown = sorted(entry for entry in path.iterdir() if not entry.name.startswith(".") and entry.is_file())
    files = [entry for entry in shown if entry.suffix.lower() in SUFFIXES]
    if shown and not files:
        raise HeadroomError(f"{printable(str(path))}: no file in this folder ends in {', '.join(SUFFIXES)}")
    return files


def _unreadable(error: OSError) -> HeadroomError:
    return HeadroomError(printable(f"cannot read the policy {error.filename or ''}: {error.strerror}"))


def _document(written: object, place: Place, allowance: Allowance) -> PolicyDocument:
    if isinstance(written, dict):
        if written.get("version") not in (None, str(VERSION)):
            raise place.at("version").error(f"this release reads only policies of version {VERSION}")
        if written.get("kind") == "KubeletConfiguration":
            raise place.error("a KubeletConfiguration goes inside a profile: put it under `profile:` with a `name`")
    document: PolicyDocument = _convert(written, PolicyDocument, place, allowance)
    return document


def _convert(value: object, annotation: Any, place: Place, allowance: Allowance) -> Any:
    """Goes down by hand and leaves only scalars to msgspec, whose errors give neither a line nor a mapping's key."""
    allowance.spend(place)
    forms = _forms(annotation)
    form = forms.get(type(value))
    if form is None:
        wanted = " or ".join(_WORDS[kind] for kind in forms)
        raise place.error(f"expected {wanted}, but found {_WORDS[type(value)]}")
    if isinstance(value, list):
        item = typing.get_args(form)[0]
        return tuple(_convert(each, item, place.at(index), allowance) for index, each in enumerate(value))
    if not isinstance(value, dict):
        return _scalar(str(value), form, place)
    if typing.get_origin(form) is dict:
        item = typing.get_args(form)[1]
        return {key: _convert(each, item, place.at(key), allowance) for key, each in value.items()}
    return _struct(value, form, place, allowance)


def _struct(written: dict[str, object], struct: type, place: Place, allowance: Allowance) -> object:
    fields = _fields(struct)
    ignored = UNUSED_KUBELET_KEYS if issubclass(struct, Settings) else frozenset()
    values = {}
    for key, value in written.items():
        if key not in fields and key not in ignored:
            valid = [*fields, *ignored]
            raise place.at(key).error(not_known("key", key, valid if nearest(key, valid) else fields))
        if key in fields and value is not None:
            values[fields[key].name] = _convert(value, fields[key].type, place.at(key), allowance)
    for key, field in fields.items():
        if field.required and field.name not in values:
            raise place.error(f"the key {key!r} is missing")
    return struct(**values)


def _scalar(text: str, annotation: Any, place: Place) -> object:
    if annotation is str:
        return text
    if typing.get_origin(annotation) is typing.Literal:
        place.require_known("value", text, typing.get_args(annotation))
    try:
        return msgspec.convert(text, annotation, strict=False)
    except msgspec.ValidationError as error:
        problem = (
            "a name has up to 100 ASCII letters, digits, dots, dashes and underscores" if annotation is Name else error
        )
        raise place.error(f"{shorten(text)!r} is not valid here: {problem}") from None


_WORDS = {dict: "a mapping", list: "a list", str: "a single value", types.NoneType: "nothing"}


@cache
def _forms(annotation: Any) -> dict[type, Any]:
    """The member of a union that takes each kind of YAML value."""
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    forms: dict[type, Any] = {}
    for member in typing.get_args(annotation) if is_union else (annotation,):
        origin = typing.get_origin(member)
        if origin is dict or hasattr(member, "__struct_fields__"):
            forms[dict] = member
        elif origin is tuple:
            forms[list] = member
        elif member is not types.NoneType and forms.get(str) is not str:
            forms[str] = member
    return forms


@cache
def _fields(struct: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(struct)}
