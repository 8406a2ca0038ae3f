"""From plain YAML values to the policy's types, with errors that give the line."""

import types
import typing
from functools import cache
from typing import Any

import msgspec

from kube_headroom.policy.document import OTHER_KUBELET_KEYS, Name, Settings
from kube_headroom.policy.source_location import Allowance, SourceLocation, nearest, not_known
from kube_headroom.text import shorten


def convert(value: object, annotation: Any, location: SourceLocation, allowance: Allowance) -> Any:
    """Goes down by hand and leaves only scalars to msgspec, whose errors give neither a line nor a mapping's key."""
    allowance.spend(location)
    forms = _forms(annotation)
    form = forms.get(type(value))
    if form is None:
        wanted = " or ".join(_WORDS[kind] for kind in forms)
        raise location.error(f"expected {wanted}, but found {_WORDS[type(value)]}")
    if isinstance(value, list):
        item = typing.get_args(form)[0]
        return tuple(convert(each, item, location.at(index), allowance) for index, each in enumerate(value))
    if not isinstance(value, dict):
        return _scalar(str(value), form, location)
    if typing.get_origin(form) is dict:
        item = typing.get_args(form)[1]
        return {key: convert(each, item, location.at(key), allowance) for key, each in value.items()}
    return _struct(value, form, location, allowance)


def _struct(written: dict[str, object], struct: type, location: SourceLocation, allowance: Allowance) -> object:
    fields = _fields(struct)
    accepted = OTHER_KUBELET_KEYS if issubclass(struct, Settings) else frozenset()
    values: dict[str, object] = {}
    if accepted:
        values["as_written"] = {key: value for key, value in written.items() if value is not None}
    for key, value in written.items():
        if key not in fields and key not in accepted:
            valid = [*fields, *accepted]
            raise location.at(key).error(not_known("key", key, valid if nearest(key, valid) else fields))
        if key in fields and value is not None:
            values[fields[key].name] = convert(value, fields[key].type, location.at(key), allowance)
    for key, field in fields.items():
        if field.required and field.name not in values:
            raise location.error(f"the key {key!r} is missing")
    return struct(**values)


def _scalar(text: str, annotation: Any, location: SourceLocation) -> object:
    if annotation is str:
        return text
    if typing.get_origin(annotation) is typing.Literal:
        location.require_known("value", text, typing.get_args(annotation))
    try:
        return msgspec.convert(text, annotation, strict=False)
    except msgspec.ValidationError as error:
        problem = (
            "a name has up to 100 ASCII letters, digits, dots, dashes and underscores" if annotation is Name else error
        )
        raise location.error(f"{shorten(text)!r} is not valid here: {problem}") from None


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
    return {field.encode_name: field for field in msgspec.structs.fields(struct) if field.name != "as_written"}
