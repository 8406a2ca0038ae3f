"""Puts saved files together into one cluster."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from kube_headroom.errors import HeadroomError
from kube_headroom.model.facts import ClusterFacts
from kube_headroom.sources.decode.meta import epoch
from kube_headroom.sources.decode.node import NodeObject, to_node
from kube_headroom.sources.decode.summary import Summary
from kube_headroom.sources.inventory import Inventory
from kube_headroom.sources.kinds import NODES, PODS
from kube_headroom.sources.kubelet.endpoints import KubeletRecord
from kube_headroom.sources.progress import Progress, no_progress
from kube_headroom.sources.saved.contents import Contents, passed_over, read_contents
from kube_headroom.sources.saved.describe import Described
from kube_headroom.sources.saved.files import SavedFile, find_files
from kube_headroom.sources.saved.snapshot import Manifest


def read_paths(paths: Sequence[Path], pod_label_keys: frozenset[str] = frozenset()) -> ClusterFacts:
    return read_inventory(paths).facts(pod_label_keys)


def read_inventory(paths: Sequence[Path], progress: Progress = no_progress) -> Inventory:
    found, files = list(find_files(paths)), []
    for done, file in enumerate(found):
        progress("files", done, len(found))
        if contents := read_contents(file):
            files.append(contents)
    assembly = _Assembly()
    for step in (assembly.add_objects, assembly.add_described):
        for contents in files:
            step(contents)
    inventory = assembly.inventory
    snapshots = [(each.file, each.manifest) for each in files if each.manifest]
    for file, manifest in snapshots:
        _check_complete(file, manifest, files)
    if not inventory.nodes:
        named = ", ".join(str(SavedFile(path, named=True)) for path in paths)
        raise HeadroomError(
            inventory.problems[0] if inventory.problems else f"{named}: there is no Node in it{passed_over(files)}"
        )
    if len(snapshots) > 1:
        raise HeadroomError(f"{snapshots[0][0]} and {snapshots[1][0]} are two snapshots; check one at a time")
    if snapshots:
        assembly.add_manifest(*snapshots[0])
    else:
        for contents in files:
            assembly.add_replies(contents)
            assembly.note_pods_known(contents)
        assembly.note_times()
    return inventory


def _check_complete(file: SavedFile, manifest: Manifest, files: list[Contents]) -> None:
    found: Counter[str] = Counter()
    for contents in files:
        if contents.file.path.parent == file.path.parent:
            found.update({resource: len(items) for resource, items in contents.objects.items()})
    for resource, count in manifest.counts.items():
        if found[resource] != count:
            problem = f"the snapshot should hold {count} {resource}, but {found[resource]} can be read"
            raise HeadroomError(f"{file}: {problem}; give its whole folder")


class _Assembly:
    """Files that do not name their node, such as a configz, belong to the one node in their folder."""

    def __init__(self) -> None:
        self.inventory = Inventory()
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

    def add_described(self, contents: Contents) -> None:
        for number, described in enumerate(contents.described, start=1):
            meta = described.node.metadata
            meta.name = meta.name or self._name_for(described, contents, number)
            self._add_node(described.node, contents.file)
            if load := described.load:
                self.inventory.described_loads[meta.name] = load
            if time := epoch(described.time):
                self.inventory.saved_at[meta.name] = time

    def add_replies(self, contents: Contents) -> None:
        for endpoint, reply in contents.replies:
            name = reply.node.node_name if isinstance(reply, Summary) else ""
            if name and name not in self.inventory.nodes:
                raise HeadroomError(f"{contents.file}: it is the summary of {name}, whose Node is not among the files")
            name = name or self._only_node(contents.file)
            if not name:
                problem = f"nothing shows which node this {endpoint.name} is from"
                raise HeadroomError(f"{contents.file}: {problem}; put each node's files in a folder of their own")
            record = self.inventory.kubelets.setdefault(name, KubeletRecord())
            self._claim(name, endpoint.name, contents.file, differs=getattr(record, endpoint.name) not in (None, reply))
            setattr(record, endpoint.name, reply)

    def note_pods_known(self, contents: Contents) -> None:
        """A file of one node's pods says nothing about the other nodes, whose requests are then unknown and not 0."""
        if (pods := contents.objects.get(PODS.resource)) is None:
            return
        known = {pod.spec.node_name for pod in pods} - {""}
        if len(known) > 1:
            known |= self._in_folder[contents.file.path.parent] or self.inventory.nodes.keys()
        elif not pods and (only := self._only_node(contents.file)):
            known.add(only)
        known.update(node.metadata.name for node in contents.objects.get(NODES.resource, ()))
        self.inventory.pods_known_on |= known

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
        inventory.unread = manifest.unread
        inventory.problems = manifest.problems  # as when it was taken
        inventory.described_loads |= manifest.described_loads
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
        return next(iter(names)) if len(names) == 1 else ""

    @staticmethod
    def _name_for(described: Described, contents: Contents, number: int) -> str:
        host = (described.node.metadata.labels or {}).get("kubernetes.io/hostname")
        return host or (f"{contents.file.stem}-{number}" if len(contents.described) > 1 else contents.file.stem)


def _figures(wire: NodeObject) -> object:
    node = to_node(wire)
    return node.capacity, node.allocatable
