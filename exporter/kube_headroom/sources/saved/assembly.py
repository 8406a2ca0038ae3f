"""Puts saved files together into one cluster."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from kube_headroom.errors import HeadroomError
from kube_headroom.facts.node import UNKNOWN_NODE
from kube_headroom.facts.terminations import NodeEvent
from kube_headroom.sources.decode.meta import epoch
from kube_headroom.sources.decode.node import NodeObject, to_node
from kube_headroom.sources.decode.pod import to_pod
from kube_headroom.sources.decode.summary import Summary
from kube_headroom.sources.inventory import Inventory
from kube_headroom.sources.kinds import NODES, PODS
from kube_headroom.sources.known_collectors import NODE_EVENTS
from kube_headroom.sources.kubelet.endpoints import Endpoint, KubeletRecord
from kube_headroom.sources.progress import Progress, no_progress
from kube_headroom.sources.saved.contents import DUMP_IS_CUT, Contents, other_kinds, read_contents
from kube_headroom.sources.saved.describe import Described
from kube_headroom.sources.saved.event_rows import EventRow
from kube_headroom.sources.saved.files import STANDARD_INPUT, SavedFile, find_files
from kube_headroom.sources.saved.plain_text import SAVE_ALL
from kube_headroom.sources.saved.snapshot import MANIFEST, Manifest
from kube_headroom.text import count, some

_PODS_THAT_MAY_START = 2  # between the saving of the pods and that of the summary


def read_inventory(paths: Sequence[Path], progress: Progress = no_progress) -> Inventory:
    found, read = list(find_files(paths)), []
    for done, file in enumerate(found):
        progress("files", done, len(found))
        read.append(read_contents(file))
    _check_dumped_folders(read)
    files = [contents for contents in read if contents.recognised]
    assembly = _Assembly()
    for step in (assembly.add_objects, assembly.add_described):
        for contents in files:
            step(contents)
    inventory = assembly.inventory
    snapshots = {each.file: each.manifest for each in files if each.manifest}
    for file, manifest in snapshots.items():
        _check_complete(file, manifest, files)
    if not snapshots:
        _check_no_manifest_is_lost(files)
    if inventory.problems and not inventory.nodes:
        raise HeadroomError(inventory.problems[0])
    if len(snapshots) > 1:
        first, second, *_ = snapshots
        raise HeadroomError(f"{first} and {second} are two snapshots; check one at a time")
    if snapshots:
        assembly.add_manifest(*snapshots.popitem())
    else:
        for contents in files:
            assembly.add_replies(contents)
        assembly.note_pods_known(files)
        assembly.note_times()
    assembly.add_text(files)
    inventory.skipped += _left_out(read, assembly.other_warnings)
    if not (inventory.nodes or inventory.facts().missing_nodes()):
        named = ", ".join(str(SavedFile(path, named=True)) for path in paths)
        raise HeadroomError(f"{named}: {_nothing_to_tell(inventory)}")
    return inventory


def _check_complete(file: SavedFile, manifest: Manifest, files: list[Contents]) -> None:
    found: Counter[str] = Counter()
    for contents in files:
        if contents.file.path.parent == file.path.parent:
            found.update({resource: len(items) for resource, items in contents.objects.items()})
    for resource, wanted in manifest.counts.items():
        if found[resource] != wanted:
            problem = f"the snapshot should hold {wanted} {resource}, but {found[resource]} can be read"
            raise HeadroomError(f"{file}: {problem}; give its whole folder")


def _check_dumped_folders(read: list[Contents]) -> None:
    """With --output-directory, a dump has a folder for each namespace, and writes the pods there last."""
    with_pods = {each.file.path.parent for each in read if PODS.resource in each.objects}
    for each in read:
        folder = each.file.path.parent
        if each.file.stem == "replication-controllers" and each.list_kinds and folder not in with_pods:
            raise HeadroomError(f"{folder}: {DUMP_IS_CUT}")


def _check_no_manifest_is_lost(files: list[Contents]) -> None:
    """Without it, the kubelets' replies and faults would be missing in silence. One list of it may be asked for."""
    for file in (contents.file for contents in files if contents.from_snapshot):
        if file.path != STANDARD_INPUT and not (file.path.parent / MANIFEST).exists():
            raise HeadroomError(f"{file}: it is part of a snapshot whose {MANIFEST} is missing; give the whole folder")


def _node_is_missing(contents: Contents, endpoint: Endpoint, reply: object) -> HeadroomError:
    name = reply.node.node_name if isinstance(reply, Summary) else ""
    whose = f"{name}, whose Node" if name else "a kubelet whose Node"
    saving = f"kubectl get node {shlex.quote(name or 'NAME')} -o json > node.json"
    problem = f"it is the {endpoint.name} of {whose} is not among the files"
    return HeadroomError(f"{contents.file}: {problem}; save it with `{saving}` and give both")


