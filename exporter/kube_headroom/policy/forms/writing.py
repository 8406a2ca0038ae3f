"""Writes changes to kubelet settings in a platform's own form."""

import yaml

from kube_headroom.facts.node import ROLE_PREFIX, Node
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.policy.forms.managed import OPTIONS, options_for
from kube_headroom.policy.forms.naming import ByName
from kube_headroom.policy.forms.paths import Tree, put
from kube_headroom.policy.forms.table import FORMS, KUBELET, NODEADM, Form
from kube_headroom.policy.layers import RESERVES
from kube_headroom.text import yaml_comments
from kube_headroom.units.resources import exact_quantity

FORMATS = (*dict.fromkeys(form.name for form in FORMS if form.name), *OPTIONS)
COMMENT_WIDTH = 78  # a terminal shows the settings indented by two

# Only what changes, as the kubelet spells it: entries of kubeReserved, systemReserved and evictionHard.
ChangedMaps = dict[str, dict[str, str]]


def write_settings(name: str, changes: ChangedMaps, node: Node, running: KubeletSettings | None) -> str:
    """YAML for the pool that `node` is in. A map that the form would replace whole is completed from `running`."""
    if name in OPTIONS:
        return _comments(options_for(name, changes))
    rows = [form for form in FORMS if form.name == name]
    form = next((row for row in rows if isinstance(row.naming, ByName) and row.naming.label in node.labels), rows[0])
    settings: Tree = {}
    notes = [form.hint]
    for key, entries in changes.items():
        # In the kubelet's own file, a map that is pasted in takes the place of the old one.
        if form is KUBELET or key in form.replaces(node) or key in form.completes:
            if (now := _entries(running, key)) is None:
                notes.append(f"{key} replaces the whole map, so add the other entries that the nodes have now.")
            else:
                entries = dict.fromkeys(form.completes.get(key, ()), "0") | now | entries
        as_text = form.maps_as_text and key not in RESERVES
        settings[key] = ",".join(f"{signal}<{value}" for signal, value in entries.items()) if as_text else entries
    return _comments(notes) + _document(form, settings, node)


def stand_in(pool: str) -> Node:
    """For a pool known only by name. Karpenter's pools do not show their class, and eksctl's are taken as managed."""
    roles = {ROLE_PREFIX + role: "" for role in pool.split(",")}
    named = dict.fromkeys(("eks.amazonaws.com/nodegroup", "kops.k8s.io/instancegroup"), pool)
    return Node(name="", labels=roles | named if pool else {})


def _document(form: Form, settings: Tree, node: Node) -> str:
    document: Tree = {"apiVersion": form.api_version, "kind": form.kind} if form.kind else {}
    group: Tree = {} if form.each_of else document
    form.naming.write(group, node)
    if form.settings:
        put(group, form.settings, settings)
    elif form.embedded:
        put(group, form.embedded, _document(NODEADM, settings, node))
    else:
        group |= settings
    return yaml.dump(document | ({form.each_of: [group]} if form.each_of else {}), Dumper=_Dumper, sort_keys=False)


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
