"""Writes changes to kubelet settings in a platform's own form."""

import json
import re

import yaml

from kube_headroom.facts.node import ROLE_PREFIX, Node
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.tuning.recommend import version_in
from kube_headroom.policy.forms.naming import ADVISED_FOR
from kube_headroom.policy.forms.table import (
    AKS,
    BOTTLEROCKET,
    EKSCTL,
    EKSCTL_MANAGED,
    FORMS,
    KUBELET,
    NODEADM,
    TALOS,
    TALOS_DOCUMENT,
    Form,
)
from kube_headroom.policy.layers import RESERVES
from kube_headroom.text import printable, yaml_comments
from kube_headroom.units.resources import exact_quantity
from kube_headroom.yaml_text import Tree, put, split

FORMATS = tuple(dict.fromkeys(form.name for form in FORMS if form.name))
COMMENT_WIDTH = 78  # a terminal shows the settings indented by two

# Only what changes, as the kubelet spells it: entries of kubeReserved, systemReserved and evictionHard.
ChangedMaps = dict[str, dict[str, str]]


def write_settings(name: str, changes: ChangedMaps, node: Node, running: KubeletSettings | None, pool: str) -> str:
    """For the pool that `node` is in. A map that the form would replace whole is completed from `running`."""
    form, notes = _form_for(name, node)
    if form.name == "eksctl" and node.os_image.startswith("Windows"):
        return _comments(["eksctl takes no kubelet settings for a group of Windows nodes."])
    in_bottlerocket = form.name == "eksctl" and node.os_image.startswith("Bottlerocket")
    replaced = (BOTTLEROCKET if in_bottlerocket else form).replaces(node)
    settings: Tree = {}
    for key, entries in changes.items():
        # In the kubelet's own file, a map that is pasted in takes the place of the old one.
        if form is KUBELET or key in replaced or key in form.completes:
            if (now := _entries(running, key)) is None:
                notes.append(f"{key} replaces the whole map, so add the other entries that the nodes have now.")
            else:
                entries = dict.fromkeys(form.completes.get(key, ()), "0") | now | entries
            if form.name == "talos" and key == "systemReserved":
                entries = {"pid": "100"} | entries  # Talos's own, which no metric shows
        as_text = form.maps_as_text and key not in RESERVES
        settings[key] = ",".join(f"{signal}<{value}" for signal, value in entries.items()) if as_text else entries
    mark = f"{ADVISED_FOR} {printable(pool)}".rstrip()
    return f"{_comments(notes)}{mark}\n{_document(form, settings, node, in_bottlerocket=in_bottlerocket)}"


def _form_for(name: str, node: Node) -> tuple[Form, list[str]]:
    """With the comments that go above it."""
    rows = [form for form in FORMS if form.name == name]
    form = EKSCTL_MANAGED if name == "eksctl" and "eks.amazonaws.com/nodegroup" in node.labels else rows[0]
    if form is TALOS and node.os_image.startswith("Talos") and (version_in(node.os_image) or (0, 0)) >= (1, 14):
        form = TALOS_DOCUMENT
    if form is EKSCTL_MANAGED and (node.os_image == "Amazon Linux 2" or node.os_image.startswith("Ubuntu")):
        return EKSCTL, [EKSCTL.hint, f"A managed group of stock {printable(node.os_image)} cannot take these settings."]
    return form, [form.hint]


def stand_in(pool: str, os_image: str = "") -> Node:
    """For a pool known only by name. Karpenter's pools do not show their class, and eksctl's are taken as managed."""
    roles = {ROLE_PREFIX + role: "" for role in pool.split(",")}
    labels = ("alpha.eksctl.io/nodegroup-name", "eks.amazonaws.com/nodegroup", "kops.k8s.io/instancegroup")
    return Node(name="", labels=roles | dict.fromkeys(labels, pool) if pool else {}, os_image=os_image)


def _document(form: Form, settings: Tree, node: Node, *, in_bottlerocket: bool = False) -> str:
    document: Tree = {"apiVersion": form.api_version, "kind": form.kind} if form.kind else {}
    group: Tree = {} if form.each_of else document
    form.naming.write(group, node)
    if in_bottlerocket:
        group |= {"amiFamily": "Bottlerocket", "bottlerocket": _as_options(BOTTLEROCKET, settings)}
    elif form.settings:
        put(group, form.settings, settings)
    elif form.embedded:
        put(group, form.embedded[0], _document(NODEADM, settings, node))
    elif form.flags:
        put(group, form.flags, [_as_flag(key, entries) for key, entries in settings.items()])
    else:
        group |= _as_options(form, settings) if form.options else settings
    if form is AKS:
        return json.dumps(document, indent=2) + "\n"
    return yaml.dump(document | ({form.each_of: [group]} if form.each_of else {}), Dumper=_Dumper, sort_keys=False)


def _as_options(form: Form, settings: ChangedMaps) -> Tree:
    options: Tree = {}
    for name, option in form.options.items():
        key, _, entry = option.setting.partition(".")
        if key in settings and not entry:
            put(options, split(name), settings[key])
        elif entry in settings.get(key, ()):
            put(options, split(name), option.value_for(settings[key][entry]))
    return options


def _as_flag(key: str, entries: dict[str, str]) -> str:
    name, sign = re.sub("(?=[A-Z])", "-", key).lower(), "=" if key in RESERVES else "<"
    return f"{name}={','.join(f'{entry}{sign}{value}' for entry, value in entries.items())}"


def _entries(running: KubeletSettings | None, key: str) -> dict[str, str] | None:
    if running is None or running.eviction_hard is None:
        return None
    if key not in RESERVES:
        return {signal: threshold.text for signal, threshold in running.eviction_hard.items()}
    entries = {resource: exact_quantity(resource, value) for resource, value in getattr(running, RESERVES[key]).items()}
    return entries | ({"pid": pids} if (pids := running.other.get(f"{key}.pid")) else {})


def _comments(lines: list[str]) -> str:
    return yaml_comments(lines, COMMENT_WIDTH)


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
