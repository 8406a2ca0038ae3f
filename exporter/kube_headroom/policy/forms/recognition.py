"""Finds the kubelet settings in a platform's own file."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from msgspec import structs

from kube_headroom.errors import HeadroomError
from kube_headroom.facts.other_settings import KEYS
from kube_headroom.policy.conversion import convert
from kube_headroom.policy.document import UNKNOWN, PolicyDocument, Settings
from kube_headroom.policy.forms.flags import flags_in, from_text, pairs_in, settings_of
from kube_headroom.policy.forms.naming import ALL, Scope, labelled
from kube_headroom.policy.forms.paths import Tree, value_at
from kube_headroom.policy.forms.table import FORMS, KUBELET, NODEADM, TALOS, Form
from kube_headroom.policy.kubelet_keys import OTHER_KUBELET_KEYS
from kube_headroom.policy.layers import EVERY_MAP, RESERVES, Layer, lay_over
from kube_headroom.policy.overlay import Overlay
from kube_headroom.policy.profile import Profile, Traits
from kube_headroom.policy.source_location import Allowance, SourceLocation, nearest, not_known
from kube_headroom.units import quantity
from kube_headroom.yaml_text import load_documents

MAX_NODE_LABELS = 50  # that name a NodeConfig's nodes; further ones are not tested

_POLICY_KEYS = frozenset(PolicyDocument.__struct_encode_fields__) - {"version"}
_WORKED_OUT = frozenset(Settings.__struct_encode_fields__) - {"parameters", "variants", "unlistedSettings", "asWritten"}
_KUBELET_KEYS = _WORKED_OUT | OTHER_KUBELET_KEYS
_MIME_PART = re.compile(r"(?ims)^content-type: application/node\.eks\.aws(?:[^\n]*\n){1,8}?\r?\n(.*?)(?=^--[^-]|\Z)")
_EMBEDDED_KIND = re.compile(r"""kind["']?: *["']?(NodeConfig|KubeletConfiguration)""")
_SPEAKS_OF_SETTINGS = re.compile(r"(?i)reserved|eviction|max.?pods|image.?gc")
_EXPRESSION = re.compile(r"[a-z]+_[a-z]|[(*/]|vcpus")


def is_platform_document(written: object) -> bool:
    if not isinstance(written, dict) or _POLICY_KEYS & written.keys():
        return False
    return bool({"machine", "kubeletconfig", *_KUBELET_KEYS} & written.keys())


def without_mime(text: str) -> str:
    """Of a node's user data in MIME, only the NodeConfigs, each on the lines that it had. Other text stays whole."""
    kept, end = [], 0
    for part in _MIME_PART.finditer(text):
        kept += ["\n" * (text.count("\n", end, part.start(1)) - 1), "---\n", part[1]]
        end = part.end(1)
    return "".join(kept) or text


def find_overlays(documents: Sequence[tuple[object, SourceLocation]], allowance: Allowance) -> list[Overlay]:
    """For one file. Its other objects, such as kubeadm's ClusterConfiguration, are passed over."""
    _, first = documents[0]
    # Talos states a machine's type in one document for all of the file.
    machine = next(filter(None, (value_at(written, ("machine",)) for written, _ in documents)), None)
    finder = _Finder(PurePath(first.file).name, allowance, {"machine": machine})
    found = [overlay for written, location in documents for overlay in finder.in_document(written, location)]
    if not found:
        titles = ", ".join(dict.fromkeys(form.title for form in FORMS))
        raise first.error(f"this is no policy, and has no kubelet settings; they are read from: {titles}")
    return found


class _Finder:
    def __init__(self, file: str, allowance: Allowance, shared: Tree) -> None:
        self._shared = shared
        self._file = file
        self._allowance = allowance

    def in_document(self, written: object, location: SourceLocation, outer: Scope | None = None) -> Iterator[Overlay]:
        """`outer` is the scope of the file whose text holds this one."""
        if not isinstance(written, dict):
            return
        if "kubeletconfig" in written:  # as /configz gives it
            yield from self.in_document(written["kubeletconfig"], location.at("kubeletconfig"), outer)
        elif isinstance(written.get("items"), list):
            for index, item in enumerate(written["items"]):
                yield from self.in_document(item, location.at("items", index), outer)
        else:
            for form in _forms_of(written):
                if not form.each_of:
                    yield from self._in_group(form, self._shared | written, location, outer)
                elif isinstance(groups := written.get(form.each_of), list):
                    for index, group in enumerate(groups):
                        yield from self._in_group(form, group, location.at(form.each_of, index), outer)

    def _in_group(self, form: Form, group: Tree, location: SourceLocation, outer: Scope | None) -> Iterator[Overlay]:
        flags = flags_in(value_at(group, form.flags)) if form.flags else {}
        scope = outer or form.naming.read(group)
        if form is NODEADM and (labels := pairs_in(str(flags.pop("node-labels", "")))) and scope == ALL:
            scope = labelled(dict(list(labels.items())[:MAX_NODE_LABELS]))
        opaque = [".".join(path) for path in form.opaque if value_at(group, path) not in (None, "false")]
        if form.embedded and outer is None and isinstance(text := value_at(group, form.embedded), str):
            inner = list(self._in_text(text, location.at(*form.embedded), scope))
            yield from inner
            if (not inner or _MIME_PART.search(text)) and _SPEAKS_OF_SETTINGS.search(_MIME_PART.sub("", text)):
                opaque.append(".".join(form.embedded))
        written = None if form.settings is None else value_at(group, form.settings)
        if written is not None or form.name:
            here = location.at(*form.settings or ())
            if not isinstance(written, dict | None):
                raise here.error("expected a mapping of kubelet settings")
            aliased = {key: value_at(group, (alias,)) for alias, key in form.aliases.items()}
            yield self._overlay(form, scope, aliased | (written or {}), here, opaque)
        if flags and form.flags:
            on_command_line = structs.replace(form, replaces=lambda node: EVERY_MAP)
            yield self._overlay(on_command_line, scope, settings_of(flags), location.at(*form.flags), [])

    def _in_text(self, text: str, location: SourceLocation, scope: Scope) -> Iterator[Overlay]:
        text = without_mime(text)
        if not _EMBEDDED_KIND.search(text) or text.lstrip().startswith(("#!", "MIME", "Content-Type")):
            return
        try:
            documents = load_documents(text, typed=False)
        except HeadroomError as error:
            raise location.error(f"in its text, {error}") from None
        name = f"{location.file}, in the text of {'.'.join(map(str, location.path))}"
        for index, written in enumerate(documents):
            yield from self.in_document(written, SourceLocation(name, text, index), scope)

    def _overlay(self, form: Form, scope: Scope, written: Tree, location: SourceLocation, opaque: list[str]) -> Overlay:
        unread = list(opaque)
        written = {key: value for key, value in written.items() if value is not None}
        if form.maps_as_text:
            written = from_text(written)
        for key in sorted(written.keys() - _KUBELET_KEYS):
            # The kubelet passes over a key that it does not know, so a slip would leave the old value in force.
            if nearest(key, _WORKED_OUT | KEYS, likeness=0.9):
                raise location.at(key).error(not_known("key", key, _WORKED_OUT | KEYS))
            unread.append(key)
            del written[key]
        for key in RESERVES:
            if written.get(key) and isinstance(written[key], dict):
                given = {each: _quantity(form, value, location.at(key, each)) for each, value in written[key].items()}
                written[key] = form.completes.get(key, {}) | given
                unread += [f"{key}.{each}" for each in given if given[each] == UNKNOWN]
        settings = convert(written, Settings, location, self._allowance)
        Profile(lay_over([Layer()], settings, location, self._allowance), Traits(), self._allowance)  # raises if bad
        return Overlay(
            file=self._file,
            form=form,
            scope=scope,
            settings=settings,
            location=location,
            unread=tuple(unread),
            opaque=tuple(opaque),
        )


def _forms_of(document: Tree) -> list[Form]:
    if "kind" not in document:
        if "machine" in document:
            return [TALOS]
        return [KUBELET] if (_KUBELET_KEYS - {"apiVersion"}) & document.keys() else []
    group = str(document.get("apiVersion", "")).partition("/")[0]
    return [form for form in FORMS if form.kind == document["kind"] and form.api_version.startswith(group)]


def _quantity(form: Form, written: object, location: SourceLocation) -> str:
    """A platform's file has no formulas or parameters."""
    if form.has_expressions and _EXPRESSION.search(str(written)):
        return UNKNOWN
    location.parse(quantity.parse, str(written))
    return str(written)