class _Assembly:
    """Files that do not name their node, such as a configz, belong to the one node in their folder."""

    def __init__(self) -> None:
        self.inventory = Inventory()
        self.other_warnings: set[str] = set()  # the reasons of events that are of no interest
        self._events: defaultdict[str, dict[str, NodeEvent]] = defaultdict(dict)  # by node and UID
        self._origins: dict[tuple[str, str], SavedFile] = {}  # by node, and what was said of it
        self._in_folder: defaultdict[Path, set[str]] = defaultdict(set)

    def add_objects(self, contents: Contents) -> None:
        self.inventory.problems += contents.problems
        for resource, items in contents.objects.items():
            if resource == PODS.resource:
                self.inventory.pods += items
            elif resource == NODES.resource:
                for node in items:
                    self._add_node(node, contents.file)
            else:
                self.inventory.collected.setdefault(resource, []).extend(items)
        if not contents.from_snapshot:
            events = contents.objects.get(NODE_EVENTS.resource, ())
            self.other_warnings.update(each.reason for each in events if each.type == "Warning" and not each.message)

    def add_described(self, contents: Contents) -> None:
        for number, described in enumerate(contents.text.nodes, start=1):
            meta = described.node.metadata
            meta.name = meta.name or self._name_for(described, contents, number)
            self._add_node(described.node, contents.file)
            if load := described.load:
                self.inventory.described_loads[meta.name] = load
            for row in described.events:
                self._add_event(row, meta.name)
            if time := epoch(described.time):
                self.inventory.saved_at[meta.name] = time

    def add_text(self, files: list[Contents]) -> None:
        """Last, since a described pod does not make its node's pods known. An object is preferred to its text."""
        pods = {(pod.metadata.namespace, pod.metadata.name): pod for pod in self.inventory.pods}
        for pod in (pod for contents in files for pod in contents.text.pods):
            if pods.setdefault((pod.metadata.namespace, pod.metadata.name), pod) is pod:
                pod.spec.node_name = pod.spec.node_name or (UNKNOWN_NODE if to_pod(pod).terminations else "")
                self.inventory.pods.append(pod)
        names = Counter(name for _, name in pods)  # a table of one namespace does not name it
        pods |= {("", name): pod for (_, name), pod in pods.items() if names[name] == 1}
        for file, row in ((contents.file, row) for contents in files for row in contents.text.events):
            about, node = row.about, row.host
            if about.kind == "Node":
                node = about.name or self._node_of_host(node, file)
            elif about.kind == "Pod" and (known := pods.get((about.namespace, about.name))):
                about.namespace, about.uid, node = known.metadata.namespace, to_pod(known).uid, known.spec.node_name
            elif about.kind == "Pod":
                about.uid = f"{about.namespace}/{about.name}"
            self._add_event(row, node or UNKNOWN_NODE)
        self.inventory.described_events |= {node: tuple(events.values()) for node, events in self._events.items()}

    def _add_event(self, row: EventRow, node: str) -> None:
        if (event := row.to_event(node)).node:
            self._events[node][event.uid] = event
        elif row.is_warning:
            self.other_warnings.add(row.reason)

    def _node_of_host(self, host: str, file: SavedFile) -> str:
        """A log gives the host's short name, if any."""
        same = (name for name in self.inventory.nodes if name.partition(".")[0] == host)
        return next(same, host) if host else self._only_node(file)

    def add_replies(self, contents: Contents) -> None:
        for endpoint, reply in contents.replies:
            name = reply.node.node_name if isinstance(reply, Summary) else ""
            if not self.inventory.nodes or (name and name not in self.inventory.nodes):
                raise _node_is_missing(contents, endpoint, reply)
            name = name or self._only_node(contents.file)
            if not name:
                problem = f"nothing shows which node this {endpoint.name} is from"
                raise HeadroomError(f"{contents.file}: {problem}; put each node's files in a folder of their own")
            record = self.inventory.kubelets.setdefault(name, KubeletRecord())
            self._claim(name, endpoint.name, contents.file, differs=getattr(record, endpoint.name) not in (None, reply))
            setattr(record, endpoint.name, reply)

    def note_pods_known(self, files: list[Contents]) -> None:
        """A node that no saved pod names may just have been left out, so its requests are unknown and not 0."""
        pods = {(pod.metadata.namespace, pod.metadata.name): pod for pod in self.inventory.pods}  # bundles repeat them
        saved = Counter(pod.spec.node_name for pod in pods.values() if pod.status.phase not in ("Succeeded", "Failed"))
        known = {pod.spec.node_name for pod in pods.values() if not pod.status.reason}  # an evicted one is saved alone
        known.update(self._only_node(each.file) for each in files if each.objects.get(PODS.resource) == [])
        for name in known & self.inventory.nodes.keys():
            summary = record.summary if (record := self.inventory.kubelets.get(name)) else None
            running = len(summary.pods or ()) if summary else 0
            if running - saved[name] <= max(_PODS_THAT_MAY_START, running // 10):
                self.inventory.pods_known_on.add(name)

    def note_times(self) -> None:
        """The latest moment that a node's files show."""
        for name, node in self.inventory.nodes.items():
            moments = [condition.last_heartbeat_time for condition in node.status.conditions or ()]
            if (record := self.inventory.kubelets.get(name)) and record.summary and record.summary.node.memory:
                moments.append(record.summary.node.memory.time)
            if times := list(filter(None, [*map(epoch, moments), self.inventory.saved_at.get(name)])):
                self.inventory.saved_at[name] = max(times)

    def add_manifest(self, file: SavedFile, manifest: Manifest) -> None:
        inventory = self.inventory
        inventory.taken_at, inventory.kubelets = manifest.taken_at, manifest.kubelets
        inventory.unread, inventory.known = manifest.unread, manifest.exporter
        inventory.problems, inventory.skipped = manifest.problems, manifest.skipped  # as when it was taken
        inventory.described_loads |= manifest.described_loads
        inventory.described_events |= manifest.described_events
        inventory.saved_at |= manifest.saved_at
        inventory.pods_known_on = self._in_folder[file.path.parent].difference(manifest.pods_unknown_on)

    def _add_node(self, node: NodeObject, file: SavedFile) -> None:
        """The first one stays, so an object is preferred to describe text."""
        name = node.metadata.name
        first = self.inventory.nodes.setdefault(name, node)
        self._claim(name, "Node", file, differs=first is not node and _figures(first) != _figures(node))
        self._in_folder[file.path.parent].add(name)
        if first is node:
            self.inventory.problems += [f"{file}: {name}: {problem}" for problem in to_node(node).problems]

    def _claim(self, name: str, what: str, file: SavedFile, *, differs: bool) -> None:
        origin = self._origins.setdefault((name, what), file)
        if differs:
            where = f"{file} holds" if origin == file else f"{origin} and {file} hold"
            raise HeadroomError(f"{where} two versions of the {what} of {name}; check one at a time")

    def _only_node(self, file: SavedFile) -> str:
        names = self._in_folder[file.path.parent] or self.inventory.nodes.keys()
        if len(names) > 1:
            names = self.inventory.nodes.keys() & {file.stem, file.path.parent.name}
        return next(iter(names)) if len(names) == 1 else ""

    @staticmethod
    def _name_for(described: Described, contents: Contents, number: int) -> str:
        host = (described.node.metadata.labels or {}).get("kubernetes.io/hostname")
        return host or (f"{contents.file.stem}-{number}" if len(contents.text.nodes) > 1 else contents.file.stem)


def _figures(wire: NodeObject) -> object:
    node = to_node(wire)
    return node.capacity, node.allocatable


def _left_out(files: list[Contents], other_warnings: set[str]) -> list[str]:
    """Names the parts of the files that were not read, so that none is passed over in silence."""
    found = {what: (each.file, instead) for each in files for what, instead in each.text.not_read.items()}
    notes = [f"Not read in {file}: {what}. Save {instead} instead." for what, (file, instead) in found.items()]
    read = [each for each in files if each.recognised]
    if skipped := [each.file.path.name for each in files if not (each.recognised or each.text.not_read)]:
        notes.append(f"Skipped {count(len(skipped), 'file')}, such as {skipped[0]}.")
    if damaged := [str(each.file) for each in read if each.damage]:
        notes.append(f"Skipped a part of {some(damaged)} that cannot be read.")
    if lines := [(each.file, number) for each in read for number in each.text.other_lines]:
        notes.append(f"Skipped {count(len(lines), 'line')} of other text, from line {lines[0][1]} of {lines[0][0]}.")
    if kinds := other_kinds(files):
        notes.append(f"Objects of kind {kinds} are not read.")
    if other_warnings:
        notes.append(f"Events with the reason {some(sorted(other_warnings), 5)} are not judged.")
    return notes


def _nothing_to_tell(inventory: Inventory) -> str:
    """Why files give no answer."""
    advice = "" if any(" Save " in note for note in inventory.skipped) else f"Save {SAVE_ALL}."
    return " ".join(
        filter(None, ["there is no Node in it, and no OOM kill or eviction was read.", *inventory.skipped, advice])
    )
