"""Finds the kubelet settings in a platform's own file, and all else in it that may bear on a kubelet."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from msgspec import structs

from kube_headroom.errors import HeadroomError
from kube_headroom.policy.conversion import convert
from kube_headroom.policy.document import OTHER_KUBELET_KEYS, UNKNOWN, PolicyDocument, Settings
from kube_headroom.policy.forms import harmless
from kube_headroom.policy.forms.coverage import HARMLESS, PREVIEWED, Doubt, malformed, mistyped, paths_in, uncovered
from kube_headroom.policy.forms.flags import HARMLESS_FLAGS, flags_in, from_text, key_of, pairs_in
from kube_headroom.policy.forms.naming import ADVISED_FOR, ALL, Scope, in_pool, labelled
from kube_headroom.policy.forms.table import FORMS, KUBELET, NODEADM, Form
from kube_headroom.policy.forms.texts import SCRIPT, Documents, documents_in, has_content
from kube_headroom.policy.layers import EVERY_MAP, RESERVES, Layer, lay_over
from kube_headroom.policy.overlay import Overlay
from kube_headroom.policy.profile import Profile
from kube_headroom.policy.source_location import Allowance, SourceLocation, nearest, not_known
from kube_headroom.text import shorten
from kube_headroom.units import quantity
from kube_headroom.yaml_text import KeyPath, Tree, put, split, value_at

MAX_NODE_LABELS = 50  # that name a NodeConfig's nodes; further ones are not tested

_POLICY_KEYS = frozenset(PolicyDocument.__struct_encode_fields__) - {"version"}
_KUBELET_KEYS = PREVIEWED | OTHER_KUBELET_KEYS
_EMBEDDED_SETTINGS = re.compile(r"""kind["']?: *["']?(NodeConfig|KubeletConfiguration)|\[settings\b""")
_EXPRESSION = re.compile(r"[a-z]+_[a-z]|[(*/]|vcpus")


def is_platform_document(written: object) -> bool:
    if not isinstance(written, dict) or _POLICY_KEYS & written.keys():
        return False
    return bool({"kubeletconfig", "kind", "apiVersion"} & written.keys() or _forms_of(written))


def find_overlays(documents: Documents, allowance: Allowance) -> tuple[list[Overlay], list[Doubt]]:
    """For one file."""
    _, first = documents[0]
    # Talos states a machine's type in one document for all of the file.
    machine = next(filter(None, (value_at(written, ("machine",)) for written, _ in documents)), None)
    finder = _Finder(PurePath(first.file).name, allowance, {"machine": machine})
    found = []
    for written, location in documents:
        pool = _advised_for(location)
        for each in finder.in_document(written, location):
            scope = in_pool(pool) if pool is not None and each.scope == ALL else each.scope
            found.append(structs.replace(each, scope=scope, advised_for=pool))
    if not found:
        if doubt := next((each for each in finder.doubts if each.location.path), None):
            raise doubt.location.error(doubt.why)
        titles = ", ".join(dict.fromkeys(form.title for form in FORMS))
        raise first.error(f"this is no policy, and has no kubelet settings; they are read from: {titles}")
    return found, finder.doubts


class _Finder:
    def __init__(self, file: str, allowance: Allowance, shared: Tree) -> None:
        self.doubts: list[Doubt] = []
        self._shared = shared
        self._file = file
        self._allowance = allowance

    def in_document(self, written: object, location: SourceLocation, outer: Scope | None = None) -> Iterator[Overlay]:
        """`outer` is the scope of the file whose text holds this one."""
        read: set[KeyPath] = set()
        known = paths_in(harmless.OBJECT)
        if not isinstance(written, dict):
            self.doubts.append(Doubt(location))
            return
        if "kubeletconfig" in written:  # as /configz gives it
            read.add(("kubeletconfig",))
            yield from self.in_document(written["kubeletconfig"], location.at("kubeletconfig"), outer)
        elif isinstance(written.get("items"), list):
            read.add(("items",))
            for index, item in enumerate(written["items"]):
                yield from self.in_document(item, location.at("items", index), outer)
        elif forms := _forms_of(written):
            for form in forms:
                read, known = read | _read_paths(form), known | _harmless_paths(form)
                if not form.each_of:
                    yield from self._in_group(form, self._shared | written, location, outer)
                elif isinstance(groups := written.get(form.each_of), dict):
                    self.doubts.append(Doubt(location.at(form.each_of), "a list was expected"))
                elif isinstance(groups, list):
                    for index, group in enumerate(groups):
                        yield from self._in_group(form, group, location.at(form.each_of, index), outer)
        elif written.get("kind") in harmless.KINDS.split():
            known = {()}
        else:
            kind = shorten(str(written.get("kind", "document")))
            self.doubts.append(Doubt(location, f"this {kind} is not read, and may bear on a kubelet"))
            return
        self.doubts += uncovered(written, location, read, known)

    def _in_group(self, form: Form, group: Tree, location: SourceLocation, outer: Scope | None) -> Iterator[Overlay]:
        if not isinstance(group, dict):
            return
        flags, flag_locations, labels = self._flags(form, group, location)
        scope = outer or form.naming.read(group)
        if form is NODEADM and labels and scope == ALL:
            scope = labelled(dict(list(labels.items())[:MAX_NODE_LABELS]))
        for path in form.embedded:
            yield from self._in_embedded(value_at(group, path), location.at(*path), scope, nested=outer is not None)
        written = None if form.settings is None else value_at(group, form.settings)
        sizing = value_at(group, form.auto_sizing) if form.auto_sizing else None
        if sizing is not None and not value_at(written, ("systemReserved",)):
            self.doubts.append(Doubt(location.at(*form.auto_sizing), "automatic sizing cannot be previewed"))
        if written is not None or form.name or form.options:
            here = location.at(*form.settings or ())
            if not isinstance(written, dict | None):
                raise here.error("expected a mapping of kubelet settings")
            self.doubts += mistyped(here) if written and not form.has_expressions else ()
            options, locations, refusals = _options(form, group, location)
            overlay = self._overlay(form, scope, options | (written or {}), here, locations)
            yield structs.replace(overlay, refusals=(*refusals, *form.refuses(group, written or {})))
        if form.flags and value_at(group, form.flags):
            on_command_line = structs.replace(form, replaces=lambda node: EVERY_MAP, maps_as_text=True)
            overlay = self._overlay(on_command_line, scope, flags, location.at(*form.flags), flag_locations)
            yield structs.replace(overlay, as_flags=True)

    def _flags(
        self, form: Form, group: Tree, location: SourceLocation
    ) -> tuple[Tree, dict[str, SourceLocation], dict[str, str]]:
        """The settings among them, where each is written, and the node's labels."""
        settings: Tree = {}
        locations, labels = {}, dict[str, str]()
        if form.flags is None or (written := value_at(group, form.flags)) is None:
            return {}, {}, {}
        for steps, name, value in flags_in(written, as_shell=form is NODEADM):
            here, key = location.at(*form.flags, *steps), key_of(name)
            labels |= pairs_in(value) if name == "node-labels" else {}
            if name in HARMLESS_FLAGS:
                self.doubts += uncovered(value, here, (), {()})
            elif key is None or (key, value) == ("maxPods", "0"):  # only in a file does 0 stand for the default
                why = f"--{shorten(name)} cannot be previewed" if name else "this is no flag"
                self.doubts.append(Doubt(here, why, (name, value)))
            else:
                # The kubelet adds up the entries of a map that is given twice.
                adds = key in settings and key in (*EVERY_MAP, "enforceNodeAllocatable")
                settings[key], locations[key] = f"{settings[key]},{value}" if adds else value, here
        return settings, locations, labels

    def _in_embedded(self, value: object, location: SourceLocation, scope: Scope, *, nested: bool) -> Iterator[Overlay]:
        if not value or (isinstance(value, str) and not has_content(value)):
            return
        if isinstance(value, dict) and not nested:  # eksctl has Bottlerocket's settings as YAML
            yield from self.in_document({"settings": {}} | value, location, scope)
            return
        if nested or not isinstance(value, str) or not _EMBEDDED_SETTINGS.search(value):
            self.doubts.append(Doubt(location, SCRIPT))
            return
        try:
            documents, doubts = documents_in(value, f"{location.file}, in the text of {location.keys}")
        except HeadroomError as error:
            documents, doubts = [], [Doubt(location, f"in its text, {error}")]
        self.doubts += [Doubt(location, each.why) for each in doubts]
        for written, inner in documents:
            yield from self.in_document(written, inner, scope)

    def _overlay(
        self, form: Form, scope: Scope, written: Tree, location: SourceLocation, locations: dict[str, SourceLocation]
    ) -> Overlay:
        for key in written.keys() - _KUBELET_KEYS:
            # The kubelet passes over a key that it does not know, so a slip would leave the old value in force.
            if nearest(key, PREVIEWED, likeness=0.9):
                raise location.at(key).error(not_known("key", key, PREVIEWED))
        written = {key: value for key, value in written.items() if value is not None and key in _KUBELET_KEYS}
        if form.maps_as_text:
            written = from_text(written)
        for key in RESERVES:
            if written.get(key) and isinstance(written[key], dict):
                given = {
                    each: self._quantity(form, value, location.at(key, each)) for each, value in written[key].items()
                }
                written[key] = form.completes.get(key, {}) | given
        settings = convert(written, Settings, location, self._allowance)
        Profile(lay_over([Layer()], settings, location, self._allowance), self._allowance)  # raises if bad
        self.doubts += malformed(settings, location)
        locations = {key: location.at(key) for key in written} | locations
        return Overlay(
            file=self._file, form=form, scope=scope, settings=settings, location=location, locations=locations
        )

    def _quantity(self, form: Form, written: object, location: SourceLocation) -> str:
        """A platform's file has no formulas or parameters."""
        if form.has_expressions and _EXPRESSION.search(str(written)):
            self.doubts.append(Doubt(location, "an expression cannot be previewed"))
            return UNKNOWN
        location.parse(quantity.parse, str(written))
        return str(written)


def _options(form: Form, group: Tree, location: SourceLocation) -> tuple[Tree, dict[str, SourceLocation], list[str]]:
    """The platform's own options as kubelet settings, where each is written, and those that it would refuse."""
    settings: Tree = {}
    locations, refusals = {}, []
    for name, option in form.options.items():
        if (value := value_at(group, split(name))) is None:
            continue
        here, path = location.at(*split(name)), tuple(option.setting.split(".", 1))
        if option.unit or option.range:
            value = f"{value}{option.unit}"
            if here.parse(option.nearest, value) != value:
                refusals.append(f"{name} must be {option.range}")
        put(settings, path, value)
        locations[path[0]] = here
    return settings, locations, refusals


def _forms_of(document: Tree) -> list[Form]:
    if "kind" not in document:
        marked = [form for form in FORMS if any(value_at(document, split(mark)) is not None for mark in form.marks)]
        return marked or ([KUBELET] if (_KUBELET_KEYS - {"apiVersion"}) & document.keys() else [])
    group = str(document.get("apiVersion", "")).partition("/")[0]
    return [form for form in FORMS if form.kind == document["kind"] and form.api_version.startswith(group)]


def _read_paths(form: Form) -> set[KeyPath]:
    paths = {*form.embedded, *map(split, form.options), *filter(None, [form.flags, form.auto_sizing])}
    paths |= set() if form.settings is None else {(*form.settings, key) for key in PREVIEWED}
    return {(form.each_of, "*", *path) for path in paths} if form.each_of else paths


def _harmless_paths(form: Form) -> set[KeyPath]:
    above = (form.each_of, "*") if form.each_of else ()
    in_settings = {} if form.settings is None else {".".join((*above, *form.settings)): HARMLESS}
    return paths_in(form.harmless) | paths_in(in_settings)


def _advised_for(document: SourceLocation) -> str | None:
    """The pool that the comment right above a document names."""
    if ADVISED_FOR not in document.text or not document.is_yaml:
        return None
    above = ["", *document.text.split("\n")][document.line - 1].strip()
    return above.removeprefix(ADVISED_FOR).strip() if above.startswith(ADVISED_FOR) else None


def rivals(overlays: list[Overlay]) -> Iterator[Doubt]:
    """Documents that seem to be for the same nodes are most often meant for two pools, and one would hide the other."""
    alike: dict[object, Overlay] = {}
    for_all: dict[str, Overlay] = {}  # by key, among those that name no nodes
    for each in sorted((each for each in overlays if each.settings.as_written), key=lambda each: each.scope.narrowness):
        written = each.settings.as_written
        first = alike.setdefault((each.form.title, each.scope, each.as_flags), each)
        hidden = [first] if first.settings.as_written != written else []
        for key in [""] if each.form.only_last_counts else sorted(written.keys() - {"kind", "apiVersion"}):
            other = for_all.get(key, each) if each.scope.narrowness else for_all.setdefault(key, each)
            apart = (other.location.file, other.location.document) != (each.location.file, each.location.document)
            if apart and (not key or other.settings.as_written[key] != written[key]):
                hidden.append(other)
        if hidden:
            why = f"{hidden[0].location} may be for the same nodes; pass each alone, and choose its nodes with -l"
            yield Doubt(each.location, why)
